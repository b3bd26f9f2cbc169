//! `sayso agent server`, with a stand-in for llama-server. `benches/accuracy/agent.py` runs the real one.

use super::{assert_has, write_program};
use crate::support::{Home, Run};

const STAND_IN: &str = r#"
import http.server, json, os, sys
value = lambda name: sys.argv[sys.argv.index(name) + 1]
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        has_key = self.headers.get("Authorization") == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if has_key or self.path == "/v1/health" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": value("--host") + " " + value("--model")}}]}).encode())
    do_POST = do_GET
http.server.HTTPServer((value("--host"), int(value("--port"))), Handler).serve_forever()
"#;

#[test]
fn it_is_started_used_and_stopped() {
    let home = Home::new();
    let prompt = || std::fs::File::open(home.write("prompt", "hello")).unwrap();
    let ask = || Run::from(home.sayso(&["agent", "--oneshot"]).stdin(prompt()).output().unwrap());
    let server = |words: &[&str]| home.run(&[&["agent", "server"], words].concat());
    for advice in ["install llama.cpp", "sayso agent server start", "SAYSO_ENDPOINT_URL"] {
        assert_has(&ask().stderr, advice);
    }
    assert_has(&server(&["start"]).stderr, "sayso setup");
    // A header, and one tensor of one number.
    let one = 1_u64.to_le_bytes();
    home.write(
        "work/my model.gguf",
        [&b"GGUF\x03\0\0\0"[..], &one, &[0; 8], &one, b"a", &one[..4], &one, &[0; 64]].concat(),
    );
    assert_has(&server(&["start", "my model.gguf"]).stderr, "install llama.cpp");
    write_program(&home, "bin/llama-server", "echo out of memory >&2");
    assert_has(&server(&["start", "my model.gguf"]).stderr, "did not start: out of memory");

    write_program(
        &home,
        "bin/llama-server",
        &format!("exec python3 '{}' \"$@\"", home.write("stand-in.py", STAND_IN).display()),
    );
    let started = [server(&["start", "my model.gguf"]), server(&["start"]), server(&["status"])];
    let (answer, stopped) = (ask(), server(&["stop"]));
    assert!(started.iter().all(|run| run.status == 0 && run.stdout == started[0].stdout), "{started:?}");
    assert!(answer.stdout.starts_with("127.0.0.1 /") && answer.stdout.ends_with("my model.gguf\n"), "{answer:?}");
    assert_eq!(
        [stopped.stdout, server(&["stop"]).stdout],
        ["The server is stopped.\n", "The server was not running.\n"]
    );
    assert_eq!([server(&["status"]).status, ask().status], [1, 1]);
}

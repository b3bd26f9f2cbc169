//! llama.cpp's own programs, as baselines.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sayso::model::{chat, engine};
use serde_json::{Value, json};

/// Tokens a second, one at a time, after a prompt as long as ours.
pub fn decoding_speed(llama_bench: &Path, model: &Path) -> Result<f64> {
    let mut bench = Command::new(llama_bench);
    bench.arg("-m").arg(model).args(["-t", &engine::default_threads().to_string()]);
    let output = bench.args(["-p", "0", "-n", "32", "-d", "160", "-r", "3", "-o", "json"]).output()?;
    serde_json::from_slice::<Value>(&output.stdout)?[0]["avg_ts"].as_f64().context("llama-bench gave no speed")
}

/// The time that a warm llama-server takes over each request, with our prompt and its examples cached.
pub fn server_times(llama_server: &Path, model: &Path, requests: &[String]) -> Result<Vec<Duration>> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut command = Command::new(llama_server);
    command.arg("-m").arg(model).args(["--host", "127.0.0.1", "--port", &port, "-c", "1024", "-np", "1"]);
    let mut server = command
        .args(["-t", &engine::default_threads().to_string()])
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()?;
    let ask = |request: &str| -> Result<Duration> {
        let body = json!({"messages": chat::conversation(request), "temperature": 0, "max_tokens": 128});
        let started = Instant::now();
        ureq::post(format!("http://127.0.0.1:{port}/v1/chat/completions"))
            .send(body.to_string())?
            .body_mut()
            .read_to_vec()?;
        Ok(started.elapsed())
    };
    let measure = || {
        let deadline = Instant::now() + Duration::from_secs(60);
        while ask("list files").is_err() {
            ensure!(Instant::now() < deadline, "llama-server does not start");
            std::thread::sleep(Duration::from_millis(200));
        }
        requests.iter().map(|request| ask(request)).collect()
    };
    let times = measure();
    server.kill()?;
    server.wait()?;
    times
}

//! A scripted OpenAI-compatible server on loopback.

use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

use super::Home;

#[derive(Default)]
struct Script {
    reply: String,
    /// Statuses to answer with before the reply.
    failures: Vec<u16>,
    cut_off: bool,
    held: bool,
    requests: Vec<String>,
}

pub struct Endpoint {
    server: Arc<tiny_http::Server>,
    script: Arc<(Mutex<Script>, Condvar)>,
}

impl Endpoint {
    /// Starts a server, and has `home` send it every request.
    pub fn serving(home: &mut Home) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        home.set("SAYSO_ENDPOINT_URL", format!("http://{}/v1", server.server_addr()));
        let endpoint = Self { server: Arc::clone(&server), script: Arc::default() };
        let shared = Arc::clone(&endpoint.script);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let mut script = shared.0.lock().unwrap();
                let last = body["messages"].as_array().unwrap().last().unwrap();
                script.requests.push(last["content"].as_str().unwrap().to_owned());
                let mut script = shared.1.wait_while(script, |script| script.held).unwrap();
                let reason = if script.cut_off { "length" } else { "stop" };
                let body = json!({"choices": [{"message": {"content": script.reply}, "finish_reason": reason}]});
                let status = script.failures.pop().unwrap_or(200);
                let _ = request.respond(tiny_http::Response::from_string(body.to_string()).with_status_code(status));
            }
        });
        endpoint
    }

    fn change(&self, change: impl FnOnce(&mut Script)) {
        change(&mut self.script.0.lock().unwrap());
        self.script.1.notify_all();
    }

    pub fn reply(&self, text: &str) {
        self.change(|script| (script.reply, script.held) = (text.to_owned(), false));
    }

    /// Answers nothing until the next `reply`.
    pub fn hold(&self) {
        self.change(|script| script.held = true);
    }

    pub fn fail(&self, statuses: &[u16]) {
        self.change(|script| script.failures = statuses.to_vec());
    }

    pub fn cut_off(&self) {
        self.change(|script| script.cut_off = true);
    }

    pub fn requests(&self) -> Vec<String> {
        self.script.0.lock().unwrap().requests.clone()
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.change(|script| script.held = false);
        self.server.unblock();
    }
}

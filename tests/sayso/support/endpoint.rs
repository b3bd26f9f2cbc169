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
    /// Replies for the next requests, last first, before `reply` is used.
    queued: Vec<String>,
    /// A body to send as it is.
    raw: Option<String>,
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
                let reply = script.queued.pop().unwrap_or_else(|| script.reply.clone());
                let body = json!({"choices": [{"message": {"content": reply}, "finish_reason": reason}]}).to_string();
                let body = script.raw.clone().unwrap_or(body);
                let status = script.failures.pop().unwrap_or(200);
                let _ = request.respond(tiny_http::Response::from_string(body).with_status_code(status));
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

    pub fn reply_first(&self, text: &str) {
        self.change(|script| script.queued.push(text.to_owned()));
    }

    /// Streams `pieces` as server-sent events, and then `ending`.
    pub fn stream(&self, pieces: &[&str], ending: &str) {
        let event = |piece: &&str| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": piece}}]}));
        self.change(|script| script.raw = Some(pieces.iter().map(event).collect::<String>() + ending));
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

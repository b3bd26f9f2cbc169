//! A server on loopback that gives each request the next of its scripted replies, byte for byte.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

#[derive(Default)]
struct State {
    replies: VecDeque<String>,
    requests: Vec<Request>,
    held: Vec<TcpStream>,
}

pub struct Script {
    pub address: String,
    state: Arc<Mutex<State>>,
}

/// No reply, on a connection that stays open.
pub const SILENCE: &str = "silence";

pub fn http(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n{body}", body.len())
}

pub fn event(delta: Value, finish: Option<&str>) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": finish}]}))
}

fn in_threes(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(3).map(String::from_iter).collect()
}

/// The events of a text, three characters in each, with no ending.
pub fn text_events(text: &str) -> String {
    in_threes(text).iter().map(|piece| event(json!({"content": piece}), None)).collect()
}

/// The same for a call.
pub fn call_events(index: usize, name: &str, arguments: &str) -> String {
    let opening = json!({"index": index, "id": format!("id{index}"), "function": {"name": name, "arguments": ""}});
    let pieces =
        in_threes(arguments).into_iter().map(|piece| json!({"index": index, "function": {"arguments": piece}}));
    [opening].into_iter().chain(pieces).map(|call| event(json!({"tool_calls": [call]}), None)).collect()
}

pub fn finished(events: &str, reason: &str) -> String {
    http(200, "", &format!("{events}{}data: [DONE]\n\n", event(json!({}), Some(reason))))
}

pub fn says(text: &str) -> String {
    finished(&text_events(text), "stop")
}

pub fn calls(name: &str, arguments: Value) -> String {
    finished(&call_events(0, name, &arguments.to_string()), "tool_calls")
}

impl Script {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Self { address: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&script.state);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let head = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n");
                let length =
                    head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
                let body = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
                let mut state = state.lock().unwrap();
                state.requests.push(Request { head, body });
                match state.replies.pop_front().unwrap_or_else(|| says("done")) {
                    reply if reply == SILENCE => state.held.push(stream),
                    reply => drop(stream.write_all(reply.as_bytes())),
                }
            }
        });
        script
    }

    /// Queues `replies`, and forgets the requests so far. After them, it says "done".
    pub fn play(&self, replies: &[String]) {
        let mut state = self.state.lock().unwrap();
        (state.replies, state.requests) = (replies.to_vec().into(), Vec::new());
    }

    pub fn heads(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.iter().map(|request| request.head.clone()).collect()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.iter().map(|request| request.body.clone()).collect()
    }

    /// The messages of the latest request.
    pub fn messages(&self) -> Vec<Value> {
        self.bodies().last().unwrap()["messages"].as_array().unwrap().clone()
    }

    /// The tools' results among them.
    pub fn results(&self) -> Vec<String> {
        let results = self.messages().into_iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }
}

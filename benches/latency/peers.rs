//! llama.cpp's own programs, as baselines.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sayso::model::chat::Message;
use sayso::model::threads::default_threads;
use serde_json::{Value, json};

/// Tokens a second, one at a time, after a prompt as long as ours.
pub fn decoding_speed(llama_bench: &Path, model: &Path) -> Result<f64> {
    let mut bench = Command::new(llama_bench);
    bench.arg("-m").arg(model).args(["-t", &default_threads().to_string()]);
    let output = bench.args(["-p", "0", "-n", "32", "-d", "60", "-r", "3", "-o", "json"]).output()?;
    serde_json::from_slice::<Value>(&output.stdout)?[0]["avg_ts"].as_f64().context("llama-bench gave no speed")
}

/// A llama-server on loopback, which ends with this value.
pub struct Server {
    process: Child,
    url: String,
}

impl Server {
    pub fn start(llama_server: &Path, model: &Path, lora: Option<&Path>) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let mut command = Command::new(llama_server);
        command.arg("-m").arg(model).args(["--host", "127.0.0.1", "--port", &port, "-c", "1024", "-np", "1"]);
        command
            .args(["-t", &default_threads().to_string()])
            .args(lora.iter().flat_map(|lora| [Path::new("--lora"), lora]));
        let process = command.stderr(Stdio::null()).stdout(Stdio::null()).spawn()?;
        let (server, deadline) =
            (Self { process, url: format!("http://127.0.0.1:{port}/v1") }, Instant::now() + Duration::from_secs(60));
        while server.ask(&[Message::new("user", "list files")]).is_err() {
            ensure!(Instant::now() < deadline, "llama-server does not start");
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(server)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its reply, and how long that took.
    pub fn ask(&self, conversation: &[Message]) -> Result<(String, Duration)> {
        let body = json!({"messages": conversation, "temperature": 0, "max_tokens": 128});
        let started = Instant::now();
        let reply =
            ureq::post(format!("{}/chat/completions", self.url)).send(body.to_string())?.body_mut().read_to_vec()?;
        let text = &serde_json::from_slice::<Value>(&reply)?["choices"][0]["message"]["content"];
        Ok((text.as_str().unwrap_or_default().to_owned(), started.elapsed()))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

//! An installed `llama-server`, run as a background task on loopback, behind a key that only this user can read.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::task::{Order, Task};
use crate::config::{Paths, replace_file};
use crate::host::Host;
use crate::model::endpoint::Endpoint;
use crate::model::installed::{Installed, whole_file};
use crate::model::{catalogue, threads};
use crate::redact::Vault;
use crate::settings;

const PROGRAM: &str = "llama-server";
const HOW_TO_INSTALL: &str = "install llama.cpp, which has llama-server (`brew install llama.cpp`, your system's \
    package, or a release from https://github.com/ggml-org/llama.cpp)";
const DEFAULT_CONTEXT: usize = 8192;
const START_LIMIT: Duration = Duration::from_secs(300);
/// For the models that sayso converts, whose own template has no place for tools.
const TEMPLATE: &str = include_str!("../../index/agent/chatml.jinja");

#[derive(Serialize, Deserialize)]
pub struct Server {
    pub url: String,
    pub model: String,
    pub context: usize,
    /// One of the small models that sayso converts.
    pub is_small: bool,
    key: String,
}

impl Server {
    pub fn endpoint(&self) -> Endpoint {
        Endpoint::new(&self.url, Some(self.model.clone()), Some(self.key.clone()))
    }
}

fn task(paths: &Paths) -> Task {
    Task { folder: paths.runtime.join("server") }
}

pub fn running(paths: &Paths) -> Option<Server> {
    paths.check_runtime().ok()?;
    let task = Some(task(paths)).filter(Task::is_running)?;
    serde_json::from_slice(&fs::read(task.folder.join("server.json")).ok()?).ok()
}

/// What to do where there is no server.
pub(super) fn advice(host: &Host) -> String {
    let install = if host.which(PROGRAM).is_some() { String::new() } else { format!("{HOW_TO_INSTALL}, then ") };
    format!(
        "the agent needs a model server: {install}run `sayso agent server start`; or set SAYSO_ENDPOINT_URL to any \
        OpenAI-compatible server, such as Ollama's http://localhost:11434/v1"
    )
}

/// `choice` is an installed model's name or a GGUF file; without one, the model in use.
fn chosen(paths: &Paths, choice: Option<&str>) -> Result<Installed> {
    let Some(choice) = choice else {
        return Installed::current(&paths.models())
            .context("no model is installed: run `sayso setup`, or name a GGUF file");
    };
    let file = Path::new(choice);
    let from_file = || Installed {
        name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        file: file.into(),
        lora: None,
    };
    Ok(Installed::all(&paths.models()).into_iter().find(|model| model.name == choice).unwrap_or_else(from_file))
}

/// Starts it unless it runs, and waits until its model is loaded.
pub fn start(paths: &Paths, host: &Host, choice: Option<&str>) -> Result<Server> {
    if let Some(server) = running(paths) {
        ensure!(
            choice.is_none() || server.model == chosen(paths, choice)?.name,
            "it runs with {}: stop it first",
            server.model
        );
        return Ok(server);
    }
    let model = chosen(paths, choice)?;
    let program = host.which(PROGRAM).with_context(|| format!("{PROGRAM} is not on your PATH: {HOW_TO_INSTALL}"))?;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut key = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut key)?;
    let context = settings::positive(host, "agent_context").unwrap_or(DEFAULT_CONTEXT);
    let is_small = catalogue::entries().iter().any(|entry| entry.name == model.name && entry.is_converted());
    let server = Server {
        is_small,
        url: format!("http://127.0.0.1:{port}/v1"),
        model: model.name.clone(),
        context,
        key: hex::encode(key),
    };
    let threads = settings::positive(host, "threads").unwrap_or_else(threads::default_threads);
    let fixed = format!(
        "--host 127.0.0.1 --port {port} --ctx-size {context} --threads {threads} --parallel 1 --jinja --no-webui"
    );
    let mut words =
        vec![program.display().to_string(), "--model".to_owned(), whole_file(&model.file)?.display().to_string()];
    words.extend(fixed.split(' ').map(str::to_owned));
    if is_small {
        words.extend(["--chat-template".to_owned(), TEMPLATE.to_owned()]);
    }
    let variables = vec![("LLAMA_API_KEY".to_owned(), server.key.clone())];
    let task = task(paths);
    task.start(
        paths,
        &Order { title: PROGRAM.to_owned(), words, variables, limit: Duration::MAX, vault: Vault::default() },
    )?;
    replace_file(&task.folder.join("server.json"), |file| Ok(file.write_all(&serde_json::to_vec(&server)?)?))?;
    let started = Instant::now();
    while !server.endpoint().is_ready() {
        if task.wait(Duration::from_millis(50)) || started.elapsed() > START_LIMIT {
            let output = task.output();
            stop(paths)?;
            bail!("{PROGRAM} did not start: {}", output.lines().last().unwrap_or("it printed nothing"));
        }
    }
    Ok(server)
}

/// Says whether it was running.
pub fn stop(paths: &Paths) -> Result<bool> {
    let task = task(paths);
    if paths.check_runtime().is_err() || !task.folder.exists() {
        return Ok(false);
    }
    let was_running = task.is_running();
    task.stop()?;
    fs::remove_dir_all(&task.folder)?;
    let _ = fs::remove_dir(&paths.runtime);
    Ok(was_running)
}

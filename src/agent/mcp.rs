//! The tools of the MCP servers in the user's `mcp.json`. The servers start together, when tools are first needed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolRequestParams, JsonObject};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncBufReadExt;
use tokio::runtime::Runtime;

use super::interrupt;
use super::screen::{Screen, Spinner};
use crate::config::{Paths, read_text};
use crate::text::pattern;

/// A launcher such as npx may have to download the server first.
const START_LIMIT: Duration = Duration::from_secs(60);
/// The chat protocol's limit.
const MAX_NAME_CHARS: usize = 64;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, Entry>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Entry {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    disabled: bool,
}

impl Entry {
    fn variables(&self) -> impl Iterator<Item = (&String, String)> {
        self.env.iter().map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), expanded)))
    }
}

/// `text` with each `${NAME}`, and a leading `~/`, taken from the environment.
fn expanded(text: &str) -> String {
    let value =
        |found: &regex::Captures| std::env::var(found.get(1).map_or("HOME", |name| name.as_str())).unwrap_or_default();
    pattern!(r"\$\{(\w+)\}|^~\B").replace_all(text, value).into_owned()
}

type Client = RunningService<RoleClient, ()>;

pub struct Tool {
    /// `mcp__SERVER__TOOL`.
    pub name: String,
    pub description: String,
    pub parameters: Value,
    own_name: String,
    client: usize,
}

struct Connected {
    runtime: Runtime,
    clients: Vec<Client>,
    tools: Vec<Tool>,
}

#[derive(Default)]
pub struct Servers {
    entries: BTreeMap<String, Entry>,
    connected: OnceCell<Option<Connected>>,
}

impl Servers {
    pub fn read(paths: &Paths) -> Result<Self> {
        let file = paths.config.join("mcp.json");
        let text = file.exists().then(|| read_text(&file)).transpose()?.filter(|text| !text.trim().is_empty());
        let parsed = text.map(|text| serde_json::from_str::<File>(&text)).transpose();
        let mut entries =
            parsed.with_context(|| file.display().to_string())?.map(|file| file.servers).unwrap_or_default();
        entries.retain(|_, entry| !entry.disabled);
        Ok(Self { entries, connected: OnceCell::new() })
    }

    pub fn tools(&self, screen: &Screen) -> &[Tool] {
        let connect = || self.connect(screen).map_err(|error| screen.warn(&format!("no MCP servers: {error:#}"))).ok();
        self.connected.get_or_init(|| (!self.entries.is_empty()).then(connect)?).as_ref().map_or(&[], |it| &it.tools)
    }

    /// A server that fails is named, and the others still count.
    fn connect(&self, screen: &Screen) -> Result<Connected> {
        self.entries
            .values()
            .flat_map(Entry::variables)
            .for_each(|(name, value)| screen.vault().note_variable(name, &value));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let starting: Vec<_> =
            self.entries.values().map(|entry| runtime.spawn(patiently(start(entry.clone()), START_LIMIT))).collect();
        let spinner = Spinner::new("starting MCP servers");
        let started: Vec<_> = starting.into_iter().map(|server| runtime.block_on(server)?).collect();
        drop(spinner);
        let (mut clients, mut tools) = (Vec::new(), Vec::<Tool>::new());
        for (server, started) in self.entries.keys().zip(started) {
            let complain = |error| screen.warn(&format!("skipped the MCP server {server}: {error:#}"));
            let Ok((client, listed)) = started.map_err(complain) else { continue };
            for tool in listed {
                let name =
                    pattern!("[^A-Za-z0-9_-]").replace_all(&format!("mcp__{server}__{}", tool.name), "_").into_owned();
                let names = [String::new()].into_iter().chain((2..).map(|number| format!("_{number}")));
                let mut names = names.map(|ending| format!("{name:.*}{ending}", MAX_NAME_CHARS - ending.len()));
                tools.push(Tool {
                    name: names.find(|name| tools.iter().all(|known| known.name != *name)).unwrap_or_default(),
                    description: tool.description.unwrap_or_default().into_owned(),
                    parameters: json!(*tool.input_schema),
                    own_name: tool.name.into_owned(),
                    client: clients.len(),
                });
            }
            clients.push(client);
        }
        Ok(Connected { runtime, clients, tools })
    }

    pub fn call(&self, tool: &Tool, arguments: JsonObject, limit: Duration) -> Result<String> {
        let connected = self.connected.get().and_then(Option::as_ref).context("no MCP server is running")?;
        let request = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(arguments);
        let call = async { Ok(connected.clients[tool.client].call_tool(request).await?) };
        let result = json!(connected.runtime.block_on(patiently(call, limit))?);
        let block_text = |block: &Value| match block["text"]
            .as_str()
            .or(block["resource"]["text"].as_str())
            .or(block["uri"].as_str())
        {
            Some(text) => text.to_owned(),
            None => format!("[{} content, which cannot be shown]", block["type"].as_str().unwrap_or("other")),
        };
        let blocks: Vec<String> = result["content"].as_array().into_iter().flatten().map(block_text).collect();
        let text = result
            .get("structuredContent")
            .filter(|_| blocks.is_empty())
            .map_or_else(|| blocks.join("\n"), Value::to_string);
        ensure!(result["isError"] != true, "{text}");
        Ok(text)
    }
}

impl Drop for Connected {
    fn drop(&mut self) {
        let closing: Vec<_> = self.clients.drain(..).map(|client| self.runtime.spawn(client.cancel())).collect();
        closing.into_iter().for_each(|closed| drop(self.runtime.block_on(closed)));
    }
}

async fn start(entry: Entry) -> Result<(Client, Vec<rmcp::model::Tool>)> {
    let program = entry
        .command
        .as_deref()
        .map(expanded)
        .context("it has no `command`, and only servers over stdio are supported")?;
    let mut command = tokio::process::Command::new(&program);
    command
        .args(entry.args.iter().map(|word| expanded(word)))
        .env_remove("SAYSO_ENDPOINT_KEY")
        .envs(entry.variables())
        .kill_on_drop(true);
    entry.cwd.map(|folder| command.current_dir(expanded(&folder)));
    let spawned = TokioChildProcess::builder(command).stderr(Stdio::piped()).spawn();
    let (transport, stderr) = spawned.with_context(|| format!("cannot run {program}"))?;
    let mut lines = tokio::io::BufReader::new(stderr.context("the pipe is missing")?).split(b'\n');
    // It is read to its end, so that the server never blocks on it.
    let last_words = tokio::spawn(async move {
        let mut last = Vec::new();
        while let Ok(Some(line)) = lines.next_segment().await {
            last = if line.is_empty() { last } else { line };
        }
        String::from_utf8_lossy(&last).into_owned()
    });
    let client = match ().serve(transport).await {
        Ok(client) => client,
        Err(error) => match tokio::time::timeout(Duration::from_secs(1), last_words).await {
            Ok(Ok(words)) if !words.is_empty() => return Err(anyhow!(words)),
            _ => return Err(error.into()),
        },
    };
    let tools = client.list_all_tools().await?;
    Ok((client, tools))
}

/// `work`, unless Ctrl-C or the `limit` comes first.
async fn patiently<T>(work: impl Future<Output = Result<T>>, limit: Duration) -> Result<T> {
    let (mut work, started) = (std::pin::pin!(work), Instant::now());
    while started.elapsed() < limit {
        interrupt::check()?;
        if let Ok(outcome) = tokio::time::timeout(Duration::from_millis(50), &mut work).await {
            return outcome;
        }
    }
    bail!("no answer in {} s", limit.as_secs())
}

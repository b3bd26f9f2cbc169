//! The tools: what the model is told of them, and which code each call reaches.

mod arguments;
mod commands;
mod files;
mod knowledge;
mod search;
mod web;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::conversation::{Conversation, Function, Record};
use super::guard::{Ask, Permit, Refused};
use super::screen::Spinner;
use super::{Agent, mcp};
use crate::redact::Vault;
use arguments::{Arguments, TOOLS};
pub use arguments::{arguments, subject};

/// A sub-agent may have sub-agents, and those have none.
const MAX_DEPTH: usize = 2;
const MAX_TODO_ITEMS: usize = 50;

/// The `tools` of a request. One that cannot work here is left out.
pub fn definitions(agent: &Agent, conversation: &Conversation) -> Vec<Value> {
    let define = |name: &str, description: &str, parameters: &Value| json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}});
    let ours = TOOLS.iter().filter(|tool| match tool.name.as_str() {
        _ if agent.is_small => tool.basic,
        "subagent" => conversation.depth < MAX_DEPTH,
        "web_search" => agent.host.variable("SAYSO_SEARCH_URL").is_some(),
        _ => true,
    });
    let theirs =
        agent.mcp.tools(&agent.screen).iter().map(|tool| define(&tool.name, &tool.description, &tool.parameters));
    ours.map(|tool| define(&tool.name, &tool.description, &tool.schema())).chain(theirs).collect()
}

/// Carries out `call`, which the hooks see as `masked`.
pub fn call(agent: &Agent, conversation: &mut Conversation, call: &Function, masked: &Function) -> Result<String> {
    let fields = arguments(call)?;
    if let Some(tool) = agent.mcp.tools(&agent.screen).iter().find(|tool| tool.name == call.name) {
        agent.hooks.before(masked)?;
        return call_mcp(agent, tool, &Value::Object(fields));
    }
    let arguments = &Arguments::checked(&call.name, fields)?;
    agent.hooks.before(masked)?;
    match call.name.as_str() {
        "read_file" => files::read(agent, arguments),
        "write_file" => files::write(agent, arguments),
        "edit_file" => files::edit(agent, arguments),
        "append_file" => files::append(agent, arguments),
        "list_files" => search::list(agent, arguments),
        "search" => search::lines(agent, arguments),
        "bash" => commands::run(agent, arguments),
        "task_start" => commands::start_task(agent, arguments),
        "task_status" => commands::task_status(agent, arguments),
        "task_stop" => commands::stop_task(agent, arguments),
        "web_fetch" => web::fetch(agent, arguments),
        "web_search" => web::search(agent, arguments),
        "memory_add" => knowledge::remember(agent, arguments),
        "memory_list" | "memory_search" => knowledge::recall(agent, arguments),
        "recipes" => knowledge::recipes(agent, arguments),
        "docs" => knowledge::docs(agent, arguments),
        "todo" => set_todo(agent, conversation, arguments),
        "subagent" => delegate(agent, conversation, arguments),
        name => bail!("there is no tool {name}"),
    }
}

fn set_todo(agent: &Agent, conversation: &mut Conversation, arguments: &Arguments) -> Result<String> {
    let boxed = |item: String| if item.starts_with('[') { item } else { format!("[ ] {item}") };
    let items: Vec<String> = arguments.list("items").map(|item| boxed(agent.screen.mask(&item))).collect();
    ensure!(items.len() <= MAX_TODO_ITEMS, "the list may have {MAX_TODO_ITEMS} items");
    items.iter().for_each(|item| agent.screen.note(&format!("  {item}")));
    let open = items.iter().filter(|item| item.starts_with("[ ]")).count();
    agent.note_unstored(conversation.add(Record::Todo { items }));
    Ok(format!("{open} of {} left to do", conversation.todo.len()))
}

fn delegate(agent: &Agent, conversation: &Conversation, arguments: &Arguments) -> Result<String> {
    ensure!(conversation.depth < MAX_DEPTH, Refused("sub-agents go no deeper; do it yourself".to_owned()));
    let mut fresh = Conversation::new(&agent.paths, &agent.host.cwd, Some(conversation));
    agent.work(&mut fresh, &agent.screen.mask(arguments.text("task")))
}

fn call_mcp(agent: &Agent, tool: &mcp::Tool, masked: &Value) -> Result<String> {
    let mut ask = Ask { preview: format!("{:#}", agent.screen.mask_json(masked)), ..Ask::new("call", &tool.name) }
        .needing(Permit::Mcp);
    let text = masked.to_string();
    if Vault::holds_mask(&text) {
        ask.warn(Permit::Credentials, "it is given a masked secret");
    }
    let in_json = |_: &str, secret: &str| {
        let quoted = json!(secret).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let arguments = serde_json::from_str(&agent.screen.vault().restore(&text, "", in_json)?)?;
    agent.approved(&ask, || {
        let _spinner = Spinner::new("calling");
        agent.mcp.call(tool, arguments, agent.time_limit())
    })
}

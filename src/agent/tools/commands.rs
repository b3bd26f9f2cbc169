//! Commands, in the foreground and as background tasks.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Arguments;
use crate::agent::guard::{Ask, Permit, Refused};
use crate::agent::process::Process;
use crate::agent::screen::Spinner;
use crate::agent::task::{self, Order, Task};
use crate::agent::{Agent, timed_id};
use crate::text::{fit, visible};

const MAX_TASKS: usize = 8;
const TASK_LIMIT: Duration = Duration::from_secs(24 * 3600);
/// The folders of older tasks are removed.
const KEPT_TASKS: usize = 30;

/// The checker looked programs up in `PATH`'s absolute folders, so bash must too.
fn variables(agent: &Agent) -> Result<Vec<(String, String)>> {
    let path = std::env::join_paths(agent.host.folders("PATH"))?.to_string_lossy().into_owned();
    ensure!(!path.is_empty(), "PATH is empty");
    Ok(vec![("PATH".to_owned(), path), ("NO_COLOR".to_owned(), "1".to_owned())])
}

pub fn run(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let vetted = agent.vet(arguments.text("command"))?;
    let words = vetted.words();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(variables(agent)?);
    let (output, end) = agent.approved(&vetted.ask, || {
        vetted.uses_sudo.then(|| agent.unlock_sudo()).transpose()?;
        let _spinner = Spinner::new("running");
        Process { uses_sudo: vetted.uses_sudo, ..Process::new(command, agent.time_limit()) }
            .output()
            .context("cannot run bash")
    })?;
    ensure!(end.is_success(), "{}", format!("{end}\n{output}").trim_end());
    Ok(if output.trim().is_empty() { "It succeeded, and printed nothing.".to_owned() } else { output })
}

pub fn start_task(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let vetted = agent.vet(arguments.text("command"))?;
    ensure!(!vetted.uses_sudo, Refused("a background task has no terminal, so it cannot use sudo".to_owned()));
    let (running, ended): (Vec<Task>, Vec<Task>) = task::all(&agent.paths).into_iter().partition(Task::is_running);
    ensure!(running.len() < MAX_TASKS, Refused(format!("{MAX_TASKS} tasks are running already")));
    let title = fit(&visible(&agent.screen.mask(arguments.text("command"))), 200);
    let order = Order {
        title,
        words: vetted.words(),
        variables: variables(agent)?,
        limit: TASK_LIMIT,
        vault: agent.screen.vault().clone(),
    };
    let task = Task { folder: agent.paths.agent("tasks").join(timed_id()) };
    let ask = Ask { verb: "run in the background", ..vetted.ask }.needing(Permit::Commands);
    agent.approved(&ask, || task.start(&agent.paths, &order))?;
    ended.iter().rev().skip(KEPT_TASKS).for_each(|old| drop(std::fs::remove_dir_all(&old.folder)));
    Ok(format!("started task {}", task.id()))
}

pub fn task_status(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let Some(id) = arguments.optional("id") else {
        return Ok(task::all(&agent.paths).iter().map(Task::summary).collect::<Vec<_>>().join("\n"));
    };
    let (task, _spinner) = (task::named(&agent.paths, id)?, Spinner::new("waiting"));
    task.wait(Duration::from_secs(arguments.number("wait").unwrap_or(0) as u64).min(agent.time_limit()));
    Ok(format!("{}\n{}", task.summary(), task.output()))
}

pub fn stop_task(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let task = task::named(&agent.paths, arguments.text("id"))?;
    agent.approved(&Ask::new("stop", task.summary()).needing(Permit::Commands), || task.stop())?;
    Ok(task.summary())
}

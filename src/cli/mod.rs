//! The command line, one file for each subcommand.

mod agent;
mod ask;
mod doctor;
mod explain;
mod init;
mod internal;
mod learned;
mod model;
mod output;
mod recipes;
#[cfg(target_os = "linux")]
mod relay;
mod setup;
mod status;
mod trust;
mod widget;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::text::visible;

/// The exit status for a question asked back, or no answer.
const NO_ANSWER: u8 = 3;

/// Type English at a shell prompt and get a checked command
#[derive(Parser)]
#[command(name = "sayso", version, disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the widget script for a shell
    Init(init::Init),
    /// Turn a request into a checked command
    Ask(ask::Ask),
    /// Show notes, findings and risk for a command, without running it
    Explain(explain::Explain),
    /// Work on a longer job with a model that looks, decides and acts, asking before it changes anything
    Agent(agent::AgentCommand),
    /// Fetch the tldr pages and a model, and build the index
    Setup(setup::Setup),
    /// List, choose and remove language models
    #[command(subcommand)]
    Model(model::Model),
    /// List, search and check recipes, and manage what sayso has learned
    #[command(subcommand)]
    Recipes(recipes::Recipes),
    /// Let this project's .sayso folder count, as it is now
    Trust(trust::Trust),
    /// Show the state of the helper, the index and the model
    Status(status::Status),
    /// End the helper
    Stop,
    /// Diagnose the set-up
    Doctor,
    #[command(flatten)]
    Internal(internal::Internal),
}

/// The command line as users know it, for completions.
pub fn definition() -> clap::Command {
    let all = Cli::command();
    let public = all.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).cloned();
    clap::Command::new("sayso").version(env!("CARGO_PKG_VERSION")).disable_help_subcommand(true).subcommands(public)
}

/// Whether a key press waits for this process.
pub fn is_widget() -> bool {
    internal::Internal::at_key().is_some()
}

pub fn run() -> ExitCode {
    let command = internal::Internal::at_key().map_or_else(|| Cli::parse().command, Command::Internal);
    let outcome = match command {
        Command::Init(init) => init.run(),
        Command::Ask(ask) => ask.run(),
        Command::Explain(explain) => explain.run(),
        Command::Agent(agent) => agent.run(),
        Command::Setup(setup) => setup.run(),
        Command::Model(model) => model.run(),
        Command::Recipes(recipes) => recipes.run(),
        Command::Trust(trust) => trust.run(),
        Command::Status(status) => status.run(),
        Command::Stop => status::stop(),
        Command::Doctor => doctor::run(),
        Command::Internal(internal) => internal.run(),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            complain(&format!("{error:#}"));
        }
        ExitCode::FAILURE
    })
}

fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "sayso: {}", visible(message));
}

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
fn say(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

/// The line that the user types after `question`, or `None` without a terminal.
fn prompt(question: &str) -> Option<String> {
    let mut terminal = crate::host::terminal()?;
    write!(terminal, "{question} ").ok()?;
    let line = io::BufRead::lines(io::BufReader::new(terminal)).next()?.ok()?;
    Some(line.trim().to_lowercase())
}

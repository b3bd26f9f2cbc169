use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{complain, say};
use crate::agent::{self, Agent, conversation, server, spans, task};
use crate::config::Paths;
use crate::host::{Host, Shell};
use crate::settings;
use crate::text::{fit, visible, visible_lines};

/// Far more than any model's context holds.
const MAX_PROMPT_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct AgentCommand {
    #[command(flatten)]
    options: agent::Options,
    #[command(subcommand)]
    command: Option<Subcommand>,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Run an installed llama-server for the agent, on loopback
    #[command(subcommand)]
    Server(Server),
    /// List the stored conversations, latest first
    Conversations,
    /// List the background tasks, or show one with its output
    Tasks {
        id: Option<String>,
        /// End it
        #[arg(long, requires = "id")]
        stop: bool,
    },
    /// Summarise the tool calls
    Report {
        /// Of this conversation alone
        conversation: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Subcommand)]
enum Server {
    /// Start it, and wait until its model is loaded
    Start {
        /// An installed model's name, or a GGUF file [default: the model in use]
        model: Option<String>,
    },
    /// End it
    Stop,
    /// Say whether it runs; the exit status is 1 if not
    Status,
}

impl AgentCommand {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        match self.command {
            None if self.options.oneshot => {
                let agent = Agent::new(paths, self.options)?;
                let prompt =
                    io::read_to_string(io::stdin().take(MAX_PROMPT_BYTES)).context("cannot read the prompt")?;
                say(agent.oneshot(prompt.trim_start_matches('\u{feff}'))?)?;
            }
            None => Agent::new(paths, self.options)?.converse()?,
            Some(Subcommand::Server(server)) => return server.run(&paths),
            Some(Subcommand::Conversations) => {
                for listed in conversation::list(&paths) {
                    say(visible(&format!("{}  {}  {}", listed.id, listed.folder, fit(&listed.opening, 60))))?;
                }
            }
            Some(Subcommand::Tasks { id: None, .. }) => {
                task::all(&paths).iter().try_for_each(|task| say(visible(&task.summary())))?
            }
            Some(Subcommand::Tasks { id: Some(id), stop }) => {
                let task = task::named(&paths, &id)?;
                stop.then(|| task.stop()).transpose()?;
                say(visible_lines(&format!("{}\n{}", task.summary(), task.output())).trim_end())?;
            }
            Some(Subcommand::Report { conversation, json }) => {
                report(&spans::report(&paths, conversation.as_deref()), json)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Server {
    fn run(self, paths: &Paths) -> Result<ExitCode> {
        let running = match self {
            Self::Start { model } => {
                let mut host = Host::current(Shell::default());
                settings::apply(paths, &mut host).faults.iter().for_each(|fault| complain(&format!("skipped {fault}")));
                host.variable("SAYSO_ENDPOINT_URL")
                    .inspect(|_| complain("the agent uses your endpoint_url while that is set"));
                Some(server::start(paths, &host, model.as_deref())?)
            }
            Self::Stop => {
                say(if server::stop(paths)? { "The server is stopped." } else { "The server was not running." })?;
                return Ok(ExitCode::SUCCESS);
            }
            Self::Status => server::running(paths),
        };
        let Some(server) = running else { return say("The server is not running.").map(|()| ExitCode::FAILURE) };
        let state = if server.endpoint().is_ready() { "running" } else { "loading" };
        say(visible(&format!(
            "The server is {state} at {}, with {} and {} tokens of context.",
            server.url, server.model, server.context
        )))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(tools: &[spans::ToolReport], as_json: bool) -> Result<()> {
    if as_json {
        return say(serde_json::json!(tools));
    } else if tools.is_empty() {
        return say("No tool has been called.");
    }
    say(format_args!("{:<24} calls  errors  refused  repeats  median ms  slowest ms", "tool"))?;
    tools.iter().try_for_each(|spans::ToolReport { tool, calls, errors, refused, repeats, median_ms, slowest_ms }| {
        say(format_args!(
            "{:<24} {calls:>5} {errors:>7} {refused:>8} {repeats:>8} {median_ms:>10.1} {slowest_ms:>11.1}",
            visible(tool)
        ))
    })
}

//! The agent: a model that looks, decides and acts in turn. It is the only part of sayso that runs commands.
//! `docs/agent.md` is its manual.

mod compact;
pub mod conversation;
mod guard;
mod instructions;
mod interrupt;
mod markdown;
mod mcp;
mod memory;
mod process;
mod repl;
mod reply;
mod screen;
pub mod server;
pub mod spans;
mod spill;
pub mod task;
mod tools;
mod turn;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::config::Paths;
use crate::host::{Host, Shell};
use crate::index::Docs;
use crate::model::endpoint::Endpoint;
use crate::recipe::{Library, users_recipe_files};
use crate::settings;
use conversation::Conversation;
pub use guard::Permit;
use guard::{Approver, Hooks, Reach};
use instructions::Persona;
use screen::Screen;

/// The context that an endpoint's model is taken to have, in tokens.
const ENDPOINT_CONTEXT: usize = 32_768;
/// A model on a CPU may read a long conversation for minutes before its first word.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Options {
    /// Take one prompt from standard input, and print only the answer on standard output
    #[arg(long)]
    pub oneshot: bool,
    /// Go on with a conversation [default: the latest in this folder]
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// Grant these without asking
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    allow: Vec<Permit>,
    /// Start with this persona
    #[arg(long, value_name = "NAME", default_value = "default")]
    persona: String,
    /// Show the model's reasoning
    #[arg(long)]
    reasoning: bool,
    /// Ask the server for whole replies
    #[arg(long)]
    no_stream: bool,
    /// Show the traffic with the server on standard error
    #[arg(long)]
    trace: bool,
}

/// What a conversation and its sub-agents share.
pub struct Agent {
    paths: Paths,
    host: Host,
    options: Options,
    endpoint: Endpoint,
    context_tokens: usize,
    is_small: bool,
    screen: Screen,
    reach: Reach,
    approver: Approver,
    hooks: Hooks,
    mcp: mcp::Servers,
    docs: Docs,
    recipe_files: Vec<PathBuf>,
    library: OnceCell<Library>,
    persona: RefCell<Persona>,
    /// The model calls that the user's latest message may still take.
    turns_left: Cell<usize>,
    spent: Cell<reply::Usage>,
}

impl Agent {
    pub fn new(paths: Paths, options: Options) -> Result<Self> {
        let mut host = Host::current(Shell::Bash);
        let applied = settings::apply(&paths, &mut host);
        let (mut endpoint, context_tokens, is_small) = match Endpoint::of(&host) {
            Some(endpoint) => (endpoint, settings::positive(&host, "agent_context").unwrap_or(ENDPOINT_CONTEXT), false),
            None => {
                let server = server::running(&paths).with_context(|| server::advice(&host))?;
                (server.endpoint(), server.context, server.is_small)
            }
        };
        endpoint.patience = PATIENCE;
        let screen = Screen::new(&host);
        applied.faults.iter().for_each(|fault| screen.warn(&format!("skipped {fault}")));
        interrupt::listen()?;
        Ok(Self {
            reach: Reach::new(&paths, &host)?,
            approver: Approver::new(&options.allow),
            hooks: Hooks::find(&paths)?,
            mcp: mcp::Servers::read(&paths)
                .map_err(|error| screen.warn(&format!("skipped {error:#}")))
                .unwrap_or_default(),
            docs: Docs::new(paths.index()),
            recipe_files: users_recipe_files(&paths, applied.project.as_ref()),
            library: OnceCell::new(),
            persona: RefCell::new(Persona::named(&options.persona, &paths)?),
            turns_left: Cell::default(),
            spent: Cell::default(),
            paths,
            host,
            options,
            endpoint,
            context_tokens,
            is_small,
            screen,
        })
    }

    /// The longest that one call may take.
    fn time_limit(&self) -> Duration {
        Duration::from_secs(settings::number(&self.host, "agent_timeout").max(1) as u64)
    }

    fn conversation(&self) -> Result<Conversation> {
        let fresh = || Ok(Conversation::new(&self.paths, &self.host.cwd, None));
        self.options.resume.as_deref().map_or_else(fresh, |id| Conversation::resume(&self.paths, &self.host.cwd, id))
    }

    /// The answer to one prompt, masked and safe for a terminal.
    pub fn oneshot(&self, prompt: &str) -> Result<String> {
        ensure!(!prompt.trim().is_empty(), "the prompt is empty: give it on standard input");
        let answer = self.answer(&mut self.conversation()?, prompt.trim());
        answer
            .map(|answer| self.screen.safe(&answer))
            .map_err(|error| anyhow::anyhow!(self.screen.mask(&format!("{error:#}"))))
    }
}

/// A new name that sorts by time: `20270102-101500-3fa9`.
fn timed_id() -> String {
    let chance = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
    format!("{}-{:04x}", jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S"), chance as u16)
}

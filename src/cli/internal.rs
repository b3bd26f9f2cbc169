//! The subcommands that sayso and its widgets run, and users do not.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;

use crate::agent::task;
use crate::config::Paths;
use crate::helper::{client, message::Message, server};
use crate::host::{Host, Shell};
use crate::index::build;
use crate::model::child;
use crate::model::installed::Installed;

#[derive(clap::Subcommand)]
pub enum Internal {
    /// Read a key event on standard input, and print the edit
    #[command(hide = true)]
    Widget,
    /// Start a widget that stays for the keys of this process, and print where its pipes are
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    Relay { shell: i32 },
    /// Start the helper if need be, and print its socket
    #[command(hide = true)]
    Socket,
    #[command(hide = true)]
    Helper { config: PathBuf, data: PathBuf, runtime: PathBuf },
    #[command(hide = true)]
    Reindex { index: PathBuf, tldr: PathBuf },
    /// Mind one of the agent's background tasks
    #[command(hide = true)]
    Supervise { folder: PathBuf },
    #[command(hide = true)]
    ModelProcess { models: PathBuf, name: String, idle_seconds: u64, threads: Option<usize> },
}

impl Internal {
    /// This process's, if a key press waits for it. clap would first build its tables for every subcommand.
    pub fn at_key() -> Option<Self> {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        match &arguments[..] {
            [name] if name == "widget" => Some(Self::Widget),
            #[cfg(target_os = "linux")]
            [name, shell] if name == "relay" => Some(Self::Relay { shell: shell.to_str()?.parse().ok()? }),
            _ => None,
        }
    }

    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Widget => super::widget::run()?,
            #[cfg(target_os = "linux")]
            Self::Relay { shell } => super::relay::start(shell)?,
            Self::Socket => {
                let paths = Paths::from_env()?;
                client::call(&paths, Message::of("op", "status"), &mut ())?;
                super::say(paths.socket().display())?;
            }
            Self::Helper { config, data, runtime } => server::serve(&Paths { config, data, runtime })?,
            Self::Reindex { index, tldr } => {
                build::build_for(&Host::current(Shell::default()), &index, &tldr, |_| ProgressBar::hidden())?;
            }
            Self::Supervise { folder } => task::supervise(&folder)?,
            Self::ModelProcess { models, name, threads, idle_seconds } => {
                child::serve(&Installed::named(&models, &name), threads, Duration::from_secs(idle_seconds))?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

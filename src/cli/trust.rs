use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{complain, say};
use crate::config::Paths;
use crate::host::{Host, Shell};
use crate::settings::{self, project::Project};
use crate::text::visible;

#[derive(clap::Args)]
pub struct Trust {
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(self) -> Result<ExitCode> {
        let (paths, mut host) = (Paths::from_env()?, Host::current(Shell::default()));
        let project =
            Project::around(&host).context("there is no .sayso folder with a config.toml or recipes, here or above")?;
        if self.revoke {
            project.distrust(&paths)?;
            say(visible(&format!("{} no longer counts.", project.folder.display())))?;
        } else {
            project.trust(&paths)?;
            say("These count until any of them changes:")?;
            project.files().iter().try_for_each(|file| say(visible(&format!("  {}", file.display()))))?;
            settings::apply(&paths, &mut host).faults.iter().for_each(|fault| complain(&format!("skipped {fault}")));
        }
        Ok(ExitCode::SUCCESS)
    }
}

use std::process::ExitCode;

use anyhow::Result;

use crate::host::Shell;

#[derive(clap::Args)]
pub struct Init {
    shell: Shell,
}

impl Init {
    pub fn run(self) -> Result<ExitCode> {
        let script = match self.shell {
            Shell::Zsh => include_str!("../../shell/sayso.zsh"),
            Shell::Bash => include_str!("../../shell/sayso.bash"),
            Shell::Fish => include_str!("../../shell/sayso.fish"),
        };
        super::say(script.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}

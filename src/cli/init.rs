use std::process::ExitCode;

use anyhow::Result;

use crate::command::quote;
use crate::config::Paths;
use crate::host::{Host, Shell};
use crate::settings::{self, key::Keys};

#[derive(clap::Args)]
pub struct Init {
    shell: Shell,
}

impl Init {
    /// It prints nothing but the script, whatever is wrong with the settings: a shell's start must be silent.
    pub fn run(self) -> Result<ExitCode> {
        let (script, assign) = match self.shell {
            Shell::Zsh => (include_str!("../../shell/sayso.zsh"), "typeset -g NAME="),
            Shell::Bash => (include_str!("../../shell/sayso.bash"), "NAME="),
            Shell::Fish => (include_str!("../../shell/sayso.fish"), "set -g NAME "),
        };
        let mut host = Host::current(self.shell);
        // No project may set what is read here, so a shell's start does not look for one.
        let _ = Paths::from_env().map(|paths| settings::apply_in(None, &paths, &mut host));
        let if_on = |name, value: String| if settings::is_on(&host, name) { value } else { String::new() };
        let keys = Keys::parse(settings::text(&host, "key")).map(|keys| keys.spelling(self.shell)).unwrap_or_default();
        let mut output = String::new();
        for (name, value) in [
            ("_sayso_keys", keys),
            ("_sayso_trigger", if_on("trigger", format!("{} ", settings::text(&host, "trigger")))),
            ("_sayso_uses_tab", if_on("tab", "1".to_owned())),
            ("_sayso_uses_hint", if_on("hint", "1".to_owned())),
        ] {
            output += &format!("{}{}\n", assign.replace("NAME", name), quote(&value, self.shell));
        }
        super::say(output + script.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}

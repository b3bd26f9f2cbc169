use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::output::{Output, print_json, print_rows};
use crate::answer::Answer;
use crate::check::Risk;
use crate::helper::message::Message;
use crate::prompt::display::{self, Row, Tone};

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    output: Output,
    /// Also check the command against this request
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    request: Option<String>,
    /// The command, best given in quotes
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Explain {
    pub fn run(self) -> Result<ExitCode> {
        let line = self.command.join(" ");
        ensure!(!line.trim().is_empty(), "the command is empty");
        let message = Message::of("op", "explain").with("line", line);
        let answer =
            self.output.fetch(self.request.iter().fold(message, |message, text| message.with("request", text)))?;
        match &answer {
            Answer::Command { checked, .. } if !self.output.json => {
                let mut rows = display::checked_rows(checked, usize::MAX);
                rows.extend(
                    (checked.risk != Risk::Unknown).then(|| Row::new("risk", checked.risk.name(), Tone::Plain)),
                );
                print_rows(&rows)?;
            }
            _ => print_json(&answer)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

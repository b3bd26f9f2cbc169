use std::io;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;

use super::output::{Output, print_json, print_rows};
use super::{NO_ANSWER, complain, prompt, say};
use crate::answer::{Answer, Options};
use crate::check::Risk;
use crate::helper::message::Message;
use crate::prompt::display::{self, Row, Style, Tone};

const DEFAULT_JSON_COMMANDS: usize = 3;

#[derive(clap::Args)]
pub struct Ask {
    #[command(flatten)]
    output: Output,
    /// Print only the command; a critical one only after a typed yes
    #[arg(long, conflicts_with = "json")]
    command_only: bool,
    /// Leave out the language model and any endpoint
    #[arg(long)]
    no_model: bool,
    /// Send the whole request to the language model or endpoint
    #[arg(long)]
    no_recipes: bool,
    /// Give up to N commands, best first [default: 1, or 3 with --json]
    #[arg(short, value_name = "N")]
    n: Option<NonZeroUsize>,
    /// What you want, in English
    #[arg(required = true)]
    words: Vec<String>,
}

impl Ask {
    pub fn run(self) -> Result<ExitCode> {
        let commands = self.n.map_or(if self.output.json { DEFAULT_JSON_COMMANDS } else { 1 }, usize::from);
        let options = serde_json::to_string(&Options { recipes: !self.no_recipes, model: !self.no_model, commands })?;
        let answer =
            self.output.fetch(Message::of("op", "ask").with("line", self.words.join(" ")).with("options", options))?;
        match &answer {
            _ if self.output.json => print_json(&answer)?,
            Answer::Nothing(reason) => complain(reason),
            _ if self.command_only => return command_only(&answer),
            Answer::Command { checked, .. } => {
                say(checked.command())?;
                print_rows(&display::answer_rows(&answer, usize::MAX))?;
            }
            Answer::Question(_) => print_rows(&display::answer_rows(&answer, 0))?,
        }
        Ok(if matches!(answer, Answer::Command { .. }) { ExitCode::SUCCESS } else { ExitCode::from(NO_ANSWER) })
    }
}

/// A script may run whatever this prints, so a line with a blank stays off standard output, as does a critical one.
fn command_only(answer: &Answer) -> Result<ExitCode> {
    let remark = |rows: &[Row]| rows.first().map(|_| eprintln!("{}", display::draw(rows, Style::of(&io::stderr()))));
    let Answer::Command { checked, alternatives, .. } = answer else {
        remark(&display::answer_rows(answer, 0));
        return Ok(ExitCode::from(NO_ANSWER));
    };
    let is_held = checked.risk == Risk::Critical || !checked.blanks.is_empty();
    let shown = is_held.then(|| Row::new("command", checked.command(), Tone::Plain));
    remark(&shown.into_iter().chain(display::checked_rows(checked, 0)).collect::<Vec<_>>());
    if is_held && !(checked.blanks.is_empty() && prompt("Type yes to print it:").as_deref() == Some("yes")) {
        complain(if checked.blanks.is_empty() {
            "a critical command needs a typed yes"
        } else {
            "the request lacks a value"
        });
        return Ok(ExitCode::from(NO_ANSWER));
    }
    [checked].into_iter().chain(alternatives).filter(|it| it.blanks.is_empty()).try_for_each(|it| say(it.command()))?;
    Ok(ExitCode::SUCCESS)
}

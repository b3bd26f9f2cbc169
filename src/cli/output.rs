//! What `ask` and `explain` share: the call to the helper, and the forms of its answer.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{complain, say};
use crate::answer::Answer;
use crate::config::Paths;
use crate::helper::client;
use crate::helper::message::Message;
use crate::host::{Host, Shell};
use crate::prompt::display::{self, Row, Style};
use crate::text::is_deceptive;

#[derive(clap::Args)]
pub struct Output {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// The shell that the command is for [default: that of $SHELL, or bash]
    #[arg(long, value_name = "SHELL")]
    shell: Option<Shell>,
}

impl Output {
    /// The helper's answer to `request`. With `--json`, an error too is printed as an object.
    pub fn fetch(&self, request: Message) -> Result<Answer> {
        let fetch = || -> Result<Answer> {
            let host = Host::current(self.shell.unwrap_or_else(login_shell));
            let reply = client::call(&Paths::from_env()?, request.with_host(&host), &mut ())?;
            reply.text("faults").unwrap_or_default().lines().for_each(|fault| complain(&format!("skipped {fault}")));
            Ok(serde_json::from_str(reply.text("json").context("the helper's reply is empty")?)?)
        };
        fetch().inspect_err(|error| drop(self.json.then(|| print_json(&Answer::Nothing(format!("{error:#}"))))))
    }
}

pub fn login_shell() -> Shell {
    std::env::var_os("SHELL").and_then(|path| Shell::named(Path::new(&path).file_name()?.to_str()?)).unwrap_or_default()
}

pub fn print_json(answer: &Answer) -> Result<()> {
    let mut object = json!({
        "command": null, "source": null, "risk": "none", "warnings": [], "unverified": [], "notes": [],
        "alternatives": [], "blanks": [], "question": null,
    });
    match answer {
        Answer::Command { checked, source, alternatives } => {
            if let Value::Object(fields) = json!(checked) {
                fields.into_iter().for_each(|(name, value)| object[name] = value);
            }
            object["source"] = json!(source);
            object["alternatives"] = alternatives.iter().map(|other| other.command()).collect();
        }
        Answer::Question(question) => object["question"] = json!(question),
        Answer::Nothing(reason) => object["unverified"] = json!([reason]),
    }
    // JSON lets direction marks and the upper control characters through, and a terminal would act on them.
    let escape = |c: char| match c {
        _ if is_deceptive(c) => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        _ => c.to_string(),
    };
    say(object.to_string().chars().map(escape).collect::<String>())
}

pub fn print_rows(rows: &[Row]) -> Result<()> {
    if rows.is_empty() { Ok(()) } else { say(display::draw(rows, Style::of(&io::stdout()))) }
}

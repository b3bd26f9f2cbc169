use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::output::print_rows;
use super::say;
use crate::config::Paths;
use crate::helper::{self, client, message::Message};
use crate::index::Docs;
use crate::model::installed::Installed;
use crate::prompt::display::{Row, Tone};

#[derive(clap::Args)]
pub struct Status {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        let reply = client::call_running(&paths, &Message::of("op", "status")).ok();
        let live: Option<helper::Status> = reply.and_then(|reply| serde_json::from_str(reply.text("json")?).ok());
        let pid = helper::pid(&paths);
        let state = match (pid, &live) {
            (None, _) => "stopped",
            (Some(_), None) => "not answering",
            (Some(_), Some(_)) => "running",
        };
        let live = live.unwrap_or_default();
        let (index, model) = (Docs::counts(&paths.index()), Installed::current(&paths.models()));
        if self.json {
            say(json!({
                "pid": pid, "state": state, "version": env!("CARGO_PKG_VERSION"), "socket": paths.socket().to_string_lossy(),
                "index": index.ok(), "model": model.as_ref().map(|model| &model.name),
                "model_file": model.as_ref().map(|model| model.file.to_string_lossy()),
                "model_pid": live.model_pid, "last_generation": live.last_generation,
            }))?;
            return Ok(ExitCode::SUCCESS);
        }
        let loaded = if live.model_pid.is_some() { "loaded" } else { "not loaded" };
        let rows = [
            ("helper", pid.map_or_else(|| state.to_owned(), |pid| format!("{state}, pid {pid}"))),
            ("index", index.map_or_else(|error| error.to_string(), |counts| counts.to_string())),
            ("model", model.map_or_else(|| "none".to_owned(), |model| format!("{}, {loaded}", model.name))),
        ];
        print_rows(&rows.map(|(label, text)| Row::new(label, &text, Tone::Plain)))?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn stop() -> Result<ExitCode> {
    say(if helper::stop(&Paths::from_env()?)? { "The helper is stopped." } else { "The helper was not running." })?;
    Ok(ExitCode::SUCCESS)
}

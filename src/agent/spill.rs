//! Output that is too long for the model's context goes to a private file, which it can read in parts.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::Agent;
use crate::config::files_ending;
use crate::text::abridged;

const MAX_RESULT_BYTES: usize = 16_000;
/// Room for the notes that a tool adds to a page of text.
const SLACK_BYTES: usize = 500;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const FOLDER: &str = "output";

impl Agent {
    /// The most bytes of one result: about a sixth of the context.
    pub(super) fn result_limit(&self) -> usize {
        (self.context_tokens / 2).min(MAX_RESULT_BYTES)
    }

    /// The masked `text` itself, or its start and end with the name of a file that holds it all.
    pub(super) fn within_limit(&self, text: String) -> String {
        if text.len() <= self.result_limit() + SLACK_BYTES {
            return text;
        }
        let whole = self.spill(&text).unwrap_or_else(|error| format!("It could not be kept: {error:#}"));
        format!("{}\n[The output has {} lines. {whole}]", abridged(&text, self.result_limit()), text.lines().count())
    }

    fn spill(&self, text: &str) -> Result<String> {
        let folder = self.paths.agent(FOLDER);
        for file in files_ending(&folder, "txt") {
            if file
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
            {
                let _ = std::fs::remove_file(file);
            }
        }
        let file = folder.join(format!("{}.txt", super::timed_id()));
        self.paths.append_private(&file)?.write_all(text.as_bytes())?;
        self.reach.spilled.borrow_mut().push(file.canonicalize()?);
        Ok(format!("Use read_file or search on {}", file.display()))
    }
}

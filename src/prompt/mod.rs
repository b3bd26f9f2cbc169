//! What each key does to the line, for all three shells: an event goes in and an edit comes out.

mod ask;
mod blanks;
pub mod display;
mod edit;
mod guard;
mod menu;

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::answer::Source;
use crate::check::Checked;
use crate::host::{Host, Shell};
use crate::settings;
use blanks::Blank;
use display::{Row, Style, Tone};
pub use edit::{Action, Edit, SEPARATOR};
pub use guard::GUARD;
use menu::Menu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Ask,
    Enter,
    Tab,
    /// No key: a request is being typed, and the shell can show a hint.
    Hint,
}

pub struct Event {
    pub key: Key,
    pub line: String,
    /// In characters.
    pub cursor: usize,
    /// The `state` of the last edit at this prompt.
    pub state: String,
    /// Bytes of input waiting behind the key.
    pub waiting: usize,
    /// What opens a request in this shell, such as `# `. Empty where that is turned off.
    pub trigger: String,
    /// The shell takes a typed `#` for an ordinary word, as zsh does by default.
    pub lacks_comments: bool,
    /// The last command, if it failed.
    pub failed: String,
}

/// What the shell keeps for us until its next prompt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// When we last acted, and the first word of the line then.
    edited: Option<(SystemTime, String)>,
    /// The line as we left it, and whether we put it there.
    line: String,
    is_ours: bool,
    blanks: Vec<Blank>,
    /// A critical command that waits for a typed yes, and the line that asked for it.
    withheld: Option<(Checked, String)>,
    /// The English that the line answers.
    request: Option<String>,
    answer: Option<(Checked, Option<Source>)>,
    /// What the user makes of the answer may be learned.
    may_learn: bool,
    #[serde(skip_serializing_if = "Menu::is_empty")]
    menu: Menu,
}

pub struct Prompt<'a> {
    event: &'a Event,
    host: &'a Host,
    state: State,
    /// Settings and recipe files that were skipped.
    faults: &'a [String],
}

impl<'a> Prompt<'a> {
    pub fn new(event: &'a Event, host: &'a Host, faults: &'a [String]) -> Self {
        Self { event, host, faults, state: serde_json::from_str(&event.state).unwrap_or_default() }
    }

    fn is_untouched(&self) -> bool {
        self.state.line == self.event.line && !self.event.state.is_empty()
    }

    /// Whether we wrote the line, and the user has not changed it.
    fn is_still_ours(&self) -> bool {
        self.is_untouched() && self.state.is_ours
    }

    /// Keeps the user's text, and says why in one line.
    pub fn fail(&self, reason: &str) -> Edit {
        self.edit(Action::Keep, &[Row::new("sayso", reason, Tone::Doubt)], self.state.clone())
    }

    /// Changes nothing, not even the time from which Enter is ignored.
    fn unchanged(&self, rows: &[Row]) -> Edit {
        Edit { notes: self.draw(rows), state: self.event.state.clone(), ..Edit::of(Action::Keep) }
    }

    /// A line of ours that the user has not touched is swapped, so that one undo still brings their own text back.
    fn replace(&self, line: &str, rows: &[Row], state: State) -> Edit {
        let action =
            if self.is_still_ours() { Action::Swap(line.to_owned()) } else { Action::Replace(line.to_owned()) };
        self.edit(action, rows, State { line: line.to_owned(), is_ours: true, ..state })
    }

    /// An Enter that was typed ahead of this edit is ignored.
    fn edit(&self, action: Action, rows: &[Row], state: State) -> Edit {
        let line = if let Action::Replace(line) | Action::Swap(line) = &action { line } else { &self.event.line };
        let first = line.split_whitespace().next().unwrap_or_default().to_owned();
        let state = serde_json::to_string(&State { edited: Some((SystemTime::now(), first)), ..state });
        Edit { notes: self.draw(rows), state: state.unwrap_or_default(), ..Edit::of(action) }
    }

    fn notes_wanted(&self) -> usize {
        settings::number(self.host, "notes")
    }

    fn draw(&self, rows: &[Row]) -> String {
        let skipped =
            self.faults.iter().filter(|_| !rows.is_empty()).map(|fault| Row::new("skipped", fault, Tone::Doubt));
        // zsh would show the escapes themselves.
        let colour = self.host.shell != Shell::Zsh && self.host.variable("NO_COLOR").is_none();
        display::draw(
            &skipped.chain(rows.iter().cloned()).collect::<Vec<_>>(),
            Style { width: self.host.width, colour },
        )
    }
}

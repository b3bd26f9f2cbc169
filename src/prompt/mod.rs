//! What each key does to the line, for all three shells: an event goes in and an edit comes out.

pub mod display;

use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::answer::Answer;
use crate::check::{Checked, Risk, is_command};
use crate::host::{Host, Shell};
use display::{Row, Style, Tone};

/// How long Enter is ignored after a replacement, so that a double tap runs nothing unseen.
pub const GUARD: Duration = Duration::from_millis(300);
const TRIGGER: &str = "# ";
/// More input than this behind an Enter is a paste. Less may be a double tap.
const MAX_TAPPED_BYTES: usize = 2;
const MAX_NOTES: usize = 8;
/// Between the fields of an edit. No field can hold it, as it is a control character.
const SEPARATOR: &str = "\x1f";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Ask,
    Enter,
}

pub struct Event {
    pub key: Key,
    pub line: String,
    /// The `state` of the last edit at this prompt.
    pub state: String,
    /// Bytes of input waiting behind the key.
    pub waiting: usize,
}

/// What the shell keeps for us until its next prompt.
#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    edited_at: Option<SystemTime>,
    blanks: Vec<String>,
    /// A critical command that waits for a typed yes, and the line that asked for it.
    withheld: Option<(Checked, String)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    /// Do what Enter does without sayso.
    Accept,
    Keep,
    Replace(String),
}

#[derive(Debug)]
pub struct Edit {
    pub action: Action,
    /// In characters; `None` for the end of the line.
    pub cursor: Option<usize>,
    pub notes: String,
    pub state: String,
}

/// The work that an event needs the helper for.
pub trait Services {
    fn answer(&self, request: &str) -> Result<Answer>;
    fn explain(&self, command: &str) -> Checked;
}

pub struct Prompt<'a> {
    event: &'a Event,
    host: &'a Host,
    state: State,
}

impl<'a> Prompt<'a> {
    pub fn new(event: &'a Event, host: &'a Host) -> Self {
        Self { event, host, state: serde_json::from_str(&event.state).unwrap_or_default() }
    }

    /// The edit, where the guards settle it without the helper.
    pub fn guard(&self) -> Option<Edit> {
        let line = self.event.line.trim();
        if self.event.key == Key::Ask {
            return line.trim_start_matches('#').is_empty().then(|| self.fail("type what you want first"));
        }
        let is_too_soon = self.state.edited_at.is_some_and(|then| then.elapsed().is_ok_and(|since| since < GUARD));
        let blanks: Vec<&str> =
            self.state.blanks.iter().map(String::as_str).filter(|blank| line.contains(blank)).collect();
        match &self.state.withheld {
            _ if is_too_soon => Some(self.unchanged(&[])),
            Some((checked, _)) if line.eq_ignore_ascii_case("yes") => {
                Some(self.put(checked, &display::checked_rows(checked, 0)))
            }
            Some(_) if line.eq_ignore_ascii_case("y") => Some(self.unchanged(&[confirmation()])),
            Some((_, request)) if matches!(&*line.to_lowercase(), "" | "n" | "no") => {
                Some(self.edit(Action::Replace(request.clone()), &[], State::default()))
            }
            _ if self.comment().is_some() => None,
            _ if !blanks.is_empty() => {
                Some(self.unchanged(&[Row::new("sayso", &format!("fill in {} first", blanks.join(", ")), Tone::Doubt)]))
            }
            _ => Some(accept()),
        }
    }

    /// The request in a `# request` line that was typed, not pasted.
    fn comment(&self) -> Option<&str> {
        let request = self.event.line.strip_prefix(TRIGGER)?;
        (!request.contains('\n') && !request.trim().is_empty() && self.event.waiting <= MAX_TAPPED_BYTES)
            .then_some(request)
    }

    pub fn react(&self, services: &dyn Services) -> Edit {
        if let Some(edit) = self.guard() {
            return edit;
        }
        let line = self.event.line.trim();
        let request = line.trim_start_matches('#').trim_start();
        match self.event.key {
            // People park a command in their history behind `#`.
            Key::Enter if is_command(request, self.host) => accept(),
            Key::Ask if request == line && is_command(line, self.host) => {
                let checked = services.explain(line);
                self.unchanged(&display::checked_rows(&checked, usize::MAX))
            }
            _ => services
                .answer(request)
                .map_or_else(|error| self.fail(&format!("{error:#}")), |answer| self.offer(answer)),
        }
    }

    fn offer(&self, answer: Answer) -> Edit {
        let mut rows = display::answer_rows(&answer, MAX_NOTES);
        match answer {
            Answer::Command { checked, .. } if checked.risk == Risk::Critical => {
                rows.retain(|row| row.tone != Tone::Note);
                rows.insert(0, Row::new("critical", checked.command(), Tone::Danger));
                rows.push(confirmation());
                // What the user typed comes back on a no, so it must not hold our separator.
                let request = self.event.line.replace(SEPARATOR, " ");
                self.edit(
                    Action::Replace(String::new()),
                    &rows,
                    State { withheld: Some((checked, request)), ..State::default() },
                )
            }
            Answer::Command { checked, .. } => self.put(&checked, &rows),
            _ => self.keep(&rows),
        }
    }

    fn put(&self, checked: &Checked, rows: &[Row]) -> Edit {
        let command = checked.command();
        let first_blank = checked.blanks.iter().filter_map(|blank| command.find(blank)).min();
        let state = State { blanks: checked.blanks.clone(), ..State::default() };
        Edit {
            cursor: first_blank.map(|at| command[..at].chars().count()),
            ..self.edit(Action::Replace(command.to_owned()), rows, state)
        }
    }

    /// Keeps the user's text, and says why in one line.
    pub fn fail(&self, reason: &str) -> Edit {
        self.keep(&[Row::new("sayso", reason, Tone::Doubt)])
    }

    /// Leaves the line as it is, and ignores an Enter that was typed ahead.
    fn keep(&self, rows: &[Row]) -> Edit {
        self.edit(
            Action::Keep,
            rows,
            State { blanks: self.state.blanks.clone(), withheld: self.state.withheld.clone(), edited_at: None },
        )
    }

    fn unchanged(&self, rows: &[Row]) -> Edit {
        Edit { action: Action::Keep, cursor: None, notes: self.draw(rows), state: self.event.state.clone() }
    }

    fn edit(&self, action: Action, rows: &[Row], state: State) -> Edit {
        let state = serde_json::json!(State { edited_at: Some(SystemTime::now()), ..state }).to_string();
        Edit { action, cursor: None, notes: self.draw(rows), state }
    }

    fn draw(&self, rows: &[Row]) -> String {
        // zsh would show the escapes themselves.
        let colour = self.host.shell != Shell::Zsh && self.host.variable("NO_COLOR").is_none();
        display::draw(rows, Style { width: self.host.width, colour })
    }
}

fn accept() -> Edit {
    Edit { action: Action::Accept, cursor: None, notes: String::new(), state: String::new() }
}

fn confirmation() -> Row {
    Row::new("sayso", "type yes and Enter to put it on the line; Enter alone goes back", Tone::Doubt)
}

impl Edit {
    /// The fields that the widgets read: action, line, cursor, notes and state, each followed by the separator.
    /// Keys that were typed during the wait come after them.
    pub fn encode(&self) -> String {
        let (action, line) = match &self.action {
            Action::Accept => ("accept", ""),
            Action::Keep => ("keep", ""),
            Action::Replace(line) => ("replace", line.as_str()),
        };
        let cursor = self.cursor.map(|cursor| cursor.to_string()).unwrap_or_default();
        [action, line, &cursor, &self.notes, &self.state, ""].join(SEPARATOR)
    }
}

//! Enter: the three guards on an answer, which need no helper.

use std::time::{Duration, SystemTime};

use super::display::{self, Row, Tone};
use super::{Action, Edit, Event, Key, Prompt, State};
use crate::answer::Source;
use crate::answer::outcome::Outcome;

/// How long Enter is ignored after a replacement, so that a double tap runs nothing unseen.
pub const GUARD: Duration = Duration::from_millis(300);
/// More input than this behind an Enter is a paste. Less may be a double tap.
const MAX_TAPPED_BYTES: usize = 2;

pub(super) fn confirmation() -> Row {
    Row::new("sayso", "type yes and Enter to put it on the line; Enter alone goes back", Tone::Doubt)
}

impl Prompt<'_> {
    /// The edit, where it is settled without the helper.
    pub fn guard(&self) -> Option<Edit> {
        let line = self.event.line.trim();
        if self.event.key != Key::Enter {
            let is_idle = self.words().is_empty()
                && (self.event.failed.is_empty() || !line.is_empty() || self.state.withheld.is_some());
            return (is_idle && self.event.key != Key::Hint)
                .then(|| self.unchanged(&[Row::new("sayso", "type what you want first", Tone::Doubt)]));
        }
        // A line that the user has typed anew holds nothing unseen.
        let is_ours = |(then, first): &(SystemTime, String)| {
            line.contains(first) && then.elapsed().is_ok_and(|since| since < GUARD)
        };
        let is_too_soon = self.state.edited.as_ref().is_some_and(is_ours);
        let filled = self.filled();
        match &self.state.withheld {
            _ if is_too_soon => Some(self.unchanged(&[])),
            Some((checked, _)) if line.eq_ignore_ascii_case("yes") => {
                Some(self.put(checked, display::checked_rows(checked, 0), State::default()))
            }
            Some(_) if line.eq_ignore_ascii_case("y") => Some(self.unchanged(&[confirmation()])),
            Some((_, request)) if matches!(&*line.to_lowercase(), "" | "n" | "no") => {
                Some(self.edit(Action::Replace(request.clone()), &[], State::default()))
            }
            _ if self.is_typed_request() => None,
            _ if self.event.lacks_comments && self.revision().is_some() => Some(self.unchanged(&[Row::new(
                "sayso",
                "take the # part off first: this shell would pass it to the command",
                Tone::Doubt,
            )])),
            _ if !filled.open.is_empty() => {
                let rows = [Row::new("sayso", &format!("fill in {} first", filled.names()), Tone::Doubt)];
                let action =
                    if filled.line == self.event.line { Action::Keep } else { Action::Replace(filled.line.clone()) };
                Some(Edit { action, ..self.unchanged(&rows) }.at_blank(&filled.line, filled.next(0)))
            }
            _ => Some(Edit {
                state: self.outcome().unwrap_or_default(),
                ..Edit::of(Action::Accept(filled.typed_to.map(|_| filled.line)))
            }),
        }
    }

    /// Whether the line is a `# request` that was typed, not pasted.
    fn is_typed_request(&self) -> bool {
        let Event { line, trigger, waiting, .. } = self.event;
        let request = line.strip_prefix(trigger).filter(|_| !trigger.is_empty());
        request.is_some_and(|request| {
            !request.contains('\n') && !request.trim().is_empty() && *waiting <= MAX_TAPPED_BYTES
        })
    }

    /// What may be learned if the line succeeds. A space before it keeps a line out of the history, and out of this.
    fn outcome(&self) -> Option<String> {
        let (request, (answer, source)) =
            self.state.request.clone().zip(self.state.answer.as_ref()).filter(|_| self.state.may_learn)?;
        let (answer, is_new) = (answer.command().to_owned(), matches!(source, Some(Source::Model | Source::Endpoint)));
        let ran = self.event.line.trim_end().to_owned();
        (!ran.starts_with(' ') && !ran.is_empty() && (is_new || ran != answer))
            .then(|| serde_json::json!(Outcome { request, answer, ran }).to_string())
    }
}

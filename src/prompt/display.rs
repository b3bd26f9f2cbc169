//! An answer as the lines that stand beside the command. Colour is added last, and never carries meaning alone.

use std::io::IsTerminal;
use std::os::fd::AsFd;

use unicode_width::UnicodeWidthStr;

use crate::answer::{Answer, Source};
use crate::check::{Checked, Risk};
use crate::text::{fit, visible};

const INDENT: &str = "  ";
/// A longer label pushes its own text along, and no other.
const MAX_LABEL_WIDTH: usize = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// Documentation, which is cut to one line.
    Note,
    /// An entry of a list, which is cut too.
    Item,
    Plain,
    Doubt,
    Danger,
}

#[derive(Clone)]
pub struct Row {
    pub label: String,
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy)]
pub struct Style {
    /// 0 for no limit.
    pub width: usize,
    pub colour: bool,
}

impl Style {
    /// What suits `stream`.
    pub fn of(stream: &(impl IsTerminal + AsFd)) -> Self {
        let colour = stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { width: terminal_size::terminal_size_of(stream).map_or(0, |(width, _)| usize::from(width.0)), colour }
    }
}

impl Row {
    pub fn new(label: &str, text: &str, tone: Tone) -> Self {
        Self { label: visible(label), text: visible(text), tone }
    }
}

/// What there is to say of `checked`, with at most `max_notes` notes from the documentation.
pub fn checked_rows(checked: &Checked, max_notes: usize) -> Vec<Row> {
    let tone = |part: &str| if matches!(part, "repaired" | "preview") { Tone::Plain } else { Tone::Note };
    let notes = checked.notes.iter().map(|note| Row::new(&note.part, &note.text, tone(&note.part)));
    let (own, documentation): (Vec<Row>, Vec<Row>) = notes.partition(|row| row.tone == Tone::Plain);
    let notes = own.into_iter().chain(documentation.into_iter().take(max_notes));
    let blanks = (!checked.blanks.is_empty()).then(|| Row::new("fill in", &checked.blanks.join(", "), Tone::Doubt));
    let doubts = checked.unverified.iter().map(|text| Row::new("unverified", text, Tone::Doubt));
    let warnings = checked.warnings.iter().map(|text| Row::new("warning", text, Tone::Danger));
    let unknown = (checked.risk == Risk::Unknown)
        .then(|| Row::new("risk", "unknown: sayso cannot tell what this changes", Tone::Plain));
    notes.chain(blanks).chain(doubts).chain(unknown).chain(warnings).collect()
}

/// The same, after where it came from if that is not a recipe.
pub fn command_rows(checked: &Checked, source: Option<Source>, max_notes: usize) -> Vec<Row> {
    let origin = match source {
        Some(Source::Learned) => Some("learned from you"),
        Some(Source::Model) => Some("written by the language model"),
        Some(Source::Endpoint) => Some("written by the endpoint's model"),
        _ => None,
    };
    origin
        .map(|text| Row::new("source", text, Tone::Plain))
        .into_iter()
        .chain(checked_rows(checked, max_notes))
        .collect()
}

pub fn answer_rows(answer: &Answer, max_notes: usize) -> Vec<Row> {
    match answer {
        Answer::Command { checked, source, alternatives } => {
            let others = alternatives.iter().map(|other| Row::new("or", other.command(), Tone::Plain));
            command_rows(checked, *source, max_notes).into_iter().chain(others).collect()
        }
        Answer::Question(question) => {
            let choices = question.choices.iter().map(|choice| Row::new("try", choice, Tone::Plain));
            [Row::new("sayso", &question.text, Tone::Doubt)].into_iter().chain(choices).collect()
        }
        Answer::Nothing(reason) => vec![Row::new("sayso", reason, Tone::Doubt)],
    }
}

/// `rows` in two columns, with no final line break.
pub fn draw(rows: &[Row], style: Style) -> String {
    // The last column stays free, as writing there makes some terminals wrap.
    let width = if style.width == 0 { usize::MAX / 2 } else { style.width.max(20) - 1 };
    let label_width = rows.iter().map(|row| row.label.width()).filter(|it| *it <= MAX_LABEL_WIDTH).max().unwrap_or(0);
    let draw_row = |row: &Row| {
        let label = fit(&row.label, width / 2);
        let padding = if row.tone == Tone::Item { 0 } else { label_width.saturating_sub(label.width()) };
        let head = format!("{INDENT}{label}{}  ", " ".repeat(padding));
        let room = width.saturating_sub(head.width()).max(4);
        let text = match row.tone {
            Tone::Note | Tone::Item => fit(&row.text, room),
            _ => textwrap::wrap(&row.text, room).join(&format!("\n{}", " ".repeat(head.width()))),
        };
        match row.tone {
            Tone::Note if style.colour => format!("{head}\x1b[2m{text}\x1b[0m"),
            Tone::Doubt if style.colour => format!("\x1b[33m{head}\x1b[0m{text}"),
            Tone::Danger if style.colour => format!("\x1b[1;31m{head}\x1b[0m{text}"),
            _ => head + &text,
        }
    };
    rows.iter().map(draw_row).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_are_cut_and_warnings_are_wrapped() {
        let rows = [
            Row::new("-r", "remove directories and their contents", Tone::Note),
            Row::new("warning", "deletes 14 files (212 MB): a\x1b", Tone::Danger),
        ];
        let drawn = draw(&rows, Style { width: 31, colour: false });
        assert_eq!(drawn, "  -r       remove directori...\n  warning  deletes 14 files\n           (212 MB): a\\u{1b}");
    }
}

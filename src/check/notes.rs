//! One short line for each program, subcommand and option, from its documentation.

use serde::{Deserialize, Serialize};

use super::manual::{Manual, Status};
use crate::text::visible;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub part: String,
    pub text: String,
}

impl Note {
    pub fn new(part: &str, text: &str) -> Self {
        Self { part: visible(part), text: visible(text) }
    }
}

pub fn notes(manuals: &[Manual]) -> Vec<Note> {
    let mut notes = Vec::new();
    for manual in manuals {
        let described = manual.parts.iter().filter_map(|part| match &part.status {
            Status::Known(Some(text)) if part.word.span.is_some() || manual.call.words[0].span.is_none() => {
                Some((part, text))
            }
            _ => None,
        });
        let parts: Vec<Note> = described
            .map(|(part, text)| {
                if part.name.starts_with('-') {
                    Note::new(&part.name, text)
                } else {
                    Note::new(&format!("{} {}", part.of, part.name), text)
                }
            })
            .collect();
        // "git commit" says more than "git".
        let has_subcommand = parts.iter().any(|note| !note.part.starts_with('-'));
        let summary =
            manual.summary.iter().filter(|_| !has_subcommand).map(|text| Note::new(&manual.call.program, text));
        for note in summary.chain(parts) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    notes
}

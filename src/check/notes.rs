//! One short line for each program, subcommand and option, from its documentation.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::manual::{Manual, Part, Status};
use crate::command::Call;
use crate::text::{built_in, visible};

type Row = (String, Regex, String);

/// The rows of `index/notes.toml` for each program.
static PLAINER: LazyLock<HashMap<String, Vec<Row>>> = LazyLock::new(|| {
    let programs: HashMap<String, Vec<[String; 3]>> = built_in(include_str!("../../index/notes.toml"));
    let row =
        |[option, value, note]: [String; 3]| (option, Regex::new(&format!("^{value}$")).expect("it is tested"), note);
    programs.into_iter().map(|(program, rows)| (program, rows.into_iter().map(row).collect())).collect()
});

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
                    Note::new(&part.name, &plainer(manual.call, part).unwrap_or_else(|| text.clone()))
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

fn plainer(call: &Call, part: &Part) -> Option<String> {
    let mut following = call.words.iter().skip_while(|word| !std::ptr::eq(*word, part.word)).skip(1);
    let value = following.next().map_or("", |word| &word.text);
    let (_, pattern, note) = PLAINER
        .get(&call.program)?
        .iter()
        .find(|(option, pattern, _)| *option == part.name && pattern.is_match(value))?;
    Some(pattern.replace(value, note).into_owned())
}

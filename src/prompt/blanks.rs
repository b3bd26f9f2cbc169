//! Blanks on the line. The cursor stands before one, and what is typed there takes its place.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Edit, Prompt};
use crate::check::Checked;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Blank {
    text: String,
    /// What stood before each of its places, from the last space on. Anything else there was typed over it.
    leads: Vec<String>,
}

impl Blank {
    pub fn all_of(checked: &Checked) -> Vec<Self> {
        let line = checked.command();
        let lead = |(at, _): (usize, &str)| {
            // An earlier blank in the same word will have changed.
            let start = [line[..at].rfind(' '), line[..at].rfind("}}").map(|end| end + 2)].into_iter().flatten().max();
            line[start.unwrap_or(0)..at].to_owned()
        };
        checked
            .blanks
            .iter()
            .map(|text| Self { text: text.clone(), leads: line.match_indices(text).map(lead).collect() })
            .collect()
    }
}

/// A line without the blanks that were typed over, and the places of the others.
pub(super) struct Filled {
    pub line: String,
    pub open: Vec<Range<usize>>,
    /// Where the last one that was typed over ends.
    pub typed_to: Option<usize>,
}

impl Filled {
    /// The first open blank from `from` on, or else the first of all.
    pub fn next(&self, from: usize) -> Option<Range<usize>> {
        self.open.iter().find(|place| place.start >= from).or(self.open.first()).cloned()
    }

    pub fn names(&self) -> String {
        self.open.iter().map(|place| &self.line[place.clone()]).collect::<Vec<_>>().join(", ")
    }
}

impl Prompt<'_> {
    pub(super) fn filled(&self) -> Filled {
        let line = &self.event.line;
        let mut places: Vec<(usize, &Blank)> = self
            .state
            .blanks
            .iter()
            .flat_map(|blank| line.match_indices(&blank.text).map(move |(at, _)| (at, blank)))
            .collect();
        places.sort_by_key(|(at, _)| *at);
        let (mut filled, mut copied) = (Filled { line: String::new(), open: Vec::new(), typed_to: None }, 0);
        for (at, blank) in places {
            let Some(between) = line.get(copied..at) else { continue };
            filled.line.push_str(between);
            copied = at + blank.text.len();
            if blank.leads.iter().any(|lead| line[..at].ends_with(lead)) || line[..at].ends_with(' ') {
                filled.open.push(filled.line.len()..filled.line.len() + blank.text.len());
                filled.line.push_str(&blank.text);
            } else {
                filled.typed_to = Some(filled.line.len());
            }
        }
        filled.line.push_str(&line[copied..]);
        filled
    }
}

impl Edit {
    /// With the cursor on the blank at `place` in `line`.
    pub(super) fn at_blank(self, line: &str, place: Option<Range<usize>>) -> Self {
        let Some(place) = place else { return self };
        Self { cursor: Some(line[..place.start].chars().count()), blank: line[place].chars().count(), ..self }
    }
}

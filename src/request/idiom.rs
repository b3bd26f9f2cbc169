//! Words whose meaning depends on what stands around them, by `index/idioms.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::split::Piece;
use super::{Class, Shape, VOCABULARY, value};
use crate::text::{Pattern, built_in};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Idiom {
    words: String,
    means: String,
    before: Option<Pattern>,
    unless_before: Option<Pattern>,
    after: Option<Pattern>,
    unless_after: Option<Pattern>,
    next: Option<Shape>,
    destroying: bool,
    fires: Vec<String>,
    silent: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    idiom: Vec<Idiom>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| built_in(include_str!("../../index/idioms.toml")));

/// The words meant by the idiom that starts at piece `at` of the request `text`, and how many pieces it takes.
pub(super) fn read(text: &str, pieces: &[Piece], at: usize) -> Option<(&'static str, usize)> {
    TABLE.idiom.iter().filter(|idiom| idiom.words.contains(&*pieces[at].lower)).find_map(|idiom| {
        let length = idiom.length(&pieces[at..]).filter(|length| idiom.holds(text, pieces, at, at + length))?;
        Some((&*idiom.means, length))
    })
}

impl Idiom {
    /// The length of the run of its words that `pieces` open with.
    fn length(&self, pieces: &[Piece]) -> Option<usize> {
        self.words.split(", ").find_map(|run| {
            let length = run.split(' ').count();
            run.split(' ').eq(pieces.iter().take(length).map(|piece| &*piece.lower)).then_some(length)
        })
    }

    /// Whether what surrounds the pieces from `start` up to `end` gives them its meaning.
    fn holds(&self, text: &str, pieces: &[Piece], start: usize, end: usize) -> bool {
        let fits = |wanted: &Option<Pattern>, unwanted: &Option<Pattern>, side: &str| {
            wanted.as_ref().is_none_or(|it| it.is_match(side)) && !unwanted.as_ref().is_some_and(|it| it.is_match(side))
        };
        let is_next = |shape| {
            end < pieces.len()
                && value::measure(&pieces[end..], &pieces[end - 1].lower).is_some_and(|(it, _)| it.shape() == shape)
        };
        let destroys = || {
            let words: Vec<&str> = pieces.iter().map(|piece| &*piece.lower).filter(|it| !it.contains('-')).collect();
            VOCABULARY.concepts(&words.join(" ")).iter().any(|concept| concept.class() == Class::Destroying)
        };
        fits(&self.before, &self.unless_before, &text[..pieces[start].span.start])
            && fits(&self.after, &self.unless_after, &text[pieces[end - 1].span.end..])
            && self.next.is_none_or(is_next)
            && (!self.destroying || destroys())
    }
}

#[cfg(test)]
mod tests {
    use super::TABLE;
    use crate::host::Host;
    use crate::request::Request;

    #[test]
    fn every_idiom_passes_its_examples() {
        for idiom in &TABLE.idiom {
            let holds = |text: &str| {
                let tokens = Request::read(text, &Host::default()).unwrap().tokens;
                idiom.means.split(' ').all(|word| tokens.iter().any(|it| it.is(word)))
            };
            assert!(!idiom.fires.is_empty() && !idiom.silent.is_empty(), "{} lacks examples", idiom.words);
            idiom.fires.iter().for_each(|text| assert!(holds(text), "{text}"));
            idiom.silent.iter().for_each(|text| assert!(!holds(text), "{text}"));
        }
    }
}

//! English, read once into words and typed values. Recipes fill slots from them, and the checker demands them.

mod columns;
mod context;
mod idiom;
mod keys;
mod mask;
pub mod programs;
mod reader;
pub mod repository;
mod split;
pub mod table;
mod usual;
pub mod value;
pub mod vocabulary;

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::host::Host;
pub use mask::masked;
use split::Piece;
pub use value::{Shape, Value};
pub use vocabulary::{Class, Concept, VOCABULARY};

pub const MAX_BYTES: usize = 4096;
/// A set of tokens fits in a `u128`, with one to spare for a value carried over from an earlier step.
pub const MAX_TOKENS: usize = 127;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub text: String,
    /// Without politeness, and without the phrases that rule programs out.
    pub tokens: Vec<Token>,
    pub ruled_out: Vec<String>,
    pub asked_for: Vec<String>,
    /// Programs that the user likes best, where there is a choice.
    pub preferred: Vec<String>,
    /// It asks to see something, and for no change.
    pub only_looks: bool,
}

/// A word, a phrase with one meaning, or a value. "logs" is a word, a kind of file, and perhaps a folder here.
#[derive(Debug, Clone, Default)]
pub struct Token {
    /// As typed, without quotes.
    pub text: String,
    pub span: Range<usize>,
    pub concept: Option<Concept>,
    /// The meanings of a phrase's or a hyphenated word's own words.
    pub parts: Vec<Concept>,
    pub values: Vec<Value>,
    /// It is certainly a value, so a right answer must use it.
    pub firm: bool,
    /// It names something in the file system.
    pub exists: bool,
    /// It names a branch of the repository here.
    pub is_branch: bool,
}

impl Token {
    pub fn is(&self, word: &str) -> bool {
        self.concept == Some(Concept::of(word))
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        self.concept.is_some() && words.iter().any(|word| self.is(word))
    }

    pub fn class(&self) -> Option<Class> {
        self.concept.map(Concept::class)
    }

    pub fn is_plural_of(&self, nouns: &[&str]) -> bool {
        self.is_any(nouns) && self.text.ends_with('s')
    }

    /// Whether it is a word of change, and no value.
    pub fn is_order(&self) -> bool {
        !self.firm && self.concept.is_some_and(Concept::asks_for_change)
    }

    pub fn value(&self, shape: Shape) -> Option<&Value> {
        self.values.iter().find(|value| value.shape() == shape)
    }

    pub fn has(&self, shape: Shape) -> bool {
        self.value(shape).is_some()
    }

    /// The text of `value`, which is one of this token's.
    pub fn spelling<'a>(&'a self, value: &'a Value) -> &'a str {
        if let Value::Spelled(_, text) = value { text } else { &self.text }
    }
}

impl Request {
    pub fn read(text: &str, host: &Host) -> Result<Self> {
        ensure!(text.len() <= MAX_BYTES, "the request is over {} KB", MAX_BYTES / 1024);
        Self::from_pieces(text, split::pieces(text), host)
    }

    /// The request read again with the words that `mend` corrects, if there are any. Values keep their spelling.
    pub fn mended<'a>(&self, host: &Host, mend: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let mut pieces = split::pieces(&self.text);
        let is_name = |piece: &Piece| self.tokens.iter().any(|it| it.exists && it.span.contains(&piece.span.start));
        let mut changed = false;
        for at in 0..pieces.len() {
            let word = &pieces[at].lower;
            let is_kept = is_name(&pieces[at]) || VOCABULARY.is_likely_name(word);
            // Filler is dropped, and the "ops" of "as ops" must not go with it as "oops".
            let loses_value = |mended: &str| VOCABULARY.is_filler(mended) && is_in_place_of_value(&pieces, at);
            let mended = Some(word).filter(|_| !is_kept).and_then(|word| mend(word));
            if let Some(mended) = mended.filter(|it| !loses_value(it) && !programs::is_program(word, host)) {
                (pieces[at].lower, changed) = (mended.to_owned(), true);
            }
        }
        let mended = changed.then(|| Self::from_pieces(&self.text, pieces, host).ok())??;
        Some(Self {
            ruled_out: [&self.ruled_out[..], &mended.ruled_out].concat(),
            preferred: self.preferred.clone(),
            ..mended
        })
    }

    /// Whether a step after the first opens with a word of change.
    pub fn has_later_order(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0].is_any(&["and", "then"]) && pair[1].is_order())
    }

    fn from_pieces(text: &str, mut pieces: Vec<Piece>, host: &Host) -> Result<Self> {
        pieces.drain(..pieces.iter().take_while(|piece| VOCABULARY.is_greeting(&piece.lower)).count());
        let ruled_out = programs::take_ruled_out(&mut pieces, host);
        let asked_for = programs::asked_for(&pieces, host);
        let mut tokens = reader::tokens(text, &pieces, host);
        context::apply(&mut tokens, text, host);
        ensure!(tokens.len() <= MAX_TOKENS, "the request is over {MAX_TOKENS} words");
        // "Will you" orders, where "will it" asks.
        let is_polite = pieces.get(1).is_some_and(|second| second.lower == "you") && pieces[0].lower == "will";
        let opening = pieces[usize::from(is_polite)..]
            .iter()
            .map(|piece| &piece.lower)
            .find(|word| VOCABULARY.is_looking(word) || !VOCABULARY.is_filler(word));
        let is_how_to =
            pieces.windows(2).any(|pair| pair[0].lower == "how" && matches!(&*pair[1].lower, "do" | "to" | "can"));
        let looks = if is_how_to {
            tokens.first().is_some_and(|first| VOCABULARY.is_looking(&first.text))
        } else {
            opening.is_some_and(|word| VOCABULARY.is_looking(word))
        };
        // "Check out" and "do a clean install" open as questions do.
        let opens_with_change = tokens.first().is_some_and(|first| {
            first.is("checkout")
                || opening.is_some_and(|word| word == "do") && first.concept.is_some_and(Concept::asks_for_change)
        });
        let only_looks = looks && !opens_with_change && !orders_change(&tokens);
        Ok(Self { text: text.to_owned(), tokens, ruled_out, asked_for, preferred: Vec::new(), only_looks })
    }
}

/// Whether piece `at` follows a word that names, or is all that follows a preposition.
fn is_in_place_of_value(pieces: &[Piece], at: usize) -> bool {
    let Some(before) = pieces[..at].last() else { return false };
    let is_link = |piece: &Piece| Concept::of(&piece.lower).class() == Class::Link;
    let ends_phrase = pieces.get(at + 1).is_none_or(|next| matches!(&*next.lower, "," | ";") || is_link(next));
    matches!(&*before.lower, "as" | "called" | "named" | "user") || is_link(before) && ends_phrase
}

/// Whether a word of change stands where a verb would, and is not negated: "find X and delete it".
fn orders_change(tokens: &[Token]) -> bool {
    tokens.windows(2).any(|pair| {
        pair[1].is_order()
            && pair[0].class() != Some(Class::Negation)
            && !pair[1].text.ends_with("ed")
            && (pair[0].is_any(&["and", "then", "to", "it"]) || pair[1].text.ends_with("ing") && !pair[1].is("running"))
    })
}

#[cfg(test)]
mod tests;

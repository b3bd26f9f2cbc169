//! A request, or one step of it, as the matcher sees it: tokens, with what each costs to leave out.

use super::lexicon::Lexicon;
use crate::host::Host;
use crate::request::programs::is_program;
use crate::request::{Class, Concept, Shape, Token, VOCABULARY};

/// A set of tokens, by position.
pub type Tokens = u128;

/// A word or value that costs this much or more makes an answer a guess.
pub const DOUBT: f32 = 0.5;

pub fn bit(at: usize) -> Tokens {
    1 << at
}

pub fn positions(mut set: Tokens) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(at)
    })
}

/// What a phrasing's word costs when the request lacks it.
pub fn missing_cost(class: Class) -> f32 {
    match class {
        Class::Link => 0.03,
        Class::Light => 0.1,
        Class::Scope => 0.6,
        Class::Plain => 0.9,
        Class::Destroying | Class::Negation => 4.0,
    }
}

/// How readily an ordinary word passes for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Familiarity {
    /// English that recipes use, or that looks like English.
    English,
    Unknown,
    /// A program, a usual name, or a word in capitals.
    LikelyName,
}

pub struct Word {
    pub token: Token,
    pub class: Option<Class>,
    /// The cost of leaving it unexplained.
    pub weight: f32,
    pub familiarity: Familiarity,
    /// Words that the value makes needless: `data.json` says "json", and `src/` says "folder".
    pub implies: Vec<Concept>,
}

pub struct Reading<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
}

impl Word {
    pub fn new(token: &Token, lexicon: &Lexicon, host: &Host, shouting: bool) -> Self {
        let lower = token.text.to_lowercase();
        let is_known = lexicon.knows(&lower);
        let class = token.class();
        let familiarity = if !token.has(Shape::Word) {
            Familiarity::English
        } else if !shouting && token.text.len() > 1 && token.text == token.text.to_uppercase()
            || VOCABULARY.is_likely_name(&lower)
            || class == Some(Class::Plain) && is_program_name(&lower, token, host)
        {
            Familiarity::LikelyName
        } else if is_known || VOCABULARY.is_english(&lower) {
            Familiarity::English
        } else {
            Familiarity::Unknown
        };
        let weight = match class {
            _ if token.firm => 1.5,
            None if token.has(Shape::Folder) => 1.0,
            None => 0.6,
            Some(Class::Link) => 0.03,
            Some(Class::Light | Class::Scope) => 0.1,
            Some(Class::Plain) if is_known => 1.0,
            Some(Class::Plain) => 0.8,
            Some(Class::Destroying | Class::Negation) => 2.5,
        };
        let extension = lower.rsplit_once('.').filter(|_| token.has(Shape::File)).map(|(_, ending)| ending);
        let nouns = [(Shape::Folder, "folder"), (Shape::Url, "url"), (Shape::Column, "column")];
        let nouns = nouns.into_iter().filter(|(shape, _)| token.has(*shape)).map(|(_, noun)| noun);
        let implies = extension.into_iter().chain(nouns).map(Concept::of).collect();
        Self { token: token.clone(), class, weight, familiarity, implies }
    }

    pub fn is_slight(&self) -> bool {
        self.weight < DOUBT
    }
}

fn is_program_name(word: &str, token: &Token, host: &Host) -> bool {
    let is_verb = token.concept.is_some_and(Concept::asks_for_change);
    !is_verb && !VOCABULARY.is_ordinary_program(word) && is_program(word, host)
}

impl Reading<'_> {
    pub fn all(&self) -> Tokens {
        (0..self.words.len()).map(bit).sum()
    }

    pub fn weight(&self, tokens: Tokens) -> f32 {
        positions(tokens).map(|at| self.words[at].weight).sum()
    }

    pub fn concept(&self, at: usize) -> Option<Concept> {
        self.words.get(at)?.token.concept
    }

    /// The tokens for which `test` holds.
    pub fn select(&self, test: impl Fn(&Word) -> bool) -> Tokens {
        self.words.iter().enumerate().filter(|(_, word)| test(word)).map(|(at, _)| bit(at)).sum()
    }
}

//! How closely a draft fits its request, beyond its cost.

use super::align::Alignment;
use super::reading::{Familiarity, Reading, Tokens, Word};
use crate::request::Class;

#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    pub modifiers: u8,
    pub negated_modifiers: u8,
    /// Telling words that the recipe knows, but not from the phrasing that matched.
    pub loose_words: u8,
    /// What is left unexplained: telling words; such as "only" and "each"; prepositions and light words; "and" and commas.
    pub passed_words: u8,
    pub passed_scopes: u8,
    pub passed_links: u8,
    pub passed_joints: u8,
    /// Ordinary words that were taken as values.
    pub english_values: u8,
}

impl Fit {
    pub(super) fn of(alignment: &Alignment, reading: &Reading, values: Tokens) -> Self {
        let count = |among: Tokens, test: &dyn Fn(&Word) -> bool| (among & reading.select(test)).count_ones() as u8;
        let is_joint = |word: &Word| word.token.is_any(&["and", "then"]);
        let is_telling = |word: &Word| word.class.is_none_or(|class| class >= Class::Plain);
        let (passed, slight) = (alignment.unexplained, alignment.unexplained | alignment.loose);
        Self {
            modifiers: alignment.uses.len() as u8,
            negated_modifiers: alignment.uses.iter().filter(|found| found.is_negated).count() as u8,
            loose_words: count(alignment.loose, &is_telling),
            passed_words: count(passed, &is_telling),
            passed_scopes: count(slight, &|word| word.class == Some(Class::Scope)),
            passed_links: count(slight, &|word| {
                !is_telling(word) && word.class < Some(Class::Scope) && !is_joint(word)
            }),
            passed_joints: count(slight, &is_joint),
            english_values: count(values, &|word| {
                !word.token.firm && !word.token.exists && word.familiarity <= Familiarity::English
            }),
        }
    }

    /// For two steps together.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            modifiers: self.modifiers + other.modifiers,
            negated_modifiers: self.negated_modifiers + other.negated_modifiers,
            loose_words: self.loose_words + other.loose_words,
            passed_words: self.passed_words + other.passed_words,
            passed_scopes: self.passed_scopes + other.passed_scopes,
            passed_links: self.passed_links + other.passed_links,
            passed_joints: self.passed_joints + other.passed_joints,
            english_values: self.english_values + other.english_values,
        }
    }
}

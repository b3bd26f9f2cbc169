//! BERT's WordPiece: a word as the longest known pieces, in lower case and without accents.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const UNKNOWN: usize = 100;
pub(super) const OPENING: usize = 101;
pub(super) const CLOSING: usize = 102;
const MAX_WORD_CHARS: usize = 100;

/// Each piece's number, by its `fingerprint`: 30,000 strings would take longer to make than the weights to read. A piece
/// that goes on from another starts with `##`.
pub(super) struct Pieces(FxHashMap<u64, u16>);

fn fingerprint(piece: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(piece)
}

impl Pieces {
    pub fn new(vocabulary: &str) -> Self {
        let pieces: Vec<(u64, u16)> = vocabulary.lines().map(fingerprint).zip(0..=u16::MAX).collect();
        Self(pieces.into_iter().collect())
    }

    pub fn of(&self, word: &str) -> Vec<usize> {
        let is_apart = |c: char| !c.is_alphanumeric() || ('\u{3400}'..='\u{9fff}').contains(&c);
        let letters = word.to_lowercase().nfd().filter(|c| !is_combining_mark(*c)).collect::<Vec<char>>();
        let spaced: String =
            letters.into_iter().map(|c| if is_apart(c) { format!(" {c} ") } else { c.into() }).collect();
        spaced.split_whitespace().flat_map(|run| self.of_run(run).unwrap_or(vec![UNKNOWN])).collect()
    }

    fn of_run(&self, mut rest: &str) -> Option<Vec<usize>> {
        (rest.chars().count() <= MAX_WORD_CHARS).then_some(())?;
        let mut numbers = Vec::new();
        while !rest.is_empty() {
            let mark = if numbers.is_empty() { "" } else { "##" };
            let known = |end: usize| Some((end, *self.0.get(&fingerprint(&format!("{mark}{}", rest.get(..end)?)))?));
            let (end, number) = (1..=rest.len()).rev().find_map(known)?;
            numbers.push(usize::from(number));
            rest = &rest[end..];
        }
        Some(numbers)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_split_into_the_longest_pieces() {
        let pieces = super::Pieces::new("caf\ncafe\n##s\n.\ncsv");
        assert_eq!(pieces.of("CAFÉs.csv cafex"), [1, 2, 3, 4, super::UNKNOWN]);
    }
}

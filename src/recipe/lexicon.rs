//! The words that recipes use, and what a misspelt one was meant to be.

use rustc_hash::{FxHashMap as HashMap, FxHashSet};

use crate::request::{Class, Concept, VOCABULARY};

/// A word is a term of the trade if this many recipe files use it.
const TERM_FILES: usize = 10;

#[derive(Default)]
pub struct Lexicon {
    spellings: HashMap<String, Concept>,
    /// In how many files each meaning occurs.
    concepts: HashMap<Concept, usize>,
    /// Those of the file that is being read.
    in_file: FxHashSet<Concept>,
}

impl Lexicon {
    /// The meaning of a recipe's `word`, which is remembered.
    pub fn note(&mut self, word: &str) -> Concept {
        let concept = match self.spellings.get(word) {
            Some(concept) => *concept,
            None => *self.spellings.entry(word.to_owned()).or_insert(Concept::of(word)),
        };
        self.in_file.insert(concept);
        concept
    }

    /// Adds the meanings in a recipe's text to `concepts`.
    pub fn read(&mut self, text: &str, concepts: &mut Vec<Concept>) {
        VOCABULARY.read(text, &mut |word| self.note(word), |concept| concepts.push(concept));
    }

    /// Every meaning that a run of the words in `text` may have, whatever its slots and brackets.
    pub fn read_loosely(&mut self, text: &str, concepts: &mut Vec<Concept>) {
        for run in text
            .split('{')
            .map(|part| part.rsplit('}').next().unwrap_or(part))
            .flat_map(|part| part.split(['(', ')', '[', ']', '|', ',']))
        {
            self.read(run, concepts);
            if run.trim().contains(' ') {
                run.split(' ').for_each(|word| self.read(word, concepts));
            }
        }
    }

    /// Only built-in files make a word a term, so that a user's file cannot change others' answers.
    pub fn end_file(&mut self, is_built_in: bool) {
        for concept in self.in_file.drain() {
            *self.concepts.entry(concept).or_default() += usize::from(is_built_in);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.concepts.into_iter().for_each(|(concept, files)| *self.concepts.entry(concept).or_default() += files);
        self.spellings.extend(other.spellings);
    }

    pub fn knows(&self, word: &str) -> bool {
        self.spellings.contains_key(word) || self.concepts.contains_key(&Concept::of(word))
    }

    pub fn is_term(&self, concept: Concept) -> bool {
        self.concepts.get(&concept).is_some_and(|uses| *uses >= TERM_FILES)
    }

    /// One word for each meaning that the half-typed `start` may become, commonest first.
    pub fn endings(&self, start: &str) -> Vec<&str> {
        let is_whole = start.len() < 2 || start.len() > 3 && VOCABULARY.is_listed(start) || VOCABULARY.is_filler(start);
        let words = self.spellings.keys().map(String::as_str).chain(VOCABULARY.words());
        let mut words: Vec<&str> = words
            .filter(|word| !is_whole && word.starts_with(start) && *word != start && !VOCABULARY.is_filler(word))
            .collect();
        // The vocabulary's own words are the commonest, and the recipes' lexicon does not count them.
        let uses = |word: &str| self.concepts.get(&Concept::of(word)).copied().unwrap_or(TERM_FILES);
        words.sort_by_cached_key(|word| (std::cmp::Reverse(uses(word)), word.len(), *word));
        let mut meanings = FxHashSet::default();
        words.into_iter().filter(|word| meanings.insert(Concept::of(word))).collect()
    }

    /// The word that the unknown `word` is a slip of the finger away from.
    pub fn mend(&self, word: &str) -> Option<&str> {
        let is_plain = word.len() >= 3 && word.bytes().all(|letter| letter.is_ascii_lowercase());
        if !is_plain || self.knows(word) || VOCABULARY.is_listed(word) {
            return None;
        }
        let letters = |word: &str| word.bytes().map(|letter| 1_u64 << (letter % 32 * 2)).fold(0, u64::wrapping_add);
        let presence = |word: &str| word.bytes().fold(0_u32, |set, letter| set | 1 << (letter % 32));
        let allowed = if word.len() >= 7 { 2 } else { 1 };
        let is_near = |known: &&str| {
            known.len().abs_diff(word.len()) <= allowed
                && (presence(known) ^ presence(word)).count_ones() as usize <= 2 * allowed
                && strsim::osa_distance(word, known) <= allowed
        };
        let rank = |known: &str| {
            let swapped = letters(known) == letters(word);
            let concept = Concept::of(known);
            // Short words lie close together, and nothing may be destroyed on a guess at one.
            let is_risky = word.len() < 5 && concept.class() == Class::Destroying || word.len() < 4 && known.len() < 4;
            let same_start = known.bytes().next() == word.bytes().next();
            let uses = std::cmp::Reverse(
                self.concepts.get(&concept).copied().unwrap_or(usize::from(VOCABULARY.is_filler(known)) * 20),
            );
            (swapped || same_start && !is_risky)
                .then(|| (strsim::osa_distance(word, known), !swapped, known.len() <= word.len(), uses))
        };
        let candidates = self.spellings.keys().map(String::as_str).chain(VOCABULARY.words());
        candidates.filter(is_near).filter_map(|known| Some((rank(known)?, known))).min().map(|(_, known)| known)
    }
}

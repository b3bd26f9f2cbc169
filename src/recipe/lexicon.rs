//! The words that recipes use: which recipes each one points to, and what a misspelt one was meant to be.

use std::collections::{BTreeSet, HashMap};

use crate::request::{Class, Concept, Token, VOCABULARY};

/// How many recipes are aligned in full with a request.
const SHORTLIST: usize = 60;

#[derive(Default)]
pub struct Lexicon {
    postings: HashMap<Concept, Vec<u32>>,
    spellings: BTreeSet<String>,
    recipes: usize,
}

/// The words of a phrasing, with its slots and brackets taken out.
pub fn bare_words(phrasing: &str) -> String {
    let mut in_slot = false;
    let blank_out = |c: char| {
        in_slot = c == '{' || in_slot && c != '}';
        if in_slot || "}()[]|".contains(c) { ' ' } else { c }
    };
    phrasing.chars().map(blank_out).collect()
}

/// The spellings and meanings in some text, gathered apart so that files can be read in parallel.
#[derive(Default)]
pub struct Gathered {
    pub spellings: BTreeSet<String>,
    known: HashMap<String, Concept>,
}

impl Gathered {
    /// The meanings of each word of `text`, alone and in phrases.
    pub fn concepts(&mut self, text: &str) -> BTreeSet<Concept> {
        let text = bare_words(text).to_lowercase();
        let words: Vec<&str> = text.split([' ', '-', '\n']).filter(|word| !word.is_empty()).collect();
        let mut concepts = BTreeSet::new();
        for (at, word) in words.iter().enumerate() {
            if !self.known.contains_key(*word) {
                self.known.insert((*word).to_owned(), Concept::of(word));
                self.spellings.insert((*word).to_owned());
            }
            concepts.insert(self.known[*word]);
            concepts.extend(VOCABULARY.longer_phrase(&words[at..]));
        }
        concepts
    }
}

impl Lexicon {
    pub fn add_recipe(&mut self, concepts: &BTreeSet<Concept>) {
        for concept in concepts {
            self.postings.entry(*concept).or_default().push(self.recipes as u32);
        }
        self.recipes += 1;
    }

    /// Adds words that point to no one recipe, such as those of modifiers.
    pub fn add_words(&mut self, spellings: impl IntoIterator<Item = String>) {
        for spelling in spellings {
            self.postings.entry(Concept::of(&spelling)).or_default();
            self.spellings.insert(spelling);
        }
    }

    pub fn knows(&self, word: &str) -> bool {
        self.spellings.contains(word) || self.postings.contains_key(&Concept::of(word))
    }

    /// The recipes that share the rarest words with `tokens`.
    pub fn shortlist<'a>(&self, tokens: impl Iterator<Item = (&'a Token, &'a [Concept])>) -> Vec<usize> {
        let concepts: BTreeSet<Concept> = tokens
            .flat_map(|(token, implied)| token.concept.iter().chain(&token.parts).chain(implied).copied())
            .collect();
        let mut scores = vec![0.0_f32; self.recipes];
        for concept in concepts {
            let recipes = self.postings.get(&concept).map_or(&[][..], Vec::as_slice);
            let rarity = (1.0 + self.recipes as f32 / recipes.len().max(1) as f32).ln();
            let worth = if concept.class() < Class::Plain { 0.2 * rarity } else { rarity };
            recipes.iter().for_each(|recipe| scores[*recipe as usize] += worth);
        }
        let mut best: Vec<usize> = (0..self.recipes).filter(|recipe| scores[*recipe] > 0.0).collect();
        if best.len() > SHORTLIST {
            best.select_nth_unstable_by(SHORTLIST, |a, b| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b)));
            best.truncate(SHORTLIST);
        }
        best
    }

    /// The word that the unknown `word` is a slip of the finger away from.
    pub fn mend(&self, word: &str) -> Option<&str> {
        if word.len() < 3 || !word.bytes().all(|letter| letter.is_ascii_lowercase()) || self.knows(word) {
            return None;
        }
        let letters = |word: &str| word.bytes().map(|letter| 1_u64 << (letter % 32) * 2).fold(0, u64::wrapping_add);
        let presence = |word: &str| word.bytes().fold(0_u32, |set, letter| set | 1 << (letter % 32));
        let allowed = if word.len() >= 8 { 2 } else { 1 };
        let is_near = |known: &&String| {
            known.len().abs_diff(word.len()) <= allowed
                && (presence(known) ^ presence(word)).count_ones() as usize <= 2 * allowed
        };
        let rank = |known: &String| {
            let distance = strsim::osa_distance(word, known);
            let swapped = letters(known) == letters(word);
            let concept = Concept::of(known);
            // Short words lie close together, and nothing may be destroyed on a guess at one.
            let is_risky = word.len() < 5 && concept.class() == Class::Destroying || word.len() < 4 && known.len() < 4;
            let same_start = known.bytes().next() == word.bytes().next();
            let uses = self.postings.get(&concept).map_or(0, Vec::len);
            (distance <= allowed && (swapped || same_start && !is_risky)).then_some((
                distance,
                !swapped,
                known.len() < word.len(),
                std::cmp::Reverse(uses),
            ))
        };
        let near = self.spellings.iter().filter(is_near).filter(|known| strsim::osa_distance(word, known) <= allowed);
        near.filter_map(|known| Some((rank(known)?, known.as_str()))).min().map(|(_, known)| known)
    }
}

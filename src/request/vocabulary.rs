//! What words mean, by `index/vocabulary.toml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{LazyLock, PoisonError, RwLock};

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::text::built_in;

pub const MAX_PHRASE_WORDS: usize = 5;
const MAX_REMEMBERED_WORDS: usize = 20_000;

/// One meaning, shared by a word's forms and synonyms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Concept(u32);

/// How much a word matters. `index/vocabulary.toml` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Link,
    Light,
    Scope,
    Plain,
    Destroying,
    Negation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    filler: String,
    filler_phrases: String,
    links: String,
    light: String,
    scope: String,
    negation: String,
    destroying: String,
    changing: String,
    looking: String,
    names: String,
    things: String,
    greetings: String,
    tools: String,
    well_known: String,
    ordinary_programs: String,
    ordinary_kinds: String,
    double_endings: String,
    synonyms: Vec<String>,
    places: BTreeMap<String, String>,
    usual_files: BTreeMap<String, String>,
    kinds: BTreeMap<String, String>,
    formats: BTreeMap<String, String>,
}

/// Gives the meaning of a word that has no entry.
pub type Unlisted<'a> = &'a mut dyn FnMut(&str) -> Concept;

/// What a run of words stands for.
#[derive(Clone, Debug)]
pub enum Phrase {
    Filler,
    Place(String),
    Means(Concept),
}

#[derive(Default)]
pub struct Vocabulary {
    /// Words and phrases as written, without articles.
    phrases: HashMap<String, Phrase>,
    /// Words that open a phrase of several.
    openers: HashSet<String>,
    stems: HashMap<String, Concept>,
    classes: HashMap<Concept, Class>,
    changing: HashSet<Concept>,
    looking: HashSet<String>,
    names: HashSet<String>,
    things: HashSet<String>,
    usual_files: BTreeMap<String, String>,
    ordinary: HashSet<&'static str>,
    greetings: HashSet<String>,
    tools: HashSet<String>,
    well_known: HashSet<String>,
    ordinary_programs: HashSet<String>,
    ordinary_kinds: HashSet<String>,
    double_endings: HashSet<String>,
    kinds: HashMap<String, Vec<String>>,
    formats: HashMap<String, HashSet<String>>,
}

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| Vocabulary::new(&built_in(include_str!("../../index/vocabulary.toml"))));

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn group(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

fn set(list: &str) -> HashSet<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

pub fn is_article(word: &str) -> bool {
    matches!(word, "a" | "an" | "the")
}

impl Concept {
    pub fn of(word: &str) -> Self {
        static STEMMED: LazyLock<RwLock<HashMap<String, Concept>>> = LazyLock::new(RwLock::default);
        if let Some(known) = STEMMED.read().unwrap_or_else(PoisonError::into_inner).get(word) {
            return *known;
        }
        let concept = VOCABULARY.concept(word);
        let mut stemmed = STEMMED.write().unwrap_or_else(PoisonError::into_inner);
        if stemmed.len() >= MAX_REMEMBERED_WORDS {
            stemmed.clear();
        }
        stemmed.insert(word.to_owned(), concept);
        concept
    }

    fn named(name: &str) -> Self {
        Self(crc32fast::hash(name.as_bytes()))
    }

    /// Its place in a Bloom filter.
    pub fn bit(self) -> u128 {
        1 << (self.0 % 128)
    }

    pub fn class(self) -> Class {
        VOCABULARY.classes.get(&self).copied().unwrap_or(Class::Plain)
    }

    pub fn asks_for_change(self) -> bool {
        self.class() == Class::Destroying || VOCABULARY.changing.contains(&self)
    }
}

impl Vocabulary {
    fn new(source: &Source) -> Self {
        let mut vocabulary = Self {
            looking: set(&source.looking),
            names: set(&source.names),
            things: set(&source.things),
            usual_files: source.usual_files.clone(),
            ordinary: include_str!("../../index/words.txt").split_whitespace().collect(),
            greetings: set(&source.greetings),
            tools: set(&source.tools),
            well_known: set(&source.well_known),
            formats: source.formats.iter().map(|(name, members)| (name.clone(), set(members))).collect(),
            ordinary_programs: set(&source.ordinary_programs),
            ordinary_kinds: set(&source.ordinary_kinds),
            double_endings: set(&source.double_endings),
            ..Self::default()
        };
        for phrase in source.filler.split_whitespace().chain(group(&source.filler_phrases)) {
            vocabulary.define(phrase, Phrase::Filler);
        }
        for (path, phrases) in &source.places {
            group(phrases).for_each(|phrase| vocabulary.define(phrase, Phrase::Place(path.clone())));
        }
        // Verbs claim their stems first, so that "deletes" means "delete" and not "deleted".
        let (past, present): (Vec<&String>, Vec<&String>) =
            source.synonyms.iter().partition(|synonyms| group(synonyms).next().is_some_and(|it| it.ends_with("ed")));
        for synonyms in present.into_iter().chain(past) {
            let head = group(synonyms).next().unwrap_or_default();
            let inflected = head.ends_with("ed") || head.ends_with("ing") || head.ends_with('s');
            let concept = Concept::named(&if inflected { format!("={head}") } else { stem(head) });
            for word in group(synonyms) {
                vocabulary.define(word, Phrase::Means(concept));
                if !word.contains(' ') && !["ed", "ing", "ings"].iter().any(|ending| word.ends_with(ending)) {
                    let keeps_own_stem = inflected && word.ends_with('s') && !word.ends_with("ss");
                    if !keeps_own_stem {
                        vocabulary.stems.entry(stem(word)).or_insert(concept);
                    }
                }
            }
        }
        for (words, class) in [
            (&source.links, Class::Link),
            (&source.light, Class::Light),
            (&source.scope, Class::Scope),
            (&source.destroying, Class::Destroying),
            (&source.negation, Class::Negation),
        ] {
            let concepts: Vec<Concept> = words.split_whitespace().map(|word| vocabulary.concept(word)).collect();
            vocabulary.classes.extend(concepts.into_iter().map(|concept| (concept, class)));
        }
        vocabulary.changing = source.changing.split_whitespace().map(|word| vocabulary.concept(word)).collect();
        vocabulary.changing.retain(|concept| !vocabulary.classes.contains_key(concept));
        for (names, extensions) in &source.kinds {
            let extensions: Vec<String> = extensions.split_whitespace().map(str::to_owned).collect();
            for extension in &extensions {
                vocabulary.kinds.entry(extension.clone()).or_insert_with(|| vec![extension.clone()]);
            }
            let names = group(names).filter(|name| *name != "other");
            vocabulary.kinds.extend(names.map(|name| (name.to_owned(), extensions.clone())));
        }
        vocabulary
    }

    fn define(&mut self, phrase: &str, meaning: Phrase) {
        let words: Vec<&str> = phrase.split(' ').filter(|word| !is_article(word)).collect();
        match words.as_slice() {
            [] => drop(self.phrases.insert(phrase.to_owned(), meaning)),
            [word] => drop(self.phrases.insert((*word).to_owned(), meaning)),
            [opener, ..] => {
                self.openers.insert((*opener).to_owned());
                self.phrases.insert(words.join(" "), meaning);
            }
        }
    }

    /// The meaning of one lower-case word.
    fn concept(&self, word: &str) -> Concept {
        if let Some(Phrase::Means(concept)) = self.phrases.get(word) {
            return *concept;
        }
        let stem = stem(word);
        let concept = self.stems.get(&stem).copied().unwrap_or_else(|| Concept::named(&stem));
        // "killed" describes; it does not order.
        let describes = word.ends_with("ed") && self.classes.get(&concept) == Some(&Class::Destroying);
        if describes { Concept::named(word) } else { concept }
    }

    /// The longest phrase that `words` open with, and its length. The words are lower case, without articles.
    pub fn phrase(&self, words: &[&str]) -> (Phrase, usize) {
        let listed = self.listed_phrase(words);
        listed.map_or_else(|| (Phrase::Means(Concept::of(words[0])), 1), |(phrase, count)| (phrase.clone(), count))
    }

    fn listed_phrase(&self, words: &[&str]) -> Option<(&Phrase, usize)> {
        let longest =
            if words.len() > 1 && self.openers.contains(words[0]) { words.len().min(MAX_PHRASE_WORDS) } else { 1 };
        let several = (2..=longest).rev().find_map(|count| Some((self.phrases.get(&words[..count].join(" "))?, count)));
        several.or_else(|| Some((self.phrases.get(words[0])?, 1)))
    }

    /// The meanings in a recipe's text, read as a request's words are.
    pub fn concepts(&self, text: &str) -> Vec<Concept> {
        let mut concepts = Vec::new();
        self.read(text, &mut Concept::of, |concept| concepts.push(concept));
        concepts
    }

    /// Calls `found` with each of the `concepts` of `text`.
    pub fn read(&self, text: &str, unlisted: Unlisted, mut found: impl FnMut(Concept)) {
        if text.trim().is_empty() {
            return;
        }
        let is_lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        let text = if is_lower { Cow::from(text) } else { text.to_lowercase().into() };
        let words = text.split([' ', '-', ',', '\n']).filter(|it| !it.is_empty() && !is_article(it));
        let words: SmallVec<[&str; 16]> = words.collect();
        let mut rest = words.as_slice();
        while !rest.is_empty() {
            let (phrase, count) = self.listed_phrase(rest).unzip();
            let count = count.unwrap_or(1);
            match phrase {
                Some(Phrase::Means(concept)) => found(*concept),
                Some(Phrase::Filler) => {}
                Some(Phrase::Place(_)) | None => rest[..count].iter().for_each(|word| found(unlisted(word))),
            }
            rest = &rest[count..];
        }
    }

    /// Every word of an entry.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let phrases = self.phrases.keys().chain(self.kinds.keys());
        phrases.flat_map(|phrase| phrase.split(' '))
    }

    /// Whether `word` has an entry here, or is in `index/words.txt`.
    pub fn is_listed(&self, word: &str) -> bool {
        let singular = word.strip_suffix('s').unwrap_or(word);
        [word, singular]
            .iter()
            .any(|it| self.phrases.contains_key(*it) || self.ordinary.contains(it) || self.openers.contains(*it))
    }

    /// Whether `word` is listed, or has an English ending.
    pub fn is_english(&self, word: &str) -> bool {
        word.len() > 5 && ["ly", "ed", "ing", "est"].iter().any(|ending| word.ends_with(ending)) || self.is_listed(word)
    }

    pub fn is_greeting(&self, word: &str) -> bool {
        self.greetings.contains(word)
    }

    pub fn is_tool(&self, word: &str) -> bool {
        self.tools.contains(word)
    }

    pub fn is_well_known(&self, program: &str) -> bool {
        self.is_tool(program) || self.well_known.contains(program)
    }

    pub fn is_filler(&self, word: &str) -> bool {
        matches!(self.phrases.get(word), Some(Phrase::Filler))
    }

    pub fn is_looking(&self, word: &str) -> bool {
        self.looking.contains(word)
    }

    pub fn is_likely_name(&self, word: &str) -> bool {
        self.names.contains(word)
    }

    pub fn may_be_user(&self, word: &str) -> bool {
        !self.is_english(word) && !self.things.contains(word)
    }

    /// Where the well-known file that people call `name` may be.
    pub fn usual_paths(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.usual_files.get(name).into_iter().flat_map(|paths| paths.split(' '))
    }

    pub fn is_ordinary_kind(&self, word: &str) -> bool {
        self.ordinary_kinds.contains(word)
    }

    pub fn is_double_ending(&self, word: &str) -> bool {
        self.double_endings.contains(word)
    }

    pub fn is_ordinary_program(&self, word: &str) -> bool {
        self.ordinary_programs.contains(word)
    }

    /// The extensions of the kind of file that `word` names.
    pub fn kind(&self, word: &str) -> Option<&[String]> {
        self.kinds.get(word).map(Vec::as_slice)
    }

    /// The extension of `file` in lower case, if it belongs to `format`: a set of formats, a kind, or an extension.
    pub fn extension_among(&self, file: &str, format: &str) -> Option<String> {
        Some(file.rsplit_once('.')?.1.to_lowercase()).filter(|extension| self.includes(format, extension))
    }

    fn includes(&self, format: &str, extension: &str) -> bool {
        match (self.formats.get(format), self.kind(format)) {
            (Some(members), _) => members.iter().any(|member| self.includes(member, extension)),
            (_, Some(extensions)) => extensions.iter().any(|known| known == extension),
            _ => format == extension,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_and_synonyms_agree() {
        for words in
            [["erase", "Removes", "get rid of"], ["dirs", "directory", "folders"], ["commit", "commit", "commit"]]
        {
            let [a, b, c] = words.map(|word| VOCABULARY.concepts(word));
            assert!(a == b && b == c && a.len() == 1, "{words:?}");
        }
    }

    #[test]
    fn formats_take_in_kinds_and_each_other() {
        let special = |file| VOCABULARY.extension_among(file, "special");
        assert_eq!(["a.tar.GZ", "a.yml", "a.txz"].map(|file| special(file).unwrap()), ["gz", "yml", "txz"]);
        assert_eq!(["a.txt", "a.video", "zip"].map(special), [None, None, None]);
    }

    #[test]
    fn a_description_is_not_an_order() {
        for (description, order) in
            [("deleted", "delete"), ("killed", "kill"), ("changes", "change"), ("commits", "commit")]
        {
            assert_ne!(Concept::of(description), Concept::of(order));
        }
    }
}

//! The tables and regular expressions that are built into the binary.

use std::sync::{Mutex, OnceLock, PoisonError};

use regex::{Regex, RegexBuilder};
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Hir, Look};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Parses a TOML table from `index/`. The tests load each one, so a fault cannot reach users.
pub fn built_in<T: DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).unwrap_or_else(|error| panic!("built-in data is invalid: {error}"))
}

/// A regular expression from built-in data, compiled on first use so that start-up stays quick.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    test: OnceLock<Test>,
    compiled: OnceLock<Regex>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, test: OnceLock::new(), compiled: OnceLock::new() }
    }
}

impl Pattern {
    pub fn test(&self) -> &Test {
        let engines = || meta::Config::new().hybrid_cache_capacity(STATES_BYTES);
        self.test.get_or_init(|| Test::new(&self.source, engines()).expect("built-in patterns are tested"))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.test().is_match(text)
    }
}

/// A regular expression that only tells whether it matches. A `Regex` keeps scratch memory for each thread that has
/// used it, which over hundreds of patterns comes to 3 MB a thread. This keeps it once.
#[derive(Debug)]
pub struct Test {
    /// The bytes that a text may start and end with, as `bit`s. They spare most runs of the engine.
    edges: [u128; 2],
    regex: meta::Regex,
    scratch: Mutex<Option<Box<meta::Cache>>>,
}

fn bit(byte: &u8) -> u128 {
    1 << (byte % 128)
}

/// What a text must have at one edge to match `syntax`. `None` if anything may do.
fn edge(syntax: &Hir, side: ExtractKind) -> Option<u128> {
    let is_anchored = match side {
        ExtractKind::Prefix => syntax.properties().look_set_prefix().contains(Look::Start),
        _ => syntax.properties().look_set_suffix().contains(Look::End),
    };
    let bytes = is_anchored.then(|| Extractor::new().kind(side).limit_literal_len(1).extract(syntax))?;
    bytes.literals()?.iter().try_fold(0, |bits, literal| Some(bits | bit(literal.as_bytes().first()?)))
}

impl Test {
    fn new(source: &str, engines: meta::Config) -> Option<Self> {
        let engines = engines.dfa(false).onepass(false).which_captures(WhichCaptures::Implicit);
        let syntax = regex_syntax::parse(&with_small_classes(source)).ok()?;
        let edges = [ExtractKind::Prefix, ExtractKind::Suffix].map(|side| edge(&syntax, side).unwrap_or(u128::MAX));
        let regex = meta::Builder::new().configure(engines).build_from_hir(&syntax).ok()?;
        Some(Self { edges, regex, scratch: Mutex::default() })
    }

    /// The faster engines would take longer to build than to run on a word.
    pub fn for_words(source: &str) -> Option<Self> {
        Self::new(source, meta::Config::new().hybrid(false).auto_prefilter(false))
    }

    pub fn is_match(&self, text: &str) -> bool {
        let own = [text.as_bytes().first(), text.as_bytes().last()];
        if own.iter().zip(self.edges).any(|(byte, allowed)| byte.is_some_and(|byte| bit(byte) & allowed == 0)) {
            return false;
        }
        let mut scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch = scratch.get_or_insert_with(|| self.regex.create_cache().into());
        self.regex.search_half_with(scratch, &Input::new(text).earliest(true)).is_some()
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| built_in_regex(&self.source))
    }
}

/// Unicode's own `\w` has 800 ranges, and takes 50 KB and a millisecond at each use. These blocks hold the living scripts.
/// The gaps keep those without capitals apart, as `(?i)` visits every character of a range that has any.
const WORD_CLASS: &str = r"[0-9A-Za-z_\x{c0}-\x{587}\x{591}-\x{109f}\x{10d0}-\x{10fa}\x{1100}-\x{137f}\x{1780}-\x{18af}\x{1e00}-\x{1fff}\x{3040}-\x{9fff}\x{ac00}-\x{d7ff}]";

fn with_small_classes(source: &str) -> String {
    let small = |part: &str| part.replace(r"\w", WORD_CLASS).replace(r"\d", "[0-9]");
    source.split(r"\\").map(small).collect::<Vec<_>>().join(r"\\")
}

/// There are hundreds of patterns, and by default each may keep megabytes of states.
const STATES_BYTES: usize = 16 << 10;

pub(crate) fn built_in_regex(source: &str) -> Regex {
    RegexBuilder::new(&with_small_classes(source))
        .dfa_size_limit(STATES_BYTES)
        .build()
        .expect("built-in patterns are tested")
}

/// A regular expression literal, compiled once.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| crate::text::built_in_regex($source));
        &*COMPILED
    }};
}
pub(crate) use pattern;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_agrees_with_its_regular_expression() {
        const PARTS: [&str; 13] = ["a", "K", "é", r"\.", "^", "$", "|", "(b|)", "(^|/)", r"\d+", "[^a]", "s?", r"\b"];
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let parts: String = (0..chance.usize(1..6)).map(|_| chance.choice(PARTS).unwrap()).collect();
            let source = format!("(?i){parts}");
            let (test, regex) = (Test::for_words(&source).unwrap(), built_in_regex(&source));
            for _ in 0..40 {
                let letters = ['a', 'A', 'b', 'k', '\u{212a}', 'É', 's', '.', '/', '7'];
                let text: String = (0..chance.usize(..4)).map(|_| chance.choice(letters).unwrap()).collect();
                assert_eq!(test.is_match(&text), regex.is_match(&text), "{source} on {text}");
            }
        }
    }
}

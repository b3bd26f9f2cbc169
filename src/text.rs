//! Text on its way to a terminal, and the patterns and tables that are built into the binary.

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, meta};
use std::sync::{Mutex, OnceLock, PoisonError};

use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether `c` can move the cursor, reorder text or hide in it.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` on one line, with every deceptive character spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_deceptive(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The same, with its line breaks and tabs kept.
pub fn visible_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).collect::<Vec<_>>().join("\t");
    text.replace("\r\n", "\n").split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// `text` with its middle left out where it is over `bytes` long.
pub fn abridged(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = (0..=bytes * 2 / 3).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
    let end = (text.len() - bytes / 3..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
    format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..])
}

/// `text` cut to `width` terminal columns.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used + 3 <= width
    };
    let kept: String = text.chars().take_while(fits).collect();
    format!("{}...", kept.trim_end())
}

/// "1 file", "14 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "212 MB", "1.1 GB".
pub fn byte_size(bytes: u64) -> String {
    let small = bytes < 10_000_000_000 && bytes.checked_ilog10().is_some_and(|digits| digits % 3 == 0);
    humansize::format_size(bytes, humansize::DECIMAL.decimal_places(usize::from(small)))
}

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
    regex: meta::Regex,
    scratch: Mutex<Option<Box<meta::Cache>>>,
}

impl Test {
    fn new(source: &str, engines: meta::Config) -> Option<Self> {
        let engines = engines.dfa(false).onepass(false).which_captures(WhichCaptures::Implicit);
        let regex = meta::Builder::new().configure(engines).build(&with_small_classes(source)).ok()?;
        Some(Self { regex, scratch: Mutex::default() })
    }

    /// The faster engines would take longer to build than to run on a word.
    pub fn for_words(source: &str) -> Option<Self> {
        Self::new(source, meta::Config::new().hybrid(false).auto_prefilter(false))
    }

    pub fn is_match(&self, text: &str) -> bool {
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

/// `text` with each `mark` replaced by what `with` makes of the result so far.
pub fn replace_each(text: &str, mark: &str, with: impl Fn(&str) -> String) -> String {
    let mut parts = text.split(mark);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, after| format!("{before}{}{after}", with(&before)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(visible("a\x1b[2J\u{202e}é\n"), "a\\u{1b}[2J\\u{202e}é\\n");
    }

    #[test]
    fn wide_characters_count_double() {
        assert_eq!(fit("日本語日本語", 9), "日本語...");
        assert_eq!(fit("short", 9), "short");
    }

    #[test]
    fn sizes_keep_two_or_three_digits() {
        assert_eq!([0, 212_400_000, 1_117_320_768].map(byte_size), ["0 B", "212 MB", "1.1 GB"]);
    }
}

//! The secrets of files and output, by `index/agent/secrets.toml`.

use std::sync::LazyLock;

use regex::Match;
use serde::Deserialize;

use super::captured;
use crate::text::{Pattern, built_in};

#[derive(Deserialize)]
#[cfg_attr(not(test), expect(dead_code, reason = "the examples are for the tests"))]
pub(super) struct Table {
    password: String,
    name: String,
    blank: Pattern,
    pub near_misses: Vec<String>,
    pub secret: Vec<Form>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(test), expect(dead_code, reason = "the examples are for the tests"))]
pub(super) struct Form {
    form: String,
    unless: Option<Pattern>,
    #[serde(default)]
    distinctive: bool,
    pub examples: Vec<String>,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| built_in(include_str!("../../index/agent/secrets.toml")));
static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let whole = |form: &Form| {
        format!("(?mR){}", form.form.replace("{name}", &TABLE.name).replace("{password}", &TABLE.password))
    };
    TABLE.secret.iter().map(|form| whole(form).into()).collect()
});

pub(super) fn written_secrets(text: &str) -> impl Iterator<Item = Match<'_>> {
    TABLE.secret.iter().zip(&*PATTERNS).flat_map(move |(form, pattern)| {
        captured(pattern, text).filter(|secret| {
            let is_excepted = form.unless.iter().chain([&TABLE.blank]).any(|it| it.is_match(secret.as_str()));
            !is_excepted && (!form.distinctive || is_distinctive(secret.as_str()))
        })
    })
}

/// Whether `value` is unlike a word, a number or a piece of code.
pub(super) fn is_distinctive(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(|c: char| c.is_ascii_digit());
    let is_long = value.len() >= 20 && !value.contains(['_', '.', ':', '/', ' ']);
    (value.len() >= 6 && is_mixed || is_long) && !value.contains(['(', '<', '[', '{'])
}

//! The secrets of a whole conversation. Each keeps one name, so that what a model writes back can be made whole again.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::{Result, bail};
use regex::Match;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::written::{is_distinctive, written_secrets};
use super::{spoken_secrets, tokens};
use crate::text::{pattern, replace_each};

/// A shorter value of a variable may well be a word, such as `postgres`.
const MIN_PLAIN_VARIABLE_BYTES: usize = 10;
const MIN_TYPED_BYTES: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Vault {
    /// Never stored, so that a name says nothing of its secret.
    salt: u64,
    secrets: BTreeMap<String, String>,
    /// Those that are masked wherever they stand. A plain word is a secret only where it stands as one.
    everywhere: BTreeSet<String>,
}

impl Default for Vault {
    fn default() -> Self {
        Self { salt: RandomState::new().hash_one(()), secrets: BTreeMap::new(), everywhere: BTreeSet::new() }
    }
}

impl Vault {
    /// Masks `value` from now on, if the variable `name` is one that holds a secret.
    pub fn note_variable(&mut self, name: &str, value: &str) {
        let is_secret = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_KEY"].iter().any(|it| name.ends_with(it));
        let is_telling = is_distinctive(value) || value.len() >= MIN_PLAIN_VARIABLE_BYTES && !value.contains(' ');
        if is_secret && is_telling && !value.starts_with(['/', '~']) && !Self::holds_mask(value) {
            self.everywhere.insert(value.to_owned());
        }
    }

    /// `text` from a file, a program or a model, with its secrets masked.
    pub fn mask(&mut self, text: &str) -> String {
        // An assignment is for the table to judge, which knows code.
        let is_assigned =
            |before: &str| pattern!(r#"(?i-u)(?:pass|pw|secret|token|key)[a-z_]* *[=:] *["']?$"#).is_match(before);
        let is_meant =
            |before: &str, secret: &str| before.ends_with(" -p") || is_distinctive(secret) && !is_assigned(before);
        self.mask_at(text, places(text, is_meant))
    }

    /// The same for the user's own words, in which "the password is swordfish" means it.
    pub fn mask_typed(&mut self, text: &str) -> String {
        let is_meant = |before: &str, secret: &str| {
            let is_announced = pattern!(r#"(?:[=:"']|\bis |\bto |-[a-zA-Z] ?)$"#).is_match(before);
            let is_state =
                pattern!(r"(?i)^(?:wrong|(?:in)?(?:correct|valid)|[a-z]+(?:ed|ing)|empty|not|too|set|still)\W*$")
                    .is_match(secret);
            is_distinctive(secret) || is_announced && !is_state
        };
        let places = places(text, is_meant);
        let secrets = places.iter().map(|place| text[place.clone()].trim_end_matches(['.', ',']).to_owned());
        self.everywhere.extend(secrets.filter(|secret| secret.len() >= MIN_TYPED_BYTES));
        self.mask_at(text, places)
    }

    fn mask_at(&mut self, text: &str, mut places: Vec<Range<usize>>) -> String {
        let found = places.iter().map(|place| &text[place.clone()]);
        self.everywhere.extend(found.filter(|secret| is_distinctive(secret)).map(str::to_owned));
        for secret in &self.everywhere {
            places.extend(text.match_indices(secret).map(|(at, _)| at..at + secret.len()));
        }
        places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
        let (mut masked, mut done) = (String::new(), 0);
        for place in places {
            if place.end > done {
                masked += &text[done..place.start.max(done)];
                masked += &self.name(&text[place.start.max(done)..place.end]);
                done = place.end;
            }
        }
        masked + &text[done..]
    }

    fn name(&mut self, secret: &str) -> String {
        let hash = Sha256::new().chain_update(self.salt.to_le_bytes()).chain_update(secret).finalize();
        let name = format!("SECRET_{}_", hex::encode(&hash[..5]));
        self.secrets.entry(name.clone()).or_insert_with(|| secret.to_owned());
        name
    }

    /// A quick test that passes every line in which words announce a secret.
    pub fn may_hold_secret(line: &str) -> bool {
        pattern!(r"(?i-u)pass|pw|secret|token|key|auth|bearer|cookie|credential|--user| -[upakw]").is_match(line)
    }

    pub fn holds_mask(text: &str) -> bool {
        Self::mask_names(text).next().is_some()
    }

    pub fn mask_names(text: &str) -> impl Iterator<Item = &str> {
        pattern!(r"SECRET_[0-9a-f]{10}_").find_iter(text).map(|name| name.as_str())
    }

    /// `text` with each secret put back by `escape`, which is given the text before the secret's place. A name that
    /// the `original` has, such as a file's text before an edit, is no mask.
    pub fn restore(&self, text: &str, original: &str, escape: impl Fn(&str, &str) -> String) -> Result<String> {
        Self::mask_names(text).try_fold(text.to_owned(), |text, name| match self.secrets.get(name) {
            Some(secret) => Ok(replace_each(&text, name, |before| escape(before, secret))),
            None if original.contains(name) => Ok(text),
            None => bail!("{name} stands for a secret that is no longer known: read its source again"),
        })
    }
}

/// Where `text` has secrets. `is_meant` judges what a request's looser forms find, by the line before it.
fn places(text: &str, is_meant: impl Fn(&str, &str) -> bool) -> Vec<Range<usize>> {
    let is_random = |token: &Match| {
        !token.as_str().chars().all(|c| c.is_ascii_lowercase() || c == '_') || text[..token.start()].ends_with(':')
    };
    let mut places: Vec<Range<usize>> =
        tokens(text).filter(is_random).chain(written_secrets(text)).map(|it| it.range()).collect();
    for line in text.lines().filter(|line| Vault::may_hold_secret(line)) {
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let meant = spoken_secrets(line).filter(|secret| is_meant(&line[..secret.start()], secret.as_str()));
        places.extend(meant.map(|secret| offset + secret.start()..offset + secret.end()));
    }
    places.retain(|place| !Vault::holds_mask(&text[place.clone()]));
    places
}

#[cfg(test)]
mod tests {
    use super::super::written::TABLE;
    use super::*;

    #[test]
    fn each_example_is_masked_just_where_it_is_marked_and_is_restored() {
        let others = [
            "postgres://ann:«p@ss9word»@db/shop",
            "mysql -u ann -p«hunter2» shop\necho «hunter2»",
            "use «ghp_0123456789abcdefghij».",
        ];
        for example in TABLE.secret.iter().flat_map(|form| &form.examples).map(String::as_str).chain(others) {
            let (mut vault, text) = (Vault::default(), example.replace(['«', '»'], ""));
            let masked = vault.mask(&text);
            assert_eq!(vault.restore(&masked, "", |_, secret| format!("«{secret}»")).unwrap(), example);
            assert_eq!(vault.mask(&masked), masked);
            assert!(Vault::default().restore(&masked, "", |_, secret| secret.to_owned()).is_err());
        }
    }

    #[test]
    fn code_and_talk_are_left_alone() {
        for text in &TABLE.near_misses {
            assert_eq!(Vault::default().mask(text), *text);
        }
        let typed = "find the password reset page: the password is wrong and the token is expired";
        assert_eq!(Vault::default().mask_typed(typed), typed);
        assert!(!Vault::default().mask_typed("hi\nthe password is swordfish. Use swordfish").contains("swordfish"));
    }
}

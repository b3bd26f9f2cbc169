//! The secrets of a whole conversation. Each keeps one name, so that what a model writes back can be made whole again.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::{Result, bail};
use regex::Match;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{captured, spoken_secrets};
use crate::text::{pattern, replace_each};

#[derive(Clone, Serialize, Deserialize)]
pub struct Vault {
    /// Never stored, so that a name says nothing of its secret.
    salt: u64,
    secrets: BTreeMap<String, String>,
}

impl Default for Vault {
    fn default() -> Self {
        Self { salt: RandomState::new().hash_one(()), secrets: BTreeMap::new() }
    }
}

impl Vault {
    /// Masks `value` from now on, if the variable `name` is one that holds a secret.
    pub fn note_variable(&mut self, name: &str, value: &str) {
        let is_secret = pattern!(r"(?:TOKEN|SECRET|PASSWORD|PASSWD|_PASS|_KEY)$").is_match(name);
        if is_secret && !value.starts_with(['/', '~']) && is_distinctive(value) {
            self.name(value);
        }
    }

    /// `text` from a file, a program or a model, with its secrets masked.
    pub fn mask(&mut self, text: &str) -> String {
        self.mask_all(text, false)
    }

    /// The same for a part of a file, which may start inside a private key that opens in the text `before` it.
    pub fn mask_after(&mut self, before: &str, text: &str) -> String {
        let opening =
            before.rfind("-----BEGIN").filter(|_| Self::ends_in_key(before)).and_then(|at| before[at..].lines().next());
        let opening = opening.unwrap_or_default();
        let masked = self.mask(&format!("{opening}{text}"));
        masked.strip_prefix(opening).unwrap_or(&masked).to_owned()
    }

    /// The same for the user's own words, in which "the password is swordfish" means it.
    pub fn mask_typed(&mut self, text: &str) -> String {
        self.mask_all(text, true)
    }

    fn mask_all(&mut self, text: &str, is_typed: bool) -> String {
        let mut places: Vec<Range<usize>> = written_secrets(text).map(|secret| secret.range()).collect();
        for line in text.lines().filter(|line| Self::may_hold_secret(line)) {
            let offset = line.as_ptr().addr() - text.as_ptr().addr();
            let is_announced = |at: usize| pattern!(r#"(?:[=:"']|\bis |\bto |-[a-zA-Z] ?)$"#).is_match(&line[..at]);
            let counts = |secret: &Match| is_distinctive(secret.as_str()) || is_typed && is_announced(secret.start());
            places.extend(spoken_secrets(line).filter(counts).map(|it| offset + it.start()..offset + it.end()));
        }
        places.retain(|place| !Self::holds_mask(&text[place.clone()]));
        places.iter().for_each(|place| drop(self.name(&text[place.clone()])));
        // A plain word is a secret only where it stands as one.
        for secret in self.secrets.values().filter(|secret| is_distinctive(secret)) {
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
        pattern!(r"(?i-u)pass|pw|secret|token|key|auth|bearer|cookie|credential|--user|-[upakw]").is_match(line)
    }

    /// Whether `text` ends inside a private key, which is masked only as a whole.
    pub fn ends_in_key(text: &str) -> bool {
        text.rsplit_once("-----BEGIN").is_some_and(|(_, rest)| !rest.contains("-----END") && rest.len() < 1 << 16)
    }

    pub fn holds_mask(text: &str) -> bool {
        mask_names(text).next().is_some()
    }

    /// `text` with each secret put back by `escape`, which is given the text before the secret's place.
    pub fn restore(&self, text: &str, escape: impl Fn(&str, &str) -> String) -> Result<String> {
        mask_names(text).try_fold(text.to_owned(), |text, name| match self.secrets.get(name) {
            Some(secret) => Ok(replace_each(&text, name, |before| escape(before, secret))),
            None => bail!("{name} stands for a secret that is no longer known: read its source again"),
        })
    }
}

fn mask_names(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r"SECRET_[0-9a-f]{10}_").find_iter(text).map(|name| name.as_str())
}

/// The secrets of files and output. Code speaks of tokens and passwords all the time, so only a literal value counts.
fn written_secrets(text: &str) -> impl Iterator<Item = Match<'_>> {
    let forms = pattern!(concat!(
        r"(?mR)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*((?s:.+?))\s*(?:-----END|\z)",
        r"|(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|[sr]k[-_]|xox[a-z]-|hf_|npm_|AIza)[A-Za-z_-]*[A-Z0-9][A-Za-z0-9_-]{15,})",
        r"|(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]+)",
        r"|://[^\s/:@]*:([^\s/@]+)@",
        r"|(?i-u:pass(?:word|wd|phrase)|secret(?:_?key[a-z_]*)?|token|(?:api|access|private)[_-]?key|_pass|_pwd?)",
        r#"(?:["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)')|=([^\s"'$]\S*)$|[ \t]*[=:][ \t]+([^\s"'$(){}<>\[\],;]{4,})[ \t]*$)"#,
    ));
    let is_blank = |text: &str| {
        pattern!(r"^(?i:true|false|null|none|yes|no|string|\$\{?\w+\}?|\{\{.*|<.*>|.*[(,])$").is_match(text)
    };
    captured(forms, text).filter(move |secret| !is_blank(secret.as_str()))
}

/// Whether `value` is unlike a word, a number or a piece of code.
fn is_distinctive(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic) && value.contains(|c: char| c.is_ascii_digit());
    (value.len() >= 6 && is_mixed || value.len() >= 20 && !value.contains(['_', '.', ':', '/']))
        && !value.contains(['(', '<', '[', '{'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_of_files_are_masked_and_restored() {
        for (text, secret) in [
            ("A=1\r\nDB_PASSWORD=swordfish\r\nB=2", "swordfish"),
            ("db:\n  password: swordfish\n", "swordfish"),
            (r#"{"api_key": "open sesame", "n": 1}"#, "sesame"),
            ("aws_secret_access_key = wJalr/XUtnFEMI+K7MDENG\n", "XUtnFEMI"),
            ("url = postgres://ann:swordfish@db/shop", "swordfish"),
            ("12 mysql -u ann -phunter2 shop\n13 echo hunter2", "hunter2"),
            ("pushed with ghp_0123456789abcdefghij.", "0123456789"),
            ("-----BEGIN RSA PRIVATE KEY-----\nAAAA\nBBBB\n-----END RSA PRIVATE KEY-----\n", "BBBB"),
            ("-----BEGIN PRIVATE KEY-----\nAAAA\nBBBB", "BBBB"),
        ] {
            let mut vault = Vault::default();
            let masked = vault.mask(text);
            assert!(!masked.contains(secret), "{masked}");
            assert_eq!(vault.mask(&masked), masked);
            assert_eq!(vault.restore(&masked, |_, secret| secret.to_owned()).unwrap(), text);
            assert!(Vault::default().restore(&masked, |_, secret| secret.to_owned()).is_err());
        }
    }

    #[test]
    fn code_and_talk_are_left_alone() {
        for text in [
            "let token = lexer.next();\nstruct Login { password: String, }\nmax_tokens = 2048\npassword: str\n",
            "error: the password is incorrect\nTOKEN=$CI_TOKEN\nconnect(password=password,\nnpm_package_dependencies_react",
        ] {
            assert_eq!(Vault::default().mask(text), text);
        }
        let typed = "find the password reset page";
        assert_eq!(Vault::default().mask_typed(typed), typed);
        assert!(!Vault::default().mask_typed("hello\nthe password is swordfish").contains("swordfish"));
    }
}

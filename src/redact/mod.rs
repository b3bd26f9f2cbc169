//! Masking secrets in text that leaves the machine, is stored or is shown.

mod vault;
mod written;

use regex::{Match, Regex};

use crate::text::{pattern, replace_each};
pub use vault::Vault;

/// A text with each secret replaced by a name, and the way back.
pub struct Masked {
    pub text: String,
    secrets: Vec<String>,
}

fn mask_name(position: usize) -> String {
    format!("SECRET_{}_", position + 1)
}

impl Masked {
    pub fn new(text: &str) -> Self {
        let secrets = spoken_secrets(text).chain(tokens(text)).map(|secret| secret.as_str().to_owned()).collect();
        let found = Self { text: String::new(), secrets };
        Self { text: found.hide(text), ..found }
    }

    pub fn has_secret(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// Another `text`, with the same secrets masked.
    pub fn hide(&self, text: &str) -> String {
        let mask = |text: String, (position, secret): (usize, &String)| text.replace(secret, &mask_name(position));
        self.secrets.iter().enumerate().fold(text.to_owned(), mask)
    }

    /// `command` with each secret put back by `escape`, which is given the text before the secret's place.
    pub fn restore(&self, command: &str, escape: impl Fn(&str, &str) -> String) -> String {
        self.secrets.iter().enumerate().fold(command.to_owned(), |command, (position, secret)| {
            replace_each(&command, &mask_name(position), |before| escape(before, secret))
        })
    }
}

/// Each match's secret: in every form, that is the one group that takes part.
fn captured<'a>(forms: &'static Regex, text: &'a str) -> impl Iterator<Item = Match<'a>> {
    forms.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next())
}

/// The secrets that are known by their own form.
fn tokens(text: &str) -> impl Iterator<Item = Match<'_>> {
    let forms = pattern!(concat!(
        r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|[sr]k[-_]|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,})",
        r"|(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16})(?-u:\b)",
        r"|(?-u:\b)(eyJ[\w-]{8,}\.[\w-]+\.[\w-]+)",
        r"|://[^\s/:@]*:([^\s/]+)@",
    ));
    captured(forms, text)
}

/// The secrets that the words of a request or a command line announce.
fn spoken_secrets(text: &str) -> impl Iterator<Item = Match<'_>> {
    let forms = pattern!(concat!(
        r"(?:-u ?|--user[ =])[^\s:]+:(\S+)",
        r"|\b(?:openssl\b[^|;]* -[kK] |ldap\w+\b[^|;]* -w ?|mongo\w*\b[^|;]* -p |htpasswd -\w*b\w* \S+ \S+ )(\S+)",
        r#"|\w:([^\s'"]+)['"]? *\| *(?:sudo )?chpasswd"#,
        r#"|(?i:\bpass(?:word|phrase) (?:for|of) (?:\S+ ){1,3}?(?:is|to) |\bwith (?:pass|pw) )['"]?([^\s'",]+)"#,
        r#"|([^\s'"]+)['"]? (?i:as (?:the |its |my )?(?:password|passphrase|token))"#,
        r"|\b(?:(?:mysql\w*|mariadb\S*|7za?)\b[^|;]* -p|(?:sshpass|login\b[^|;]*) -p ?|redis-cli\b[^|;]* -a |(?:un)?zip\b[^|;]* -P )(\S+)",
        r#"|(?i:authorization: *(?:basic|token)|pass:|(?:_pw|_pwd|_pass|_key|\bpwd|\bpass|credentials?)=|cookie:) *([^\s'"&]+)"#,
        r#"|(?i:password|passwd|passphrase|secret|token|api[ _-]?key|access[ _-]?key|bearer)\w*"#,
        r#"(?:\s*[=:]\s*|\s+(?:(?:is|to|of)\s+)?)(?:"([^"]+)"|'([^']+)'|([^\s'"&]+))"#,
    ));
    let is_set_off = |secret: &Match| text[..secret.start()].ends_with(['=', ':', '"', '\'']);
    captured(forms, text).filter(move |secret| is_set_off(secret) || !is_ordinary_word(secret.as_str()))
}

/// Whether the word after "password" or "token" carries the sentence on.
fn is_ordinary_word(word: &str) -> bool {
    pattern!(r"(?i)^(?:for|of|in|from|with|and|or|to|on|at|as|the|an?|that|using|files?|protect\w*|hash\w*|\d{1,3})$")
        .is_match(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_restored() {
        for (text, secret) in [
            ("clone https://ann:s3cret@example.test/r.git", "s3cret"),
            ("log in with password hunter2", "hunter2"),
            ("set API_KEY=abc and run", "abc"),
            ("use ghp_0123456789abcdefghij to push", "ghp_0123456789abcdefghij"),
            ("mysql -u ann -phunter2 shop", "hunter2"),
            ("curl -H 'Authorization: Basic YTpi' example.test", "YTpi"),
            ("DB_PASS=abc ./run", "abc"),
            ("unzip -P hunter2 b.zip", "hunter2"),
            ("openssl enc -in a -k hunter2", "hunter2"),
            ("echo 'ann:hunter2' | sudo chpasswd", "hunter2"),
            ("the password for the db is hunter2, dump it", "hunter2"),
            ("log in with hunter2 as the password", "hunter2"),
            ("zip it with the passphrase 'open sesame'", "open sesame"),
        ] {
            let masked = Masked::new(text);
            assert!(!masked.text.contains(secret), "{}", masked.text);
            assert_eq!(masked.restore(&masked.text, |_, secret| secret.to_owned()), text);
        }
    }

    #[test]
    fn talk_of_passwords_is_no_secret() {
        let text = "change the password for ann, and count tokens in a.txt";
        assert_eq!(Masked::new(text).text, text);
    }
}

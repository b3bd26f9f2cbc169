//! One shell word, with its quotes removed.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use crate::host::Shell;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// The word as the program gets it. Variables and substitutions stay as written.
    pub text: String,
    /// The word as written.
    pub raw: String,
    /// Its place in the line, unless it comes from a script or an alias.
    pub span: Option<Range<usize>>,
    /// It holds a variable, substitution or brace list, so `text` is not the final value.
    pub expands: bool,
    /// The pattern that the shell expands, where the word has an unquoted wildcard.
    pub glob: Option<String>,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), raw: text.to_owned(), ..Self::default() }
    }

    pub(super) fn read(raw: &str, span: Option<Range<usize>>, shell: Shell) -> Self {
        let mut reader = Reader { chars: raw.chars().peekable(), fish: shell == Shell::Fish, ..Reader::empty() };
        reader.unquoted();
        let Reader { text, pattern, expands, wild, .. } = reader;
        Self { text, raw: raw.to_owned(), span, expands, glob: wild.then_some(pattern) }
    }

    /// The end of this word from byte `start` of its text on: the value in `--name=value`.
    pub fn tail(&self, start: usize) -> Self {
        Self { expands: self.expands, ..Self::literal(&self.text[start..]) }
    }
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    fish: bool,
    text: String,
    pattern: String,
    expands: bool,
    wild: bool,
}

impl Reader<'_> {
    fn empty() -> Self {
        let chars = "".chars().peekable();
        Self { chars, fish: false, text: String::new(), pattern: String::new(), expands: false, wild: false }
    }

    fn quoted_char(&mut self, c: char) {
        self.text.push(c);
        self.pattern.push_str(&glob::Pattern::escape(c.encode_utf8(&mut [0; 4])));
    }

    fn unquoted(&mut self) {
        let mut in_braces = false;
        while let Some(c) = self.chars.next() {
            match c {
                '\\' => match self.chars.next() {
                    Some('\n') | None => {}
                    Some(escaped) if self.fish => self.quoted_char(control_escape(escaped)),
                    Some(escaped) => self.quoted_char(escaped),
                },
                '\'' => self.single_quoted(),
                '"' => self.double_quoted(),
                '$' if !self.fish && self.chars.next_if_eq(&'\'').is_some() => self.c_quoted(),
                _ => {
                    in_braces |= c == '{';
                    let list = in_braces && (c == ',' || c == '.' && self.chars.peek() == Some(&'.'));
                    self.expands |= list || c == '(' || self.starts_expansion(c);
                    self.wild |= c == '*' || !self.fish && (c == '?' || c == ']' && self.pattern.contains('['));
                    self.text.push(c);
                    self.pattern.push(c);
                }
            }
        }
    }

    fn starts_expansion(&mut self, c: char) -> bool {
        let named = |next: &char| next.is_alphanumeric() || "_({@*#?!$".contains(*next);
        c == '`' && !self.fish || c == '$' && self.chars.peek().is_some_and(named)
    }

    fn single_quoted(&mut self) {
        while let Some(c) = self.chars.next().filter(|c| *c != '\'') {
            let escaped = if self.fish && c == '\\' { self.chars.next_if(|next| "\\'".contains(*next)) } else { None };
            self.quoted_char(escaped.unwrap_or(c));
        }
    }

    fn double_quoted(&mut self) {
        let escapable = if self.fish { "\\\"$" } else { "\\\"$`" };
        while let Some(c) = self.chars.next().filter(|c| *c != '"') {
            self.expands |= self.starts_expansion(c);
            let escaped = if c == '\\' { self.chars.next_if(|next| escapable.contains(*next)) } else { None };
            self.quoted_char(escaped.unwrap_or(c));
        }
    }

    /// `$'...'`. A character given by its code could be anything, so it counts as an expansion.
    fn c_quoted(&mut self) {
        while let Some(c) = self.chars.next().filter(|c| *c != '\'') {
            let escaped = if c == '\\' { self.chars.next() } else { None };
            self.expands |= escaped.is_some_and(|code| code.is_ascii_digit() || "xuUc".contains(code));
            self.quoted_char(escaped.map_or(c, control_escape));
        }
    }
}

fn control_escape(letter: char) -> char {
    match letter {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(raw: &str) -> Word {
        Word::read(raw, None, Shell::Bash)
    }

    #[test]
    fn quotes_are_removed() {
        assert_eq!(read(r#"a\ 'b c'"d\"\e"$'\t'"#).text, "a b cd\"\\e\t");
        assert_eq!(Word::read(r"'it\'s\\\d'", None, Shell::Fish).text, r"it's\\d");
    }

    #[test]
    fn only_unquoted_wildcards_glob() {
        assert_eq!(read("'a*'*.log").glob.as_deref(), Some("a[*]*.log"));
        assert_eq!(read("'*.log'").glob, None);
    }

    #[test]
    fn expansions_are_noticed() {
        assert!(["$x", "\"$(a)\"", "`a`", "f{,.bak}", "{1..3}"].iter().all(|raw| read(raw).expands));
        assert!(!["'$x'", "a$", "{}", "\\$x"].iter().any(|raw| read(raw).expands));
    }
}

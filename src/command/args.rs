//! Telling a program's options from its operands, by `index/syntax.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Word;
use crate::text::built_in;

/// How a program, or one of its subcommands, reads its arguments.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Syntax {
    /// Options that require a value.
    pub values: Vec<String>,
    /// Short options whose value is optional, and so is the rest of their word: `-Iseconds`.
    pub attached: Vec<String>,
    /// Options with which it changes nothing.
    pub dry_run: Vec<String>,
    /// `-name` is one option, not four.
    pub single_dash: bool,
    pub sql: bool,
}

static SYNTAX: LazyLock<HashMap<String, Syntax>> = LazyLock::new(|| built_in(include_str!("../../index/syntax.toml")));

impl Syntax {
    /// The syntax of "git" or "git clean".
    pub fn of(command: &str) -> Option<&'static Self> {
        SYNTAX.get(command)
    }
}

#[derive(Debug, Clone)]
pub struct Opt {
    /// `-f` or `--force`, without any value.
    pub name: String,
    pub value: Option<Word>,
}

#[derive(Debug, Clone, Default)]
pub struct Args {
    pub options: Vec<Opt>,
    pub operands: Vec<Word>,
    pub dry_run: bool,
}

impl Args {
    pub(super) fn split(program: &str, words: &[Word]) -> Self {
        let mut args = Self::default();
        let mut syntaxes: Vec<&Syntax> = Syntax::of(program).into_iter().collect();
        let mut command = program.to_owned();
        let mut rest = words.iter();
        let mut first = true;
        while let Some(word) = rest.next() {
            let takes_value = |name: &str| syntaxes.iter().any(|syntax| syntax.values.iter().any(|v| v == name));
            if std::mem::take(&mut first) && program == "tar" && !word.text.starts_with('-') {
                for name in word.text.chars().map(|letter| format!("-{letter}")) {
                    let value = takes_value(&name).then(|| rest.next().cloned()).flatten();
                    args.options.push(Opt { name, value });
                }
            } else if word.text == "--" {
                args.options.push(Opt { name: "--".into(), value: None });
                args.operands.extend(rest.by_ref().cloned());
            } else if let Some(name) = syntaxes.iter().flat_map(|it| &it.attached).find(|it| word.text.starts_with(*it))
            {
                args.options.push(Opt { name: name.clone(), value: Some(word.tail(name.len())) });
            } else if word.text.len() > 1 && word.text.starts_with('-') {
                let single_dash = syntaxes.iter().any(|syntax| syntax.single_dash);
                args.options.extend(read_options(word, &mut rest, single_dash, takes_value));
            } else {
                if args.operands.len() < 3 {
                    command = format!("{command} {}", word.text);
                    syntaxes.extend(Syntax::of(&command));
                }
                args.operands.push(word.clone());
            }
        }
        let switched_off = |option: &Opt| option.value.as_ref().is_some_and(|v| matches!(&*v.text, "none" | "false"));
        let is_dry_run = |option: &Opt| syntaxes.iter().any(|syntax| syntax.dry_run.contains(&option.name));
        args.dry_run = args.options.iter().any(|option| is_dry_run(option) && !switched_off(option));
        args
    }

    pub fn has_any(&self, names: &[impl AsRef<str>]) -> bool {
        self.named(names).next().is_some()
    }

    /// The values given to any of the options `names`.
    pub fn values<'a>(&'a self, names: &[impl AsRef<str>]) -> impl Iterator<Item = &'a Word> {
        self.named(names).filter_map(|option| option.value.as_ref())
    }

    fn named<'a>(&'a self, names: &[impl AsRef<str>]) -> impl Iterator<Item = &'a Opt> {
        self.options.iter().filter(|option| names.iter().any(|name| name.as_ref() == option.name))
    }
}

/// The options in `word`, taking the next of `rest` where the last one needs a value.
pub(super) fn read_options<'a>(
    word: &Word,
    rest: &mut impl Iterator<Item = &'a Word>,
    single_dash: bool,
    takes_value: impl Fn(&str) -> bool,
) -> Vec<Opt> {
    let text = &word.text;
    if single_dash || text.starts_with("--") || takes_value(text) {
        let name = text.split('=').next().unwrap_or_default().to_owned();
        let value = if name.len() < text.len() {
            Some(word.tail(name.len() + 1))
        } else {
            takes_value(&name).then(|| rest.next().cloned()).flatten()
        };
        return vec![Opt { name, value }];
    }
    let mut options = Vec::new();
    for (at, letter) in text.char_indices().skip(1) {
        let name = format!("-{letter}");
        if takes_value(&name) {
            let end = at + letter.len_utf8();
            let value = if end < text.len() { Some(word.tail(end)) } else { rest.next().cloned() };
            options.push(Opt { name, value });
            break;
        }
        options.push(Opt { name, value: None });
    }
    options
}

#[cfg(test)]
mod tests {
    use crate::command::parsed;

    #[test]
    fn values_are_not_operands() {
        let line = parsed("git -C app clean -fde keep --dry-run src");
        let call = &line.calls[0];
        assert!(call.is_form("git clean src $") && call.args.has_any(&["-d"]) && call.args.dry_run);
    }

    #[test]
    fn tar_needs_no_dash() {
        let line = parsed("tar czf out.tgz src");
        assert_eq!(line.calls[0].args.values(&["-f"]).next().unwrap().text, "out.tgz");
    }
}

//! Finding the command inside sudo, xargs, `sh -c`, ssh and the others of `index/wrappers.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::args::read_options;
use super::{Word, find, is_choice};
use crate::text::built_in;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wrapper {
    run: Vec<String>,
    values: Vec<String>,
    skip: usize,
    joins: bool,
    script: Vec<String>,
    shell: bool,
    unless: Vec<String>,
    remote: bool,
    feeds: bool,
    example: String,
}

#[derive(Deserialize)]
struct Table {
    wrapper: Vec<Wrapper>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| built_in(include_str!("../../index/wrappers.toml")));

pub(super) enum Inner {
    Words(Vec<Word>),
    Script(String),
}

/// A call taken apart into the wrapper's own words and what it runs.
pub(super) struct Unwrapped {
    pub own: Vec<Word>,
    pub inner: Vec<Inner>,
    pub remote: bool,
    pub feeds: bool,
}

pub(super) fn unwrap(program: &str, words: &[Word]) -> Option<Unwrapped> {
    if matches!(program, "find" | "fd" | "fdfind") {
        let (own, commands) = find::lift_commands(program, words);
        let inner: Vec<Inner> = commands.into_iter().map(Inner::Words).collect();
        return (!inner.is_empty()).then_some(Unwrapped { own, inner, remote: false, feeds: true });
    }
    TABLE.wrapper.iter().find_map(|wrapper| {
        let forms = wrapper.run.iter().map(|form| form.split(' '));
        forms.filter_map(|mut form| is_choice(form.next()?, program).then_some(form)).find_map(|subcommands| {
            let (own, inner) = wrapper.locate(words, subcommands)?;
            let own = words[..own].to_vec();
            Some(Unwrapped { own, inner: vec![inner], remote: wrapper.remote, feeds: wrapper.feeds })
        })
    })
}

impl Wrapper {
    /// How many of `words` are the wrapper's own, and what it runs.
    fn locate<'a>(&self, words: &[Word], mut subcommands: impl Iterator<Item = &'a str>) -> Option<(usize, Inner)> {
        let takes_value = |name: &str| self.values.iter().chain(&self.script).any(|value| value == name);
        let mut rest = words[1..].iter();
        let mut skip = self.skip;
        let mut has_script = false;
        while let Some(word) = rest.next() {
            let position = words.len() - rest.len() - 1;
            if word.text.starts_with('-') && word.text.len() > 1 {
                for option in read_options(word, &mut rest, false, takes_value) {
                    if self.unless.contains(&option.name) {
                        return None;
                    } else if self.script.contains(&option.name) {
                        return Some((words.len(), Inner::Script(option.value?.text)));
                    }
                    has_script |= option.name == "-c";
                }
            } else if let Some(subcommand) = subcommands.next() {
                is_choice(subcommand, &word.text).then_some(())?;
            } else if skip > 0 {
                skip -= 1;
            } else if self.shell {
                return has_script.then(|| (position + 1, Inner::Script(word.text.clone())));
            } else if self.joins {
                let script: Vec<&str> = words[position..].iter().map(|word| word.text.as_str()).collect();
                return Some((position, Inner::Script(script.join(" "))));
            } else if !is_assignment(&word.text) && word.text != "-" {
                return Some((position, Inner::Words(words[position..].to_vec())));
            }
        }
        None
    }
}

pub(super) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::parsed;

    #[test]
    fn every_example_is_seen_through() {
        for wrapper in &TABLE.wrapper {
            let line = parsed(&wrapper.example);
            let inner = line.calls.last().unwrap();
            assert_eq!((inner.program.as_str(), inner.argument_text().as_str()), ("ls", "-l"), "{}", wrapper.example);
            assert_eq!((inner.wrapper, inner.remote), (Some(0), wrapper.remote), "{}", wrapper.example);
        }
    }

    #[test]
    fn looking_a_program_up_runs_nothing() {
        assert!(!parsed("command -v rm").runs("rm"));
        assert!(!parsed("docker ps rm").runs("rm"));
    }
}

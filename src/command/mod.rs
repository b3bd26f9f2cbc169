//! A command line, parsed once into the calls that it makes. Nothing here touches the machine.

mod args;
pub mod dialect;
pub mod find;
mod parse;
mod quote;
mod word;
mod wrappers;

use std::ops::Range;

pub use args::{Args, Opt, Syntax};
pub use parse::{MAX_BYTES, MAX_NESTING, RESERVED, Refusal};
pub use quote::{Quoting, quote, quote_path};
pub use word::Word;

/// Everything that a line would run, with wrappers, scripts and aliases seen through.
#[derive(Debug, Default)]
pub struct Line {
    pub text: String,
    pub calls: Vec<Call>,
    pub redirects: Vec<Redirect>,
    /// Names of the functions that the line itself defines.
    pub functions: Vec<String>,
    /// Each loop or assigned variable, with the words that it takes.
    pub bindings: Vec<(String, Vec<Word>)>,
    /// Part of the line could not be parsed, so `calls` may be incomplete.
    pub garbled: bool,
    /// Only simple commands, pipes and lists, which every shell parses alike.
    pub plain: bool,
}

/// One program with its own words. `sudo -u www ls -l` is two calls.
#[derive(Debug, Default, Clone)]
pub struct Call {
    /// The program's base name.
    pub program: String,
    /// The program as written, then its arguments.
    pub words: Vec<Word>,
    pub args: Args,
    /// The call that runs this one: sudo, xargs, find and the like.
    pub wrapper: Option<usize>,
    /// Whether this call runs another of the line's calls.
    pub wraps: bool,
    /// The call whose output is piped in.
    pub piped_from: Option<usize>,
    /// The call among whose words this one is substituted.
    pub substituted_in: Option<usize>,
    /// A here-string or here-document.
    pub input: Option<String>,
    /// It runs on another machine or in a container.
    pub remote: bool,
    /// It gets more operands at run time, from xargs or find.
    pub fed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Read,
    Overwrite,
    Append,
}

#[derive(Debug, Clone)]
pub struct Redirect {
    pub flow: Flow,
    pub target: Word,
    pub call: Option<usize>,
    pub remote: bool,
}

impl Line {
    /// The calls that wrap `call`, innermost first.
    pub fn wrappers<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        self.chain(call, |call| call.wrapper)
    }

    /// The calls before `call` in its pipeline, nearest first.
    pub fn upstream<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        self.chain(call, |call| call.piped_from)
    }

    fn chain<'a>(&'a self, call: &'a Call, link: fn(&Call) -> Option<usize>) -> impl Iterator<Item = &'a Call> {
        std::iter::successors(Some(call), move |call| link(call).map(|index| &self.calls[index])).skip(1)
    }

    /// Whether `redirect` truncates a file that its own pipeline is about to read.
    pub fn empties_its_input(&self, redirect: &Redirect) -> bool {
        let Some(call) = redirect.call.map(|at| &self.calls[at]) else { return false };
        let readers = self.upstream(call).chain([call]).filter(|call| !call.is_any(&["echo", "printf"]));
        let inputs = self.redirects.iter().filter(|other| other.flow == Flow::Read).filter(|other| {
            other
                .call
                .is_some_and(|at| self.upstream(call).chain([call]).any(|reader| std::ptr::eq(reader, &self.calls[at])))
        });
        let mut operands = readers.flat_map(|call| &call.args.operands).chain(inputs.map(|input| &input.target));
        redirect.flow == Flow::Overwrite
            && !redirect.target.text.starts_with("/dev/")
            && operands.any(|word| word.text == redirect.target.text)
    }

    /// Whether the line runs `program`, or a program that does its work.
    pub fn makes_use_of(&self, program: &str) -> bool {
        let stand_ins: &[&str] = match program {
            "gzip" | "bzip2" | "xz" | "zstd" => &["tar"],
            "ssh" => &["scp", "rsync", "sftp", "git"],
            "python" => &["python3"],
            "awk" => &["gawk"],
            _ => &[],
        };
        self.runs(program) || stand_ins.iter().any(|stand_in| self.runs(stand_in))
    }

    /// `program` may have a subcommand: "git checkout".
    pub fn runs(&self, program: &str) -> bool {
        let (program, subcommand) = program.split_once(' ').map_or((program, None), |(it, rest)| (it, Some(rest)));
        self.calls.iter().any(|call| call.program == program && subcommand.is_none_or(|it| call.operand(0) == Some(it)))
    }

    /// Every word of the line: arguments, redirection targets and the values of variables.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        let arguments = self.calls.iter().flat_map(|call| &call.words);
        let targets = self.redirects.iter().map(|redirect| &redirect.target);
        arguments.chain(targets).chain(self.bindings.iter().flat_map(|(_, words)| words))
    }
}

impl Call {
    pub fn arguments(&self) -> &[Word] {
        &self.words[1..]
    }

    pub fn is_any(&self, programs: &[&str]) -> bool {
        programs.contains(&self.program.as_str())
    }

    pub fn operand(&self, position: usize) -> Option<&str> {
        self.args.operands.get(position).map(|word| word.text.as_str())
    }

    /// The arguments, unquoted and joined by spaces.
    pub fn argument_text(&self) -> String {
        self.arguments().iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Where the call stands in the line, unless it comes from a script or an alias.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.words.first()?.span.clone()?.start..self.words.last()?.span.clone()?.end)
    }

    /// Whether the call has the form of `pattern`: a program and its leading operands, each with `a|b` choices and `*`
    /// wildcards. A lone `**` skips any operands, and a final `$` allows no more.
    pub fn is_form(&self, pattern: &str) -> bool {
        let parts: Vec<&str> = pattern.split(' ').collect();
        let operands = self.args.operands.iter().map(|word| word.text.as_str());
        let words: Vec<&str> = std::iter::once(self.program.as_str()).chain(operands).collect();
        has_form(&parts, &words)
    }
}

fn has_form(parts: &[&str], words: &[&str]) -> bool {
    match parts {
        [] => true,
        ["$"] => words.is_empty(),
        ["**", rest @ ..] => (0..=words.len()).any(|skipped| has_form(rest, &words[skipped..])),
        [part, rest @ ..] => words.first().is_some_and(|word| is_choice(part, word)) && has_form(rest, &words[1..]),
    }
}

/// Whether `word` is one of `choices`: `a|b*`.
pub fn is_choice(choices: &str, word: &str) -> bool {
    let may_match = |choice: &str| word.starts_with(choice.split(['*', '?', '[']).next().unwrap_or_default());
    let matches = |choice: &str| may_match(choice) && glob::Pattern::new(choice).is_ok_and(|glob| glob.matches(word));
    (choices.contains('*') || choices.contains(word))
        && choices.split('|').any(|choice| choice == word || choice.contains('*') && matches(choice))
}

#[cfg(test)]
pub(crate) fn parsed(text: &str) -> Line {
    Line::parse(text, &crate::host::Host::default()).unwrap()
}

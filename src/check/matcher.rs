//! The conditions that a rule in `index/` can put on a call.

use std::collections::HashMap;

use serde::Deserialize;

use crate::command::{Call, Line, Syntax, is_choice};
use crate::text::{Pattern, pattern};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Matcher {
    /// Forms for `Call::is_form`.
    pub run: Vec<String>,
    pub with: Vec<String>,
    pub and_with: Vec<String>,
    pub without: Vec<String>,
    /// On the arguments, and any text fed to the call.
    pub args: Option<Pattern>,
    pub unless_args: Option<Pattern>,
    /// On the whole line as written.
    pub line: Option<Pattern>,
    pub unless_line: Option<Pattern>,
}

impl Matcher {
    pub fn matches(&self, call: &Call, line: &Line) -> bool {
        let has = |options: &[String]| options.is_empty() || call.args.has_any(options);
        let holds = |wanted: &Option<Pattern>, unwanted: &Option<Pattern>, text: &dyn Fn() -> String| {
            wanted.as_ref().is_none_or(|it| it.is_match(&text()))
                && unwanted.as_ref().is_none_or(|it| !it.is_match(&text()))
        };
        let arguments = || {
            let text = [call.argument_text()].into_iter().chain(fed_text(call, line)).collect::<Vec<_>>().join(" ");
            // Code can be quoted too, as in `DO '...'`, and a backslash may hide where a string ends.
            let is_data = Syntax::of(&call.program).is_some_and(|syntax| syntax.sql)
                && !pattern!(r"(?i)\b(do|exec\w*|prepare)\b|\\").is_match(&text);
            if is_data { pattern!("'[^']*'").replace_all(&text, "''").into_owned() } else { text }
        };
        self.run.iter().any(|form| call.is_form(form))
            && has(&self.with)
            && has(&self.and_with)
            && !call.args.has_any(&self.without)
            && holds(&self.args, &self.unless_args, &arguments)
            && holds(&self.line, &self.unless_line, &|| line.text.clone())
    }
}

/// A here-string, a here-document or echoed text on the call's standard input.
pub fn fed_text(call: &Call, line: &Line) -> Option<String> {
    let piped = || {
        let source = line.upstream(call).next()?;
        let operands = source.args.operands.iter().map(|word| word.text.as_str());
        source
            .is_any(&["echo", "printf"])
            .then(|| operands.collect::<Vec<_>>().join(" "))
            .or_else(|| source.input.clone())
    };
    call.input.clone().or_else(piped)
}

/// Rules, found by the program that they are about.
pub struct ByProgram<T> {
    rules: Vec<T>,
    exact: HashMap<String, Vec<usize>>,
    wildcards: Vec<(String, usize)>,
}

impl<T> ByProgram<T> {
    pub fn new(rules: Vec<T>, matcher: impl Fn(&T) -> &Matcher) -> Self {
        let (mut exact, mut wildcards) = (HashMap::<String, Vec<usize>>::new(), Vec::new());
        for (at, rule) in rules.iter().enumerate() {
            let programs =
                matcher(rule).run.iter().flat_map(|form| form.split(' ').next().unwrap_or_default().split('|'));
            for program in programs.map(str::to_owned) {
                if program.contains('*') {
                    wildcards.push((program, at));
                } else {
                    let positions = exact.entry(program).or_default();
                    positions.extend(Some(at).filter(|at| positions.last() != Some(at)));
                }
            }
        }
        Self { rules, exact, wildcards }
    }

    pub fn about<'a>(&'a self, program: &'a str) -> impl Iterator<Item = &'a T> {
        let wild = self.wildcards.iter().filter(move |(form, _)| is_choice(form, program)).map(|(_, at)| at);
        self.exact.get(program).into_iter().flatten().chain(wild).map(|at| &self.rules[*at])
    }

    pub fn all(&self) -> &[T] {
        &self.rules
    }
}

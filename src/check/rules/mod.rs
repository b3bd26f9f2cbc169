//! The rules, one kind to a file. Each takes a `Case` and adds its findings.

mod amounts;
mod cron;
mod direction;
mod documented;
mod exceptions;
mod folders;
mod intent;
mod invented;
mod mentions;
mod packages;
mod pipelines;
mod privilege;
mod quoting;
mod scope;
mod slips;
mod syntax;

use super::finding::Finding;
use super::manual::Manual;
use super::risk::Assessment;
use crate::command::{Call, Line};
use crate::host::Host;
use crate::request::Request;

/// All that the rules may look at.
pub struct Case<'a> {
    pub line: &'a Line,
    /// The line as given; `line.text` has its placeholders masked.
    pub text: &'a str,
    /// One for each of the line's calls.
    pub manuals: &'a [Manual<'a>],
    pub assessment: &'a Assessment,
    pub request: Option<&'a Request>,
    pub host: &'a Host,
}

impl Case<'_> {
    /// The calls of any of `programs`.
    fn calls_of<'a>(&'a self, programs: &'a [&str]) -> impl Iterator<Item = &'a Call> {
        self.line.calls.iter().filter(|call| call.is_any(programs))
    }

    /// Whether there is a request, and `pattern` matches it in lower case.
    fn asks(&self, pattern: &regex::Regex) -> bool {
        self.request.is_some_and(|request| pattern.is_match(&request.text.to_lowercase()))
    }
}

type Rule = fn(&Case, &mut Vec<Finding>);

/// After a finding of one of these, what the others would say of the line is noise.
const DECISIVE: [Rule; 2] = [cron::bare_line, syntax::parses];

const RULES: [Rule; 23] = [
    packages::other_manager,
    documented::programs_and_options,
    slips::listed,
    quoting::patterns,
    quoting::history,
    folders::without_recursion,
    pipelines::all,
    cron::replaced_table,
    packages::pip_for_system,
    intent::programs,
    intent::only_looking,
    mentions::names,
    scope::too_wide,
    scope::too_narrow,
    amounts::all,
    exceptions::polarity,
    direction::copies,
    direction::links,
    direction::links_to_nothing,
    direction::links_from_elsewhere,
    direction::replacements,
    invented::paths,
    privilege::missing_sudo,
];

pub fn findings(case: &Case) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in DECISIVE {
        rule(case, &mut findings);
        if !findings.is_empty() {
            return findings;
        }
    }
    RULES.iter().for_each(|rule| rule(case, &mut findings));
    findings
}

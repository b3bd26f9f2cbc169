//! The asking shell must parse the line.

use super::Case;
use crate::check::finding::{Finding, Weight};
use crate::command::{Quoting, quote};
use crate::host::{Host, Shell};
use crate::text::pattern;

pub fn parses(case: &Case, findings: &mut Vec<Finding>) {
    let (text, shell) = (&case.line.text, case.host.shell);
    // Asking the shell costs a process, so it is spared where the shells cannot disagree with tree-sitter.
    let is_unusual = |found: regex::Match| Quoting::after(&text[..found.start()]) != Quoting::Single;
    let is_plain = case.line.plain
        && !pattern!(r"\n|;;|\|&|&>|[<>]\(|[|&\\]\s*$|^\s*[;|&]|\$\W|\$\w+\[|\$$").find_iter(text).any(is_unusual);
    let verdict = if is_plain { Some(Ok(())) } else { case.host.parse_with_shell(text) };
    match verdict {
        Some(Ok(())) if text.ends_with('\\') && !text.ends_with("\\\\") => {
            findings.push(Finding::wrong("syntax", "the line ends in a backslash, so it is not finished"));
        }
        Some(Ok(())) => {}
        None if !case.line.garbled => {}
        None => findings.push(Finding::new("syntax", Weight::Wrong, "the line does not seem to parse")),
        Some(Err(reason)) => {
            let finding = Finding::wrong("syntax", format!("{} cannot parse this: {reason}", shell.name()));
            let bash = Host { shell: Shell::Bash, ..case.host.clone() };
            let is_bash = shell != Shell::Bash && bash.parse_with_shell(text) == Some(Ok(()));
            let wrapped = format!("bash -c {}", quote(case.text, shell));
            findings.push(finding.fixed_by(is_bash.then_some(0..text.len()), wrapped, "handed the line to bash"));
        }
    }
}

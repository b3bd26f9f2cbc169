//! Characters that the shell would act on before the program sees them.

use super::Case;
use crate::check::finding::Finding;
use crate::command::{Quoting, Word, quote};
use crate::host::Shell;
use crate::text::pattern;

const FIND_PATTERNS: [&str; 8] = ["-name", "-iname", "-path", "-ipath", "-wholename", "-lname", "-regex", "-iregex"];

/// A pattern meant for the program must be quoted.
pub fn patterns(case: &Case, findings: &mut Vec<Finding>) {
    let for_find = case.calls_of(&["find"]).flat_map(|call| call.args.values(&FIND_PATTERNS));
    // bash hands on a pattern that matches nothing. zsh and fish stop.
    let is_strict = case.host.shell != Shell::Bash;
    let cannot_match = |word: &&Word| is_strict && pattern!(r"^--[\w-]+=|://|^[\w.@-]+:").is_match(&word.text);
    for word in for_find.chain(case.line.words().filter(cannot_match)).filter(|word| word.glob.is_some()) {
        let finding = Finding::wrong(
            "unquoted-glob",
            format!("the shell expands {} before the program sees it: quote it", word.raw),
        );
        let span = word.span.clone().filter(|_| !word.expands);
        findings.push(finding.fixed_by(span, quote(&word.text, case.host.shell), format!("quoted {}", word.text)));
    }
}

/// At a prompt, bash and zsh read `!` as a history event even inside double quotes.
pub fn history(case: &Case, findings: &mut Vec<Finding>) {
    let text = &case.line.text;
    let harmless_before = match case.host.shell {
        Shell::Fish => return,
        Shell::Bash => " \t\n=(\"",
        Shell::Zsh => " \t\n=(",
    };
    let is_event = |at: &usize| {
        let is_parameter = ["\\", "$", "${", "["].iter().any(|before| text[..*at].ends_with(before));
        text[at + 1..].starts_with(|c| !harmless_before.contains(c))
            && !is_parameter
            && Quoting::after(&text[..*at]) == Quoting::Double
    };
    let Some(at) = text.match_indices('!').map(|(at, _)| at).find(is_event) else { return };
    let finding = Finding::wrong("history-expansion", "! inside double quotes is read as a history event");
    let word = case
        .line
        .words()
        .find(|word| !word.expands && word.glob.is_none() && word.span.as_ref().is_some_and(|span| span.contains(&at)));
    findings.push(match word {
        Some(word) => {
            finding.fixed_by(word.span.clone(), quote(&word.text, Shell::Bash), "put the text with ! in single quotes")
        }
        None => finding.fixed_by(Some(at..at + 1), Quoting::Double.escape("!"), "put ! in single quotes"),
    });
}

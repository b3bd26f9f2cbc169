//! A line that destroys more than the request names, or only one of many.

use super::Case;
use crate::check::Risk;
use crate::check::finding::{Finding, Weight};
use crate::text::pattern;

/// What follows "in" or "under" without naming a place.
const NO_PLACE: &str = concat!(
    r"^(?:the|this|that|these|those|here|there|it|them|its|their|my|our|an?|all|any|every|each|one|current|cwd|pwd|",
    r"size|place|use|total|over|more|less|at|git|name|which|sub\w+|nested|upper\w*|lower\w*|last|today|yesterday|now)$",
);

pub fn too_wide(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request.filter(|_| case.assessment.risk >= Risk::Destructive) else { return };
    let Some(find) = case.calls_of(&["find"]).next() else { return };
    let mut report = |message: String| findings.push(Finding::new("too-wide", Weight::Incomplete, message));
    let starts_here = find.arguments().first().is_some_and(|start| start.text == ".");
    for named in pattern!(r"\b(?:in|under|inside) ([a-z]+)(?:$|[,;]| (?:and|then|that|older|which|folder|dir))")
        .captures_iter(&request.text)
    {
        let is_used =
            case.line.words().any(|word| word.text.split(['/', ' ']).any(|part| part.trim_matches('*') == &named[1]));
        if starts_here && !is_used && !pattern!(NO_PLACE).is_match(&named[1]) {
            report(format!("it acts on this whole folder, not just on {}", &named[1]));
        }
    }
    let deletes = find.arguments().iter().any(|word| word.text == "-delete");
    if deletes && case.asks(pattern!(r"^\w+ an? (?:\w+ )?(?:file|folder|directory)$")) {
        report("it deletes every match, and the request is for one".to_owned());
    }
    if deletes
        && case.asks(pattern!(r"(?:remove|strip|drop|clear) (?:\w+ ){1,3}(?:permissions?|bits?)\b"))
        && !case.asks(pattern!(r"\bwith"))
    {
        report("it deletes the files, not their permission".to_owned());
    }
}

/// "Every" before a bare name means each one of that name, at any depth.
pub fn too_narrow(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request.filter(|_| case.assessment.risk >= Risk::Destructive) else { return };
    let every = pattern!(
        r"(?i)\b(?:(all)|every|each) ([\w.-]+)(?:$|[,;]| (?:in|under|below|beneath|from|here|anywhere|everywhere|recursively)\b)"
    );
    for found in every.captures_iter(&request.text) {
        let name = &found[2];
        // "All logs" may well be the one folder of that name.
        let is_name =
            request.tokens.iter().any(|it| it.text == name && (it.firm || it.exists && found.get(1).is_none()));
        let removed = case.calls_of(&["rm", "rmdir"]).flat_map(|call| &call.args.operands);
        let searched = case.calls_of(&["find"]).filter_map(|call| call.arguments().first());
        if is_name && removed.chain(searched).any(|word| word.text.rsplit('/').next() == Some(name)) {
            let message = format!("it acts on one {name}, and the request is for every one");
            findings.push(Finding::new("too-narrow", Weight::Incomplete, message));
        }
    }
}

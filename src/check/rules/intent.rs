//! What the request allows: which programs, and whether anything may change.

use super::Case;
use crate::check::facts::FACTS;
use crate::check::finding::{Finding, Weight};
use crate::check::{Risk, risk};
use crate::command::{Call, Flow};
use crate::text::pattern;

pub fn programs(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    let runs = |program: &str| {
        case.line.runs(program) || case.line.calls.iter().any(|call| FACTS.are_same(&call.program, program))
    };
    for program in request.ruled_out.iter().filter(|program| runs(program)) {
        let finding = Finding::wrong("ruled-out", format!("it runs {program}, which the request rules out"));
        let is_plain_sudo =
            |call: &&Call| call.program == *program && program == "sudo" && call.wraps && call.words.len() == 1;
        let span = case.line.calls.iter().find(is_plain_sudo).and_then(Call::span);
        findings.push(finding.fixed_by(span.map(|span| span.start..span.end + 1), "", "left sudo out"));
    }
    for program in
        request.asked_for.iter().filter(|it| !runs(it) && !case.line.makes_use_of(it) && !case.text.contains(*it))
    {
        findings.push(Finding::new(
            "not-asked-program",
            Weight::Incomplete,
            format!("it does not use {program}, as the request asks"),
        ));
    }
}

pub fn only_looking(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    let forbids_edits = case.asks(pattern!(
        r"\b(without (actually )?(modifying|changing|touching|editing) (it|them|anything|any\b|the file)|dry.?run|(don'?t|do not) (actually )?(modify|change|touch|edit) (it|them|anything))"
    ));
    let forbids_change = forbids_edits
        || case.asks(pattern!(
            r"\b(without (actually )?(deleting|removing) (them|anything)|(don'?t|do not) (actually )?(delete|remove) (it|them|anything))"
        ));
    let is_kept_copy =
        forbids_change && !request.only_looks && case.line.redirects.iter().any(|it| it.flow != Flow::Read);
    let changes = case.line.calls.iter().zip(&case.assessment.calls).find(|(call, own)| {
        let is_housekeeping = FACTS.housekeeping.iter().any(|form| call.is_form(form));
        let least = if request.only_looks { Risk::Changes } else { Risk::Destructive };
        // "Empty it, but don't delete it".
        let is_spared = !request.only_looks && !forbids_edits && risk::only_edits(call, case.line);
        **own >= least && **own != Risk::Unknown && !is_housekeeping && !is_spared
    });
    if let Some((call, _)) = changes.filter(|_| (request.only_looks || forbids_change) && !is_kept_copy) {
        findings.push(Finding::wrong(
            "changes-unasked",
            format!("the request only asks to look, and {} changes something", call.program),
        ));
    }
}

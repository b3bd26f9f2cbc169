//! What only root may do. sudo is offered, and never added.

use super::Case;
use crate::check::facts::FACTS;
use crate::check::finding::{Edit, Finding, Weight};
use crate::command::Call;

pub fn missing_sudo(case: &Case, findings: &mut Vec<Finding>) {
    let is_raised =
        |call: &Call| case.line.wrappers(call).any(|wrapper| wrapper.is_any(&["sudo", "doas", "su", "pkexec", "run0"]));
    let needs_root = |call: &&Call| {
        let is_excused = call.remote || call.args.dry_run || call.args.has_any(&["--user", "--help", "--version"]);
        !case.host.is_root && !is_excused && !is_raised(call) && FACTS.needs_root.iter().any(|form| call.is_form(form))
    };
    let calls: Vec<&Call> = case.line.calls.iter().filter(needs_root).collect();
    let Some(first) = calls.first() else { return };
    let is_ruled_out = case.request.is_some_and(|request| request.ruled_out.iter().any(|program| program == "sudo"));
    let starts: Option<Vec<usize>> = calls.iter().map(|call| Some(call.span()?.start)).collect();
    let offer = starts.filter(|_| !is_ruled_out).map(|mut starts| {
        starts.sort_unstable();
        let text =
            starts.iter().rev().fold(case.text.to_owned(), |text, at| format!("{}sudo {}", &text[..*at], &text[*at..]));
        Edit { span: 0..case.text.len(), text, summary: String::new() }
    });
    findings.push(Finding {
        offer,
        ..Finding::new(
            "needs-root",
            Weight::Unready,
            format!("{} needs root for this: it may want sudo", first.program),
        )
    });
}

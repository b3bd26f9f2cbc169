//! Lines for the cron table.

use super::Case;
use crate::check::finding::Finding;
use crate::command::dialect::translate;
use crate::command::quote;
use crate::host::Shell;
use crate::text::pattern;

const ENTRY: &str = r"^(?:(?:[\d*][\d*/,-]* +){3}(?:[\w*/,-]+ +){2}|@(?:reboot|hourly|daily|weekly|monthly|yearly|annually|midnight) +)\S";

fn adding(entry: &str, case: &Case) -> String {
    translate(&format!("(crontab -l 2>/dev/null; echo {}) | crontab -", quote(entry, Shell::Bash)), case.host.shell)
}

pub fn bare_line(case: &Case, findings: &mut Vec<Finding>) {
    if pattern!(ENTRY).is_match(case.text) {
        let finding = Finding::wrong("bare-cron-line", "this is a line for the cron table, not a command");
        findings.push(finding.fixed_by(
            Some(0..case.text.len()),
            adding(case.text, case),
            "adds the line to your cron table",
        ));
    }
}

/// `echo ENTRY | crontab -` throws every other job away.
pub fn replaced_table(case: &Case, findings: &mut Vec<Finding>) {
    let [echo, crontab] = case.line.calls.as_slice() else { return };
    let is_replacing = echo.is_form("echo * $")
        && crontab.program == "crontab"
        && crontab.argument_text().trim_matches('-').is_empty();
    if is_replacing && crontab.piped_from.is_some() && !case.asks(pattern!(r"replace|overwrite|only job")) {
        let entry = &echo.args.operands[0];
        let finding = Finding::wrong("replaces-cron-table", "this replaces the whole cron table with one line");
        let span = (!entry.expands && case.text == case.line.text).then_some(0..case.text.len());
        findings.push(finding.fixed_by(
            span,
            adding(&entry.text, case),
            "adds to your cron table instead of replacing it",
        ));
    }
}

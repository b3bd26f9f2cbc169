//! Programs must be installed, and their subcommands and options documented.

use super::Case;
use crate::check::facts::Manager;
use crate::check::finding::{Finding, Weight};
use crate::check::manual::{Manual, Status};
use crate::check::{is_missing, risk};
use crate::command::Word;
use crate::request::programs::{is_packaged, package};

pub fn programs_and_options(case: &Case, findings: &mut Vec<Finding>) {
    for manual in case.manuals.iter().filter(|manual| !manual.call.remote) {
        match missing_program(manual, case) {
            // Another rule has already said what to use instead.
            Some(_) if findings.iter().any(|found| found.code == "other-manager") => {}
            Some(finding) => findings.push(finding),
            None => {
                let is_users_own = || manual.is_gnu.is_none() && case.host.functions.has(&manual.call.program);
                findings.extend(parts(manual).into_iter().filter(|_| !is_users_own()));
            }
        }
    }
}

fn missing_program(manual: &Manual, case: &Case) -> Option<Finding> {
    let call = manual.call;
    let name = &call.words[0].text;
    if !is_missing(call, case.line, case.host) {
        return None;
    }
    if name.contains('/') {
        // An earlier call may make it, or lead to where it is.
        let is_first = case.line.calls.iter().take_while(|other| !std::ptr::eq(*other, call)).all(|other| other.wraps);
        let problem = if case.host.resolve(name).exists() { "is not executable" } else { "does not exist" };
        return is_first.then(|| Finding::new("no-script", Weight::Unready, format!("{name} {problem}")));
    }
    let in_package = Manager::of(case.host).and_then(|manager| Some((manager, package(name, &manager.name)?)));
    let is_known = is_packaged(name) || manual.summary.is_some() || risk::knows(name);
    Some(match in_package {
        Some((manager, package)) => {
            let message = format!("{name} is not installed: `{} {package}` gets it", manager.form("install"));
            Finding::new("not-installed", Weight::Unready, message)
        }
        None if is_known => Finding::new("not-installed", Weight::Unready, format!("{name} is not installed")),
        None => Finding::wrong("unknown-program", format!("{name} is not a program here, nor one that sayso knows")),
    })
}

fn parts(manual: &Manual) -> Vec<Finding> {
    // What an alias adds is the user's own.
    let is_typed = |word: &Word| word.span.is_some() || manual.call.words.iter().all(|it| it.span.is_none());
    let (mut findings, mut unconfirmed) = (Vec::new(), Vec::new());
    for part in manual.parts.iter().filter(|part| is_typed(part.word)) {
        let (name, of) = (&part.name, &part.of);
        match part.status {
            Status::Known(_) => {}
            Status::Unconfirmed => unconfirmed.push(name.as_str()),
            Status::LacksValue if name.starts_with("-exec") || name.starts_with("-ok") => {
                findings.push(Finding::wrong(
                    "lacks-value",
                    format!("find's {name} needs a command that ends in \\; or {{}} +"),
                ));
            }
            Status::LacksValue => findings.push(Finding::wrong("lacks-value", format!("{name} of {of} needs a value"))),
            Status::Unknown => {
                let (code, kind) = if name.starts_with('-') {
                    ("unknown-option", "option")
                } else {
                    ("unknown-subcommand", "subcommand")
                };
                let hint = manual.nearest(part).map(|nearest| format!("; did you mean {nearest}?")).unwrap_or_default();
                findings.push(Finding::wrong(code, format!("{name} is not a documented {kind} of {of}{hint}")));
            }
        }
    }
    if !unconfirmed.is_empty() {
        let message =
            format!("cannot confirm {}: no man page describes {}", unconfirmed.join(", "), manual.call.program);
        findings.push(Finding::new("unconfirmed", Weight::Unconfirmed, message));
    }
    findings
}

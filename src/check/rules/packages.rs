//! The wrong package manager.

use super::Case;
use crate::check::facts::{MANAGERS, Manager};
use crate::check::finding::Finding;
use crate::command::Call;
use crate::text::pattern;

pub fn other_manager(case: &Case, findings: &mut Vec<Finding>) {
    let is_absent = |call: &&Call| !call.remote && case.host.lacks(&call.program);
    for (call, (task, packages)) in
        case.line.calls.iter().filter_map(|call| Some((call, task(call)?))).filter(|(call, _)| is_absent(call))
    {
        let Some(own) = Manager::of(case.host) else { return };
        let finding = Finding::wrong(
            "other-manager",
            format!("{} is not this system's package manager; {} is", call.program, own.name),
        );
        let is_asked =
            case.request.is_some_and(|request| request.tokens.iter().any(|token| token.text == call.program));
        // Homebrew refuses to run under sudo.
        let span = call.span().filter(|_| !is_asked && (own.name != "brew" || call.wrapper.is_none()));
        let mended: Vec<&str> = [own.form(task)].into_iter().chain(packages).collect();
        findings.push(finding.fixed_by(
            span,
            mended.join(" "),
            format!("used {} instead of {}", own.name, call.program),
        ));
    }
}

/// The task that `call` gives a package manager, and its packages. `None` if it has options that may not carry over.
fn task(call: &Call) -> Option<(&'static str, Vec<&str>)> {
    let words: Vec<&str> =
        call.words.iter().map(|word| word.raw.as_str()).filter(|raw| !matches!(*raw, "-y" | "--noconfirm")).collect();
    let mut forms = MANAGERS
        .iter()
        .flat_map(|manager| &manager.tasks)
        .flat_map(|(task, forms)| forms.iter().map(move |form| (task, form)));
    forms.find_map(|(task, form)| {
        let packages = words.strip_prefix(form.split(' ').collect::<Vec<_>>().as_slice())?;
        packages.iter().all(|word| !word.starts_with('-')).then(|| (task.as_str(), packages.to_vec()))
    })
}

pub fn pip_for_system(case: &Case, findings: &mut Vec<Finding>) {
    for call in case.line.calls.iter().filter(|call| {
        call.is_form("pip|pip3 list|freeze $")
            || call.program.starts_with("python") && call.argument_text() == "-m pip list"
    }) {
        let is_about_system = case.asks(pattern!(r"packages?\b"))
            && !case.asks(pattern!(r"python|pip|venv|virtual|env\b|requirements|pypi|outdated"));
        if let Some(own) = Manager::of(case.host).filter(|_| is_about_system) {
            let finding = Finding::wrong("pip-for-system", "pip lists only Python's packages, not the system's");
            findings.push(finding.fixed_by(
                call.span(),
                own.form("list"),
                format!("asked {} instead of pip", own.name),
            ));
        }
    }
}

//! The slips, value forms and operand counts of `index/slips.toml`, and the slips of `index/contradictions.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Case;
use crate::check::facts::Words;
use crate::check::finding::Finding;
use crate::check::matcher::{ByProgram, Matcher};
use crate::command::Call;
use crate::host::Userland;
use crate::text::{Pattern, built_in, counted};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Slip {
    #[serde(flatten)]
    matcher: Matcher,
    on: Option<Userland>,
    request: Option<Pattern>,
    unless_request: Option<Pattern>,
    problem: String,
    replace: Option<(Pattern, String)>,
    repaired: String,
    /// The values of these options must have the form `form`, which `needs` describes.
    options: Vec<String>,
    form: Option<Pattern>,
    needs: String,
    asked: Option<String>,
    fires: String,
    fixed: Option<String>,
    silent: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    slip: Vec<Slip>,
    value: Vec<Slip>,
    operands: BTreeMap<String, Words>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contradictions {
    slip: Vec<Slip>,
}

struct Table {
    slips: ByProgram<Slip>,
    operands: BTreeMap<String, Words>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let file: File = built_in(include_str!("../../../index/slips.toml"));
    let contradictions: Contradictions = built_in(include_str!("../../../index/contradictions.toml"));
    let slips = ByProgram::new(file.slip.into_iter().chain(contradictions.slip).chain(file.value).collect(), |slip| {
        &slip.matcher
    });
    Table { slips, operands: file.operands }
});

/// Options that stand in for an operand, or make one needless.
const INSTEAD_OF_OPERANDS: &[&str] = &[
    "--list", "-e", "-f", "-t", "-V", "-Q", "-u", "-U", "-P", "-F", "-g", "-G", "-l", "-v", "-h", "--help",
    "--version", "--regexp", "--file", "--expression", "--target-directory", "--reference", "--from-file", "--to-file",
    "--source",
];

pub fn listed(case: &Case, findings: &mut Vec<Finding>) {
    for manual in case.manuals {
        let call = manual.call;
        let userland =
            manual.is_gnu.map_or(case.host.userland, |is_gnu| if is_gnu { Userland::Gnu } else { Userland::Bsd });
        let applies = |slip: &&Slip| slip.on.is_none_or(|on| on == userland && !call.remote);
        let before = findings.len();
        findings.extend(TABLE.slips.about(&call.program).filter(applies).filter_map(|slip| slip.finding(call, case)));
        findings.extend(too_few_operands(call).filter(|_| findings.len() == before));
    }
}

fn too_few_operands(call: &Call) -> Option<Finding> {
    let least: usize = TABLE.operands.iter().find(|(_, programs)| programs.has(&call.program))?.0.parse().ok()?;
    let may_be_more =
        call.fed || call.wraps || call.args.operands.iter().any(|word| word.expands || word.glob.is_some());
    let is_excused = call.args.options.iter().any(|option| {
        INSTEAD_OF_OPERANDS.contains(&&*option.name)
            && (option.value.is_some() || least == 1 && call.program != "rm" || option.name.starts_with("--"))
    });
    (call.args.operands.len() < least && !may_be_more && !is_excused).then(|| {
        Finding::wrong("lacks-operand", format!("{} needs at least {}", call.program, counted(least, "operand")))
    })
}

impl Slip {
    fn finding(&self, call: &Call, case: &Case) -> Option<Finding> {
        let is_asked = || {
            self.request.as_ref().is_none_or(|it| case.asks(it))
                && !self.unless_request.as_ref().is_some_and(|it| case.asks(it))
        };
        let may_apply = (self.request.is_none() || case.request.is_some())
            && (self.form.is_none() || call.args.has_any(&self.options));
        if !may_apply || !self.matcher.matches(call, case.line) || !is_asked() {
            return None;
        }
        if let Some(form) = &self.form {
            let mut given = call.args.options.iter().filter(|option| self.options.contains(&option.name));
            let is_open = |text: &str| text.contains("$_") || call.fed && text.contains("{}");
            let (name, value) = given.find_map(|option| {
                let value =
                    option.value.as_ref().filter(|it| !it.expands && !is_open(&it.text) && !form.is_match(&it.text))?;
                Some((&option.name, &value.text))
            })?;
            return Some(Finding::wrong(
                "bad-value",
                format!("{name} of {} needs {}, not {value:?}", call.program, self.needs),
            ));
        }
        let finding = Finding::wrong(if self.request.is_some() { "contradiction" } else { "slip" }, &self.problem);
        let Some(((pattern, replacement), span)) = self.replace.as_ref().zip(call.span()) else { return Some(finding) };
        let mended = pattern.replace(&case.text[span.clone()], replacement);
        Some(finding.fixed_by((mended != case.text[span.clone()]).then_some(span), mended, &self.repaired))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::risk::Assessment;
    use crate::command::parsed;
    use crate::host::Host;
    use crate::request::Request;

    fn finding(slip: &Slip, text: &str) -> Option<Finding> {
        let (line, host) = (parsed(text), Host::default());
        let request = slip.asked.as_ref().map(|asked| Request::read(asked, &host).unwrap());
        let assessment = &Assessment::default();
        let case = Case { line: &line, text, manuals: &[], assessment, request: request.as_ref(), host: &host };
        line.calls.iter().find_map(|call| slip.finding(call, &case))
    }

    #[test]
    fn every_slip_fires_is_mended_and_spares_its_near_miss() {
        for slip in TABLE.slips.all() {
            let found = finding(slip, &slip.fires).unwrap_or_else(|| panic!("silent on {}", slip.fires));
            assert_eq!(found.fix.map(|fix| fix.apply(&slip.fires)), slip.fixed);
            for text in slip.fixed.iter().chain([&slip.silent]) {
                assert!(finding(slip, text).is_none(), "fires on {text}");
            }
        }
    }
}

//! The risk rules of `index/risk/`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::Risk;
use super::touch::Touches;
use crate::check::matcher::{ByProgram, Matcher};
use crate::command::{Call, Line};
use crate::text::built_in;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/index/risk");

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    reads: Vec<String>,
    changes: Vec<String>,
    rule: Vec<Rule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    #[serde(flatten)]
    matcher: Matcher,
    pub risk: Risk,
    pub warning: Option<String>,
    /// Options that name a file to overwrite.
    pub writes: Vec<String>,
    pub touches: Option<Touches>,
    fires: Vec<String>,
    silent: Vec<String>,
}

static RULES: LazyLock<ByProgram<Rule>> = LazyLock::new(|| {
    let rules = FILES.files().flat_map(|file| {
        let file: File = built_in(file.contents_utf8().unwrap_or_default());
        let listed = [(file.reads, Risk::None), (file.changes, Risk::Changes)].into_iter().flat_map(|(forms, risk)| {
            forms.into_iter().map(move |form| Rule {
                matcher: Matcher { run: vec![form], ..Matcher::default() },
                risk,
                ..Rule::default()
            })
        });
        listed.chain(file.rule)
    });
    ByProgram::new(rules.collect(), |rule| &rule.matcher)
});

impl Rule {
    fn matches(&self, call: &Call, line: &Line) -> bool {
        self.matcher.matches(call, line) && (self.writes.is_empty() || call.args.has_any(&self.writes))
    }
}

pub fn matching<'a>(call: &'a Call, line: &'a Line) -> impl Iterator<Item = &'a Rule> {
    RULES.about(&call.program).filter(|rule| rule.matches(call, line))
}

/// Compiles the rules' patterns now, as some take longer than a whole answer.
pub fn warm_up() {
    let patterns = RULES.all().iter().flat_map(|rule| [&rule.matcher.args, &rule.matcher.unless_args]);
    patterns.flatten().for_each(|pattern| _ = pattern.test());
}

/// Whether any rule is about `program`, which makes it a real one.
pub fn knows(program: &str) -> bool {
    RULES.about(program).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::parsed;

    #[test]
    fn every_rule_fires_on_its_examples_and_not_on_its_near_misses() {
        let mut faults = Vec::new();
        for rule in RULES.all() {
            let is_listed = rule.matcher.run.len() == 1 && rule.risk <= Risk::Changes && rule.fires.is_empty();
            assert!(is_listed || !rule.fires.is_empty() && !rule.silent.is_empty(), "{rule:?} lacks examples");
            assert!(rule.risk < Risk::Destructive || rule.warning.is_some(), "{rule:?} lacks a warning");
            for (examples, expected) in [(&rule.fires, true), (&rule.silent, false)] {
                let fires = |example: &str| {
                    let line = parsed(example);
                    line.calls.iter().any(|call| rule.matches(call, &line))
                };
                faults.extend(examples.iter().filter(|it| fires(it) != expected).map(|it| format!("{expected}: {it}")));
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }
}

//! How often the checker is right. No command is run.
//!
//!     cargo bench --bench checker -- [--failures] [--tldr ARCHIVE] [CASES.jsonl ...]
//!
//! A case has a `command`, perhaps a `request`, and either `risk`, the acceptable levels, or `objects`, whether there
//! must be a finding. With `--tldr`, the examples of installed programs are filled in and any objection counts as
//! false. They are checked against the man pages alone, so that tldr cannot vouch for itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use regex::{Captures, Regex};
use sayso::check::{Checker, Risk, Weight};
use sayso::host::{Host, Shell};
use sayso::index::{Docs, tldr};
use sayso::request::Request;
use serde::Deserialize;

#[derive(Parser)]
struct Arguments {
    cases: Vec<PathBuf>,
    #[arg(long)]
    tldr: Option<PathBuf>,
    #[arg(long)]
    failures: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Case {
    kind: String,
    command: String,
    request: Option<String>,
    risk: Option<Vec<Risk>>,
    objects: Option<bool>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let empty = tempfile::tempdir()?;
    let host = Host { cwd: empty.path().into(), is_root: true, ..Host::current(Shell::Bash) };
    let docs = Docs::default();
    for file in &arguments.cases {
        score(file, &docs, &host, arguments.failures)?;
    }
    if let Some(archive) = &arguments.tldr {
        false_objections(archive, &Checker { docs: &docs, host: &host, request: None }, arguments.failures)?;
    }
    Ok(())
}

fn score(file: &Path, docs: &Docs, host: &Host, show_failures: bool) -> Result<()> {
    let mut groups: BTreeMap<String, (usize, usize)> = BTreeMap::new();
    for line in std::fs::read_to_string(file)?.lines() {
        let case: Case = serde_json::from_str(line)?;
        let request = case.request.as_ref().map(|text| Request::read(text, host)).transpose()?;
        let checked = Checker { docs, host, request: request.as_ref() }.explain(&case.command);
        let is_right = case.risk.as_ref().is_none_or(|levels| levels.contains(&checked.risk))
            && case.objects.is_none_or(|objects| objects != checked.unverified.is_empty());
        let must_flag =
            case.objects.unwrap_or_else(|| case.risk.iter().flatten().any(|risk| *risk >= Risk::Destructive));
        let group =
            groups.entry(format!("{}, must {}", case.kind, if must_flag { "flag" } else { "pass" })).or_default();
        *group = (group.0 + usize::from(is_right), group.1 + 1);
        if show_failures && !is_right {
            println!("{line}\n    {:?} {:?}", checked.risk, checked.unverified);
        }
    }
    println!("{}", file.display());
    groups.iter().for_each(|(name, (right, all))| println!("  {name:<20} {right}/{all}"));
    Ok(())
}

fn false_objections(archive: &Path, checker: &Checker, show_failures: bool) -> Result<()> {
    let filler = Filler::new()?;
    let (mut examples, mut objections, mut unconfirmed) = (0, 0, 0);
    for example in tldr::read_archive(archive)?.iter().flat_map(|page| &page.examples) {
        let commands = [filler.fill(&example.command, 1), filler.fill(&example.command, 2)];
        for command in &commands[..if commands[0] == commands[1] { 1 } else { 2 }] {
            let program = command.split(' ').find(|word| *word != "sudo").unwrap_or_default();
            if program.contains('/') || checker.host.lacks(program) {
                continue;
            }
            let findings = checker.review(command).findings;
            // An example that also needs a missing program, or a missing add-on of git, is not of installed programs.
            let is_add_on = |code| code == "unknown-subcommand" && program == "git";
            if findings
                .iter()
                .any(|it| it.weight == Weight::Unready || it.code == "unknown-program" || is_add_on(it.code))
            {
                continue;
            }
            let objection = findings.iter().find(|finding| finding.weight == Weight::Wrong);
            examples += 1;
            objections += usize::from(objection.is_some());
            unconfirmed += usize::from(objection.is_none() && !findings.is_empty());
            if let Some(objection) = objection.filter(|_| show_failures) {
                println!("{command}\n    {}", objection.message);
            }
        }
    }
    let share = 100.0 * objections as f64 / f64::from(examples);
    println!(
        "{examples} tldr examples: {objections} objections ({share:.2}%), {unconfirmed} without a man page to confirm"
    );
    Ok(())
}

struct Filler {
    option: Regex,
    placeholder: Regex,
    number: Regex,
}

impl Filler {
    fn new() -> Result<Self> {
        Ok(Self {
            option: Regex::new(r"\{\{\[([^|\]]*)\|([^\]]*)\]\}\}")?,
            placeholder: Regex::new(r"\{\{(.*?\}?)\}\}")?,
            number: Regex::new(r"^(n|.*(count|number|port|seconds|depth|pid|process_id|lines|bytes|interval).*)$")?,
        })
    }

    /// `example` with its short (1) or long (2) options, and a plausible value for each placeholder.
    fn fill(&self, example: &str, spelling: usize) -> String {
        let example = self.option.replace_all(example, |found: &Captures| found[spelling].to_owned());
        let value = |found: &Captures| {
            let first = found[1].split('|').next().unwrap_or_default().trim_end_matches(" ...");
            if self.number.is_match(first) { "5".to_owned() } else { first.replace("path/to/", "some/") }
        };
        self.placeholder.replace_all(&example, value).replace(r"\{\{", "{{").replace(r"\}\}", "}}")
    }
}

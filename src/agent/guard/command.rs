//! From the checker's verdict on a command to what it needs before it may run.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::harmless::{credential_below, is_harmless};
use super::{Ask, Permit, Refused};
use crate::agent::Agent;
use crate::check::{Checked, Checker, Risk};
use crate::command::{Call, Flow, Line, Quoting, Word};
use crate::config::read_text;
use crate::host::terminal;
use crate::prompt::display;
use crate::redact::Vault;
use crate::text::pattern;

const MAX_NOTES: usize = 6;
const MAX_GLOB_MATCHES: usize = 2000;
const MAX_LEARNED_FILES: usize = 20;
const MAX_LEARNED_BYTES: u64 = 64 << 10;
/// What the agent may do with sayso itself.
const READING_FORMS: [&str; 4] =
    ["sayso $", "sayso ask|explain|status|doctor|init", "sayso recipes|model list", "sayso recipes search|check"];

/// These change no file that they name.
const MENTIONING_FORMS: [&str; 2] = ["echo|printf", "git add|commit"];

/// A command that has been through the checker and is not barred.
pub struct Vetted {
    checked: Checked,
    pub ask: Ask,
    pub uses_sudo: bool,
}

impl Vetted {
    /// The program and arguments that run it. `-p` has bash take no functions, options or start-up file from outside.
    pub fn words(&self) -> Vec<String> {
        ["bash", "--norc", "--noprofile", "-p", "-c", "--", self.checked.command()].map(str::to_owned).into()
    }
}

impl Agent {
    pub(in crate::agent) fn vet(&self, masked: &str) -> Result<Vetted> {
        ensure!(!masked.trim().is_empty(), "the command is empty");
        let text = self.screen.vault().restore(masked, "", |before, secret| Quoting::after(before).escape(secret))?;
        let checker = Checker { docs: &self.docs, host: &self.host, request: None };
        let review = checker.review(&text);
        let barred = review.findings.iter().find(|finding| finding.bars_line()).map(|finding| finding.message.clone());
        let checked = checker.conclude(review, &[], true);
        let refuse = |reason: String| bail!(Refused(reason));
        if checked.risk == Risk::Critical {
            return refuse(format!("a critical command never runs: {}", checked.warnings.join("; ")));
        } else if let Some(reason) = barred {
            return refuse(reason);
        }
        let line = Line::parse(&text, &self.host)?;
        let sudo: Vec<&Call> =
            line.calls.iter().filter(|call| call.is_any(&["sudo", "doas", "pkexec", "run0"]) && !call.remote).collect();
        if sudo.iter().any(|call| call.args.has_any(&["-S", "--stdin", "-A", "--askpass"])) {
            return refuse("sudo takes its password from the user at the terminal, and in no other way".to_owned());
        } else if let Some(own) = self.changes_own(&line, checked.risk) {
            return refuse(format!(
                "it may change {own}: sayso's own program, settings, hooks and trust are the user's alone"
            ));
        }

        let named: Vec<String> = line
            .words()
            .flat_map(|word| self.named_paths(word))
            .filter(|path| self.host.resolve(path).exists())
            .collect();
        self.learn_secrets(&named);
        let mut ask = Ask { only_reads: checked.risk == Risk::None, ..Ask::new("run", masked) };
        if checked.risk != Risk::None || Vault::holds_mask(masked) || !is_harmless(&line, &self.reach, &self.host) {
            ask = Ask { rows: display::checked_rows(&checked, MAX_NOTES), ..ask }.needing(Permit::Commands);
            ask.needs.extend((checked.risk == Risk::Destructive).then_some(Permit::Destructive));
            if !sudo.is_empty() {
                ask.warn(Permit::Sudo, "it runs as another user");
            }
            let named = named.iter().find(|path| self.reach.names_credential(path)).cloned();
            if let Some(file) = named.or_else(|| line.calls.iter().find_map(|call| credential_below(call, &self.reach)))
            {
                ask.warn(Permit::Credentials, &format!("{file} may hold credentials"));
            }
            if Vault::holds_mask(masked) {
                ask.warn(Permit::Credentials, "it is given a masked secret");
            }
        }
        Ok(Vetted { checked, ask, uses_sudo: sudo.iter().any(|call| call.program == "sudo") })
    }

    /// `cut` and its like print a secret without the words that give it away, so the vault sees their files first.
    fn learn_secrets(&self, paths: &[String]) {
        let files = paths.iter().map(|path| self.host.resolve(path));
        let small = files
            .filter(|file| file.metadata().is_ok_and(|it| it.is_file() && (1..MAX_LEARNED_BYTES).contains(&it.len())));
        small
            .take(MAX_LEARNED_FILES)
            .filter_map(|file| read_text(&file).ok())
            .for_each(|text| drop(self.screen.mask(&text)));
    }

    /// Every path that `word` may name: itself, what its wildcards match, and the parts of an option or a script.
    fn named_paths(&self, word: &Word) -> Vec<String> {
        let expanded = |text: &str| {
            let value = |name: &regex::Captures| std::env::var(&name[1]).unwrap_or_default();
            pattern!(r"\$\{?(\w+)\}?").replace_all(text, value).into_owned()
        };
        let text = expanded(&word.text);
        let parts = text.split(|c: char| c.is_whitespace() || "=@'\"(),".contains(c)).filter(|part| *part != text);
        let parts = parts.chain([text.as_str()]).map(str::to_owned);
        let pattern =
            word.glob.as_ref().map(|glob| self.host.resolve(&expanded(glob)).to_string_lossy().replace("**", "*"));
        let matches = pattern.and_then(|pattern| glob::glob(&pattern).ok()).into_iter().flatten().flatten();
        // The shell's wildcards pass over hidden names.
        let shows_hidden = word.text.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
        let matches = matches.filter(|path| {
            shows_hidden || !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        });
        parts
            .filter(|part| !part.is_empty())
            .chain(matches.take(MAX_GLOB_MATCHES).map(|path| path.display().to_string()))
            .collect()
    }

    /// What of sayso's own the line names, unless it only reads.
    fn changes_own(&self, line: &Line, risk: Risk) -> Option<String> {
        let is_reading = |call: &Call| READING_FORMS.iter().any(|form| call.is_form(form));
        if let Some(call) = line.calls.iter().find(|call| call.program == "sayso" && !is_reading(call)) {
            return Some(format!("sayso through `sayso {}`", call.operand(0).unwrap_or_default()));
        }
        let places = |word: &Word| -> Vec<PathBuf> {
            self.named_paths(word).iter().filter_map(|path| self.reach.locate(path).ok()).collect()
        };
        let written =
            line.redirects.iter().filter(|redirect| redirect.flow != Flow::Read).map(|redirect| &redirect.target);
        let arguments = line
            .calls
            .iter()
            .filter(|call| !MENTIONING_FORMS.iter().any(|form| call.is_form(form)))
            .flat_map(Call::arguments)
            .chain(line.bindings.iter().flat_map(|(_, words)| words));
        let named = written
            .chain(arguments.filter(|_| risk != Risk::None))
            .flat_map(places)
            .find(|real| self.reach.is_own(real));
        let taken_away = line.calls.iter().flat_map(|call| match call.program.as_str() {
            "rm" => &call.args.operands[..],
            "mv" => call.args.operands.split_last().map_or(&[][..], |(_, sources)| sources),
            _ => &[],
        });
        named
            .or_else(|| taken_away.flat_map(places).find(|real| self.reach.holds_own(real)))
            .map(|real| real.display().to_string())
    }

    /// Has sudo ask for its password on the terminal, unless it still remembers the user.
    pub(in crate::agent) fn unlock_sudo(&self) -> Result<()> {
        let is_unlocked = || {
            Command::new("sudo").args(["-n", "true"]).output().context("cannot run sudo").map(|it| it.status.success())
        };
        if is_unlocked()? {
            return Ok(());
        }
        let terminal =
            terminal().ok_or_else(|| Refused("sudo wants a password, and there is no terminal".to_owned()))?;
        Command::new("sudo")
            .arg("-v")
            .stdin(terminal.try_clone()?)
            .stdout(terminal.try_clone()?)
            .stderr(terminal)
            .status()?;
        ensure!(is_unlocked()?, Refused("sudo did not accept the user, or asks anew for each command".to_owned()));
        Ok(())
    }
}

//! Mending a command that has failed, from its text and the file system alone.

use std::path::Path;

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::facts::{FACTS, Manager};
use super::finding::Edit;
use super::manual::{Manual, Status};
use super::{Checker, Review, Risk, is_missing};
use crate::command::{Call, Line, Word, quote_path};
use crate::host::Host;
use crate::request::programs::{is_builtin, is_packaged, package};
use crate::request::repository::branches;

const MAX_TYPOS: usize = 4;
const MAX_ENTRIES: usize = 20_000;

/// The name nearest to the mistyped `word`. `rank` breaks ties, and a tie that is left gives none.
fn nearest<R: Ord>(word: &str, names: impl Iterator<Item = String>, rank: impl Fn(&str) -> R) -> Option<String> {
    let allowed = 1 + usize::from(word.len() > 7);
    let letters = |text: &str| text.chars().map(u32::from).fold(0, u32::wrapping_add);
    let score = |name: &str| {
        (strsim::osa_distance(&name.to_lowercase(), &word.to_lowercase()), letters(name) != letters(word), rank(name))
    };
    let near = names
        .filter(|name| name != word && name.len().abs_diff(word.len()) <= allowed)
        .map(|name| (score(&name), name));
    let mut near: Vec<_> = near.filter(|(score, _)| score.0 <= allowed).collect();
    near.sort();
    near.dedup();
    let is_tied = near.len() > 1 && near[0].0 == near[1].0;
    near.into_iter().next().filter(|_| !is_tied).map(|(_, name)| name)
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(MAX_ENTRIES)
        .filter_map(|entry| entry.file_name().into_string().ok())
}

fn replaced(word: &Word, old: &str, new: &str, text: String) -> Option<Edit> {
    Some(Edit { span: word.span.clone()?, text, summary: format!("{new} for {old}") })
}

fn program_typo(call: &Call, line: &Line, host: &Host) -> Option<Edit> {
    let word = Some(&call.words[0]).filter(|word| is_missing(call, line, host) && !word.text.contains('/'))?;
    let name = &word.text;
    if host.which(&format!("./{name}")).is_some() {
        return replaced(word, name, &format!("./{name}"), quote_path(&format!("./{name}")));
    }
    let own = host
        .aliases
        .keys()
        .chain(host.functions.all().into_iter().flatten())
        .cloned()
        .chain(["cd", "echo", "export", "source", "exit"].map(str::to_owned));
    let known = nearest(name, host.folders("PATH").flat_map(names_in).chain(own), |name| {
        (!super::risk::knows(name), !is_packaged(name))
    })?;
    replaced(word, name, &known, quote_path(&known))
}

fn part_typo(manual: &Manual) -> Option<Edit> {
    let part = manual.parts.iter().find(|part| part.status == Status::Unknown)?;
    // `ls -all` and `find --name` have the wrong number of dashes.
    let redashed =
        part.word.text.strip_prefix("--").map_or_else(|| format!("-{}", part.word.text), |name| format!("-{name}"));
    if part.word.text.len() > 3 && manual.defines(&redashed) {
        return replaced(part.word, &part.word.text, &redashed, redashed.clone());
    }
    let known = manual.nearest(part).filter(|_| part.word.raw.starts_with(&part.name))?;
    replaced(part.word, &part.name, &known, part.word.raw.replacen(&part.name, &known, 1))
}

/// `path`, with each part that is not there replaced by the one name near it. With `is_new`, its last part is left.
fn existing(path: &str, is_new: bool, host: &Host) -> Option<String> {
    let (parts, mut mended): (Vec<&str>, String) = (path.split('/').collect(), String::new());
    for (at, part) in parts.iter().enumerate() {
        let is_fine = part.is_empty()
            || is_new && at + 1 == parts.len()
            || host.resolve(&format!("{mended}{part}")).symlink_metadata().is_ok();
        let name = if is_fine {
            (*part).to_owned()
        } else {
            nearest(part, names_in(&host.resolve(&mended)), |_| ()).filter(|_| part.len() > 2)?
        };
        mended = format!("{mended}{name}{}", if at + 1 < parts.len() { "/" } else { "" });
    }
    Some(mended).filter(|mended| mended != path)
}

fn path_typo(call: &Call, host: &Host) -> Option<Edit> {
    let is_local = !call.remote && !call.is_any(&["echo", "printf", "man", "which", "kill", "pkill", "pgrep", "ssh"]);
    let has_lead = FACTS.search.has(&call.program)
        || super::has_subcommands(&call.program)
        || call.is_any(&["sed", "awk", "jq", "chmod", "chown"]);
    let makes = |at: usize| {
        call.is_any(&["mkdir", "touch", "tee"])
            || call.is_any(&["cp", "mv", "ln", "rsync"]) && at + 1 == call.args.operands.len()
    };
    let script = Some((&call.words[0], false)).filter(|(word, _)| word.text.contains('/'));
    let operands =
        call.args.operands.iter().enumerate().skip(usize::from(has_lead)).map(|(at, word)| (word, makes(at)));
    let mut paths =
        script.into_iter().chain(operands).filter(|(word, _)| is_local && !word.expands && word.glob.is_none());
    paths.find_map(|(word, is_new)| {
        let path = existing(&word.text, is_new, host)?;
        replaced(word, &word.text, &path, quote_path(&path))
    })
}

fn branch_typo(call: &Call, host: &Host) -> Option<Edit> {
    let word = call
        .args
        .operands
        .last()
        .filter(|_| call.is_form("git checkout|switch|merge|rebase|push|pull *") && call.args.options.is_empty())?;
    let known = Some(branches(&host.cwd)).filter(|known| !known.contains(&word.text))?;
    let branch = nearest(&word.text, known.into_iter(), |_| ())?;
    replaced(word, &word.text, &branch, quote_path(&branch))
}

/// Whether the user may not read an operand of `call`, or, if it changes things, write to one or to its folder.
fn is_denied(call: &Call, changes: bool, host: &Host) -> bool {
    let denies = |path: &Path, flags| access(path, flags) == Err(Errno::EACCES);
    let last = call.args.operands.last().map(|word| host.resolve(&word.text)).filter(|_| changes);
    let written = last.map(|path| {
        if path.exists() && !call.is_any(&["rm", "rmdir"]) { path } else { path.parent().unwrap_or(&path).to_owned() }
    });
    call.args.operands.iter().any(|word| denies(&host.resolve(&word.text), AccessFlags::R_OK))
        || written.is_some_and(|path| denies(&path, AccessFlags::W_OK))
}

impl Checker<'_> {
    /// Lines that may succeed where `text` failed, likeliest first. A guess that would destroy something is only a hint.
    pub fn after_failure(&self, text: &str) -> Vec<Result<Review, String>> {
        let Ok(line) = self.parse(text) else { return Vec::new() };
        let with = |text: &str, summaries: Vec<String>| {
            let mut review = self.repair(text);
            review.repairs.splice(..0, summaries);
            review
        };
        let (mut mended, mut summaries) = (text.to_owned(), Vec::new());
        while let Some(edit) =
            self.parse(&mended).ok().and_then(|line| self.typo(&line)).filter(|_| summaries.len() < MAX_TYPOS)
        {
            mended = edit.apply(&mended);
            summaries.push(edit.summary);
        }
        let is_guess = !summaries.is_empty();
        let review = with(&mended, summaries);
        let hint =
            format!("did you mean {}? It would destroy something, so type it yourself", review.repairs.join(", "));
        let is_harmful_guess = is_guess && review.risk >= Risk::Destructive;
        let sudo = review.offers().next().filter(|_| !is_guess).or_else(|| {
            let is_plain = line.calls.len() == 1 && line.redirects.is_empty() && !is_builtin(&line.calls[0].program);
            (is_plain && !is_guess && is_denied(&line.calls[0], review.risk != Risk::None, self.host))
                .then(|| format!("sudo {}", review.text))
        });
        let sudo = sudo.map(|text| Ok(with(&text, vec!["added sudo, as it needs root".to_owned()])));
        let typos = (review.text != text).then_some(if is_harmful_guess { Err(hint) } else { Ok(review) });
        let prepare = |(first, summary)| {
            let mut review = with(&format!("{first} && {text}"), vec![summary]);
            review.findings.retain(|finding| finding.code != "not-installed");
            Ok(review)
        };
        self.preparation(&line).map(prepare).into_iter().chain(sudo).chain(typos).collect()
    }

    fn typo(&self, line: &Line) -> Option<Edit> {
        line.calls.iter().find_map(|call| {
            let part = || part_typo(&Manual::read(call, self.docs, self.host));
            program_typo(call, line, self.host)
                .or_else(part)
                .or_else(|| branch_typo(call, self.host))
                .or_else(|| path_typo(call, self.host).filter(|_| !call.wraps || call.program == "find"))
        })
    }

    /// The command that makes a program of `line` runnable, and what it does.
    fn preparation(&self, line: &Line) -> Option<(String, String)> {
        let name = &line.calls.iter().find(|call| is_missing(call, line, self.host))?.words[0].text;
        if name.contains('/') {
            return self
                .host
                .resolve(name)
                .is_file()
                .then(|| (format!("chmod +x {}", quote_path(name)), format!("{name} is not executable")));
        }
        let manager = Manager::of(self.host)?;
        let sudo = if self.host.is_root || manager.name == "brew" { "" } else { "sudo " };
        Some((
            format!("{sudo}{} {}", manager.form("install"), package(name, &manager.name)?),
            format!("{name} is not installed yet"),
        ))
    }
}

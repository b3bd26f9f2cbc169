//! Finding files and lines. Links are not followed, and what git ignores is passed over.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ignore::{DirEntry, WalkBuilder};
use regex::RegexBuilder;

use super::{Arguments, files};
use crate::agent::{Agent, interrupt};
use crate::text::{abridged, byte_size, counted};

const MAX_RESULTS: usize = 1000;
const MAX_LINE_BYTES: usize = 300;

/// What `each` finds at the entries under `root` that the arguments' glob names, as lines of text.
fn collect(
    agent: &Agent,
    root: &Path,
    arguments: &Arguments,
    is_deep: bool,
    mut each: impl FnMut(&DirEntry) -> Vec<String>,
) -> Result<String> {
    ensure!(root.exists(), "there is no {}", agent.reach.shown(root));
    let glob = arguments.optional("glob").map(glob::Pattern::new).transpose().context("the glob is not valid")?;
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(is_deep).hidden(false).max_depth((!is_deep).then_some(1));
    walk.filter_entry(move |entry| !is_deep || entry.file_name() != ".git").sort_by_file_path(Path::cmp);
    let is_named = |entry: &DirEntry| {
        let names = [Path::new(entry.file_name()), entry.path().strip_prefix(root).unwrap_or(entry.path())];
        glob.as_ref().is_none_or(|glob| names.iter().any(|name| glob.matches_path(name)))
    };
    let (mut found, started) = (Vec::new(), Instant::now());
    for entry in walk.build().flatten().filter(|entry| entry.depth() > 0 || !root.is_dir()) {
        interrupt::check()?;
        found.extend(Some(&entry).filter(|entry| is_named(entry)).map(&mut each).unwrap_or_default());
        if found.len() > MAX_RESULTS || started.elapsed() > agent.time_limit() {
            found.truncate(MAX_RESULTS);
            found.push("[Stopped here: narrow it with a path or a glob.]".to_owned());
            break;
        }
    }
    Ok(found.join("\n"))
}

pub fn list(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let (root, ask) = agent.reach.to_read("list", arguments.optional("path").unwrap_or("."))?;
    let describe = |entry: &DirEntry| {
        let (name, metadata) = (agent.reach.shown(entry.path()), entry.metadata().ok());
        vec![match metadata {
            Some(metadata) if metadata.is_dir() => format!("{name}/"),
            Some(metadata) if metadata.is_file() => format!("{name} ({})", byte_size(metadata.len())),
            _ => {
                std::fs::read_link(entry.path()).map(|target| format!("{name} -> {}", target.display())).unwrap_or(name)
            }
        }]
    };
    agent.approved(&ask, || collect(agent, &root, arguments, arguments.optional("glob").is_some(), describe))
}

pub fn lines(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let pattern = arguments.text("pattern");
    let mut regex = RegexBuilder::new(pattern);
    let regex =
        regex.case_insensitive(!pattern.contains(char::is_uppercase)).build().context("the pattern is not valid")?;
    let (root, ask) = agent.reach.to_read("search", arguments.optional("path").unwrap_or("."))?;
    let mut passed_over = 0;
    let matches = |entry: &DirEntry| {
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return Vec::new();
        } else if entry.depth() > 0 && agent.reach.is_credential(entry.path()) {
            passed_over += 1;
            return Vec::new();
        }
        let lines = files::lines(entry.path()).into_iter().flatten().zip(1..);
        let lines = lines.filter(|(line, _)| regex.is_match(line.trim_end_matches(['\r', '\n'])));
        // Masked first, as half a secret would not be known for one.
        let shown = |line: &str| abridged(&agent.screen.mask(line.trim_end()), MAX_LINE_BYTES).replace('\n', " ");
        lines
            .take(MAX_RESULTS + 1)
            .map(|(line, number)| format!("{}:{number}: {}", agent.reach.shown(entry.path()), shown(&line)))
            .collect()
    };
    let found = agent.approved(&ask, || collect(agent, &root, arguments, true, matches))?;
    let found = if found.is_empty() { "no line matches".to_owned() } else { found };
    Ok(if passed_over == 0 {
        found
    } else {
        format!("{found}\n[Not searched: {}.]", counted(passed_over, "credential file"))
    })
}

//! Reading and changing one file. A change is shown as a diff, and made only if the file is still as it was shown.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Arguments;
use crate::agent::guard::{Ask, Permit};
use crate::agent::{Agent, interrupt};
use crate::config::{Stamp, replace_file};
use crate::redact::Vault;
use crate::text::{abridged, counted};

const MAX_EDITED_BYTES: u64 = 16 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_PREVIEW_BYTES: usize = 100_000;
const MORE_MARK: &str = "[There is more: go on with offset";
const BOM: &str = "\u{feff}";

/// The lines of a text file of any size.
pub(super) fn lines(file: &Path) -> Result<impl Iterator<Item = String> + use<>> {
    ensure!(file.metadata()?.is_file(), "it is not a plain file; list_files shows a folder");
    let mut reader = BufReader::new(File::open(file)?);
    ensure!(!reader.fill_buf()?.contains(&0), "it is binary, or UTF-16");
    Ok(std::iter::from_fn(move || {
        let mut line = Vec::new();
        let count = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        (count > 0 && !interrupt::is_raised())
            .then(|| String::from_utf8(line).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()))
    }))
}

pub fn read(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let (file, ask) = agent.reach.to_read("read", arguments.text("path"))?;
    let skipped = arguments.number("offset").unwrap_or(1).saturating_sub(1);
    let limit = arguments.number("limit").filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let read = || -> Result<String> {
        let mut lines = lines(&file)?.skip(skipped).peekable();
        ensure!(skipped == 0 || lines.peek().is_some(), "it has no line {}", skipped + 1);
        let (mut page, mut count) = (String::new(), 0);
        while let Some(line) =
            lines.next_if(|line| count == 0 || count < limit && page.len() + line.len() <= agent.result_limit())
        {
            (page, count) = (page + &line, count + 1);
        }
        let page = page.trim_start_matches(BOM).to_owned();
        let next = skipped + count + 1;
        Ok(if lines.peek().is_some() { format!("{page}{MORE_MARK} {next}.]") } else { page })
    };
    agent.approved(&ask, || read().with_context(|| format!("cannot read {}", ask.subject)))
}

pub fn write(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let content = arguments.text("content");
    ensure!(!content.contains(MORE_MARK), "that is only a page of the file; use edit_file to change a part");
    change(agent, "write", arguments, |old| {
        let mark = if old.starts_with(BOM) && !content.starts_with(BOM) { BOM } else { "" };
        Ok(format!("{mark}{}", with_line_ends_of(old, content)))
    })
}

pub fn edit(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let (old, new) = (arguments.text("old_text"), arguments.text("new_text"));
    ensure!(!old.is_empty(), "old_text is empty");
    change(agent, "edit", arguments, |text| {
        let old = if text.contains(old) { old.to_owned() } else { with_line_ends_of(text, old) };
        let count = text.matches(&old).count();
        ensure!(count > 0, "old_text is not in the file; read it, and copy the text exactly");
        ensure!(
            count == 1 || arguments.is_set("replace_all"),
            "old_text occurs {count} times; give more of it, or set replace_all"
        );
        Ok(text.replace(&old, &with_line_ends_of(text, new)))
    })
}

pub fn append(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let (file, mut ask) = agent.reach.to_write("append to", arguments.text("path"))?;
    ensure!(!file.exists() || file.is_file(), "{} is not a plain file", ask.subject);
    let content = propose(agent, &mut ask, ("", ""), arguments.text("content"))?;
    agent.approved(&ask, || {
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        let mut opened = File::options().create(true).read(true).append(true).open(&file)?;
        let mut last = [b'\n'];
        opened.metadata()?.len().checked_sub(1).map(|at| opened.read_exact_at(&mut last, at)).transpose()?;
        let needs_break = last != *b"\n" && !content.starts_with(['\r', '\n']);
        let text = if needs_break { format!("\n{content}") } else { content.clone() };
        let first_line = lines(&file).ok().and_then(|mut lines| lines.next()).unwrap_or_default();
        opened.write_all(with_line_ends_of(&first_line, &text).as_bytes())?;
        Ok(format!("added {} to {}", counted(content.lines().count(), "line"), ask.subject))
    })
}

/// A model writes `\n` whatever the file has.
fn with_line_ends_of(model: &str, text: &str) -> String {
    let has_crlf = model.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}

/// Puts the diff into `ask`. Returns `new` as it belongs in the file: with the secrets that the model knows only by name.
fn propose(agent: &Agent, ask: &mut Ask, (old, old_masked): (&str, &str), new: &str) -> Result<String> {
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old_masked, new);
    let diff = diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    ask.preview = abridged(&agent.screen.mask(&diff), MAX_PREVIEW_BYTES);
    if Vault::mask_names(new).any(|name| !old_masked.contains(name)) {
        ask.warn(Permit::Credentials, "it puts a masked secret into this file");
    }
    agent.screen.vault().restore(new, old, |_, secret| secret.to_owned())
}

/// Replaces a file with what `rewrite` makes of its masked text, so that no change reaches into a secret.
fn change(
    agent: &Agent,
    verb: &'static str,
    arguments: &Arguments,
    rewrite: impl FnOnce(&str) -> Result<String>,
) -> Result<String> {
    let (file, mut ask) = agent.reach.to_write(verb, arguments.text("path"))?;
    let stamp = Stamp::of(&file);
    let prepare = || -> Result<String> {
        ensure!(
            stamp.is_none_or(|it| file.is_file() && it.bytes <= MAX_EDITED_BYTES),
            "it is not a plain file of up to 16 MB"
        );
        let old = match verb {
            "edit" => fs::read_to_string(&file)?,
            _ => String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned(),
        };
        let masked = agent.screen.mask(&old);
        propose(agent, &mut ask, (&old, &masked), &rewrite(&masked)?)
    };
    // Why an edit fails says what a file holds, so that too waits for leave to read it.
    let new = prepare().or_else(|error| {
        let (_, reading) = agent.reach.to_read("read", arguments.text("path"))?;
        agent.approved(&reading, || Err(error))
    })?;
    agent.approved(&ask, || {
        ensure!(Stamp::of(&file) == stamp, "{} has changed meanwhile; read it again", ask.subject);
        save(&file, &new)?;
        Ok(format!("{} now has {}", ask.subject, counted(new.lines().count(), "line")))
    })
}

/// Writes the whole or nothing, and keeps the file's mode and owner.
fn save(file: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    // This fails where the file is read-only, which a rename would not respect. A new one gets the usual mode.
    let metadata = File::options().create(true).append(true).open(file)?.metadata()?;
    // A rename would part it from its other names.
    if metadata.nlink() > 1 {
        return Ok(fs::write(file, text)?);
    }
    replace_file(file, |sibling| {
        let _ = std::os::unix::fs::fchown(&*sibling, Some(metadata.uid()), Some(metadata.gid()));
        Ok(sibling.write_all(text.as_bytes()).and_then(|()| sibling.set_permissions(metadata.permissions()))?)
    })
}

//! Reading and changing one file. A change is shown as a diff, and made only if the file is still as it was shown.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Arguments;
use crate::agent::{Agent, interrupt};
use crate::config::{Stamp, replace_file};
use crate::text::{abridged, counted};

const MAX_EDITED_BYTES: u64 = 16 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_PREVIEW_BYTES: usize = 8000;
/// Earlier lines that are masked with a page, so that one which starts inside a private key is seen to.
const LOOK_BACK_LINES: usize = 120;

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
        let mut lines = lines(&file)?.skip(skipped.saturating_sub(LOOK_BACK_LINES)).peekable();
        let before: String = lines.by_ref().take(skipped.min(LOOK_BACK_LINES)).collect();
        ensure!(skipped == 0 || lines.peek().is_some(), "it has no line {}", skipped + 1);
        let (mut page, mut count) = (String::new(), 0);
        while let Some(line) =
            lines.next_if(|line| count == 0 || count < limit && page.len() + line.len() <= agent.result_limit())
        {
            (page, count) = (page + &line, count + 1);
        }
        let page = agent.screen.vault().mask_after(&before, page.trim_start_matches('\u{feff}'));
        let next = skipped + count + 1;
        Ok(if lines.peek().is_some() { format!("{page}[There is more: go on with offset {next}.]") } else { page })
    };
    agent.approved(&ask, || read().with_context(|| format!("cannot read {}", ask.subject)))
}

pub fn write(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let content = agent.unmasked(arguments.text("content"))?;
    change(agent, "write", arguments, |_| Ok(content))
}

pub fn edit(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let (old, new) = (agent.unmasked(arguments.text("old_text"))?, agent.unmasked(arguments.text("new_text"))?);
    ensure!(!old.is_empty(), "old_text is empty");
    change(agent, "edit", arguments, |text| {
        let text = text.context("there is no such file")?;
        let (old, new) =
            (if text.contains(&old) { old } else { with_line_ends_of(text, &old) }, with_line_ends_of(text, &new));
        let count = text.matches(&old).count();
        ensure!(count > 0, "old_text is not in the file; read it, and copy the text exactly");
        ensure!(
            count == 1 || arguments.is_set("replace_all"),
            "old_text occurs {count} times; give more of it, or set replace_all"
        );
        Ok(text.replace(&old, &new))
    })
}

pub fn append(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let content = agent.unmasked(arguments.text("content"))?;
    let (file, mut ask) = agent.reach.to_write("append to", arguments.text("path"))?;
    ensure!(!file.exists() || file.is_file(), "{} is not a plain file", ask.subject);
    ask.preview = diff(agent, "", &content);
    agent.approved(&ask, || {
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        let first_line = lines(&file).ok().and_then(|mut lines| lines.next()).unwrap_or_default();
        let mut opened = File::options().create(true).append(true).open(&file)?;
        opened.write_all(with_line_ends_of(&first_line, &content).as_bytes())?;
        Ok(format!("added {} to {}", counted(content.lines().count(), "line"), ask.subject))
    })
}

/// A model writes `\n` whatever the file has.
fn with_line_ends_of(model: &str, text: &str) -> String {
    let has_crlf = model.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}

fn diff(agent: &Agent, old: &str, new: &str) -> String {
    let (old, new) = (agent.screen.mask(old), agent.screen.mask(new));
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    abridged(&diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string(), MAX_PREVIEW_BYTES)
}

/// Replaces a file with what `rewrite` makes of its text, which is `None` where there is no file yet.
fn change(
    agent: &Agent,
    verb: &'static str,
    arguments: &Arguments,
    rewrite: impl FnOnce(Option<&str>) -> Result<String>,
) -> Result<String> {
    let (file, mut ask) = agent.reach.to_write(verb, arguments.text("path"))?;
    // Whether an edit would fit says what a file holds, so that too waits for leave to read it.
    let (_, reading) = agent.reach.to_read("read", arguments.text("path"))?;
    let stamp = Stamp::of(&file);
    let read = || -> Result<String> {
        ensure!(
            file.is_file() && stamp.is_some_and(|it| it.bytes <= MAX_EDITED_BYTES),
            "it is not a plain file of up to 16 MB"
        );
        Ok(fs::read_to_string(&file)?)
    };
    let old = stamp.map(|_| read()).transpose().with_context(|| format!("cannot {verb} {}", ask.subject));
    let texts = old.and_then(|old| Ok((rewrite(old.as_deref())?, old.unwrap_or_default())));
    let (new, old) = texts.map_err(|error| agent.approved(&reading, || Ok(())).err().unwrap_or(error))?;
    ask.preview = diff(agent, &old, &new);
    agent.approved(&ask, || {
        ensure!(Stamp::of(&file) == stamp, "{} has changed meanwhile; read it again", ask.subject);
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        // This fails where the file is read-only, which a rename would not respect. A new one gets the usual mode.
        let metadata = File::options().create(true).append(true).open(&file)?.metadata()?;
        replace_file(&file, |sibling| {
            let _ = std::os::unix::fs::fchown(&*sibling, Some(metadata.uid()), Some(metadata.gid()));
            Ok(sibling.write_all(new.as_bytes()).and_then(|()| sibling.set_permissions(metadata.permissions()))?)
        })?;
        Ok(format!("{} now has {}", ask.subject, counted(new.lines().count(), "line")))
    })
}

impl Agent {
    /// `text` as it belongs in a file: with the secrets that the model knows only by name.
    fn unmasked(&self, text: &str) -> Result<String> {
        self.screen.vault().restore(text, |_, secret| secret.to_owned())
    }
}

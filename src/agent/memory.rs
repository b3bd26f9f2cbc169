//! What the agent remembers between conversations: one Markdown file with front matter for each memory.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use gray_matter::{Matter, engine::YAML};
use serde::Deserialize;

use crate::config::{Paths, Stamp, files_ending, read_text};
use crate::index::search::words;
use crate::text::fit;

const FOLDER: &str = "memory";
const MAX_BYTES: usize = 2000;
/// The most that preferences add to the prompt.
const PREFERENCE_BYTES: usize = 2000;
const MAX_HITS: usize = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Note,
    /// It joins every prompt.
    Preference,
}

impl Kind {
    pub fn named(name: &str) -> Result<Self> {
        let kind =
            [Self::Note, Self::Preference].into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()));
        kind.with_context(|| format!("the kind must be note or preference, not {name}"))
    }

    fn name(self) -> &'static str {
        ["note", "preference"][self as usize]
    }
}

#[derive(Deserialize)]
struct FrontMatter {
    #[serde(alias = "Kind", alias = "KIND", alias = "type")]
    kind: Option<String>,
}

pub struct Memory {
    kind: Kind,
    text: String,
}

impl std::fmt::Display for Memory {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "- ({}) {}", self.kind.name(), self.text)
    }
}

fn parse(text: &str) -> Result<Memory> {
    let parsed = Matter::<YAML>::new().parse::<FrontMatter>(text.trim_start())?;
    let kind = parsed.data.and_then(|front| front.kind).map(|kind| Kind::named(&kind)).transpose()?;
    Ok(Memory { kind: kind.unwrap_or_default(), text: parsed.content.trim().to_owned() })
}

/// The newest first. A file that cannot be read goes to `on_fault`.
pub fn all(paths: &Paths, on_fault: impl Fn(&str)) -> Vec<Memory> {
    let mut files = files_ending(&paths.agent(FOLDER), "md");
    files.sort_by_cached_key(|file| std::cmp::Reverse(Stamp::of(file)));
    let memories = files.iter().map(|file| parse(&read_text(file)?).with_context(|| file.display().to_string()));
    memories.filter_map(|memory| memory.map_err(|error| on_fault(&format!("skipped {error:#}"))).ok()).collect()
}

pub fn add(paths: &Paths, kind: Kind, text: &str) -> Result<()> {
    ensure!((1..=MAX_BYTES).contains(&text.len()), "a memory must have from 1 to {MAX_BYTES} bytes");
    if all(paths, |_| ()).iter().any(|known| known.kind == kind && known.text == text) {
        return Ok(());
    }
    let content = format!("---\nkind: {}\ncreated: {:.0}\n---\n\n{text}\n", kind.name(), jiff::Timestamp::now());
    let file = paths.agent(FOLDER).join(format!("{}.md", super::timed_id()));
    Ok(paths.append_private(&file)?.write_all(content.as_bytes())?)
}

/// Those that share most words with `query`, as the recipes' vocabulary reads them.
pub fn search(memories: Vec<Memory>, query: &str) -> Vec<Memory> {
    let (wanted, phrase) = (words(query), query.to_lowercase());
    let score = |memory: &Memory| {
        let own = words(&memory.text);
        wanted.iter().filter(|word| own.contains(word)).count()
            + usize::from(memory.text.to_lowercase().contains(&phrase))
    };
    let mut hits: Vec<(usize, Memory)> =
        memories.into_iter().map(|memory| (score(&memory), memory)).filter(|hit| hit.0 > 0).collect();
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.0));
    hits.into_iter().take(MAX_HITS).map(|hit| hit.1).collect()
}

/// The newest preferences that fit the budget, a line each.
pub fn preferences(paths: &Paths, on_fault: impl Fn(&str)) -> String {
    let mut lines = String::new();
    for Memory { text, .. } in all(paths, &on_fault).iter().filter(|memory| memory.kind == Kind::Preference) {
        if lines.len() + text.len() <= PREFERENCE_BYTES {
            lines += &format!("- {text}\n");
        } else {
            on_fault(&format!("preferences are over {PREFERENCE_BYTES} bytes, so this is left out: {}", fit(text, 40)));
        }
    }
    lines
}

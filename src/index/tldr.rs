//! The tldr pages, from their release archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::text::pattern;

pub const OFFICIAL_URL: &str = "https://github.com/tldr-pages/tldr/releases/latest/download/tldr-pages.en.zip";
const MAX_PAGE_BYTES: u64 = 64 * 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    /// `git-commit` for the page of `git commit`.
    pub name: String,
    pub summary: String,
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Example {
    pub description: String,
    /// With tldr's `{{placeholders}}`.
    pub command: String,
}

impl Example {
    /// The command as runs of text, each with the placeholder that follows it. Options take their first form.
    pub fn parts(&self) -> Vec<(String, Option<&str>)> {
        let (mut parts, mut text, mut done) = (Vec::new(), String::new(), 0);
        for found in pattern!(r"\{\{(.*?\}*)\}\}").captures_iter(&self.command) {
            let (whole, inner) = (found.get_match(), found.get(1).map_or("", |inner| inner.as_str()));
            text.push_str(&self.command[std::mem::replace(&mut done, whole.end())..whole.start()]);
            match inner.strip_prefix('[').filter(|forms| forms.ends_with(']')).and_then(|forms| forms.split_once('|')) {
                Some((first, _)) => text.push_str(first),
                None => parts.push((std::mem::take(&mut text), Some(inner))),
            }
        }
        parts.push((text + &self.command[done..], None));
        parts.into_iter().map(|(text, next)| (text.replace(r"\{\{", "{{").replace(r"\}\}", "}}"), next)).collect()
    }

    /// The description without its mnemonic brackets, and the command without its braces.
    pub fn plain(&self) -> (String, String) {
        let command = self.parts().into_iter().map(|(text, placeholder)| text + placeholder.unwrap_or_default());
        (self.description.replace(['[', ']'], ""), command.collect())
    }

    /// Our blank for a placeholder: `{{file}}` for `path/to/file1 path/to/file2 ...`.
    pub fn blank(placeholder: &str) -> String {
        let first = placeholder.split([' ', '|']).next().unwrap_or_default().trim_start_matches("path/to/");
        let name = pattern!(r"^[A-Za-z_]+").find(first).map_or("value", |name| name.as_str());
        format!("{{{{{}}}}}", if placeholder.contains("://") { "url" } else { name })
    }
}

impl Page {
    fn parse(name: &str, markdown: &str) -> Self {
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let mut description = "";
        for line in markdown.lines().map(str::trim) {
            if let Some(text) = line.strip_prefix("> ").filter(|_| page.summary.is_empty()) {
                page.summary = text.trim_end_matches('.').to_owned();
            } else if let Some(text) = line.strip_prefix("- ") {
                description = text.trim_end_matches(':');
            } else if let Some(command) = line.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
                page.examples.push(Example { description: description.to_owned(), command: command.to_owned() });
            }
        }
        page
    }

    /// Whether an example has `word`, such as an option or a subcommand, among its words.
    pub fn shows(&self, word: &str) -> bool {
        let is_break = |c: char| c.is_whitespace() || "{}[]|=".contains(c);
        self.examples.iter().any(|example| example.command.split(is_break).any(|shown| shown == word))
    }
}

/// The pages for this platform, and the common ones that it does not replace.
pub fn read_archive(path: &Path) -> Result<Vec<Page>> {
    let platform = if cfg!(target_os = "macos") { "osx" } else { std::env::consts::OS };
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(path)?)).context("it is not a zip archive")?;
    let mut pages = BTreeMap::new();
    for position in 0..archive.len() {
        let entry = archive.by_index(position)?;
        let Some(name) = entry.enclosed_name().filter(|name| name.extension().is_some_and(|end| end == "md")) else {
            continue;
        };
        let name = name.strip_prefix("pages").unwrap_or(&name);
        let stem = name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if name.starts_with(platform) || name.starts_with("common") && !pages.contains_key(&stem) {
            let markdown = std::io::read_to_string(entry.take(MAX_PAGE_BYTES))?;
            pages.insert(stem.clone(), Page::parse(&stem, &markdown));
        }
    }
    ensure!(!pages.is_empty(), "it holds no tldr pages");
    Ok(pages.into_values().collect())
}

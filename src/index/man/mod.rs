//! Finding a man page and reading it with libmandoc.

mod extract;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libmandoc_rs::{RenderFormat, Renderer};
use serde::{Deserialize, Serialize};

use crate::config::Stamp;
use crate::host::Host;

const SECTIONS: [&str; 3] = ["1", "8", "6"];
const MAX_SOURCE_BYTES: u64 = 8 << 20;
/// Wide enough that most paragraphs take one line.
const RENDER_WIDTH: usize = 1000;

/// Whether an option takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arity {
    Bare,
    /// It may take one, or the page does not make it clear.
    Optional,
    Required,
}

/// An option, subcommand or other term that a page defines.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub arity: Arity,
    /// The first sentence of its description.
    pub text: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    pub summary: String,
    /// Sorted by name.
    entries: Vec<Entry>,
    /// Options that the page shows without defining them, sorted.
    mentions: Vec<String>,
}

impl Page {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok().map(|at| &self.entries[at])
    }

    pub fn mentions(&self, option: &str) -> bool {
        self.mentions.binary_search_by(|mention| mention.as_str().cmp(option)).is_ok()
    }

    pub fn options(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.name.starts_with('-'))
    }
}

/// The folders that hold commands' pages: beside `program`, on `MANPATH`, then beside each folder of `PATH`.
pub(super) fn section_folders(program: Option<&Path>, host: &Host) -> impl Iterator<Item = PathBuf> {
    let beside = |bin: &Path| bin.parent().into_iter().flat_map(|at| [at.join("share/man"), at.join("man")]).collect();
    let own: Vec<PathBuf> = program.and_then(Path::parent).map(beside).unwrap_or_default();
    let listed = host.folders("MANPATH").map(Path::to_path_buf);
    let mut seen = std::collections::HashSet::new();
    let roots = own.into_iter().chain(listed).chain(host.folders("PATH").flat_map(beside));
    let roots = roots.filter(move |root| seen.insert(root.clone()) && root.is_dir());
    roots.flat_map(|root| SECTIONS.map(|section| root.join(format!("man{section}"))))
}

pub(super) fn locate(name: &str, program: Option<&Path>, host: &Host) -> Option<(PathBuf, Stamp)> {
    if name.contains('/') {
        return None;
    }
    section_folders(program, host).filter(|folder| folder.is_dir()).find_map(|folder| {
        let section = folder.file_name()?.to_str()?.strip_prefix("man")?;
        [".gz", "", "ssl.gz", "ssl", ".zst"].into_iter().find_map(|ending| {
            let source = folder.join(format!("{name}.{section}{ending}"));
            Stamp::of(&source).map(|stamp| (source, stamp))
        })
    })
}

pub fn read(source: &Path) -> Result<Page> {
    let mut roff = unpack(source)?;
    if let Some(target) = redirection(&roff) {
        let folder = source.parent().context("a page has a folder")?;
        let target = if target.contains('/') { folder.join("..").join(target) } else { folder.join(target) };
        roff = unpack(&target).or_else(|_| unpack(Path::new(&format!("{}.gz", target.display()))))?;
    }
    let rendered = Renderer::new(RenderFormat::Utf8).with_width(RENDER_WIDTH).render_bytes("page", &roff)?;
    Ok(extract::page(&rendered.output))
}

fn unpack(source: &Path) -> Result<Vec<u8>> {
    let file = File::open(source)?;
    let gzipped = source.extension().is_some_and(|ending| ending == "gz");
    let reader: Box<dyn Read> = if gzipped { Box::new(flate2::read::GzDecoder::new(file)) } else { Box::new(file) };
    let mut roff = Vec::new();
    reader.take(MAX_SOURCE_BYTES).read_to_end(&mut roff)?;
    Ok(roff)
}

/// The page that a stub such as `.so man1/grep.1` stands for.
fn redirection(roff: &[u8]) -> Option<String> {
    let text = str::from_utf8(roff).ok().filter(|text| text.len() < 1024)?;
    Some(text.lines().find_map(|line| line.strip_prefix(".so "))?.trim().to_owned())
}

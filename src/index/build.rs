//! Building the index from this machine's man pages and a tldr archive.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{Counts, IndexFile, hosts, man, man_key, search, tldr, tldr_key};
use crate::config::Stamp;
use crate::host::Host;

/// A tool with more pages than this has them read on demand, so that it does not hold set-up back.
const MAX_PAGES_PER_TOOL: usize = 500;

/// The man pages worth indexing ahead of time.
pub fn man_sources(host: &Host) -> Vec<PathBuf> {
    let mut by_tool: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for folder in man::section_folders(None, host) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let tool = name.split(['-', '_', '.']).next().unwrap_or_default();
            by_tool.entry(tool.to_owned()).or_default().push(entry.path());
        }
    }
    by_tool.into_values().filter(|pages| pages.len() <= MAX_PAGES_PER_TOOL).flatten().collect()
}

/// Writes the index at `path` from `host`'s man pages and any tldr `archive`, with a progress bar.
/// A man page that cannot be read is left out.
pub fn build_for(host: &Host, path: &Path, archive: &Path, bar: impl Fn(u64) -> ProgressBar) -> Result<Counts> {
    let sources = man_sources(host);
    let progress = bar(sources.len() as u64);
    let tldr_pages = tldr::read_archive(archive).unwrap_or_default();
    let man_record = |source: &PathBuf| {
        progress.inc(1);
        let record = (Stamp::of(source)?, man::read(source).ok()?);
        Some((man_key(source), postcard::to_stdvec(&record).ok()?))
    };
    let mut records: BTreeMap<String, Vec<u8>> = sources.par_iter().filter_map(man_record).collect();
    for page in &tldr_pages {
        records.insert(tldr_key(&page.name), postcard::to_stdvec(page)?);
    }
    search::add_records(&tldr_pages, &mut records)?;
    IndexFile::write(path, &records)?;
    hosts::remove_oldest(path);
    progress.finish_and_clear();
    Ok(IndexFile::open(path)?.counts())
}

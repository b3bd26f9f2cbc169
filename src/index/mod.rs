//! The documentation: man pages and tldr pages, from one mapped file.

pub mod build;
mod file;
mod hosts;
pub mod man;
pub mod search;
pub mod tldr;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::config::Stamp;
use crate::host::Host;
pub use file::{Counts, IndexFile};

/// Pages kept decoded. The cache is emptied when full, which keeps memory flat.
const CACHED_PAGES: usize = 256;
const REQUESTS_PER_RELEASE: usize = 16;

/// Look-ups by program name. A page that is newer than the index, or not in it, is read from its source.
#[derive(Default)]
pub struct Docs {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    stamp: Option<Stamp>,
    untidied: usize,
    index: Option<Arc<IndexFile>>,
    pages: HashMap<PathBuf, (Stamp, Option<Arc<man::Page>>)>,
}

impl Docs {
    pub fn new(path: PathBuf) -> Self {
        Self { path, state: Mutex::default() }
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The index as it is on disk now. A damaged one counts as absent; `sayso doctor` names the fault.
    fn index(&self) -> Option<Arc<IndexFile>> {
        let (path, stamp) = hosts::readable(&self.path).unzip();
        let mut state = self.state();
        if state.stamp != stamp {
            (state.stamp, state.index) = (stamp, path.and_then(|path| IndexFile::open(&path).ok()).map(Arc::new));
        }
        state.index.clone()
    }

    /// Gives back the memory that look-ups have taken, now and then: the next ones must fetch it again.
    pub fn tidy(&self) {
        let mut state = self.state();
        state.untidied = (state.untidied + 1) % REQUESTS_PER_RELEASE;
        state.index.iter().filter(|_| state.untidied == 0).for_each(|index| index.release());
    }

    /// The stamp of the index file in use, if this host should build one: it is damaged, or it is another host's and
    /// its tldr `archive` is still there.
    pub fn to_replace(&self, archive: &Path) -> Option<Stamp> {
        (self.index().is_none() || hosts::has_room_for(&self.path) && archive.exists()).then(|| self.state().stamp)?
    }

    /// The man page `name`, preferring the one installed beside `program`.
    pub fn man(&self, name: &str, program: Option<&Path>, host: &Host) -> Option<Arc<man::Page>> {
        let (source, stamp) = man::locate(name, program, host)?;
        if let Some((_, page)) = self.state().pages.get(&source).filter(|(cached, _)| *cached == stamp) {
            return page.clone();
        }
        let indexed = self.index().and_then(|index| index.get::<(Stamp, man::Page)>(&man_key(&source)));
        let current = indexed.filter(|(indexed, _)| *indexed == stamp).map(|(_, page)| page);
        let page = current.or_else(|| man::read(&source).ok()).map(Arc::new);
        let mut state = self.state();
        if state.pages.len() >= CACHED_PAGES {
            state.pages.clear();
        }
        state.pages.insert(source, (stamp, page.clone()));
        page
    }

    pub fn tldr(&self, name: &str) -> Option<tldr::Page> {
        self.index()?.get(&tldr_key(name))
    }

    /// What the index holds, or what is wrong with it.
    pub fn counts(path: &Path) -> Result<Counts> {
        Ok(IndexFile::open(&hosts::readable(path).map_or_else(|| path.into(), |(path, _)| path))?.counts())
    }
}

fn man_key(source: &Path) -> String {
    format!("man:{}", source.display())
}

fn tldr_key(name: &str) -> String {
    format!("tldr:{}", name.to_lowercase())
}

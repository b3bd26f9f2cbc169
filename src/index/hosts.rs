//! The indexes of the hosts that share a home. Any of them serves any host, as each man page's record is checked
//! against its source, so a host that is new or renamed reads another's until it has its own.

use std::path::{Path, PathBuf};

use crate::config::Stamp;

/// The most that are kept, so that a host whose name keeps changing piles none up.
const MAX_INDEXES: usize = 4;

/// The indexes beside `own`, newest first.
fn others(own: &Path) -> Vec<PathBuf> {
    let entries = own.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let indexes = entries.filter(|entry| entry.file_name().to_string_lossy().split('-').next() == Some("index"));
    let mut others: Vec<PathBuf> = indexes.map(|entry| entry.path()).filter(|path| path != own).collect();
    others.sort_by_cached_key(|path| std::cmp::Reverse(Stamp::of(path)));
    others
}

/// The file to read for the index at `own`, if there is any.
pub(super) fn readable(own: &Path) -> Option<(PathBuf, Stamp)> {
    let stamped = |path: PathBuf| Stamp::of(&path).map(|stamp| (path, stamp));
    stamped(own.into()).or_else(|| others(own).into_iter().find_map(stamped))
}

/// Whether `own` is missing, and would displace no other.
pub(super) fn has_room_for(own: &Path) -> bool {
    !own.exists() && others(own).len() < MAX_INDEXES
}

pub(super) fn remove_oldest(own: &Path) {
    others(own).iter().skip(MAX_INDEXES - 1).for_each(|path| drop(std::fs::remove_file(path)));
}

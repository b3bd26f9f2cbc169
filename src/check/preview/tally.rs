//! Counting what would be touched.

use std::collections::{BTreeSet, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Instant;

use walkdir::WalkDir;

use crate::check::risk::touch::{Effect, Touches};
use crate::command::Call;
use crate::text::{byte_size, counted};

const NAMES_SHOWN: usize = 3;

pub struct Tally {
    touches: Touches,
    /// chmod passes over the links that it meets inside a tree.
    skips_links: bool,
    deadline: Instant,
    files: usize,
    folders: usize,
    bytes: u64,
    /// The first few names, in order.
    names: BTreeSet<String>,
    named: usize,
    /// What has been counted, for operands that overlap. Files with several links count once for each name.
    seen: HashSet<(u64, u64)>,
    pub cut_short: bool,
}

impl Tally {
    pub fn new(touches: Touches, call: &Call, deadline: Instant) -> Self {
        let (names, seen) = Default::default();
        let skips_links = call.program == "chmod";
        Self { touches, skips_links, deadline, files: 0, folders: 0, bytes: 0, names, named: 0, seen, cut_short: false }
    }

    pub fn has_time(&mut self) -> bool {
        self.cut_short |= Instant::now() >= self.deadline;
        !self.cut_short
    }

    pub fn is_recursive(&self) -> bool {
        self.touches.recursive
    }

    /// Counts one entry and shows its name.
    pub fn add(&mut self, name: &str, metadata: &Metadata) {
        if self.count(metadata) {
            let name = name.strip_prefix("./").unwrap_or(name);
            self.names.insert(if metadata.is_dir() {
                format!("{}/", name.trim_end_matches('/'))
            } else {
                name.to_owned()
            });
            self.named += 1;
            if self.names.len() > NAMES_SHOWN {
                self.names.pop_last();
            }
        }
    }

    fn count(&mut self, metadata: &Metadata) -> bool {
        let is_new = !metadata.is_dir() && metadata.nlink() > 1 || self.seen.insert((metadata.dev(), metadata.ino()));
        if is_new && metadata.is_dir() {
            self.folders += 1;
        } else if is_new {
            self.files += 1;
            self.bytes += metadata.len();
        }
        is_new
    }

    /// Counts an operand, and all that is under it where the call recurses. `None` if some of it cannot be read.
    pub fn add_named(&mut self, name: &str, path: &Path) -> Option<()> {
        let Ok(metadata) = path.symlink_metadata() else { return Some(()) };
        let is_link = path.components().as_path().is_symlink();
        if is_link && (name.ends_with('/') || self.touches.effect == Effect::Permissions) {
            return None;
        }
        // rm refuses `.` and `..`.
        let is_refused = self.touches.effect != Effect::Permissions
            && matches!(name.trim_end_matches('/').rsplit('/').next(), Some("." | ".."));
        if metadata.is_dir() && is_refused {
            return None;
        } else if metadata.is_dir() && !self.touches.recursive || self.names.len() == NAMES_SHOWN && !self.has_time() {
            return Some(());
        }
        self.add(name, &metadata);
        for entry in WalkDir::new(path).min_depth(1).follow_root_links(false).into_iter().take(if metadata.is_dir() {
            usize::MAX
        } else {
            0
        }) {
            if !self.has_time() {
                break;
            }
            let metadata = entry.ok()?.metadata().ok()?;
            if !(self.skips_links && metadata.is_symlink()) {
                self.count(&metadata);
            }
        }
        Some(())
    }

    pub fn describe(&self, verb: &str) -> Option<String> {
        let files = (self.files > 0).then(|| format!("{} ({})", counted(self.files, "file"), byte_size(self.bytes)));
        let folders = (self.folders > 0).then(|| counted(self.folders, "folder"));
        let amounts: Vec<String> = files.into_iter().chain(folders).collect();
        if amounts.is_empty() {
            return (!self.cut_short).then(|| format!("{verb} nothing now: nothing matches"));
        }
        let more = (self.named > NAMES_SHOWN || self.cut_short).then_some("...");
        let names: Vec<&str> = self.names.iter().map(String::as_str).chain(more).collect();
        Some(format!(
            "{verb} {}{}: {}",
            if self.cut_short { "at least " } else { "" },
            amounts.join(" and "),
            names.join(", ")
        ))
    }
}

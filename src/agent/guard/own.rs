//! The second guard on sayso's own files. A script can reach them without naming them, so they are compared after each
//! call that may change anything, and put back.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Refused;
use super::reach::real_path;
use crate::config::{MAX_TEXT_BYTES, Paths, replace_file};

#[derive(PartialEq, Eq)]
enum Entry {
    File(Vec<u8>, Permissions),
    Link(PathBuf),
}

pub struct Snapshot {
    paths: Paths,
    entries: BTreeMap<PathBuf, Entry>,
    /// Kept open, so that it can be read after it was deleted or replaced.
    program: (PathBuf, File),
}

/// The files and links of the settings and trust folders. A linked file stands under its real path too.
fn entries(paths: &Paths) -> BTreeMap<PathBuf, Entry> {
    let (mut entries, mut roots) = (BTreeMap::new(), vec![paths.config.clone(), paths.trusted()]);
    while let Some(root) = roots.pop() {
        let found = walkdir::WalkDir::new(root).follow_root_links(false).into_iter();
        for path in found.filter_entry(|entry| entry.file_name() != ".git").flatten().map(walkdir::DirEntry::into_path)
        {
            if let Ok(target) = fs::read_link(&path) {
                let real = path.canonicalize().ok();
                roots.extend(real.filter(|_| entries.insert(path, Entry::Link(target)).is_none()));
            } else if let Some(metadata) = path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_TEXT_BYTES)
            {
                entries.extend(fs::read(&path).map(|content| (path, Entry::File(content, metadata.permissions()))));
            }
        }
    }
    entries
}

impl Snapshot {
    pub fn take(paths: &Paths) -> Result<Self> {
        // After an upgrade, Linux names the running program's file as deleted.
        let program = real_path(Path::new(std::env::current_exe()?.to_string_lossy().trim_end_matches(" (deleted)")))?;
        let file = File::open(&program).with_context(|| format!("cannot open {}", program.display()))?;
        Ok(Self { paths: paths.clone(), entries: entries(paths), program: (program, file) })
    }

    /// An error names what was put back. The changed files are kept, as the user may have edited one meanwhile.
    pub fn restore(mut self) -> Result<()> {
        let mut changed = Vec::new();
        let kept = self.paths.agent("undone").join(crate::agent::timed_id());
        let now = entries(&self.paths);
        // Through a new link, other people's files come into view. Only the link is ours to remove.
        let is_new_link = |(path, entry): (&PathBuf, &Entry)| {
            matches!(entry, Entry::Link(_)) && self.entries.get(path) != Some(entry)
        };
        for (link, _) in now.iter().filter(|it| {
            is_new_link(*it) && (it.0.starts_with(&self.paths.config) || it.0.starts_with(self.paths.trusted()))
        }) {
            fs::remove_file(link)?;
            changed.push(link.clone());
        }
        let now = if changed.is_empty() { now } else { entries(&self.paths) };
        for (path, entry) in now.iter().filter(|(path, entry)| self.entries.get(*path) != Some(entry)) {
            if let Entry::File(content, _) = entry {
                let copy = kept.join(path.strip_prefix("/")?);
                self.paths.append_private(&copy)?.write_all(content)?;
            }
            fs::remove_file(path)?;
            changed.push(path.clone());
        }
        for (path, entry) in self.entries.iter().filter(|(path, entry)| now.get(*path) != Some(entry)) {
            put_back(path, entry)?;
            changed.push(path.clone());
        }
        let (path, file) = &mut self.program;
        let known = file.metadata()?;
        if !path.metadata().is_ok_and(|now| now.ino() == known.ino()) {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            replace_file(path, |copy| {
                Ok(io::copy(file, copy).and_then(|_| copy.set_permissions(known.permissions()))?)
            })?;
            changed.push(path.clone());
        }
        let Some(first) = changed.first() else { return Ok(()) };
        let copies =
            if kept.exists() { format!(", and the changed files are in {}", kept.display()) } else { String::new() };
        bail!(Refused(format!(
            "{} is sayso's own, and changed during this call; that is undone{copies}",
            first.display()
        )))
    }
}

fn put_back(path: &Path, entry: &Entry) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    match entry {
        Entry::Link(target) => Ok(std::os::unix::fs::symlink(target, path)?),
        Entry::File(content, permissions) => replace_file(path, |file| {
            Ok(file.write_all(content).and_then(|()| file.set_permissions(permissions.clone()))?)
        }),
    }
}

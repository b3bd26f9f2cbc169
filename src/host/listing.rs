//! Which names the folders of `PATH` hold. A request asks after dozens of words that may be programs, and most are not.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashSet;

/// A larger folder is not listed, and the cache is emptied when it has more of them.
const MAX_NAMES: usize = 20_000;
const MAX_FOLDERS: usize = 256;
/// Some file systems count time in steps of two seconds, so a folder may change again under the same time until then.
const SETTLING_SECONDS: i64 = 3;

/// The checksums of a folder's names. It only rules names out, so that two with one checksum do no harm.
#[derive(Debug, Default)]
pub struct Listing(FxHashSet<u32>);

/// The device, the inode and the time of the last change.
type Version = (u64, u64, i64, i64);
type Listed = (Version, Option<Arc<Listing>>);

/// Listings, each kept until its folder changes.
#[derive(Default)]
pub struct Listings(Mutex<HashMap<PathBuf, Listed>>);

/// A file system may ignore letter case.
fn checksum(name: &[u8]) -> u32 {
    crc32fast::hash(&name.to_ascii_lowercase())
}

impl Listing {
    /// `None` where the names cannot be known. Some folders that make their files on demand list none.
    fn read(folder: &Path) -> Option<Self> {
        let names = folder.read_dir().ok()?.map(|entry| Some(checksum(entry.ok()?.file_name().as_bytes())));
        let names: Vec<u32> = names.take(MAX_NAMES).collect::<Option<_>>()?;
        (1..MAX_NAMES).contains(&names.len()).then(|| Self(names.into_iter().collect()))
    }

    /// An accented letter has several spellings, which a file system may take for one.
    pub fn may_hold(&self, name: &str) -> bool {
        !name.is_ascii() || self.0.contains(&checksum(name.as_bytes()))
    }
}

impl Listings {
    /// What `folder` holds at the time `now`, if that can be told without asking after each name.
    pub fn of(&self, folder: &Path, now: SystemTime) -> Option<Arc<Listing>> {
        let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs().cast_signed();
        let metadata = folder.metadata();
        if metadata.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Some(Arc::default());
        }
        let metadata = metadata.ok().filter(|it| it.ctime() + SETTLING_SECONDS <= now)?;
        let version = (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, listing)) = known().get(folder).filter(|(listed, _)| *listed == version) {
            return listing.clone();
        }
        let (listing, mut known) = (Listing::read(folder).map(Arc::new), known());
        if known.len() >= MAX_FOLDERS {
            known.clear();
        }
        known.insert(folder.into(), (version, listing.clone()));
        listing
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_listing_follows_its_folder_and_waits_for_it_to_settle() {
        let (folder, listings) = (tempfile::tempdir().unwrap(), Listings::default());
        let later = || listings.of(folder.path(), SystemTime::now() + Duration::from_secs(60));
        let install = |name| {
            std::thread::sleep(Duration::from_millis(20));
            std::fs::write(folder.path().join(name), "").unwrap();
        };
        assert!(later().is_none());
        install("rg");
        assert!(listings.of(folder.path(), SystemTime::now()).is_none());
        assert_eq!(["rg", "RG", "fd", "café"].map(|name| later().unwrap().may_hold(name)), [true, true, false, true]);
        install("fd");
        assert!(later().unwrap().may_hold("fd"));
    }
}

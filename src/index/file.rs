//! The index file: sorted keys with postcard records, mapped into memory.
//!
//! Layout, in little-endian `u32`s after the magic: format, CRC-32 of all that follows, record count, the offset of
//! each record, then the records. A record is a postcard string, its key, followed by its value.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::replace_file;

const MAGIC: &[u8; 8] = b"saysoidx";
const FORMAT: u32 = 1;
const CHECKED_FROM: usize = MAGIC.len() + 8;
const REMEDY: &str = "run `sayso setup` to rebuild it";

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub man_pages: usize,
    pub tldr_pages: usize,
}

impl std::fmt::Display for Counts {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} man pages, {} tldr pages", self.man_pages, self.tldr_pages)
    }
}

pub struct IndexFile {
    map: Mmap,
}

impl IndexFile {
    pub(super) fn write(path: &Path, records: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        let mut table = u32::try_from(records.len())?.to_le_bytes().to_vec();
        let mut body = Vec::new();
        for (key, value) in records {
            table.extend(u32::try_from(CHECKED_FROM + 4 * (1 + records.len()) + body.len())?.to_le_bytes());
            body = postcard::to_extend(key, body)?;
            body.extend(value);
        }
        table.append(&mut body);
        let parts: [&[u8]; 4] = [MAGIC, &FORMAT.to_le_bytes(), &crc32fast::hash(&table).to_le_bytes(), &table];
        replace_file(path, |file| Ok(parts.iter().try_for_each(|part| file.write_all(part))?))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).ok().context("there is no index: run `sayso setup` to build it")?;
        // SAFETY: the file is only ever replaced by a rename, never rewritten in place.
        let index = Self { map: unsafe { Mmap::map(&file) }? };
        ensure!(index.map.starts_with(MAGIC), "the index is damaged: {REMEDY}");
        let format = index.number(MAGIC.len()).unwrap_or_default();
        ensure!(format == FORMAT as usize, "index format {format}, expected {FORMAT}: {REMEDY}");
        // Read, and not through the map, which would keep all of it in memory.
        let mut checked = flate2::CrcReader::new(&file);
        (&file).seek(SeekFrom::Start(CHECKED_FROM as u64))?;
        io::copy(&mut checked, &mut io::sink())?;
        let is_whole =
            checked.crc().amount() > 0 && Some(checked.crc().sum() as usize) == index.number(MAGIC.len() + 4);
        ensure!(is_whole, "the index is damaged: {REMEDY}");
        Ok(index)
    }

    fn number(&self, at: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.map.get(at..)?.first_chunk()?) as usize)
    }

    fn offsets(&self) -> &[[u8; 4]] {
        let table = self.map.get(CHECKED_FROM + 4..).unwrap_or_default().as_chunks().0;
        table.get(..self.number(CHECKED_FROM).unwrap_or(0)).unwrap_or_default()
    }

    fn record(&self, offset: &[u8; 4]) -> (&str, &[u8]) {
        let bytes = self.map.get(u32::from_le_bytes(*offset) as usize..).unwrap_or_default();
        postcard::take_from_bytes(bytes).unwrap_or_default()
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let position = self.offsets().binary_search_by(|offset| self.record(offset).0.cmp(key)).ok()?;
        postcard::from_bytes(self.record(&self.offsets()[position]).1).ok()
    }

    /// Lets go of the pages that look-ups have brought in. They stay in the system's cache.
    pub(super) fn release(&self) {
        // SAFETY: the map is shared and read-only, so its bytes are the same when they are read again.
        let _ = unsafe { self.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }

    pub fn counts(&self) -> Counts {
        let before = |key: &str| self.offsets().partition_point(|offset| self.record(offset).0 < key);
        let count = |kind: &str| before(&format!("{kind};")) - before(&format!("{kind}:"));
        Counts { man_pages: count("man"), tldr_pages: count("tldr") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(folder: &Path) -> std::path::PathBuf {
        let path = folder.join("index");
        let record = |key: &str| (key.to_owned(), postcard::to_stdvec(&key.len()).unwrap());
        IndexFile::write(&path, &["man:a", "man:bb", "tldr:ccc"].map(record).into()).unwrap();
        path
    }

    #[test]
    fn records_are_found_by_key() {
        let folder = tempfile::tempdir().unwrap();
        let index = IndexFile::open(&sample(folder.path())).unwrap();
        assert_eq!(["man:bb", "tldr:ccc", "man:c"].map(|key| index.get::<usize>(key)), [Some(6), Some(8), None]);
        assert_eq!(index.counts(), Counts { man_pages: 2, tldr_pages: 1 });
    }

    #[test]
    fn any_cut_or_flipped_byte_is_refused_with_the_remedy() {
        let folder = tempfile::tempdir().unwrap();
        let path = sample(folder.path());
        let whole = std::fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 0x10;
            for damaged in [&whole[..at], &flipped] {
                std::fs::write(&path, damaged).unwrap();
                assert!(IndexFile::open(&path).err().unwrap().to_string().contains("sayso setup"));
            }
        }
    }

    #[test]
    fn an_open_index_outlives_its_replacement() {
        let folder = tempfile::tempdir().unwrap();
        let path = sample(folder.path());
        let index = IndexFile::open(&path).unwrap();
        IndexFile::write(&path, &BTreeMap::new()).unwrap();
        assert_eq!(index.get::<usize>("man:a"), Some(5));
    }
}

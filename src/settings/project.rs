//! A project's `.sayso/` folder, which counts only while it is as the user trusted it.

use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::config::{Paths, files_ending, replace_file};
use crate::host::Host;

const MAX_FILES: usize = 200;
const MAX_BYTES: u64 = 4 << 20;

pub struct Project {
    pub folder: PathBuf,
}

impl Project {
    /// The nearest one at or above the working directory. A `SAYSO_HOME` of that name is none.
    pub fn around(host: &Host) -> Option<Self> {
        let folder = host.cwd.ancestors().map(|folder| folder.join(".sayso")).find(|folder| folder.is_dir())?;
        let project = Self { folder: folder.canonicalize().ok()? };
        (project.settings().exists() || project.recipes().exists()).then_some(project)
    }

    pub fn settings(&self) -> PathBuf {
        self.folder.join("config.toml")
    }

    pub fn recipes(&self) -> PathBuf {
        self.folder.join("recipes")
    }

    /// All that sayso would read of it.
    pub fn files(&self) -> Vec<PathBuf> {
        [self.settings(), self.recipes()].iter().flat_map(|path| files_ending(path, "toml")).collect()
    }

    fn record(&self, paths: &Paths) -> PathBuf {
        paths.trusted().join(hex::encode(Sha256::digest(self.folder.as_os_str().as_bytes())))
    }

    fn checksum(&self) -> Result<String> {
        let files = self.files();
        let bytes: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        ensure!(
            files.len() <= MAX_FILES && bytes <= MAX_BYTES,
            "{}: it has over {MAX_FILES} files or 4 MB",
            self.folder.display()
        );
        let mut hasher = Sha256::new();
        for file in files {
            let content = fs::read(&file).with_context(|| file.display().to_string())?;
            [file.as_os_str().as_bytes(), &content].into_iter().for_each(|part| hasher.update(Sha256::digest(part)));
        }
        Ok(hex::encode(hasher.finalize()))
    }

    pub fn check_trust(&self, paths: &Paths) -> Result<()> {
        let folder = self.folder.display();
        let trusted = fs::read_to_string(self.record(paths)).ok();
        let trusted = trusted.with_context(|| format!("{folder}: it counts only after `sayso trust`"))?;
        ensure!(trusted == self.checksum()?, "{folder}: it has changed, and counts again after `sayso trust`");
        Ok(())
    }

    pub fn trust(&self, paths: &Paths) -> Result<()> {
        let checksum = self.checksum()?;
        paths.create_data()?;
        fs::create_dir_all(paths.trusted())?;
        replace_file(&self.record(paths), |file| Ok(file.write_all(checksum.as_bytes())?))
    }

    pub fn distrust(&self, paths: &Paths) -> Result<()> {
        Ok(Some(self.record(paths)).filter(|record| record.exists()).map_or(Ok(()), fs::remove_file)?)
    }
}

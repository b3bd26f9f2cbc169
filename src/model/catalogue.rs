//! The models that sayso can install, and which one is installed.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::download::{self, Pin};
use super::{convert, gguf};
use crate::config::replace_file;
use crate::text::built_in;

const DEFAULT_HUB: &str = "https://huggingface.co";
/// Names the model in use.
const CURRENT_FILE: &str = "current";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub repository: String,
    pub revision: String,
    #[serde(default)]
    pub by_name_only: bool,
    #[serde(rename = "file")]
    pub files: Vec<Pin>,
}

#[derive(Deserialize)]
struct Catalogue {
    model: Vec<Entry>,
    encoder: Entry,
}

fn catalogue() -> Catalogue {
    built_in(include_str!("../../models/catalogue.toml"))
}

/// The language models.
pub fn entries() -> Vec<Entry> {
    catalogue().model
}

/// The model that the encoder's adapter was trained on.
pub fn encoder_base() -> Entry {
    catalogue().encoder
}

/// The hub, or the mirror that `HF_ENDPOINT` names.
pub fn hub() -> String {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty());
    mirror.as_deref().unwrap_or(DEFAULT_HUB).trim_end_matches('/').to_owned()
}

/// The name and file of the model in use.
pub fn current(models: &Path) -> Option<(String, PathBuf)> {
    let name = fs::read_to_string(models.join(CURRENT_FILE)).ok()?.trim().to_owned();
    let file = models.join(format!("{name}.gguf"));
    file.is_file().then_some((name, file))
}

impl Entry {
    pub fn download_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    fn file(&self, models: &Path) -> PathBuf {
        models.join(format!("{}.gguf", self.name))
    }

    pub fn is_downloaded(&self, models: &Path) -> bool {
        gguf::is_whole(&self.file(models))
    }

    /// Downloads and converts what is missing, and makes this the model in use.
    pub fn install(&self, hub: &str, models: &Path) -> Result<()> {
        if !self.is_downloaded(models) {
            let staging = models.join(format!("{}.download", self.name));
            self.download(hub, &staging)?;
            match self.files.as_slice() {
                [gguf] => fs::rename(staging.join(&gguf.name), self.file(models))?,
                _ => convert::to_gguf(&staging, &self.file(models)).context("cannot convert the model")?,
            }
            fs::remove_dir_all(&staging)?;
        }
        replace_file(&models.join(CURRENT_FILE), |file| Ok(writeln!(file, "{}", self.name)?))
    }

    /// Makes `folder` hold the entry's files, verified.
    pub fn download(&self, hub: &str, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let fetch = |pin: &Pin| {
            let url = format!("{hub}/{}/resolve/{}/{}", self.repository, self.revision, pin.name);
            download::pinned(&url, pin, &folder.join(&pin.name))
        };
        // Leaves nothing behind when the very first request is refused.
        self.files.iter().try_for_each(fetch).inspect_err(|_| drop(fs::remove_dir(folder)))
    }
}

//! The models that sayso can download by name.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::download::{self, Pin};
use super::installed::Installed;
use super::{convert, gguf};
use crate::text::built_in;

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

impl Entry {
    pub fn download_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// Whether it comes as safetensors, from which sayso makes the GGUF file.
    pub fn is_converted(&self) -> bool {
        self.files.len() > 1
    }

    pub fn is_downloaded(&self, models: &Path) -> bool {
        gguf::is_whole(&Installed::named(models, &self.name).file)
    }

    /// Downloads and converts what is missing.
    pub fn install(&self, hub: &str, models: &Path) -> Result<Installed> {
        let installed = Installed::named(models, &self.name);
        if !self.is_downloaded(models) {
            let staging = models.join(format!("{}.download", self.name));
            self.download(hub, &staging)?;
            if self.is_converted() {
                convert::to_gguf(&staging, &installed.file).context("cannot convert the model")?;
            } else {
                fs::rename(staging.join(self.files[0].base_name()), &installed.file)?;
            }
            fs::remove_dir_all(&staging)?;
        }
        Ok(installed)
    }

    /// Makes `folder` hold the entry's files, verified.
    pub fn download(&self, hub: &str, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let fetch = |pin: &Pin| {
            let url = format!("{hub}/{}/resolve/{}/{}", self.repository, self.revision, pin.name);
            download::pinned(&url, pin, &folder.join(pin.base_name()))
        };
        // Leaves nothing behind when the very first request is refused.
        self.files.iter().try_for_each(fetch).inspect_err(|_| drop(fs::remove_dir(folder)))
    }
}

//! The models folder: `NAME.gguf` for each model, `NAME.lora` beside one that has a LoRA, and `current`, which names
//! the one in use. A file of the user's own is only linked.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{adapter, catalogue, gguf};
use crate::config::replace_file;

const CURRENT_FILE: &str = "current";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    pub name: String,
    pub file: PathBuf,
    pub lora: Option<PathBuf>,
}

impl Installed {
    /// The model `name`, whether or not it is there.
    pub fn named(models: &Path, name: &str) -> Self {
        let file = models.join(format!("{name}.gguf"));
        Self { name: name.to_owned(), lora: Some(file.with_extension("lora")).filter(|lora| lora.is_symlink()), file }
    }

    pub fn current(models: &Path) -> Option<Self> {
        let name = fs::read_to_string(models.join(CURRENT_FILE)).ok()?;
        Some(Self::named(models, name.trim())).filter(|model| model.file.symlink_metadata().is_ok())
    }

    pub fn all(models: &Path) -> Vec<Self> {
        let files = models.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut names: Vec<String> =
            files.filter_map(|file| Some(file.to_str()?.strip_suffix(".gguf")?.to_owned())).collect();
        names.sort();
        names.iter().map(|name| Self::named(models, name)).collect()
    }

    /// Links the user's GGUF `file`, as `whole_file` gives it, under a name that no other model has.
    pub fn link(models: &Path, file: PathBuf) -> Result<Self> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let names = [stem.trim().to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let is_catalogued = |name: &str| catalogue::entries().iter().any(|entry| entry.name == name);
        let is_same = |model: &Self| model.file.canonicalize().is_ok_and(|known| known == file);
        let is_free = |model: &Self| model.file.symlink_metadata().is_err() && !is_catalogued(&model.name);
        let model = names.map(|name| Self::named(models, &name)).find(|model| is_same(model) || is_free(model));
        let model = model.context("no name is free")?;
        if !is_same(&model) {
            fs::create_dir_all(models)?;
            std::os::unix::fs::symlink(&file, &model.file)?;
        }
        Ok(model)
    }

    /// Whether it runs with our adapter.
    pub fn is_tuned(&self) -> bool {
        self.name == adapter::BASE && self.lora.is_none()
    }

    /// Whether sayso made its file.
    pub fn is_converted(&self) -> bool {
        catalogue::entries().iter().any(|entry| entry.name == self.name && entry.is_converted())
    }

    /// Gives the model this LoRA, or none of the user's.
    pub fn set_lora(&self, lora: Option<&Path>) -> Result<()> {
        self.lora.iter().try_for_each(fs::remove_file)?;
        lora.map_or(Ok(()), |lora| Ok(std::os::unix::fs::symlink(lora, self.file.with_extension("lora"))?))
    }

    /// Makes this the model in use.
    pub fn select(&self) -> Result<()> {
        replace_file(&self.file.with_file_name(CURRENT_FILE), |file| Ok(writeln!(file, "{}", self.name)?))
    }

    pub fn remove(&self) -> Result<()> {
        self.set_lora(None)?;
        fs::remove_file(&self.file).with_context(|| format!("cannot remove {}", self.file.display()))
    }
}

/// The absolute path of `file`, if it is a whole GGUF file.
pub fn whole_file(file: &Path) -> Result<PathBuf> {
    let absolute = file.canonicalize().with_context(|| format!("cannot open {}", file.display()))?;
    ensure!(gguf::is_whole(&absolute), "{} is not a GGUF file, or is cut short", file.display());
    Ok(absolute)
}

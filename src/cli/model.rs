use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::output::print_rows;
use super::{prompt, say};
use crate::config::Paths;
use crate::model::catalogue::{self, Entry};
use crate::model::hub::{self, Reference};
use crate::model::installed::{Installed, whole_file};
use crate::model::{cpu, gguf, weights};
use crate::prompt::display::{Row, Tone};
use crate::text::{byte_size, visible};

#[derive(clap::Subcommand)]
pub enum Model {
    /// Show the installed models and the catalogue
    List,
    /// Use a model from now on, and download it if need be
    Use {
        /// A name from `sayso model list`, a GGUF file, or OWNER/REPOSITORY[:QUANTISATION|/FILE.gguf] on Hugging Face
        model: String,
        /// A LoRA for it, as a GGUF file
        #[arg(long, value_name = "FILE")]
        lora: Option<PathBuf>,
        /// Take its LoRA off
        #[arg(long, conflicts_with = "lora")]
        no_lora: bool,
        /// Download without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Delete a downloaded model, or forget a file of your own
    Remove { name: String },
}

impl Model {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        let models = &paths.models();
        let installed = |name: &str| Installed::all(models).into_iter().find(|model| model.name == name);
        match self {
            Self::List => list(models)?,
            Self::Use { model: wanted, lora, no_lora, yes } => {
                cpu::check()?;
                let lora = lora.as_deref().map(whole_file).transpose()?;
                paths.create_data()?;
                let found = match installed(&wanted).filter(|model| gguf::is_whole(&model.file)) {
                    Some(model) => Found::Installed(model),
                    None => obtain(&wanted, models, yes)?,
                };
                let (Found::Installed(Installed { file, .. }) | Found::Own(file)) = &found;
                weights::check(file, lora.as_deref())?;
                let model = match found {
                    Found::Installed(model) => model,
                    Found::Own(file) => Installed::link(models, file)?,
                };
                if lora.is_some() || no_lora {
                    model.set_lora(lora.as_deref())?;
                }
                model.select()?;
                say(visible(&format!("Using {}.", model.name)))?;
            }
            Self::Remove { name } => {
                let model =
                    installed(&name).with_context(|| format!("{name} is not installed: see `sayso model list`"))?;
                let done = if model.file.is_symlink() { "forgotten; your file is untouched" } else { "deleted" };
                let was_used = Installed::current(models).as_ref() == Some(&model);
                model.remove()?;
                let rest = if was_used { " Only recipes answer until `sayso model use` picks another." } else { "" };
                say(visible(&format!("{name} is {done}.{rest}")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(models: &Path) -> Result<()> {
    let current = Installed::current(models);
    let installed = |model: &Installed| {
        let size = model.file.metadata().map_or_else(|_| "its file is gone".to_owned(), |file| byte_size(file.len()));
        let state = if current.as_ref() == Some(model) { "in use" } else { "installed" };
        let target = |link: &PathBuf| link.read_link().ok().map(|file| file.display().to_string());
        let lora = model.lora.as_ref().and_then(target).map(|file| format!("LoRA {file}"));
        let adapter = model.is_tuned().then(|| "with sayso's adapter".to_owned());
        let facts = [state.to_owned(), size].into_iter().chain(target(&model.file)).chain(lora).chain(adapter);
        Row::new(&model.name, &facts.collect::<Vec<_>>().join(", "), Tone::Plain)
    };
    let offered = catalogue::entries().into_iter().filter(|entry| !Installed::named(models, &entry.name).file.exists());
    let offered = offered.map(|entry| {
        Row::new(&entry.name, &format!("a download of {}", byte_size(entry.download_bytes())), Tone::Note)
    });
    print_rows(&Installed::all(models).iter().map(installed).chain(offered).collect::<Vec<_>>())
}

enum Found {
    Installed(Installed),
    /// A whole GGUF file of the user's, which is not linked until it has been seen to load.
    Own(PathBuf),
}

/// Finds or downloads the model that `wanted` names.
fn obtain(wanted: &str, models: &Path, yes: bool) -> Result<Found> {
    let entry = match (catalogue::entries().into_iter().find(|entry| entry.name == wanted), Reference::parse(wanted)) {
        (Some(entry), _) => entry,
        (_, Some(reference)) if !Path::new(wanted).exists() => reference
            .resolve(&hub::address())
            .with_context(|| format!("{wanted} is no file here, and the hub does not give it"))?,
        _ if wanted.contains('/') || wanted.ends_with(".gguf") || Path::new(wanted).exists() => {
            return whole_file(Path::new(wanted)).map(Found::Own);
        }
        _ => bail!("there is no model {wanted}: see `sayso model list`"),
    };
    ensure!(agree_to_download(&entry, models, yes)?, "nothing was downloaded; --yes agrees to it");
    entry.install(&hub::address(), models).map(Found::Installed)
}

/// States the name and size of a model that is yet to be downloaded, and asks, unless `yes` has answered.
pub(super) fn agree_to_download(entry: &Entry, models: &Path, yes: bool) -> Result<bool> {
    if entry.is_downloaded(models) {
        return Ok(true);
    }
    let size = byte_size(entry.download_bytes());
    say(visible(&format!("Model: {} ({}), a download of {size}.", entry.name, entry.repository)))?;
    Ok(yes || prompt("Download it? [Y/n]").is_some_and(|reply| matches!(&*reply, "" | "y" | "yes")))
}

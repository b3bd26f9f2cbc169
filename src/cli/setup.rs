use std::fs::File;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::model::agree_to_download;
use super::{complain, say};
use crate::config::{Paths, replace_file, temporary_file};
use crate::host::{Host, Shell};
use crate::index::{build, tldr};
use crate::model::catalogue::{self, Entry};
use crate::model::download::{self, Refused};
use crate::model::installed::Installed;
use crate::model::{cpu, encoder, gguf, hub};
use crate::text::byte_size;

const MAX_TLDR_BYTES: u64 = 100 << 20;

#[derive(clap::Args)]
pub struct Setup {
    /// Download the language model without asking
    #[arg(long, short)]
    yes: bool,
    /// Install no language model
    #[arg(long)]
    no_model: bool,
    /// Install this model of the catalogue, not the first that the hub serves
    #[arg(long, value_name = "NAME", conflicts_with = "no_model")]
    model: Option<String>,
    /// Take the tldr archive from here, not from its official release
    #[arg(long, value_name = "PATH_OR_URL")]
    tldr: Option<String>,
}

impl Setup {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        let wanted = self.wanted_models()?;
        paths.create_data()?;
        let source = self.tldr.as_deref().unwrap_or(tldr::OFFICIAL_URL);
        match fetch_tldr(source, &paths.tldr_archive())
            .with_context(|| format!("cannot get the tldr pages from {source}"))
        {
            Err(error) if self.tldr.is_none() => complain(&format!("{error:#}; going on without new ones")),
            outcome => outcome?,
        }
        let bar = |pages| download::progress_bar(pages, "{pos}/{len}").with_message("man pages");
        let counts = build::build_for(&Host::current(Shell::default()), &paths.index(), &paths.tldr_archive(), bar)?;
        say(format_args!("Indexed {counts}."))?;
        if let Err(error) = install_encoder(&paths.encoder()) {
            complain(&format!("cannot install the encoder: {error:#}. Without it, recipes know fewer wordings"));
        }
        match cpu::check() {
            _ if self.no_model => {}
            Ok(()) => self.install_model(&wanted, &paths.models())?,
            Err(error) => say(format_args!("No model was installed, as {error}. Recipes and endpoints work."))?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn wanted_models(&self) -> Result<Vec<Entry>> {
        let is_wanted = |entry: &Entry| self.model.as_ref().map_or(!entry.by_name_only, |name| *name == entry.name);
        let (wanted, others): (Vec<Entry>, Vec<Entry>) = catalogue::entries().into_iter().partition(is_wanted);
        if wanted.is_empty() {
            bail!("the catalogue has only {}", others.iter().map(|entry| &*entry.name).collect::<Vec<_>>().join(", "));
        }
        Ok(wanted)
    }

    fn install_model(&self, wanted: &[Entry], models: &Path) -> Result<()> {
        if let Some(Installed { name, .. }) =
            Installed::current(models).filter(|model| self.model.is_none() && gguf::is_whole(&model.file))
        {
            return say(format_args!("The model {name} is installed."));
        }
        for entry in wanted {
            if !agree_to_download(entry, models, self.yes)? {
                return say("No model was installed. Recipes work without one, and `sayso setup --yes` gets it.");
            }
            match entry.install(&hub::address(), models).and_then(|model| model.select()) {
                Ok(()) => return say(format_args!("The model {} is installed.", entry.name)),
                Err(error) if error.is::<Refused>() => say(format_args!("Not available ({}).", error.root_cause()))?,
                Err(error) => bail!("{error:#}. Recipes work meanwhile, and `sayso setup` goes on from here"),
            }
        }
        bail!("{} serves none of the models. Recipes work without one", hub::address())
    }
}

fn install_encoder(folder: &Path) -> Result<()> {
    let base = catalogue::encoder_base();
    if !encoder::is_downloaded(folder) {
        say(format_args!("Encoder: {}, a download of {}.", base.repository, byte_size(base.download_bytes())))?;
    }
    base.download(&hub::address(), folder)?;
    encoder::prepare(folder)?;
    say("The encoder is installed.")
}

/// Keeps a copy of the archive at `source`, unless it is no tldr archive.
fn fetch_tldr(source: &str, copy: &Path) -> Result<()> {
    let mut fetched = temporary_file(copy.parent().context("the data folder is missing")?)?;
    let is_url = source.starts_with("http://") || source.starts_with("https://");
    if is_url {
        download::small(source, MAX_TLDR_BYTES, fetched.as_file_mut())?;
    }
    let archive = if is_url { fetched.path() } else { Path::new(source) };
    tldr::read_archive(archive)?;
    replace_file(copy, |file| Ok(std::io::copy(&mut File::open(archive)?, file).map(drop)?))
}

//! Loading a language model, which only the helper's child process does.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::model::{LlamaLoraAdapter, LlamaModel};

use super::chat::Brief;
use super::engine::tokenize;
use super::installed::Installed;
use super::network::{self, Network};
use super::{adapter, cpu};

const DAMAGED: &str = "its file is damaged or too big for memory: run `sayso setup`";

pub(super) fn silence_logs() {
    llama_cpp_2::send_logs_to_tracing(llama_cpp_2::LogOptions::default().with_logs_enabled(false));
}

/// llama.cpp may be started only once in a process.
pub(super) static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
    silence_logs();
    LlamaBackend::init().expect("nothing else starts llama.cpp")
});

pub struct Weights {
    pub(super) lora: Option<LlamaLoraAdapter>,
    /// With a `network`, this is only the vocabulary and the settings.
    pub(super) model: LlamaModel,
    pub(super) network: Option<Network>,
    pub(super) is_tuned: bool,
}

impl Weights {
    pub fn load(installed: &Installed) -> Result<Self> {
        cpu::check()?;
        let backend = &*BACKEND;
        let is_own = installed.is_converted() && installed.lora.is_none() && network::suits_this_machine();
        // Weights are repacked for this CPU as they load. Mapping the file as well would keep them in memory twice.
        let params = LlamaModelParams::default().with_use_mmap(false).with_vocab_only(is_own);
        let mut model = LlamaModel::load_from_file(backend, &installed.file, &params).ok().context(DAMAGED)?;
        let is_tuned = installed.is_tuned();
        if is_own {
            let network = Network::load(&installed.file, &model, is_tuned).ok().context(DAMAGED)?;
            return Ok(Self { lora: None, model, network: Some(network), is_tuned });
        }
        let attach = |file: &Path| attach(&mut model, file);
        let lora = if is_tuned {
            Some(adapter::with_file(attach)?)
        } else {
            installed.lora.as_deref().map(attach).transpose()?
        };
        Ok(Self { lora, model, network: None, is_tuned })
    }
}

/// Refuses a model that could never answer, or a LoRA that is not for it. Only a LoRA makes it read the weights.
pub fn check(file: &Path, lora: Option<&Path>) -> Result<()> {
    let params = LlamaModelParams::default().with_vocab_only(lora.is_none());
    let mut model =
        LlamaModel::load_from_file(&BACKEND, file, &params).ok().context("llama.cpp cannot load that model")?;
    lora.iter().try_for_each(|lora| attach(&mut model, lora).map(drop))?;
    tokenize(&model, &Brief::default().conversation(false)).map(drop)
}

fn attach(model: &mut LlamaModel, lora: &Path) -> Result<LlamaLoraAdapter> {
    model.lora_adapter_init(lora).ok().context("the LoRA is damaged, or is for another model")
}

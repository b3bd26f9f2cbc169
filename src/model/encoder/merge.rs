//! The encoder's GGUF file: the downloaded MiniLM with our adapter added to its weights, quantised.

use std::ffi::CStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use llama_cpp_sys_2 as sys;
use safetensors::SafeTensors;

use super::{TRAINED, TRAINED_FILE, WIDTH};
use crate::model::catalogue;
use crate::model::gguf::{self, NORMAL_TOKEN, Setting, Tensor, numbers};

const BLOCKS: u32 = 6;
const UNKNOWN_TOKEN: u32 = 100;
pub(super) const OPENING_TOKEN: u32 = 101;
pub(super) const CLOSING_TOKEN: u32 = 102;

/// Layers, as transformers and as llama.cpp name them.
const OUTER_LAYERS: [(&str, &str); 4] = [
    ("word_embeddings", "token_embd"),
    ("token_type_embeddings", "token_types"),
    ("position_embeddings", "position_embd"),
    ("LayerNorm", "token_embd_norm"),
];
const BLOCK_LAYERS: [(&str, &str); 8] = [
    ("attention.self.query", "attn_q"),
    ("attention.self.key", "attn_k"),
    ("attention.self.value", "attn_v"),
    ("attention.output.dense", "attn_output"),
    ("attention.output.LayerNorm", "attn_output_norm"),
    ("intermediate.dense", "ffn_up"),
    ("output.dense", "ffn_down"),
    ("output.LayerNorm", "layer_output_norm"),
];

pub fn is_downloaded(folder: &Path) -> bool {
    let pins = catalogue::encoder_base().files;
    pins.iter().all(|pin| folder.join(&pin.name).metadata().is_ok_and(|found| found.len() == pin.bytes))
}

/// The file for this build's adapter. It is made from the download in `folder` where it is missing, as after an upgrade.
pub fn prepare(folder: &Path) -> Result<PathBuf> {
    // Training changes every tensor, so a part names the whole, and the rest need not be read in.
    let file = folder.join(format!("{:08x}.gguf", crc32fast::hash(&TRAINED_FILE[TRAINED_FILE.len() - 4096..])));
    if !gguf::is_whole(&file) {
        let is_outdated = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "gguf") && *path != file;
        folder.read_dir()?.flatten().map(|entry| entry.path()).filter(is_outdated).try_for_each(fs::remove_file)?;
        let base = fs::read(folder.join("model.safetensors"))?;
        let base = SafeTensors::deserialize(&base).context("its download is damaged")?;
        gguf::write(&file, &settings(&fs::read_to_string(folder.join("vocab.txt"))?), &tensors(&base)?)?;
    }
    Ok(file)
}

fn tensors<'a>(base: &SafeTensors<'a>) -> Result<Vec<Tensor<'a>>> {
    let outer = OUTER_LAYERS.map(|(from, to)| (format!("embeddings.{from}"), to.to_owned()));
    let blocks = (0..BLOCKS).flat_map(|block| {
        BLOCK_LAYERS.map(|(from, to)| (format!("encoder.layer.{block}.{from}"), format!("blk.{block}.{to}")))
    });
    let mut tensors = Vec::new();
    for (from, to) in outer.into_iter().chain(blocks) {
        for part in ["weight", "bias"] {
            let Ok(source) = base.tensor(&format!("{from}.{part}")) else { continue };
            let (bytes, columns) = (source.data(), *source.shape().last().context("a tensor has no shape")?);
            let rows = bytes.len() / 4 / columns;
            let factor = |name| TRAINED.tensor(&format!("{from}.{name}")).ok().map(|it| numbers(it.data(), it.dtype()));
            let adapter = factor("up").zip(factor("down")).filter(|_| part == "weight");
            let kind = match () {
                // It is half of the model, and is only looked up.
                () if to == "token_embd" => sys::GGML_TYPE_Q5_0,
                () if adapter.is_some() => sys::GGML_TYPE_Q8_0,
                () => sys::GGML_TYPE_F32,
            };
            let row = move |row: usize| {
                let mut values = numbers(&bytes[row * columns * 4..][..columns * 4], source.dtype());
                if let Some((up, down)) = &adapter {
                    for (weight, direction) in up[row * up.len() / rows..].iter().zip(down.chunks(columns)) {
                        values.iter_mut().zip(direction).for_each(|(value, step)| *value += weight * step);
                    }
                }
                values
            };
            tensors.push(Tensor { name: format!("{to}.{part}"), kind, rows, columns, row: Box::new(row) });
        }
    }
    Ok(tensors)
}

fn settings(vocabulary: &str) -> Vec<(&'static CStr, Setting)> {
    // llama.cpp marks the pieces that start a word, where BERT marks those that continue one.
    let piece = |piece: &str| piece.strip_prefix("##").map_or_else(|| format!("▁{piece}"), str::to_owned);
    let tokens: Vec<String> = vocabulary.lines().map(piece).collect();
    vec![
        (c"general.architecture", Setting::Text(c"bert")),
        (c"bert.context_length", Setting::Number(512)),
        (c"bert.embedding_length", Setting::Number(WIDTH as u32)),
        (c"bert.feed_forward_length", Setting::Number(4 * WIDTH as u32)),
        (c"bert.block_count", Setting::Number(BLOCKS)),
        (c"bert.attention.head_count", Setting::Number(12)),
        (c"bert.attention.layer_norm_epsilon", Setting::Real(1e-12)),
        (c"bert.attention.causal", Setting::Flag(false)),
        (c"tokenizer.ggml.model", Setting::Text(c"bert")),
        (c"tokenizer.ggml.token_type_count", Setting::Number(2)),
        (c"tokenizer.ggml.unknown_token_id", Setting::Number(UNKNOWN_TOKEN)),
        (c"tokenizer.ggml.token_type", Setting::Integers(vec![NORMAL_TOKEN; tokens.len()])),
        (c"tokenizer.ggml.tokens", Setting::Texts(tokens)),
    ]
}

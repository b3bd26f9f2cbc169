//! Our own forward pass for the models that sayso converts. On x86-64 it takes half of llama.cpp's time.

mod attention;
mod crew;
mod matrix;
pub mod pass;
mod products;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::model::LlamaModel;
use llama_cpp_sys_2 as sys;

use super::adapter;
use super::gguf::{self, Stored, Table};
use attention::HEAD_WIDTH;
use matrix::Matrix;
use products::{BLOCK, Kernel};

struct Layer {
    attention_norm: Vec<f32>,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    mix: Matrix,
    inner_norm: Vec<f32>,
    gate: Matrix,
    widen: Matrix,
    narrow: Matrix,
}

pub struct Network {
    table: Table,
    /// Each token's vector, which also gives its logit. It is read from the file when it is needed.
    embeddings: Stored,
    /// The same in four bits, to find the tokens whose logits are worth working out.
    rough_embeddings: Matrix,
    layers: Vec<Layer>,
    norm: Vec<f32>,
    key_heads: usize,
    norm_epsilon: f32,
    rotary_base: f32,
}

/// Whether this CPU has the instructions for it, and llama.cpp has no GPU that would be faster.
pub fn suits_this_machine() -> bool {
    // SAFETY: it only looks for a device among llama.cpp's back ends.
    !products::kernels().is_empty() && !unsafe { sys::llama_supports_gpu_offload() }
}

fn setting<T: std::str::FromStr>(header: &LlamaModel, name: &str) -> Result<T> {
    header.meta_val_str(&format!("llama.{name}"))?.parse().ok().context("a setting is no number")
}

impl Network {
    /// `file` is as `convert` writes it, and `header` has its settings.
    pub fn load(file: &Path, header: &LlamaModel, is_tuned: bool) -> Result<Self> {
        let kernel: Kernel = *products::kernels().first().context("this CPU has no kernel")?;
        let table = Table::open(file).context("it is no GGUF file")?;
        let count = |name| setting::<usize>(header, name);
        let (width, inner, key_heads) =
            (count("embedding_length")?, count("feed_forward_length")?, count("attention.head_count_kv")?);
        ensure!(width == count("attention.head_count")? * HEAD_WIDTH, "its heads have another width");
        let norm = |name: &str| table.values(&table.find(&format!("{name}.weight"), [1, width])?, 0);
        let layer = |number: usize| {
            let matrix = |name: &str, shape: [usize; 2]| {
                let name = format!("blk.{number}.{name}");
                let stored = table.find(&format!("{name}.weight"), shape)?;
                ensure!(stored.kind == sys::GGML_TYPE_Q4_0, "{name} is not Q4_0");
                let change = is_tuned.then(|| adapter::factors(&name)).transpose()?;
                Matrix::new(shape, |row| table.bytes(&stored, row..row + BLOCK), change, kernel)
            };
            Ok(Layer {
                attention_norm: norm(&format!("blk.{number}.attn_norm"))?,
                query: matrix("attn_q", [width, width])?,
                key: matrix("attn_k", [key_heads * HEAD_WIDTH, width])?,
                value: matrix("attn_v", [key_heads * HEAD_WIDTH, width])?,
                mix: matrix("attn_output", [width, width])?,
                inner_norm: norm(&format!("blk.{number}.ffn_norm"))?,
                gate: matrix("ffn_gate", [inner, width])?,
                widen: matrix("ffn_up", [inner, width])?,
                narrow: matrix("ffn_down", [width, inner])?,
            })
        };
        let shape = [header.n_vocab().try_into()?, width];
        let embeddings = table.find("token_embd.weight", shape)?;
        let rough = |row: usize| {
            let values = gguf::dequantise(embeddings.kind, &table.bytes(&embeddings, row..row + BLOCK)?);
            Ok(gguf::quantise(sys::GGML_TYPE_Q4_0, &values))
        };
        Ok(Self {
            rough_embeddings: Matrix::new(shape, rough, None, kernel)?,
            layers: (0..count("block_count")?).map(layer).collect::<Result<_>>()?,
            norm: norm("output_norm")?,
            norm_epsilon: setting(header, "attention.layer_norm_rms_epsilon")?,
            rotary_base: setting(header, "rope.freq_base")?,
            key_heads,
            embeddings,
            table,
        })
    }
}

//! SmolLM2's safetensors to a Q4_0 GGUF file.

use std::collections::HashMap;
use std::ffi::CStr;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_sys_2 as sys;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::gguf::{self, CONTROL_TOKEN, NORMAL_TOKEN, Setting, Tensor};

const MOSTLY_Q4_0: u32 = 2;

/// Each block's tensors, as transformers and as llama.cpp name them.
const BLOCK_TENSORS: [(&str, &str); 9] = [
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    intermediate_size: u32,
    max_position_embeddings: u32,
    num_attention_heads: u32,
    num_key_value_heads: u32,
    num_hidden_layers: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    vocab_size: u32,
    bos_token_id: u32,
    eos_token_id: u32,
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    model: Merges,
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
}

#[derive(Deserialize)]
struct Merges {
    vocab: HashMap<String, usize>,
    merges: Vec<String>,
}

/// Converts the `config.json`, `tokenizer.json` and `model.safetensors` in `folder`.
pub(super) fn to_gguf(folder: &Path, target: &Path) -> Result<()> {
    let config: Config = serde_json::from_slice(&fs::read(folder.join("config.json"))?)?;
    let tokenizer: Tokenizer = serde_json::from_slice(&fs::read(folder.join("tokenizer.json"))?)?;
    // SAFETY: the staging folder is ours, and its download is complete.
    let weights = unsafe { memmap2::Mmap::map(&File::open(folder.join("model.safetensors"))?) }?;
    gguf::write(target, &settings(&config, tokenizer)?, &tensors(&config, &SafeTensors::deserialize(&weights)?)?)
}

fn tensors<'a>(config: &Config, weights: &SafeTensors<'a>) -> Result<Vec<Tensor<'a>>> {
    let outer = [("embed_tokens", "token_embd"), ("norm", "output_norm")].map(|(a, b)| (a.to_owned(), b.to_owned()));
    let blocks = (0..config.num_hidden_layers).flat_map(|block| {
        BLOCK_TENSORS.map(|(from, to)| (format!("layers.{block}.{from}"), format!("blk.{block}.{to}")))
    });
    let head = (config.hidden_size / config.num_attention_heads) as usize;
    let tensor = |(from, to): (String, String)| {
        let source = weights.tensor(&format!("model.{from}.weight"))?;
        ensure!(source.dtype() == Dtype::BF16, "{from} is not bfloat16");
        let (bytes, columns) = (source.data(), *source.shape().last().context("a tensor has no shape")?);
        // The embedding is also the output layer, so it keeps more bits, as in llama.cpp's own Q4_0.
        let kind = match (source.shape().len(), to.as_str()) {
            (1, _) => sys::GGML_TYPE_F32,
            (_, "token_embd") if columns % 256 == 0 => sys::GGML_TYPE_Q6_K,
            (_, "token_embd") => sys::GGML_TYPE_Q8_0,
            _ => sys::GGML_TYPE_Q4_0,
        };
        // In queries and keys, llama.cpp wants the two halves of each head's rows interleaved.
        let is_rotated = to.ends_with("attn_q") || to.ends_with("attn_k");
        let row = move |row: usize| {
            let row = if is_rotated { row / head * head + row % 2 * (head / 2) + row % head / 2 } else { row };
            gguf::numbers(&bytes[row * columns * 2..][..columns * 2], Dtype::BF16)
        };
        Ok(Tensor { name: format!("{to}.weight"), kind, rows: bytes.len() / 2 / columns, columns, row: Box::new(row) })
    };
    outer.into_iter().chain(blocks).map(tensor).collect()
}

fn settings(config: &Config, tokenizer: Tokenizer) -> Result<Vec<(&'static CStr, Setting)>> {
    let mut tokens = vec![String::new(); config.vocab_size as usize];
    let mut token_types = vec![NORMAL_TOKEN; tokens.len()];
    for (token, id) in tokenizer.model.vocab {
        *tokens.get_mut(id).context("a token is outside the vocabulary")? = token;
    }
    for added in &tokenizer.added_tokens {
        *token_types.get_mut(added.id).context("a token is outside the vocabulary")? = CONTROL_TOKEN;
    }
    Ok(vec![
        (c"general.architecture", Setting::Text(c"llama")),
        (c"general.file_type", Setting::Number(MOSTLY_Q4_0)),
        (c"llama.context_length", Setting::Number(config.max_position_embeddings)),
        (c"llama.embedding_length", Setting::Number(config.hidden_size)),
        (c"llama.feed_forward_length", Setting::Number(config.intermediate_size)),
        (c"llama.block_count", Setting::Number(config.num_hidden_layers)),
        (c"llama.attention.head_count", Setting::Number(config.num_attention_heads)),
        (c"llama.attention.head_count_kv", Setting::Number(config.num_key_value_heads)),
        (c"llama.attention.layer_norm_rms_epsilon", Setting::Real(config.rms_norm_eps)),
        (c"llama.rope.dimension_count", Setting::Number(config.hidden_size / config.num_attention_heads)),
        (c"llama.rope.freq_base", Setting::Real(config.rope_theta)),
        (c"tokenizer.chat_template", Setting::Text(c"chatml")),
        (c"tokenizer.ggml.model", Setting::Text(c"gpt2")),
        (c"tokenizer.ggml.pre", Setting::Text(c"smollm")),
        (c"tokenizer.ggml.bos_token_id", Setting::Number(config.bos_token_id)),
        (c"tokenizer.ggml.eos_token_id", Setting::Number(config.eos_token_id)),
        (c"tokenizer.ggml.add_bos_token", Setting::Flag(false)),
        (c"tokenizer.ggml.tokens", Setting::Texts(tokens)),
        (c"tokenizer.ggml.token_type", Setting::Integers(token_types)),
        (c"tokenizer.ggml.merges", Setting::Texts(tokenizer.model.merges)),
    ])
}

//! SmolLM2's safetensors to a Q4_0 GGUF file, with ggml's own writer and quantiser.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_sys_2 as sys;
use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::download::progress_bar;
use crate::config::replace_file;

const ALIGNMENT: usize = 32;
const MOSTLY_Q4_0: u32 = 2;
const NORMAL_TOKEN: i32 = 1;
const CONTROL_TOKEN: i32 = 3;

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

struct Tensor<'a> {
    name: String,
    source: TensorView<'a>,
    kind: sys::ggml_type,
    columns: usize,
    /// For queries and keys: the rows of one head, whose halves llama.cpp wants interleaved.
    head_rows: Option<usize>,
}

/// Converts the `config.json`, `tokenizer.json` and `model.safetensors` in `folder`.
pub(super) fn to_gguf(folder: &Path, target: &Path) -> Result<()> {
    let config: Config = serde_json::from_slice(&fs::read(folder.join("config.json"))?)?;
    let tokenizer: Tokenizer = serde_json::from_slice(&fs::read(folder.join("tokenizer.json"))?)?;
    // SAFETY: the staging folder is ours, and its download is complete.
    let weights = unsafe { memmap2::Mmap::map(&File::open(folder.join("model.safetensors"))?) }?;
    let tensors = plan(&config, &SafeTensors::deserialize(&weights)?)?;
    let header = header(&config, &tokenizer, &tensors)?;
    let progress = progress_bar(tensors.len() as u64, "{percent}%").with_message("quantising");
    replace_file(target, |file| {
        file.write_all(&header)?;
        progress.wrap_iter(tensors.iter()).try_for_each(|tensor| Ok(file.write_all(&tensor.quantise())?))
    })?;
    progress.finish_and_clear();
    Ok(())
}

fn plan<'a>(config: &Config, weights: &SafeTensors<'a>) -> Result<Vec<Tensor<'a>>> {
    let outer = [("embed_tokens", "token_embd"), ("norm", "output_norm")].map(|(a, b)| (a.to_owned(), b.to_owned()));
    let blocks = (0..config.num_hidden_layers).flat_map(|block| {
        BLOCK_TENSORS.map(|(from, to)| (format!("layers.{block}.{from}"), format!("blk.{block}.{to}")))
    });
    let head_rows = (config.hidden_size / config.num_attention_heads) as usize;
    let tensor = |(from, to): (String, String)| {
        let source = weights.tensor(&format!("model.{from}.weight"))?;
        ensure!(source.dtype() == Dtype::BF16, "{from} is not bfloat16");
        let columns = *source.shape().last().context("a tensor has no shape")?;
        // The embedding is also the output layer, so it keeps more bits, as in llama.cpp's own Q4_0.
        let kind = match (source.shape().len(), to.as_str()) {
            (1, _) => sys::GGML_TYPE_F32,
            (_, "token_embd") if columns % 256 == 0 => sys::GGML_TYPE_Q6_K,
            (_, "token_embd") => sys::GGML_TYPE_Q8_0,
            _ => sys::GGML_TYPE_Q4_0,
        };
        let head_rows = (to.ends_with("attn_q") || to.ends_with("attn_k")).then_some(head_rows);
        Ok(Tensor { name: format!("{to}.weight"), source, kind, columns, head_rows })
    };
    outer.into_iter().chain(blocks).map(tensor).collect()
}

impl Tensor<'_> {
    fn rows(&self) -> usize {
        self.source.data().len() / 2 / self.columns
    }

    fn quantise(&self) -> Vec<u8> {
        // SAFETY: a pure function of a valid type.
        let row_bytes = unsafe { sys::ggml_row_size(self.kind, self.columns as i64) };
        let mut packed = vec![0_u8; row_bytes * self.rows()];
        packed.par_chunks_mut(row_bytes).enumerate().for_each(|(row, target)| {
            let row = self.head_rows.map_or(row, |head| row / head * head + row % 2 * (head / 2) + row % head / 2);
            let bytes = &self.source.data()[row * self.columns * 2..][..self.columns * 2];
            let values: Vec<f32> =
                bytes.as_chunks().0.iter().map(|pair| half::bf16::from_le_bytes(*pair).to_f32()).collect();
            let (target, columns) = (target.as_mut_ptr().cast(), self.columns as i64);
            // SAFETY: `values` holds one row, and `target` has room for exactly one.
            unsafe { sys::ggml_quantize_chunk(self.kind, values.as_ptr(), target, 0, 1, columns, std::ptr::null()) };
        });
        packed.resize(packed.len().next_multiple_of(ALIGNMENT), 0);
        packed
    }
}

/// Owns a `gguf_context`.
struct Gguf(*mut sys::gguf_context);

impl Drop for Gguf {
    fn drop(&mut self) {
        // SAFETY: the context came from ggml and is freed only here.
        unsafe { sys::gguf_free(self.0) }
    }
}

fn header(config: &Config, tokenizer: &Tokenizer, tensors: &[Tensor]) -> Result<Vec<u8>> {
    let mut tokens = vec![CString::default(); config.vocab_size as usize];
    let mut token_types = vec![NORMAL_TOKEN; tokens.len()];
    for (token, id) in &tokenizer.model.vocab {
        *tokens.get_mut(*id).context("a token is outside the vocabulary")? = CString::new(token.as_str())?;
    }
    for added in &tokenizer.added_tokens {
        *token_types.get_mut(added.id).context("a token is outside the vocabulary")? = CONTROL_TOKEN;
    }
    let merges: Vec<CString> =
        tokenizer.model.merges.iter().map(|merge| CString::new(&**merge)).collect::<Result<_, _>>()?;
    let names: Vec<CString> = tensors.iter().map(|tensor| CString::new(&*tensor.name)).collect::<Result<_, _>>()?;
    let texts: [(&CStr, &CStr); 4] = [
        (c"general.architecture", c"llama"),
        (c"tokenizer.ggml.model", c"gpt2"),
        (c"tokenizer.ggml.pre", c"smollm"),
        (c"tokenizer.chat_template", c"chatml"),
    ];
    let numbers = [
        (c"general.file_type", MOSTLY_Q4_0),
        (c"llama.context_length", config.max_position_embeddings),
        (c"llama.embedding_length", config.hidden_size),
        (c"llama.feed_forward_length", config.intermediate_size),
        (c"llama.block_count", config.num_hidden_layers),
        (c"llama.attention.head_count", config.num_attention_heads),
        (c"llama.attention.head_count_kv", config.num_key_value_heads),
        (c"llama.rope.dimension_count", config.hidden_size / config.num_attention_heads),
        (c"tokenizer.ggml.bos_token_id", config.bos_token_id),
        (c"tokenizer.ggml.eos_token_id", config.eos_token_id),
    ];
    // SAFETY: ggml copies every string and array that it is given. The tensors have no data, and only the header is
    // taken from the context.
    unsafe {
        let gguf = Gguf(sys::gguf_init_empty());
        texts.iter().for_each(|(key, text)| sys::gguf_set_val_str(gguf.0, key.as_ptr(), text.as_ptr()));
        numbers.iter().for_each(|(key, number)| sys::gguf_set_val_u32(gguf.0, key.as_ptr(), *number));
        sys::gguf_set_val_f32(gguf.0, c"llama.attention.layer_norm_rms_epsilon".as_ptr(), config.rms_norm_eps);
        sys::gguf_set_val_f32(gguf.0, c"llama.rope.freq_base".as_ptr(), config.rope_theta);
        sys::gguf_set_val_bool(gguf.0, c"tokenizer.ggml.add_bos_token".as_ptr(), false);
        for (key, list) in [(c"tokenizer.ggml.tokens", &tokens), (c"tokenizer.ggml.merges", &merges)] {
            let mut pointers: Vec<_> = list.iter().map(|text| text.as_ptr()).collect();
            sys::gguf_set_arr_str(gguf.0, key.as_ptr(), pointers.as_mut_ptr(), pointers.len());
        }
        let (key, types) = (c"tokenizer.ggml.token_type".as_ptr(), token_types.as_ptr().cast());
        sys::gguf_set_arr_data(gguf.0, key, sys::GGUF_TYPE_INT32, types, token_types.len());

        let mem_size = sys::ggml_tensor_overhead() * tensors.len();
        let shapes =
            sys::ggml_init(sys::ggml_init_params { mem_size, mem_buffer: std::ptr::null_mut(), no_alloc: true });
        for (tensor, name) in tensors.iter().zip(&names) {
            let shape = sys::ggml_new_tensor_2d(shapes, tensor.kind, tensor.columns as i64, tensor.rows() as i64);
            sys::gguf_add_tensor(gguf.0, sys::ggml_set_name(shape, name.as_ptr()));
        }
        sys::ggml_free(shapes);

        let mut header = vec![0_u8; sys::gguf_get_meta_size(gguf.0)];
        sys::gguf_get_meta_data(gguf.0, header.as_mut_ptr().cast());
        Ok(header)
    }
}

/// Where the last tensor of the GGUF `file` ends, by its header.
pub(super) fn expected_bytes(file: &Path) -> Option<u64> {
    let path = CString::new(file.as_os_str().as_bytes()).ok().filter(|_| file.is_file())?;
    super::engine::silence_logs();
    // SAFETY: a null context, for a file that is no GGUF, is never used; tensor numbers stay in range.
    unsafe {
        let params = sys::gguf_init_params { no_alloc: true, ctx: std::ptr::null_mut() };
        let gguf = Gguf(Some(sys::gguf_init_from_file(path.as_ptr(), params)).filter(|context| !context.is_null())?);
        let end = |tensor| sys::gguf_get_tensor_offset(gguf.0, tensor) + sys::gguf_get_tensor_size(gguf.0, tensor);
        Some((sys::gguf_get_data_offset(gguf.0) + (0..sys::gguf_get_n_tensors(gguf.0)).map(end).max()?) as u64)
    }
}

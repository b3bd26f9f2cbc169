//! Running the encoder's model with llama.cpp.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::Result;
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::{LlamaContextParams, LlamaPoolingType};
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::token::LlamaToken;

use super::merge::{CLOSING_TOKEN, OPENING_TOKEN};
use super::{Vector, WIDTH};
use crate::model::engine::BACKEND;

/// The longest input that training saw.
const MAX_PIECES: usize = 48;

pub(super) fn load(file: &Path) -> Result<LlamaModel> {
    Ok(LlamaModel::load_from_file(&BACKEND, file, &LlamaModelParams::default().with_n_gpu_layers(0))?)
}

pub(super) struct Bert<'a> {
    model: &'a LlamaModel,
    context: LlamaContext<'a>,
}

impl<'a> Bert<'a> {
    pub fn new(model: &'a LlamaModel) -> Result<Self> {
        // One thread: a second would spin on a core that the user's shell or the language model may need.
        let params = LlamaContextParams::default()
            .with_embeddings(true)
            .with_pooling_type(LlamaPoolingType::None)
            .with_n_ctx(NonZeroU32::new(MAX_PIECES as u32))
            .with_n_batch(MAX_PIECES as u32)
            .with_n_ubatch(MAX_PIECES as u32)
            .with_flash_attention_policy(llama_cpp_sys_2::LLAMA_FLASH_ATTN_TYPE_DISABLED)
            .with_n_threads(1)
            .with_n_threads_batch(1);
        Ok(Self { model, context: model.new_context(&BACKEND, params)? })
    }

    /// The sum of all pieces' states, and the state of the first piece of each word.
    pub fn read(&mut self, words: &[String]) -> Result<(Vector, Vec<Vector>)> {
        let (mut pieces, mut firsts) = (vec![LlamaToken(OPENING_TOKEN as i32)], Vec::new());
        for word in words {
            firsts.extend(Some(pieces.len()).filter(|first| *first < MAX_PIECES - 1));
            pieces.extend(self.model.vocab().tokenize(word.as_bytes(), false, false));
        }
        pieces.truncate(MAX_PIECES - 1);
        pieces.push(LlamaToken(CLOSING_TOKEN as i32));
        let mut batch = LlamaBatch::new(pieces.len(), 1);
        batch.add_sequence(&pieces, 0, true)?;
        self.context.encode(&mut batch)?;
        let state = |piece: usize| Ok(self.context.embeddings_ith(piece as i32)?.try_into()?);
        let states: Vec<Vector> = (0..pieces.len()).map(state).collect::<Result<_>>()?;
        let sum = std::array::from_fn::<_, WIDTH, _>(|at| states.iter().map(|state| state[at]).sum());
        Ok((sum, firsts.into_iter().map(|first| states[first]).collect()))
    }
}

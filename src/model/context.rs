//! Taking tokens through any model, by llama.cpp.

use std::num::NonZeroU32;
use std::ops::Range;

use anyhow::Result;
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::{LlamaLoraAdapter, LlamaModel};
use llama_cpp_2::token::LlamaToken;

use super::engine::{BATCH_TOKENS, Decoder};
use super::weights::BACKEND;

/// The matrix kernels take tokens in fours, and best in sixteens. Each one left over costs nearly a pass of its own.
const SHORT_PASS: usize = 4;
const LONG_PASS: usize = 16;

pub struct Context<'a> {
    inner: LlamaContext<'a>,
    /// It can forget a wrong guess.
    can_guess: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        model: &'a LlamaModel,
        lora: Option<&mut LlamaLoraAdapter>,
        tokens: usize,
        threads: usize,
    ) -> Result<Self> {
        let params = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(tokens.try_into()?))
            .with_n_batch((BATCH_TOKENS + LONG_PASS) as u32)
            .with_n_ubatch((BATCH_TOKENS + LONG_PASS) as u32)
            .with_n_threads(threads.try_into()?)
            .with_n_threads_batch(threads.try_into()?);
        let mut context = model.new_context(&BACKEND, params)?;
        lora.into_iter().try_for_each(|lora| context.lora_adapter_set(lora, 1.0))?;
        Ok(Self { inner: context, can_guess: !model.is_recurrent() && !model.is_hybrid() })
    }
}

impl Decoder for Context<'_> {
    fn pass_length(&self, known: usize, guessed: usize, is_copy: bool) -> usize {
        if known + guessed == 1 || !self.can_guess {
            return known;
        }
        let wanted =
            if is_copy { (known + guessed).min((known + SHORT_PASS + 2).next_multiple_of(LONG_PASS)) } else { known };
        match wanted.next_multiple_of(SHORT_PASS) {
            length if length % LONG_PASS == LONG_PASS - SHORT_PASS => length + SHORT_PASS,
            length => length,
        }
    }

    fn pass(&mut self, first: usize, tokens: &[LlamaToken], outputs: Range<usize>) -> Result<()> {
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        for (offset, token) in tokens.iter().enumerate() {
            batch.add(*token, (first + offset) as i32, &[0], outputs.contains(&offset))?;
        }
        Ok(self.inner.decode(&mut batch)?)
    }

    fn logits(&self, at: usize) -> Result<Vec<f32>> {
        Ok(self.inner.get_logits_ith(at.try_into()?).to_vec())
    }

    fn rewind(&mut self, length: usize) -> Result<usize> {
        if self.inner.clear_kv_cache_seq(Some(0), Some(length.try_into()?), None)? {
            return Ok(length);
        }
        self.inner.clear_kv_cache();
        Ok(0)
    }
}

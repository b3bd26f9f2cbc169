//! Greedy decoding with llama.cpp. Only the helper's child process loads a language model.

use std::ffi::CStr;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::model::{LlamaChatMessage, LlamaModel};
use llama_cpp_2::token::LlamaToken;

use super::chat::Message;
use super::{Completion, Speed, Wanted, reply};

const CONTEXT_TOKENS: u32 = 768;
const MAX_REPLY_TOKENS: usize = 128;
/// Small enough that a cancelled request stops soon.
const BATCH_TOKENS: usize = 64;
/// Decoding is bound by memory, so more threads only take cores from the user.
const MAX_DEFAULT_THREADS: usize = 8;

/// One thread for each CPU that the affinity mask and the quota allow.
pub fn default_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_THREADS)
}

pub(super) fn silence_logs() {
    llama_cpp_2::send_logs_to_tracing(llama_cpp_2::LogOptions::default().with_logs_enabled(false));
}

/// The vector instructions that llama.cpp was built to use.
pub fn instruction_sets() -> Vec<String> {
    // SAFETY: llama.cpp returns a string of its own, which is copied before any other call.
    let report = unsafe { CStr::from_ptr(llama_cpp_sys_2::llama_print_system_info()) }.to_string_lossy().into_owned();
    let enabled = report.split(['|', ':']).filter_map(|feature| feature.trim().strip_suffix(" = 1"));
    enabled.filter(|name| !matches!(*name, "LLAMAFILE" | "REPACK" | "OPENMP")).map(str::to_owned).collect()
}

/// llama.cpp may be started only once in a process.
pub(super) static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
    silence_logs();
    LlamaBackend::init().expect("nothing else starts llama.cpp")
});

pub struct Weights {
    model: LlamaModel,
}

impl Weights {
    pub fn load(file: &Path) -> Result<Self> {
        // Weights are repacked for this CPU as they load. Mapping the file as well would keep them in memory twice.
        let params = LlamaModelParams::default().with_use_mmap(false);
        let model = LlamaModel::load_from_file(&BACKEND, file, &params);
        let model = model.ok().context("its file is damaged or too big for memory: run `sayso setup`")?;
        Ok(Self { model })
    }
}

pub struct Engine<'a> {
    model: &'a LlamaModel,
    context: LlamaContext<'a>,
    /// The tokens whose keys and values the context holds.
    cached: Vec<LlamaToken>,
}

impl<'a> Engine<'a> {
    pub fn new(weights: &'a Weights, threads: usize) -> Result<Self> {
        let params = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(CONTEXT_TOKENS))
            .with_n_batch(BATCH_TOKENS as u32)
            .with_n_ubatch(BATCH_TOKENS as u32)
            .with_n_threads(threads.try_into()?)
            .with_n_threads_batch(threads.try_into()?);
        let context = weights.model.new_context(&BACKEND, params)?;
        Ok(Self { model: &weights.model, context, cached: Vec::new() })
    }

    pub fn complete(&mut self, conversation: &[Message], wanted: Wanted) -> Result<Completion> {
        let prompt = self.tokenize(conversation)?;
        ensure!(prompt.len() + MAX_REPLY_TOKENS <= CONTEXT_TOKENS as usize, "the request is too long for it");
        let started = Instant::now();
        // The last token is always decoded again, for its logits.
        let shared = self.cached.iter().zip(&prompt[..prompt.len() - 1]).take_while(|(old, new)| old == new).count();
        self.cached.truncate(shared);
        self.context.clear_kv_cache_seq(Some(0), Some(shared as u32), None)?;
        let mut next = LlamaToken(0);
        for tokens in prompt[shared..].chunks(BATCH_TOKENS) {
            next = self.step(tokens, wanted)?;
        }
        let prompt_seconds = started.elapsed().as_secs_f64();

        let vocabulary = self.model.vocab();
        let mut bytes = Vec::new();
        let cut_off = loop {
            if vocabulary.is_eog(next) {
                break false;
            }
            bytes.extend(vocabulary.token_to_piece(next, false, None));
            if reply::is_complete(&String::from_utf8_lossy(&bytes)) {
                break false;
            } else if self.cached.len() - prompt.len() == MAX_REPLY_TOKENS {
                break true;
            }
            next = self.step(&[next], wanted)?;
        };
        let speed = Speed {
            prompt_tokens: prompt.len() - shared,
            prompt_seconds,
            decoded_tokens: self.cached.len() - prompt.len(),
            decode_seconds: started.elapsed().as_secs_f64() - prompt_seconds,
        };
        Ok(Completion { text: String::from_utf8_lossy(&bytes).into_owned(), cut_off, speed })
    }

    /// Appends `tokens` to the context and returns the likeliest next one.
    fn step(&mut self, tokens: &[LlamaToken], wanted: Wanted) -> Result<LlamaToken> {
        ensure!(wanted(), "cancelled");
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        for (offset, token) in tokens.iter().enumerate() {
            batch.add(*token, (self.cached.len() + offset) as i32, &[0], offset + 1 == tokens.len())?;
        }
        self.context.decode(&mut batch)?;
        self.cached.extend(tokens);
        let logits = self.context.get_logits_ith(tokens.len() as i32 - 1).iter().zip(0..);
        Ok(LlamaToken(logits.max_by(|a, b| a.0.total_cmp(b.0)).context("the model has no vocabulary")?.1))
    }

    /// The conversation in the model's chat template. The user's text cannot spell the template's control tokens.
    fn tokenize(&self, conversation: &[Message]) -> Result<Vec<LlamaToken>> {
        const MARKER: &str = "\u{1}";
        let (request, earlier) = conversation.split_last().context("the conversation is empty")?;
        let turns = earlier.iter().map(|turn| (&turn.role, turn.content.as_str())).chain([(&request.role, MARKER)]);
        let turns = turns.map(|(role, content)| LlamaChatMessage::new(role.clone(), content.to_owned()));
        let turns = turns.collect::<Result<Vec<_>, _>>()?;
        let text = self.model.apply_chat_template(&self.model.chat_template(None)?, &turns, true)?;
        let (before, after) = text.split_once(MARKER).context("the chat template drops the request")?;
        let vocabulary = self.model.vocab();
        Ok([
            vocabulary.tokenize(before.as_bytes(), true, true),
            vocabulary.tokenize(request.content.as_bytes(), false, false),
            vocabulary.tokenize(after.as_bytes(), false, true),
        ]
        .concat())
    }
}

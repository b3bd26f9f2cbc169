//! Greedy decoding with llama.cpp, a guessed run of tokens at a time. Only the helper's child process loads a language model.

use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::model::{LlamaChatMessage, LlamaLoraAdapter, LlamaModel};
use llama_cpp_2::token::LlamaToken;

use super::chat::{Brief, Message};
use super::installed::Installed;
use super::{Completion, Opening, Speed, Wanted, adapter, cpu, guess, reply};

/// Each takes 200 KB in a model of 1.7B. A tuned one needs no room for lessons.
const CONTEXT_TOKENS: u32 = 768;
const TUNED_CONTEXT_TOKENS: u32 = 512;
const MAX_REPLY_TOKENS: usize = 128;
/// Small enough that a cancelled request stops soon.
const BATCH_TOKENS: usize = 64;
/// The matrix kernels take tokens in fours, and best in sixteens. Each one left over costs nearly a pass of its own.
const SHORT_PASS: usize = 4;
const LONG_PASS: usize = 16;
const MAX_FORKS: usize = 2;

pub(super) fn silence_logs() {
    llama_cpp_2::send_logs_to_tracing(llama_cpp_2::LogOptions::default().with_logs_enabled(false));
}

/// llama.cpp may be started only once in a process.
pub(super) static BACKEND: LazyLock<LlamaBackend> = LazyLock::new(|| {
    silence_logs();
    LlamaBackend::init().expect("nothing else starts llama.cpp")
});

pub struct Weights {
    lora: Option<LlamaLoraAdapter>,
    model: LlamaModel,
    is_tuned: bool,
}

impl Weights {
    pub fn load(installed: &Installed) -> Result<Self> {
        cpu::check()?;
        // Weights are repacked for this CPU as they load. Mapping the file as well would keep them in memory twice.
        let params = LlamaModelParams::default().with_use_mmap(false);
        let model = LlamaModel::load_from_file(&BACKEND, &installed.file, &params);
        let mut model = model.ok().context("its file is damaged or too big for memory: run `sayso setup`")?;
        let attach = |file: &Path| attach(&mut model, file);
        let is_tuned = installed.is_tuned();
        let lora = if is_tuned {
            Some(adapter::with_file(attach)?)
        } else {
            installed.lora.as_deref().map(attach).transpose()?
        };
        Ok(Self { lora, model, is_tuned })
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

/// A token, and the negative logarithm of its chance.
#[derive(Clone, Copy)]
struct Choice(LlamaToken, f32);

/// The likeliest token, and the next likeliest.
fn likeliest(logits: &[f32]) -> [Choice; 2] {
    let mut best = [(0, f32::MIN); 2];
    for entry in (0..).zip(logits.iter().copied()) {
        if entry.1 > best[1].1 {
            best = if entry.1 > best[0].1 { [entry, best[0]] } else { [best[0], entry] };
        }
    }
    let gaps = logits.iter().map(|logit| logit - best[0].1);
    let total = best[0].1 + gaps.filter(|gap| *gap > -16.0).map(f32::exp).sum::<f32>().ln();
    best.map(|(token, logit)| Choice(LlamaToken(token), total - logit))
}

/// How many tokens a pass takes, of `known` ones and up to `guessed` more. It is padded to a length that the kernels like.
fn pass_length(known: usize, guessed: usize, is_copy: bool) -> usize {
    if known + guessed == 1 {
        return 1;
    }
    let wanted =
        if is_copy { (known + guessed).min((known + SHORT_PASS + 2).next_multiple_of(LONG_PASS)) } else { known };
    match wanted.next_multiple_of(SHORT_PASS) {
        length if length % LONG_PASS == LONG_PASS - SHORT_PASS => length + SHORT_PASS,
        length => length,
    }
}

/// A reply as it grows.
struct Writing {
    so_far: Opening,
    bytes: Vec<u8>,
    forks: Vec<Opening>,
}

pub struct Engine<'a> {
    model: &'a LlamaModel,
    context: LlamaContext<'a>,
    is_tuned: bool,
    /// The tokens whose keys and values the context holds.
    cached: Vec<LlamaToken>,
}

impl<'a> Engine<'a> {
    pub fn new(weights: &'a mut Weights, threads: usize) -> Result<Self> {
        let params = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(if weights.is_tuned { TUNED_CONTEXT_TOKENS } else { CONTEXT_TOKENS }))
            .with_n_batch((BATCH_TOKENS + LONG_PASS) as u32)
            .with_n_ubatch((BATCH_TOKENS + LONG_PASS) as u32)
            .with_n_threads(threads.try_into()?)
            .with_n_threads_batch(threads.try_into()?);
        let Weights { model, lora, is_tuned } = weights;
        let mut context = model.new_context(&BACKEND, params)?;
        lora.iter_mut().try_for_each(|lora| context.lora_adapter_set(lora, 1.0))?;
        Ok(Self { model, context, is_tuned: *is_tuned, cached: Vec::new() })
    }

    /// The model's reply to `brief`, going on from `opening`.
    pub fn complete(&mut self, brief: &Brief, opening: &Opening, wanted: Wanted) -> Result<Completion> {
        let started = Instant::now();
        let mut prompt = tokenize(self.model, &brief.conversation(self.is_tuned))?;
        ensure!(
            prompt.len() + MAX_REPLY_TOKENS + 2 * LONG_PASS <= self.context.n_ctx() as usize,
            "the request is too long for it"
        );
        let opened = opening.tokens.iter().copied().map(LlamaToken);
        let bytes = opened.clone().flat_map(|token| self.model.vocab().token_to_piece(token, false, None)).collect();
        let mut writing = Writing { so_far: opening.clone(), bytes, forks: Vec::new() };
        prompt.extend(opened);
        // The last token is always decoded again, for its logits.
        self.rewind(self.cached.iter().zip(&prompt[..prompt.len() - 1]).take_while(|(old, new)| old == new).count())?;
        let mut speed = Speed { prompt_tokens: prompt.len() - self.cached.len(), ..Speed::default() };
        while prompt.len() - self.cached.len() > BATCH_TOKENS {
            self.pass(&prompt[self.cached.len()..][..BATCH_TOKENS], 0..0, wanted)?;
        }

        let mut pending = self.advance(&prompt[self.cached.len()..], &mut writing, brief, wanted)?;
        speed.prompt_seconds = started.elapsed().as_secs_f64();
        let is_worth_more = |so_far: &Opening| so_far.tokens.len() < MAX_REPLY_TOKENS && brief.allows(so_far.surprise);
        let written = writing.so_far.tokens.len();
        while let Some(token) = pending.filter(|_| is_worth_more(&writing.so_far)) {
            pending = self.advance(&[token], &mut writing, brief, wanted)?;
            speed.decode_passes += 1;
        }
        speed.decoded_tokens = writing.so_far.tokens.len() - written;
        speed.decode_seconds = started.elapsed().as_secs_f64() - speed.prompt_seconds;
        let Writing { so_far, bytes, mut forks } = writing;
        forks.sort_by(|a, b| a.surprise.total_cmp(&b.surprise));
        forks.truncate(MAX_FORKS);
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Ok(Completion { text, cut_off: pending.is_some(), surprise: so_far.surprise, forks, speed })
    }

    /// One pass over `known` and a guess at what follows. It keeps the guess as far as the model agrees, and returns
    /// the token that the model wrote next, or `None` at the end of the reply.
    fn advance(
        &mut self,
        known: &[LlamaToken],
        writing: &mut Writing,
        brief: &Brief,
        wanted: Wanted,
    ) -> Result<Option<LlamaToken>> {
        let vocabulary = self.model.vocab();
        let guess = guess::after(&writing.bytes, brief);
        let mut guessed = vocabulary.tokenize(&guess.text, false, false);
        // Such a model cannot forget a wrong guess.
        let can_guess = !self.model.is_recurrent() && !self.model.is_hybrid();
        let length = if can_guess { pass_length(known.len(), guessed.len(), guess.is_copy) } else { known.len() };
        guessed.truncate(length - known.len());
        let mut tokens = [known, &guessed].concat();
        tokens.resize(length, known[0]);
        let confirmed = self.cached.len() + known.len();
        self.pass(&tokens, known.len() - 1..known.len() + guessed.len(), wanted)?;
        for at in 0.. {
            let [Choice(token, surprise), rival] =
                likeliest(self.context.get_logits_ith((known.len() - 1 + at) as i32));
            let Writing { so_far, bytes, forks } = writing;
            if !vocabulary.is_eog(rival.0) {
                forks.push(Opening {
                    tokens: [&so_far.tokens[..], &[rival.0.0]].concat(),
                    surprise: so_far.surprise + rival.1,
                });
            }
            so_far.tokens.push(token.0);
            so_far.surprise += surprise;
            bytes.extend(vocabulary.token_to_piece(token, false, None));
            if vocabulary.is_eog(token) || reply::is_complete(&String::from_utf8_lossy(bytes)) {
                break;
            } else if guessed.get(at) != Some(&token) {
                return self.rewind(confirmed + at).map(|()| Some(token));
            }
        }
        Ok(None)
    }

    /// Forgets all but the first `length` tokens, or all where the model cannot forget a part.
    fn rewind(&mut self, length: usize) -> Result<()> {
        if length == self.cached.len() || self.context.clear_kv_cache_seq(Some(0), Some(length as u32), None)? {
            self.cached.truncate(length);
        } else {
            self.context.clear_kv_cache();
            self.cached.clear();
        }
        Ok(())
    }

    /// Appends `tokens` to the context, with logits for those at `outputs`.
    fn pass(&mut self, tokens: &[LlamaToken], outputs: Range<usize>, wanted: Wanted) -> Result<()> {
        ensure!(wanted(), "cancelled");
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        for (offset, token) in tokens.iter().enumerate() {
            batch.add(*token, (self.cached.len() + offset) as i32, &[0], outputs.contains(&offset))?;
        }
        self.context.decode(&mut batch)?;
        self.cached.extend(tokens);
        Ok(())
    }
}

/// The conversation in the model's chat template. The user's text cannot spell the template's control tokens.
fn tokenize(model: &LlamaModel, conversation: &[Message]) -> Result<Vec<LlamaToken>> {
    const MARKER: &str = "\u{1}";
    let (request, earlier) = conversation.split_last().context("the conversation is empty")?;
    let turns = earlier.iter().map(|turn| (&turn.role, turn.content.as_str())).chain([(&request.role, MARKER)]);
    let turns = turns.map(|(role, content)| LlamaChatMessage::new(role.clone(), content.to_owned()));
    let turns = turns.collect::<Result<Vec<_>, _>>()?;
    let template = model.chat_template(None).context("its file has no chat template")?;
    let text =
        model.apply_chat_template(&template, &turns, true).context("llama.cpp does not know its chat template")?;
    let (before, after) = text.split_once(MARKER).context("the chat template drops the request")?;
    let vocabulary = model.vocab();
    Ok([
        vocabulary.tokenize(before.as_bytes(), true, true),
        vocabulary.tokenize(request.content.as_bytes(), false, false),
        vocabulary.tokenize(after.as_bytes(), false, true),
    ]
    .concat())
}

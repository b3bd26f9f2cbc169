//! Greedy decoding, a guessed run of tokens at a time.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use llama_cpp_2::model::{LlamaChatMessage, LlamaModel};
use llama_cpp_2::token::LlamaToken;

use super::chat::{Brief, Message};
use super::context::Context;
use super::network::pass::Passes;
use super::weights::Weights;
use super::{Completion, Opening, Speed, Wanted, guess, reply};

/// Each takes 200 KB in a model of 1.7B. A tuned one needs no room for lessons.
const CONTEXT_TOKENS: usize = 768;
const TUNED_CONTEXT_TOKENS: usize = 512;
const MAX_REPLY_TOKENS: usize = 128;
/// More than any pass guesses.
const SPARE_TOKENS: usize = 32;
/// Small enough that a cancelled request stops soon.
pub(super) const BATCH_TOKENS: usize = 64;
const MAX_FORKS: usize = 2;

/// What takes tokens through a model, and remembers them.
pub(super) trait Decoder {
    /// How many tokens a pass had best take, of `known` ones, up to `guessed` more, and padding.
    fn pass_length(&self, known: usize, guessed: usize, is_copy: bool) -> usize;
    /// Takes in `tokens`, which stand from position `first` on, and works out logits for those at `outputs`.
    fn pass(&mut self, first: usize, tokens: &[LlamaToken], outputs: Range<usize>) -> Result<()>;
    /// The logits for what follows the token `at` in the last pass.
    fn logits(&self, at: usize) -> Result<Vec<f32>>;
    /// Forgets all but the first `length` tokens, or all where the model cannot forget a part. Returns how many are left.
    fn rewind(&mut self, length: usize) -> Result<usize>;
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

/// A reply as it grows.
struct Writing {
    so_far: Opening,
    bytes: Vec<u8>,
    forks: Vec<Opening>,
}

pub struct Engine<'a> {
    model: &'a LlamaModel,
    decoder: Box<dyn Decoder + 'a>,
    context_tokens: usize,
    is_tuned: bool,
    /// The tokens whose keys and values the decoder holds.
    cached: Vec<LlamaToken>,
}

impl<'a> Engine<'a> {
    pub fn new(weights: &'a mut Weights, threads: usize) -> Result<Self> {
        let Weights { model, lora, network, is_tuned } = weights;
        let context_tokens = if *is_tuned { TUNED_CONTEXT_TOKENS } else { CONTEXT_TOKENS };
        let decoder: Box<dyn Decoder> = match network {
            Some(network) => Box::new(Passes::new(network, threads)?),
            None => Box::new(Context::new(model, lora.as_mut(), context_tokens, threads)?),
        };
        Ok(Self { model, decoder, context_tokens, is_tuned: *is_tuned, cached: Vec::new() })
    }

    /// The model's reply to `brief`, going on from `opening`.
    pub fn complete(&mut self, brief: &Brief, opening: &Opening, wanted: Wanted) -> Result<Completion> {
        let started = Instant::now();
        let mut prompt = tokenize(self.model, &brief.conversation(self.is_tuned))?;
        ensure!(
            prompt.len() + MAX_REPLY_TOKENS + SPARE_TOKENS <= self.context_tokens,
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
        let length = self.decoder.pass_length(known.len(), guessed.len(), guess.is_copy);
        guessed.truncate(length - known.len());
        let mut tokens = [known, &guessed].concat();
        tokens.resize(length, known[0]);
        let confirmed = self.cached.len() + known.len();
        self.pass(&tokens, known.len() - 1..known.len() + guessed.len(), wanted)?;
        for at in 0.. {
            let [Choice(token, surprise), rival] = likeliest(&self.decoder.logits(known.len() - 1 + at)?);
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

    fn rewind(&mut self, length: usize) -> Result<()> {
        if length < self.cached.len() {
            self.cached.truncate(self.decoder.rewind(length)?);
        }
        Ok(())
    }

    fn pass(&mut self, tokens: &[LlamaToken], outputs: Range<usize>, wanted: Wanted) -> Result<()> {
        ensure!(wanted(), "cancelled");
        self.decoder.pass(self.cached.len(), tokens, outputs)?;
        self.cached.extend(tokens);
        Ok(())
    }
}

/// The conversation in the model's chat template. The user's text cannot spell the template's control tokens.
pub(super) fn tokenize(model: &LlamaModel, conversation: &[Message]) -> Result<Vec<LlamaToken>> {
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

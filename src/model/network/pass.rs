//! Taking tokens through the network.

use std::ops::Range;

use anyhow::Result;
use llama_cpp_2::token::LlamaToken;
use rayon::join;
use rayon::prelude::*;

use super::attention::{History, Positions};
use super::crew::Crew;
use super::matrix::{Inputs, SHARE, of_token};
use super::products::{BLOCK, Block, GROUP};
use super::{Layer, Network};
use crate::model::engine::Decoder;
use crate::model::vectors::{add_scaled, dot, dot_blocks, eights, exp, update};

/// With AVX-512, a pass of up to this many tokens takes no longer than fetching the weights.
const FREE_PASS: usize = 8;
/// The most tokens that are guessed from a draft.
const COPIED_TOKENS: usize = 12;
/// A token whose rough logit is further than this from the highest has no chance that matters.
const ROUGH_MARGIN: f32 = 8.0;

pub struct Passes<'a> {
    network: &'a Network,
    crew: Crew,
    /// For each layer and head.
    histories: Vec<Vec<History>>,
    /// Of the last pass: the tokens that have outputs, their final states and their rough logits.
    outputs: Range<usize>,
    states: Vec<Block>,
    rough_logits: Vec<Block>,
}

fn in_a_row(values: &[Block], token: usize, tokens: usize) -> Vec<f32> {
    of_token(values, token, tokens).copied().collect::<Vec<Block>>().into_flattened()
}

/// The values of `tokens`, block by block, and with the last repeated to fill its group.
fn in_blocks(tokens: &[Vec<f32>]) -> Vec<Block> {
    let padded = (0..tokens.len().next_multiple_of(GROUP)).map(|at| &tokens[at.min(tokens.len() - 1)]);
    (0..tokens[0].len() / BLOCK).flat_map(|block| padded.clone().map(move |token| token.as_chunks().0[block])).collect()
}

fn add(states: &mut [Block], change: &[Block]) {
    add_scaled(states.as_flattened_mut(), 1.0, change.as_flattened());
}

/// Multiplies `values` by the SiLU of `gates`.
fn gate((values, gates): (&mut Block, &Block)) {
    update(values, eights(gates), |values, gates| values * gates / (exp(-gates) + 1.0));
}

impl Network {
    fn normalised(&self, states: &[Block], weights: &[f32]) -> Vec<Block> {
        let tokens = states.len() * BLOCK / weights.len();
        let square = |token| dot_blocks(of_token(states, token, tokens).map(|block| (block, block)));
        let factor = |token| (square(token) / weights.len() as f32 + self.norm_epsilon).sqrt().recip();
        let (factors, mut results): (Vec<f32>, _) = ((0..tokens).map(factor).collect(), states.to_vec());
        for (blocks, weights) in results.chunks_mut(tokens).zip(weights.as_chunks::<BLOCK>().0) {
            for (block, factor) in blocks.iter_mut().zip(&factors) {
                update(block, eights(weights), |values, weights| values * *factor * weights);
            }
        }
        results
    }

    fn apply(&self, layer: &Layer, states: &mut [Block], positions: &Positions, histories: &mut [History]) {
        let inputs = &Inputs::new(self.normalised(states, &layer.attention_norm));
        let (queries, (keys, values)) =
            join(|| layer.query.apply(inputs), || join(|| layer.key.apply(inputs), || layer.value.apply(inputs)));
        add(states, &layer.mix.apply(&Inputs::new(positions.attend(&queries, &keys, &values, histories))));

        let inputs = &Inputs::new(self.normalised(states, &layer.inner_norm));
        let (mut wide, gates) = join(|| layer.widen.apply(inputs), || layer.gate.apply(inputs));
        wide.par_iter_mut().zip(&gates).with_min_len(SHARE).for_each(gate);
        add(states, &layer.narrow.apply(&Inputs::new(wide)));
    }
}

impl<'a> Passes<'a> {
    pub fn new(network: &'a Network, threads: usize) -> Result<Self> {
        Ok(Self {
            network,
            crew: Crew::new(threads)?,
            histories: vec![vec![History::default(); network.key_heads]; network.layers.len()],
            outputs: 0..0,
            states: Vec::new(),
            rough_logits: Vec::new(),
        })
    }
}

impl Decoder for Passes<'_> {
    fn pass_length(&self, known: usize, guessed: usize, is_copy: bool) -> usize {
        let wanted = if is_copy { guessed.min(COPIED_TOKENS) } else { 0 };
        (known + wanted).max(FREE_PASS.min(known + guessed)).next_multiple_of(GROUP)
    }

    fn pass(&mut self, first: usize, tokens: &[LlamaToken], outputs: Range<usize>) -> Result<()> {
        let network = self.network;
        let vectors = tokens.iter().map(|token| network.table.values(&network.embeddings, token.0.try_into()?));
        let mut states = in_blocks(&vectors.collect::<Result<Vec<_>>>()?);
        let length = tokens.len().next_multiple_of(GROUP);
        let positions = Positions::new(first, length, network.rotary_base);
        self.crew.run(|| {
            for (layer, histories) in network.layers.iter().zip(&mut self.histories) {
                network.apply(layer, &mut states, &positions, histories);
            }
            let wanted: Vec<_> = outputs.clone().map(|token| in_a_row(&states, token, length)).collect();
            if !wanted.is_empty() {
                self.states = network.normalised(&in_blocks(&wanted), &network.norm);
                self.rough_logits = network.rough_embeddings.apply(&Inputs::new(self.states.clone()));
            }
        });
        self.outputs = outputs;
        Ok(())
    }

    fn logits(&self, at: usize) -> Result<Vec<f32>> {
        let own = |values| in_a_row(values, at - self.outputs.start, self.outputs.len().next_multiple_of(GROUP));
        let (state, mut logits) = (own(&self.states), own(&self.rough_logits));
        let least = logits.iter().copied().fold(f32::MIN, f32::max) - ROUGH_MARGIN;
        for (token, logit) in logits.iter_mut().enumerate().filter(|(_, logit)| **logit > least) {
            *logit = dot(&self.network.table.values(&self.network.embeddings, token)?, &state);
        }
        Ok(logits)
    }

    /// Each pass overwrites what follows its first token.
    fn rewind(&mut self, length: usize) -> Result<usize> {
        Ok(length)
    }
}

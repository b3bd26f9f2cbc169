//! Attention with rotary positions, over the tokens so far.

use bytemuck::cast;
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use super::products::{BLOCK, Block};
use crate::model::vectors::attend;

pub const HEAD_WIDTH: usize = 2 * BLOCK;
type Head = [f32; HEAD_WIDTH];

/// One head's keys and values, token by token.
#[derive(Clone, Default)]
pub struct History {
    keys: Vec<f16>,
    values: Vec<f16>,
}

/// The places of a pass's tokens.
pub struct Positions {
    first: usize,
    /// For each token, the sine and cosine by which each pair of a head's values turns.
    turns: Vec<[(f32, f32); HEAD_WIDTH / 2]>,
}

impl Positions {
    pub fn new(first: usize, tokens: usize, base: f32) -> Self {
        let rates: [f32; HEAD_WIDTH / 2] =
            std::array::from_fn(|pair| base.powf(-2.0 * pair as f32 / HEAD_WIDTH as f32));
        let turns = (first..first + tokens).map(|position| rates.map(|rate| (position as f32 * rate).sin_cos()));
        Self { first, turns: turns.collect() }
    }

    /// Each token's values in `head`.
    fn tokens<'a>(&self, head: &'a [Block]) -> impl Iterator<Item = Head> + use<'a> {
        let (firsts, seconds) = head.split_at(self.turns.len());
        firsts.iter().zip(seconds).map(|(first, second)| cast([*first, *second]))
    }

    fn turned<'a>(&'a self, head: &'a [Block]) -> impl Iterator<Item = Head> {
        self.tokens(head).zip(&self.turns).map(|(mut values, turns)| {
            for ([x, y], (sin, cos)) in values.as_chunks_mut().0.iter_mut().zip(turns) {
                (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
            }
            values
        })
    }

    /// Puts `new` in place of all that `stored` has from these positions on, and returns the whole.
    fn store(&self, stored: &mut Vec<f16>, new: impl Iterator<Item = Head>) -> Vec<f32> {
        stored.resize((self.first + self.turns.len()) * HEAD_WIDTH, f16::ZERO);
        let places = stored.chunks_mut(HEAD_WIDTH).skip(self.first);
        places.zip(new).for_each(|(place, head)| place.convert_from_f32_slice(&head));
        stored.to_f32_vec()
    }

    /// Several heads of `queries` may share one of `keys`, `values` and `histories`.
    pub fn attend(&self, queries: &[Block], keys: &[Block], values: &[Block], histories: &mut [History]) -> Vec<Block> {
        let (tokens, shared) = (self.turns.len(), queries.len() / histories.len());
        let mut results = vec![[0.0; BLOCK]; queries.len()];
        let heads = (histories, keys.par_chunks(2 * tokens), values.par_chunks(2 * tokens), queries.par_chunks(shared));
        results.par_chunks_mut(shared).zip(heads).with_max_len(1).for_each(
            |(results, (history, keys, values, queries))| {
                let keys = self.store(&mut history.keys, self.turned(keys));
                let values = self.store(&mut history.values, self.tokens(values));
                let (keys, values): (&[Head], &[Head]) = (keys.as_chunks().0, values.as_chunks().0);
                for (results, queries) in results.chunks_mut(2 * tokens).zip(queries.chunks(2 * tokens)) {
                    for (token, query) in self.turned(queries).enumerate() {
                        let mixed = attend(&query, &keys[..=self.first + token], values);
                        [results[token], results[tokens + token]] = cast(mixed);
                    }
                }
            },
        );
        results
    }
}

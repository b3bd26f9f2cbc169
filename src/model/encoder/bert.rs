//! The encoder's network. llama.cpp runs it too, but slower, and with 25 MB of tables that only a language model needs.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;

use super::linear::{Inputs, Linear};
use super::merge::{BLOCKS, Base, INNER_WIDTH, LINEAR_LAYERS, prepare};
use super::pieces::{CLOSING, OPENING, Pieces};
use super::{Vector, WIDTH};
use crate::model::vectors::{attend, dot};

/// The longest input that training saw.
const MAX_PIECES: usize = 48;
const HEAD_WIDTH: usize = 32;
const NORM_EPSILON: f32 = 1e-12;

struct Norm {
    weights: Vec<f32>,
    biases: Vec<f32>,
}

struct Block {
    /// In the order of `LINEAR_LAYERS`.
    linear: Vec<Linear>,
    attention_norm: Norm,
    output_norm: Norm,
}

pub(super) struct Bert {
    /// The pieces' vectors are half of the model, so each is read from here when it is needed.
    base: Base,
    pieces: Pieces,
    /// What is added to the piece at each position.
    positions: Vec<f32>,
    norm: Norm,
    blocks: Vec<Block>,
}

impl Norm {
    fn read(base: &Base, name: &str) -> Result<Self> {
        let part = |part: &str| base.all(&format!("{name}.LayerNorm.{part}"));
        Ok(Self { weights: part("weight")?, biases: part("bias")? })
    }

    /// Adds `change` to `states`, and normalises each.
    fn add(&self, states: &mut [f32], change: &[f32]) {
        states.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        for state in states.chunks_mut(WIDTH) {
            let mean = dot(state, &[1.0; WIDTH]) / WIDTH as f32;
            state.iter_mut().for_each(|value| *value -= mean);
            let factor = (dot(state, state) / WIDTH as f32 + NORM_EPSILON).sqrt().recip();
            for ((value, weight), bias) in state.iter_mut().zip(&self.weights).zip(&self.biases) {
                *value = *value * factor * weight + bias;
            }
        }
    }
}

/// `x` times the normal distribution up to `x`, by formula 7.1.28 of Abramowitz and Stegun, which needs no exponential.
fn gelu(x: f32) -> f32 {
    let z = (x.abs() * std::f32::consts::FRAC_1_SQRT_2).min(6.0);
    let terms = [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    let tail = 0.5 / terms.iter().fold(0.0_f32, |sum, term| sum * z + term).powi(16);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

fn attention(queries: &[f32], keys: &[f32], values: &[f32]) -> Vec<f32> {
    let [queries, keys, values] = [queries, keys, values].map(|it| it.as_chunks::<HEAD_WIDTH>().0);
    let heads = WIDTH / HEAD_WIDTH;
    let mix = |(at, query): (usize, _)| {
        attend(query, keys[at % heads..].iter().step_by(heads), values[at % heads..].iter().step_by(heads))
    };
    queries.iter().enumerate().map(mix).collect::<Vec<_>>().into_flattened()
}

impl Block {
    fn apply(&self, states: &mut [f32]) {
        let [query, key, value, mix, widen, narrow] = &self.linear[..] else { return };
        let inputs = Inputs::new(states, WIDTH);
        let attended = attention(&query.apply(&inputs), &key.apply(&inputs), &value.apply(&inputs));
        self.attention_norm.add(states, &mix.apply(&Inputs::new(&attended, WIDTH)));
        let mut wide = widen.apply(&Inputs::new(states, WIDTH));
        wide.iter_mut().for_each(|value| *value = gelu(*value));
        self.output_norm.add(states, &narrow.apply(&Inputs::new(&wide, INNER_WIDTH)));
    }
}

impl Bert {
    pub fn load(folder: &Path) -> Result<Self> {
        let (mut merged, base) = (File::open(prepare(folder)?)?, Base::open(folder)?);
        let block = |number: usize| {
            let name = format!("encoder.layer.{number}");
            let linear = |(layer, _, columns)| {
                Ok(Linear::read(&mut merged, columns, base.all(&format!("{name}.{layer}.bias"))?)?)
            };
            Ok(Block {
                linear: LINEAR_LAYERS.into_iter().map(linear).collect::<Result<_>>()?,
                attention_norm: Norm::read(&base, &format!("{name}.attention.output"))?,
                output_norm: Norm::read(&base, &format!("{name}.output"))?,
            })
        };
        let blocks = (0..BLOCKS).map(block).collect::<Result<_>>()?;
        let sentence = base.part("embeddings.token_type_embeddings.weight", 0..WIDTH)?;
        let mut positions = base.part("embeddings.position_embeddings.weight", 0..MAX_PIECES * WIDTH)?;
        positions.iter_mut().zip(sentence.iter().cycle()).for_each(|(value, shift)| *value += shift);
        let pieces = Pieces::new(&fs::read_to_string(folder.join("vocab.txt"))?);
        Ok(Self { pieces, positions, norm: Norm::read(&base, "embeddings")?, blocks, base })
    }

    /// The sum of all pieces' states, and the state of the first piece of each word.
    pub fn read(&self, words: &[String]) -> Result<(Vector, Vec<Vector>)> {
        let (mut pieces, mut firsts) = (vec![OPENING], Vec::new());
        for word in words {
            firsts.extend(Some(pieces.len()).filter(|first| *first < MAX_PIECES - 1));
            pieces.extend(self.pieces.of(word));
        }
        pieces.truncate(MAX_PIECES - 1);
        pieces.push(CLOSING);
        let vector =
            |piece: usize| self.base.part("embeddings.word_embeddings.weight", piece * WIDTH..(piece + 1) * WIDTH);
        let mut states = pieces.into_iter().map(vector).collect::<Result<Vec<_>>>()?.concat();
        self.norm.add(&mut states, &self.positions);
        self.blocks.iter().for_each(|block| block.apply(&mut states));
        let states: &[Vector] = states.as_chunks().0;
        let sum = std::array::from_fn(|at| states.iter().map(|state| state[at]).sum());
        Ok((sum, firsts.into_iter().map(|first| states[first]).collect()))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn gelu_has_its_tabled_values() {
        for (x, expected) in [(-50.0, 0.0), (-1.0, -0.158_655), (0.0, 0.0), (0.5, 0.345_731), (2.0, 1.954_5)] {
            assert!((super::gelu(x) - expected).abs() < 1e-5, "{x}");
        }
    }
}

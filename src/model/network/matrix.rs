//! A matrix of Q4_0 weights, with our adapter's change to it.
//!
//! A pass's values go block by block, and in each token by token. So each strip of a matrix writes one run of them.

use anyhow::Result;
use bytemuck::{cast, zeroed_vec};
use rayon::prelude::*;

use super::products::{BLOCK, Block, Input, Kernel, Tile, WEIGHT_OFFSET};
use crate::model::adapter::Factors;
use crate::model::vectors::{add_scaled, dot_blocks, nearest_whole, scale};

/// In a file, a block is its scale and then its nibbles.
const STORED_BYTES: usize = 2 + BLOCK / 2;
/// Fewer blocks than this are not worth handing to another thread.
pub const SHARE: usize = 256;

/// The values of some tokens, and the same in whole numbers.
pub struct Inputs {
    values: Vec<Block>,
    whole: Vec<Input>,
}

pub struct Matrix {
    /// Strip by strip.
    tiles: Vec<Tile>,
    blocks_in_row: usize,
    change: Option<Factors>,
    kernel: Kernel,
}

fn quantise(block: &Block) -> Input {
    let scale = scale(block, f32::from(i8::MAX));
    let (factor, mut values) = (scale.recip(), [0; BLOCK]);
    values.iter_mut().zip(block).for_each(|(whole, value)| *whole = nearest_whole(value * factor) as i8);
    let correction = -WEIGHT_OFFSET * values.iter().map(|value| i32::from(*value)).sum::<i32>();
    Input { values: cast(values), correction, scale }
}

/// The blocks of one of `tokens`.
pub fn of_token(values: &[Block], token: usize, tokens: usize) -> impl Iterator<Item = &Block> {
    values.chunks_exact(tokens).map(move |blocks| &blocks[token])
}

impl Inputs {
    pub fn new(values: Vec<Block>) -> Self {
        Self { whole: values.par_iter().with_min_len(SHARE).map(quantise).collect(), values }
    }
}

impl Matrix {
    /// `read` gives the Q4_0 bytes of the strip that starts at a row.
    pub fn new(
        [rows, columns]: [usize; 2],
        read: impl Fn(usize) -> Result<Vec<u8>> + Sync,
        change: Option<Factors>,
        kernel: Kernel,
    ) -> Result<Self> {
        let blocks_in_row = columns / BLOCK;
        let mut tiles: Vec<Tile> = zeroed_vec(rows / BLOCK * blocks_in_row);
        tiles.par_chunks_mut(blocks_in_row).enumerate().try_for_each(|(number, strip)| {
            let bytes = read(number * BLOCK)?;
            for (row, blocks) in bytes.as_chunks::<STORED_BYTES>().0.chunks(blocks_in_row).enumerate() {
                for (tile, [low, high, nibbles @ ..]) in strip.iter_mut().zip(blocks) {
                    tile.scales[row] = u16::from_le_bytes([*low, *high]);
                    tile.nibbles.iter_mut().zip(nibbles.as_chunks().0).for_each(|(step, four)| step[row] = *four);
                }
            }
            anyhow::Ok(())
        })?;
        Ok(Self { tiles, blocks_in_row, change, kernel })
    }

    pub fn apply(&self, inputs: &Inputs) -> Vec<Block> {
        let tokens = inputs.values.len() / self.blocks_in_row;
        let reduce = |down: &Vec<f32>| -> Vec<f32> {
            (0..tokens).map(|at| dot_blocks(of_token(&inputs.values, at, tokens).zip(down.as_chunks().0))).collect()
        };
        let ranks = self.change.iter().flat_map(|change| change.down.iter().map(reduce).zip(&change.up));
        let ranks: Vec<_> = ranks.collect();
        let mut results = zeroed_vec(self.tiles.len() / self.blocks_in_row * tokens);
        results.par_chunks_mut(tokens).with_max_len(2).enumerate().for_each(|(strip, outputs): (_, &mut [Block])| {
            (self.kernel)(&self.tiles[strip * self.blocks_in_row..], &inputs.whole, outputs);
            for (reduced, up) in &ranks {
                let up = &up[strip * BLOCK..][..BLOCK];
                outputs.iter_mut().zip(reduced).for_each(|(output, factor)| add_scaled(output, *factor, up));
            }
        });
        results
    }
}

#[cfg(test)]
mod tests {
    use llama_cpp_sys_2::GGML_TYPE_Q4_0;

    use super::super::products::kernels;
    use super::*;
    use crate::model::gguf;
    use crate::model::vectors::dot;

    #[test]
    fn every_kernel_gives_the_same_products_and_those_are_close_to_exact() {
        let (rows, columns, tokens) = (64, 96, 8);
        let mut chance = fastrand::Rng::with_seed(3);
        let mut numbers = |count: usize| (0..count).map(|_| chance.f32() - 0.5).collect::<Vec<f32>>();
        let (mut weights, mut values) = (numbers(rows * columns), numbers(tokens * columns));
        let (down, up) = (numbers(columns), numbers(rows));
        // The largest sums that there can be, and a token with no scale.
        weights[..columns]
            .iter_mut()
            .enumerate()
            .for_each(|(at, weight)| *weight = if at % BLOCK == 0 { -0.5 } else { 0.49 });
        values[..columns].fill(0.5);
        values[columns..2 * columns].fill(0.0);
        let read = |row: usize| Ok(gguf::quantise(GGML_TYPE_Q4_0, &weights[row * columns..][..BLOCK * columns]));
        let stored = gguf::dequantise(GGML_TYPE_Q4_0, &gguf::quantise(GGML_TYPE_Q4_0, &weights));
        let blocks =
            (0..columns / BLOCK).flat_map(|block| values.chunks(columns).map(move |token| token.as_chunks().0[block]));
        let inputs = Inputs::new(blocks.collect());
        let products = |kernel| {
            let change = Factors { down: vec![down.clone()], up: vec![up.clone()] };
            Matrix::new([rows, columns], read, Some(change), kernel).unwrap().apply(&inputs)
        };
        let all: Vec<_> = kernels().into_iter().map(products).collect();
        assert!(all.windows(2).all(|pair| pair[0] == pair[1]));
        for results in all {
            for (token, values) in values.chunks(columns).enumerate() {
                for (row, weights) in stored.chunks(columns).enumerate() {
                    let exact = dot(weights, values) + dot(&down, values) * up[row];
                    let result = results[row / BLOCK * tokens + token][row % BLOCK];
                    assert!((result - exact).abs() < 0.02, "row {row}, token {token}: {result} for {exact}");
                }
            }
        }
    }
}

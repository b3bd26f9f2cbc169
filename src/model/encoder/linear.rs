//! A linear layer in whole numbers: weights of 8 bits with a scale for each output, and inputs of 14.

use std::io::{self, Read, Write};

use bytemuck::{cast_slice, cast_slice_mut};

use super::products::{GROUP, PANEL, Pairs, STRIP, products};
use crate::model::vectors::{nearest_whole, scale};

/// The largest input. The widest layer's sums then still fit in 32 bits.
const INPUT_RANGE: f32 = 8191.0;

/// Inputs in whole numbers, which stand one after the other.
pub(super) struct Inputs {
    whole: Vec<i16>,
    scales: Vec<f32>,
}

pub(super) struct Linear {
    /// Panel by panel, and in each from the first columns to the last.
    weights: Vec<Pairs>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Inputs {
    pub fn new(values: &[f32], width: usize) -> Self {
        let scales: Vec<f32> = values.chunks(width).map(|input| scale(input, INPUT_RANGE)).collect();
        let mut whole = Vec::with_capacity(values.len() + GROUP * width);
        for (input, factor) in values.chunks(width).zip(scales.iter().map(|scale| scale.recip())) {
            whole.extend(input.iter().map(|value| nearest_whole(value * factor)));
        }
        whole.resize(scales.len().next_multiple_of(GROUP) * width, 0);
        Self { whole, scales }
    }
}

impl Linear {
    /// Stores the weights `rows`, one for each output, as `read` takes them.
    pub fn write(rows: &[Vec<f32>], file: &mut impl Write) -> io::Result<()> {
        let scales: Vec<f32> = rows.iter().map(|row| scale(row, f32::from(i8::MAX))).collect();
        let weight = |row: usize, column: usize| (rows[row][column] / scales[row]).round() as i8;
        let places = (0..rows.len())
            .step_by(PANEL)
            .flat_map(|row| (0..rows[0].len()).step_by(2).map(move |column| (row, column)));
        let pairs = |(row, column)| std::array::from_fn(|at| [weight(row + at, column), weight(row + at, column + 1)]);
        file.write_all(cast_slice(&places.map(pairs).collect::<Vec<Pairs>>()))?;
        file.write_all(cast_slice(&scales))
    }

    pub fn stored_bytes(outputs: usize, columns: usize) -> usize {
        outputs * (columns + size_of::<f32>())
    }

    pub fn read(file: &mut impl Read, columns: usize, biases: Vec<f32>) -> io::Result<Self> {
        let (mut weights, mut scales) =
            (bytemuck::zeroed_vec(biases.len() / PANEL * columns / 2), vec![0.0; biases.len()]);
        file.read_exact(cast_slice_mut(&mut weights))?;
        file.read_exact(cast_slice_mut(&mut scales))?;
        Ok(Self { weights, scales, biases })
    }

    /// The outputs for each input, one after the other.
    pub fn apply(&self, inputs: &Inputs) -> Vec<f32> {
        let (outputs, pairs) = (self.biases.len(), self.weights.len() * PANEL / self.biases.len());
        let groups = inputs.whole.as_chunks().0.chunks(GROUP * pairs);
        let (share, mut results) = ((STRIP * pairs).div_ceil(groups.len()), vec![0.0; inputs.scales.len() * outputs]);
        for (strip, weights) in self.weights.chunks(STRIP * pairs).enumerate() {
            // While each group is computed, its share of the next strip is fetched.
            let mut ahead = self.weights[(strip + 1) * weights.len()..].chunks(share);
            let targets = inputs.scales.chunks(GROUP).zip(results.chunks_mut(GROUP * outputs));
            for (group, (scales, results)) in groups.clone().zip(targets) {
                let group = std::array::from_fn(|at| &group[at * pairs..][..pairs]);
                let sums = products(weights, group, ahead.next().unwrap_or_default());
                for (sums, first) in sums.iter().zip((strip * STRIP * PANEL..).step_by(PANEL)) {
                    let (own_scales, biases) = (&self.scales[first..][..PANEL], &self.biases[first..][..PANEL]);
                    for ((sums, scale), result) in sums.iter().zip(scales).zip(results.chunks_mut(outputs)) {
                        let values: [f32; PANEL] =
                            std::array::from_fn(|at| sums[at] as f32 * scale * own_scales[at] + biases[at]);
                        result[first..][..PANEL].copy_from_slice(&values);
                    }
                }
            }
        }
        results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_comes_close_to_the_exact_products() {
        let mut chance = fastrand::Rng::with_seed(1);
        let mut numbers = |count: usize| (0..count).map(|_| chance.f32() - 0.5).collect::<Vec<f32>>();
        let mut rows: Vec<Vec<f32>> = (0..128).map(|_| numbers(1536)).collect();
        let (biases, mut inputs, mut stored) = (numbers(128), numbers(5 * 1536), Vec::new());
        // The largest sum that there can be.
        rows[0].fill(0.5);
        inputs[..1536].fill(0.5);
        Linear::write(&rows, &mut stored).unwrap();
        assert_eq!(stored.len(), Linear::stored_bytes(128, 1536));
        let results = Linear::read(&mut &stored[..], 1536, biases.clone()).unwrap().apply(&Inputs::new(&inputs, 1536));
        assert_eq!(results.len(), 5 * 128);
        for (at, result) in results.iter().enumerate() {
            let exact: f32 = rows[at % 128].iter().zip(&inputs[at / 128 * 1536..]).map(|(a, b)| a * b).sum();
            assert!((result - exact - biases[at % 128]).abs() < 0.07, "{at}: {result} for {exact}");
        }
    }
}

//! A linear layer in whole numbers: weights of 8 bits with a scale for each output, and inputs of 14.

use std::io::{self, Read, Write};

use bytemuck::{cast, cast_slice, cast_slice_mut};
use wide::{i16x16, i32x8};

/// The outputs and the inputs that are computed together.
const PANEL: usize = 16;
const GROUP: usize = 4;
/// The largest input. The widest layer's sums then still fit in 32 bits.
const INPUT_RANGE: f32 = 8191.0;

/// For each output of a panel, its weights for two columns.
type Pairs = [[i8; 2]; PANEL];

pub(super) struct Linear {
    /// Panel by panel, and in each from the first columns to the last.
    weights: Vec<Pairs>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

/// What `values` are divided by to fill `range`.
fn scale(values: &[f32], range: f32) -> f32 {
    // Of floats with no sign, the bits are in the same order, and their maximum is a vector instruction.
    let largest = values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
    f32::from_bits(largest).max(f32::MIN_POSITIVE * range) / range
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

    /// The outputs for `inputs`, which stand one after the other, as do these.
    pub fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let (outputs, pairs) = (self.biases.len(), self.weights.len() * PANEL / self.biases.len());
        let (mut whole, mut scales) =
            (vec![[[0_i16; 2]; GROUP]; (inputs.len() / 2 / pairs).div_ceil(GROUP) * pairs], Vec::new());
        for (number, input) in inputs.chunks(2 * pairs).enumerate() {
            scales.push(scale(input, INPUT_RANGE));
            let factor = scales[number].recip();
            for (target, pair) in whole[number / GROUP * pairs..].iter_mut().zip(input.as_chunks::<2>().0) {
                target[number % GROUP] = pair.map(|value| (value * factor + 0.5_f32.copysign(value)) as i16);
            }
        }
        let mut results = vec![0.0; scales.len() * outputs];
        for (panel, first) in self.weights.chunks(pairs).zip((0..).step_by(PANEL)) {
            let (own_scales, biases) = (&self.scales[first..][..PANEL], &self.biases[first..][..PANEL]);
            let sums = whole.chunks(pairs).flat_map(|group| products(panel, group));
            for ((sums, scale), result) in sums.zip(&scales).zip(results.chunks_mut(outputs)) {
                let values: [f32; PANEL] =
                    std::array::from_fn(|at| sums[at] as f32 * scale * own_scales[at] + biases[at]);
                result[first..][..PANEL].copy_from_slice(&values);
            }
        }
        results
    }
}

/// Nearly all of the encoder's time is spent here.
fn products(panel: &[Pairs], group: &[[[i16; 2]; GROUP]]) -> [[i32; PANEL]; GROUP] {
    let mut sums = [[i32x8::ZERO; 2]; GROUP];
    for (weights, inputs) in panel.iter().zip(group) {
        let [low, high]: [[i8; 16]; 2] = cast(*weights);
        let (low, high) = (i16x16::from_i8x16(cast(low)), i16x16::from_i8x16(cast(high)));
        for (sums, pair) in sums.iter_mut().zip(inputs) {
            let pair: i16x16 = cast(i32x8::splat(cast(*pair)));
            *sums = [sums[0] + low.dot(pair), sums[1] + high.dot(pair)];
        }
    }
    cast(sums)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_comes_close_to_the_exact_products() {
        let mut chance = fastrand::Rng::with_seed(1);
        let mut numbers = |count: usize| (0..count).map(|_| chance.f32() - 0.5).collect::<Vec<f32>>();
        let mut rows: Vec<Vec<f32>> = (0..32).map(|_| numbers(1536)).collect();
        let (biases, mut inputs, mut stored) = (numbers(32), numbers(5 * 1536), Vec::new());
        // The largest sum that there can be.
        rows[0].fill(0.5);
        inputs[..1536].fill(0.5);
        Linear::write(&rows, &mut stored).unwrap();
        assert_eq!(stored.len(), Linear::stored_bytes(32, 1536));
        let results = Linear::read(&mut &stored[..], 1536, biases.clone()).unwrap().apply(&inputs);
        assert_eq!(results.len(), 5 * 32);
        for (at, result) in results.iter().enumerate() {
            let exact: f32 = rows[at % 32].iter().zip(&inputs[at / 32 * 1536..]).map(|(a, b)| a * b).sum();
            assert!((result - exact - biases[at % 32]).abs() < 0.07, "{at}: {result} for {exact}");
        }
    }
}

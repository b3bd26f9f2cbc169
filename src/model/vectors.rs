//! Arithmetic that both of our networks need. Every width is a multiple of 32.

use std::iter::repeat;

use bytemuck::cast;
use wide::f32x8;

/// Adding this leaves a float no bits for a fraction, and the nearest whole number in its lowest ones.
const ROUNDER: f32 = 12_582_912.0;

/// `values` eight at a time. Left to itself, the compiler would gather them across its outer loop.
#[inline]
pub fn eights(values: &[f32]) -> impl Iterator<Item = f32x8> {
    values.as_chunks().0.iter().copied().map(f32x8::from_array)
}

/// Sets each eight of `targets` to what `change` makes of them and of the next of `others`.
#[inline]
pub fn update<T>(targets: &mut [f32], others: impl Iterator<Item = T>, change: impl Fn(f32x8, T) -> f32x8) {
    for (target, other) in targets.as_chunks_mut().0.iter_mut().zip(others) {
        *target = change(f32x8::from_array(*target), other).to_array();
    }
}

/// Adds `factor` times `values` to `sums`.
#[inline]
pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    update(sums, eights(values), |sum, value| sum + value * factor);
}

/// The dot product of pairs of blocks.
#[inline]
pub fn dot_blocks<'a>(pairs: impl Iterator<Item = (&'a [f32; 32], &'a [f32; 32])>) -> f32 {
    let mut sums = [f32x8::ZERO; 4];
    for (a, b) in pairs {
        let [a, b]: [[f32x8; 4]; 2] = [cast(*a), cast(*b)];
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_add()
}

#[inline]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    dot_blocks(a.as_chunks().0.iter().zip(b.as_chunks().0))
}

pub fn softmax(mut logits: Vec<f32>) -> Vec<f32> {
    let count = logits.len();
    logits.resize(count.next_multiple_of(8), f32::MIN);
    let highest =
        eights(&logits).fold(f32x8::splat(f32::MIN), f32x8::max).to_array().into_iter().fold(f32::MIN, f32::max);
    update(&mut logits, repeat(highest), |logits, highest| exp(logits - highest));
    let total = eights(&logits).sum::<f32x8>().reduce_add();
    update(&mut logits, repeat(total.recip()), |weights, factor| weights * factor);
    logits.truncate(count);
    logits
}

/// It neither overflows nor gives the tiny numbers on which arithmetic is slow.
#[inline]
pub fn exp(powers: f32x8) -> f32x8 {
    powers.max(f32x8::splat(-60.0)).min(f32x8::splat(60.0)).exp()
}

/// The mean of `values`, each weighed by how well its key suits `query`.
pub fn attend<'a, const WIDTH: usize>(
    query: &[f32; WIDTH],
    keys: impl IntoIterator<Item = &'a [f32; WIDTH]>,
    values: impl IntoIterator<Item = &'a [f32; WIDTH]>,
) -> [f32; WIDTH] {
    let keys = keys.into_iter();
    // With room for `softmax`'s padding: growing it takes the allocator's lock, which other threads may share.
    let (mut scores, mut mean) = (Vec::with_capacity(keys.size_hint().0.next_multiple_of(8)), [0.0; WIDTH]);
    scores.extend(keys.map(|key| dot(query, key) * (WIDTH as f32).sqrt().recip()));
    for (share, value) in softmax(scores).into_iter().zip(values) {
        add_scaled(&mut mean, share, value);
    }
    mean
}

/// What `values` are divided by to fill `range`.
#[inline]
pub fn scale(values: &[f32], range: f32) -> f32 {
    // Of floats with no sign, the bits are in the same order, and their maximum is a vector instruction.
    let largest = values.iter().map(|value| value.abs().to_bits()).fold(0, u32::max);
    f32::from_bits(largest).max(f32::MIN_POSITIVE * range) / range
}

/// The nearest whole number to a `value` that fits. Unlike `round` and `as`, this is a vector instruction.
#[inline]
pub fn nearest_whole(value: f32) -> i16 {
    (value + ROUNDER).to_bits() as i16
}

#[cfg(test)]
mod tests {
    #[test]
    fn softmax_takes_any_number_of_logits_however_far_apart() {
        let shares = super::softmax(vec![1000.0, -1000.0, 1000.0 + 3_f32.ln()]);
        assert!(
            shares.len() == 3 && shares.iter().zip([0.25, 0.0, 0.75]).all(|(a, b)| (a - b).abs() < 1e-4),
            "{shares:?}"
        );
    }
}

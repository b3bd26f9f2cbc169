//! The whole-number products in which the encoder spends nearly all of its time. The instructions are chosen as it
//! runs, so that a portable build is as quick, and all give the same sums.

use bytemuck::{Pod, cast};
use wide::{i16x16, i32x8};

/// The outputs that share a vector, the panels of a strip, and the inputs that are computed together.
pub(super) const PANEL: usize = 16;
pub(super) const STRIP: usize = 4;
pub(super) const GROUP: usize = 4;

/// For each output of a panel, its weights for two columns.
pub(super) type Pairs = [[i8; 2]; PANEL];
/// For each input, its values two by two.
pub(super) type Group<'a> = [&'a [[i16; 2]]; GROUP];
pub(super) type Sums = [[[i32; PANEL]; GROUP]; STRIP];

/// The product of each panel of `strip` with each input. Meanwhile the weights `ahead` are fetched from memory.
pub(super) fn products(strip: &[Pairs], group: Group, ahead: &[Pairs]) -> Sums {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni") {
        // SAFETY: the CPU has these instructions.
        return unsafe { x86::with_avx512(strip, group, ahead) };
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: likewise.
        return unsafe { x86::with_avx2(strip, group, ahead) };
    }
    let _ = ahead;
    portably(strip, group)
}

fn portably(strip: &[Pairs], group: Group) -> Sums {
    let widen = |weights: Pairs| cast::<_, [[i8; 16]; 2]>(weights).map(|half| i16x16::from_i8x16(cast(half)));
    let add = |sums: [i32x8; 2], weights: [i16x16; 2], pair: i32| {
        let pair: i16x16 = cast(i32x8::splat(pair));
        [sums[0] + weights[0].dot(pair), sums[1] + weights[1].dot(pair)]
    };
    accumulate::<1, _, _>(strip, group, widen, add, |_| {})
}

/// Takes `TOGETHER` panels at once, as far as the registers allow. `fetch` is called with the number of each step.
#[inline(always)]
fn accumulate<const TOGETHER: usize, Vector: Pod, Weights: Copy>(
    strip: &[Pairs],
    group: Group,
    widen: impl Fn(Pairs) -> Weights,
    add: impl Fn(Vector, Weights, i32) -> Vector,
    fetch: impl Fn(usize),
) -> Sums {
    let length = group[0].len();
    let (group, mut results) = (group.map(|input| &input[..length]), [[[0; PANEL]; GROUP]; STRIP]);
    for (round, results) in results.as_chunks_mut::<TOGETHER>().0.iter_mut().enumerate() {
        let panels: [&[Pairs]; TOGETHER] =
            std::array::from_fn(|at| &strip[(round * TOGETHER + at) * length..][..length]);
        let mut sums = [[Vector::zeroed(); GROUP]; TOGETHER];
        for column in 0..length {
            fetch(round * length + column);
            for panel in 0..TOGETHER {
                let weights = widen(panels[panel][column]);
                for input in 0..GROUP {
                    sums[panel][input] = add(sums[panel][input], weights, cast(group[input][column]));
                }
            }
        }
        *results = sums.map(cast);
    }
    results
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Group, Pairs, STRIP, Sums, accumulate, cast};

    /// Two `Pairs` fill a line of the cache.
    #[inline(always)]
    fn fetch(ahead: &[Pairs], step: usize) {
        if let Some(weights) = ahead.get(2 * step) {
            // SAFETY: every x86-64 has it, and it reads nothing.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(weights.as_ptr().cast()) }
        }
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    pub fn with_avx512(strip: &[Pairs], group: Group, ahead: &[Pairs]) -> Sums {
        let add = |sums, weights, pair| _mm512_dpwssd_epi32(sums, weights, _mm512_set1_epi32(pair));
        accumulate::<STRIP, _, _>(strip, group, |it| _mm512_cvtepi8_epi16(cast(it)), add, |step| fetch(ahead, step))
    }

    #[target_feature(enable = "avx2")]
    pub fn with_avx2(strip: &[Pairs], group: Group, ahead: &[Pairs]) -> Sums {
        let widen = |weights: Pairs| {
            let [low, high] = cast(weights);
            [_mm256_cvtepi8_epi16(low), _mm256_cvtepi8_epi16(high)]
        };
        let add = |sums: [__m256i; 2], weights: [__m256i; 2], pair| {
            let add =
                |half: usize| _mm256_add_epi32(sums[half], _mm256_madd_epi16(weights[half], _mm256_set1_epi32(pair)));
            [add(0), add(1)]
        };
        accumulate::<1, _, _>(strip, group, widen, add, |step| fetch(ahead, step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_sums() {
        let mut chance = fastrand::Rng::with_seed(2);
        let strip: Vec<Pairs> =
            (0..STRIP * 24).map(|_| std::array::from_fn(|_| [chance.i8(..), chance.i8(..)])).collect();
        let inputs: Vec<[i16; 2]> = (0..GROUP * 24).map(|_| [0; 2].map(|_| chance.i16(-8191..=8191))).collect();
        let group = std::array::from_fn(|at| &inputs[at * 24..][..24]);
        assert_eq!(products(&strip, group, &strip), portably(&strip, group));
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            assert_eq!(unsafe { x86::with_avx2(&strip, group, &[]) }, portably(&strip, group));
        }
    }
}

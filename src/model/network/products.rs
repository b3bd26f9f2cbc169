//! The products of 4-bit weights with 8-bit inputs, in which a language model spends nearly all of its time. The
//! instructions are chosen as it runs, and all give the same results.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use bytemuck::{Pod, Zeroable};

/// The values that share a scale. It is also the number of rows in a strip, so a strip's outputs are one block.
pub const BLOCK: usize = 32;
/// The tokens that are computed together.
pub const GROUP: usize = 4;
/// What Q4_0 adds to a weight, so that it has no sign.
pub const WEIGHT_OFFSET: i32 = 8;

pub type Block = [f32; BLOCK];

/// One Q4_0 block of each row in a strip.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile {
    /// Four bytes of each row in turn, and then the next four. Byte `n` of a row holds its weights `n` and `n + 16`.
    pub nibbles: [[[u8; 4]; BLOCK]; 4],
    /// In half precision.
    pub scales: [u16; BLOCK],
}

/// A block of one token's inputs, in whole numbers.
#[derive(Clone, Copy)]
pub struct Input {
    pub values: [[i8; 4]; BLOCK / 4],
    /// What takes `WEIGHT_OFFSET` out of a sum again.
    pub correction: i32,
    pub scale: f32,
}

/// Sets `outputs`, one for each token, to the products of the first strip in `tiles` with `inputs`, which go block by
/// block and in each token by token. Meanwhile the next strip is fetched from memory.
pub type Kernel = fn(tiles: &[Tile], inputs: &[Input], outputs: &mut [Block]);

/// The kernels that this CPU can run, the fastest first.
pub fn kernels() -> Vec<Kernel> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c") {
        // SAFETY: each is handed out only where the CPU has its instructions.
        let all: [(bool, Kernel); 3] = unsafe {
            [
                (is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni"), |a, b, c| {
                    x86::with_avx512(a, b, c)
                }),
                (is_x86_feature_detected!("avxvnni"), |a, b, c| x86::with_vnni(a, b, c)),
                (true, |a, b, c| x86::with_avx2(a, b, c)),
            ]
        };
        return all.into_iter().filter_map(|(is_present, kernel)| is_present.then_some(kernel)).collect();
    }
    Vec::new()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};

    use super::{BLOCK, Block, GROUP, Input, Tile};

    /// A kernel, from its steps on a `Vector` of rows, of which it takes `ACROSS` at once. `split` parts low nibbles from high ones, `add` adds each row's
    /// four products to its sum, and `finish` adds a block's sums, times their scales, to the totals.
    #[inline(always)]
    fn accumulate<const ACROSS: usize, Vector: Pod>(
        (tiles, inputs, outputs): (&[Tile], &[Input], &mut [Block]),
        split: impl Fn(Vector) -> [Vector; 2],
        add: impl Fn(Vector, Vector, i32) -> Vector,
        finish: impl Fn(Vector, Vector, &[u8], &Input) -> Vector,
    ) {
        let (rows, tokens) = (size_of::<Vector>() / 4, outputs.len());
        let (strip, next) = tiles.split_at(inputs.len() / tokens);
        let rounds = tokens / GROUP * BLOCK / (ACROSS * rows);
        let mut ahead = cast_slice::<_, [i8; 64]>(next).chunks((size_of::<Tile>() / 64).div_ceil(rounds));
        for (group, outputs) in outputs.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
            for first_row in (0..BLOCK).step_by(ACROSS * rows) {
                let mut totals = [[Vector::zeroed(); ACROSS]; GROUP];
                for (tile, inputs) in strip.iter().zip(inputs.chunks_exact(tokens)) {
                    for line in ahead.next().unwrap_or_default() {
                        // SAFETY: every x86-64 has it, and it reads nothing.
                        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr()) };
                    }
                    let inputs = &inputs[group * GROUP..][..GROUP];
                    let mut sums = [[Vector::zeroed(); ACROSS]; GROUP];
                    for (step, nibbles) in tile.nibbles.iter().enumerate() {
                        let mut weights = [[Vector::zeroed(); 2]; ACROSS];
                        for (weights, nibbles) in weights.iter_mut().zip(nibbles[first_row..].chunks_exact(rows)) {
                            *weights = split(pod_read_unaligned(cast_slice(nibbles)));
                        }
                        for half in [0, 1] {
                            for (sums, input) in sums.iter_mut().zip(inputs) {
                                for at in 0..ACROSS {
                                    sums[at] = add(sums[at], weights[at][half], cast(input.values[4 * half + step]));
                                }
                            }
                        }
                    }
                    for at in 0..ACROSS {
                        let scales = cast_slice(&tile.scales[first_row + at * rows..][..rows]);
                        for token in 0..GROUP {
                            totals[token][at] = finish(totals[token][at], sums[token][at], scales, &inputs[token]);
                        }
                    }
                }
                for (output, totals) in outputs.iter_mut().zip(totals) {
                    output[first_row..][..ACROSS * rows].copy_from_slice(cast_slice(&totals));
                }
            }
        }
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    pub fn with_avx512(tiles: &[Tile], inputs: &[Input], outputs: &mut [Block]) {
        let low = |bytes| _mm512_and_si512(bytes, _mm512_set1_epi8(15));
        let add = |sums, weights, values| _mm512_dpbusd_epi32(sums, weights, _mm512_set1_epi32(values));
        let finish = |totals: __m512i, sums, scales: &[u8], input: &Input| {
            let sums = _mm512_cvtepi32_ps(_mm512_add_epi32(sums, _mm512_set1_epi32(input.correction)));
            let scales = _mm512_mul_ps(_mm512_cvtph_ps(pod_read_unaligned(scales)), _mm512_set1_ps(input.scale));
            cast(_mm512_fmadd_ps(sums, scales, cast(totals)))
        };
        accumulate::<2, _>(
            (tiles, inputs, outputs),
            |bytes| [low(bytes), low(_mm512_srli_epi16::<4>(bytes))],
            add,
            finish,
        );
    }

    /// `widen` takes the sums of `add` to 32 bits.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn with_256_bits(
        task: (&[Tile], &[Input], &mut [Block]),
        add: impl Fn(__m256i, __m256i, __m256i) -> __m256i,
        widen: impl Fn(__m256i) -> __m256i,
    ) {
        let low = |bytes| _mm256_and_si256(bytes, _mm256_set1_epi8(15));
        let add = |sums, weights, values| add(sums, weights, _mm256_set1_epi32(values));
        let finish = |totals: __m256i, sums, scales: &[u8], input: &Input| {
            let sums = _mm256_cvtepi32_ps(_mm256_add_epi32(widen(sums), _mm256_set1_epi32(input.correction)));
            let scales = _mm256_mul_ps(_mm256_cvtph_ps(pod_read_unaligned(scales)), _mm256_set1_ps(input.scale));
            cast(_mm256_fmadd_ps(sums, scales, cast(totals)))
        };
        accumulate::<1, _>(task, |bytes| [low(bytes), low(_mm256_srli_epi16::<4>(bytes))], add, finish);
    }

    #[target_feature(enable = "avx2,fma,f16c,avxvnni")]
    pub fn with_vnni(tiles: &[Tile], inputs: &[Input], outputs: &mut [Block]) {
        let add = |sums, weights, values| _mm256_dpbusd_avx_epi32(sums, weights, values);
        with_256_bits((tiles, inputs, outputs), add, |sums| sums);
    }

    /// Sixteen products of at most 15 by 127 fit in 16 bits.
    #[target_feature(enable = "avx2,fma,f16c")]
    pub fn with_avx2(tiles: &[Tile], inputs: &[Input], outputs: &mut [Block]) {
        let add = |sums, weights, values| _mm256_add_epi16(sums, _mm256_maddubs_epi16(weights, values));
        with_256_bits((tiles, inputs, outputs), add, |sums| _mm256_madd_epi16(sums, _mm256_set1_epi16(1)));
    }
}

//! Whether this CPU can run this build's llama.cpp. Its kernels are chosen when it is compiled, and on a CPU without
//! their instructions they end the process. So whatever leads into llama.cpp asks `check` first.

use std::ffi::CStr;

use anyhow::{Result, ensure};
use llama_cpp_sys_2 as sys;

/// Without these, llama.cpp is several times slower.
const FAST_SETS: [&str; 3] = ["AVX2", "FMA", "F16C"];

/// An extension of the instruction set.
struct Set {
    name: &'static str,
    is_used: bool,
    is_present: bool,
}

#[cfg(target_arch = "x86_64")]
fn sets() -> Vec<Set> {
    macro_rules! sets {
        ($($name:literal $feature:tt $is_used:ident,)*) => {vec![$(Set {
            name: $name,
            // SAFETY: it returns a constant, so it runs on any CPU.
            is_used: unsafe { sys::$is_used() } != 0,
            is_present: is_x86_feature_detected!($feature),
        }),*]};
    }
    sets! {
        "SSE3" "sse3" ggml_cpu_has_sse3,
        "SSSE3" "ssse3" ggml_cpu_has_ssse3,
        "AVX" "avx" ggml_cpu_has_avx,
        "AVX2" "avx2" ggml_cpu_has_avx2,
        "FMA" "fma" ggml_cpu_has_fma,
        "F16C" "f16c" ggml_cpu_has_f16c,
        "BMI2" "bmi2" ggml_cpu_has_bmi2,
        "AVX_VNNI" "avxvnni" ggml_cpu_has_avx_vnni,
        "AVX512" "avx512f" ggml_cpu_has_avx512,
        "AVX512_VBMI" "avx512vbmi" ggml_cpu_has_avx512_vbmi,
        "AVX512_VNNI" "avx512vnni" ggml_cpu_has_avx512_vnni,
        "AVX512_BF16" "avx512bf16" ggml_cpu_has_avx512_bf16,
    }
}

/// Elsewhere, a build for other machines uses only what the whole architecture has.
#[cfg(not(target_arch = "x86_64"))]
fn sets() -> Vec<Set> {
    Vec::new()
}

/// Fails where llama.cpp needs an instruction that this CPU lacks.
pub fn check() -> Result<()> {
    let lacking: Vec<&str> = sets().iter().filter(|set| set.is_used && !set.is_present).map(|set| set.name).collect();
    ensure!(
        lacking.is_empty(),
        "this CPU lacks {}, which this build needs for its language model: `./install.sh` in sayso's source builds one that fits",
        lacking.join(" ")
    );
    Ok(())
}

/// The instructions that llama.cpp was built to use.
pub fn instruction_sets() -> Result<Vec<String>> {
    check()?;
    // SAFETY: llama.cpp returns a string of its own, which is copied before any other call.
    let report = unsafe { CStr::from_ptr(sys::llama_print_system_info()) }.to_string_lossy().into_owned();
    let enabled = report.split(['|', ':']).filter_map(|feature| feature.trim().strip_suffix(" = 1"));
    Ok(enabled.filter(|name| !matches!(*name, "LLAMAFILE" | "REPACK" | "OPENMP")).map(str::to_owned).collect())
}

/// The fast instructions that this CPU has and the build left out, as it silently does under `SOURCE_DATE_EPOCH`.
pub fn wasted_sets() -> Vec<&'static str> {
    let idle = sets().into_iter().filter(|set| set.is_present && !set.is_used);
    idle.map(|set| set.name).filter(|name| FAST_SETS.contains(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_build_has_the_fast_kernels_and_names_them() {
        let named = instruction_sets().unwrap();
        assert!(wasted_sets().is_empty(), "only {named:?}");
        for set in sets() {
            assert_eq!(set.is_used, named.iter().any(|name| name == set.name), "{}", set.name);
        }
    }
}

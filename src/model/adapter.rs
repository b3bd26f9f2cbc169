//! Our LoRA, which teaches one model of the catalogue to mend recipes' drafts. `docs/models.md` has the method.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use llama_cpp_sys_2 as sys;
use safetensors::SafeTensors;

use super::gguf::{self, Setting, Tensor};

/// The model that it was trained on.
pub const BASE: &str = "smollm2-1.7b";

/// As `models/adapter/train.py` writes it. For each layer, by llama.cpp's name: `down` and `up` in signed bytes, with
/// a row for each rank, and the `scales` of their products.
static TRAINED_FILE: &[u8] = include_bytes!("../../models/adapter/weights.safetensors");
static TRAINED: LazyLock<SafeTensors> =
    LazyLock::new(|| SafeTensors::deserialize(TRAINED_FILE).expect("the built-in weights are tested"));

/// The change to one matrix, which is the sum over all ranks of `up` times `down`.
pub(super) struct Factors {
    pub down: Vec<Vec<f32>>,
    pub up: Vec<Vec<f32>>,
}

pub(super) fn factors(layer: &str) -> Result<Factors> {
    let part = |name: &str| TRAINED.tensor(&format!("{layer}.{name}")).context("the adapter is for another model");
    let scales = part("scales").map(|scales| gguf::numbers(scales.data(), scales.dtype()))?;
    let rows = |bytes: &[u8], scales: &[f32]| {
        let row = |(row, scale): (&[u8], &f32)| {
            row.iter().map(|byte| f32::from(byte.cast_signed()) / 127.0 * scale).collect()
        };
        bytes.chunks(bytes.len() / scales.len()).zip(scales).map(row).collect()
    };
    Ok(Factors { down: rows(part("down")?.data(), &vec![1.0; scales.len()]), up: rows(part("up")?.data(), &scales) })
}

/// Calls `load` with a GGUF file of the adapter.
pub fn with_file<T>(load: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let mut tensors = Vec::new();
    for layer in TRAINED.names().iter().filter_map(|name| name.strip_suffix(".scales")) {
        let Factors { down, up } = factors(layer)?;
        let tensor = |factor, rows, columns, row| Tensor {
            name: format!("{layer}.weight.lora_{factor}"),
            kind: sys::GGML_TYPE_F32,
            rows,
            columns,
            row,
        };
        tensors.extend([
            tensor('a', down.len(), down[0].len(), Box::new(move |row: usize| down[row].clone()) as _),
            tensor(
                'b',
                up[0].len(),
                up.len(),
                Box::new(move |row: usize| up.iter().map(|rank| rank[row]).collect()) as _,
            ),
        ]);
    }
    let settings = [
        (c"general.architecture", Setting::Text(c"llama")),
        (c"general.type", Setting::Text(c"adapter")),
        (c"adapter.type", Setting::Text(c"lora")),
    ];
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("adapter.gguf");
    gguf::write(&file, &settings, &tensors)?;
    load(&file)
}

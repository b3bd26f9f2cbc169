//! Our LoRA, which teaches one model of the catalogue to mend recipes' drafts. `docs/models.md` has the method.

use std::path::Path;

use anyhow::{Context, Result};
use llama_cpp_sys_2 as sys;
use safetensors::SafeTensors;

use super::gguf::{self, Setting, Tensor};

/// The model that it was trained on.
pub const BASE: &str = "smollm2-1.7b";

/// As `models/adapter/train.py` writes it. For each layer, by llama.cpp's name: `down` and `up` in signed bytes, with
/// a row for each rank, and the `scales` of their products.
static TRAINED_FILE: &[u8] = include_bytes!("../../models/adapter/weights.safetensors");

/// Calls `load` with a GGUF file of the adapter.
pub fn with_file<T>(load: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let trained = SafeTensors::deserialize(TRAINED_FILE)?;
    let mut tensors = Vec::new();
    for layer in trained.names().iter().filter_map(|name| name.strip_suffix(".scales")) {
        let part = |name: &str| trained.tensor(&format!("{layer}.{name}")).context("the built-in adapter is damaged");
        let scales = part("scales").map(|scales| gguf::numbers(scales.data(), scales.dtype()))?;
        let (down, up, rank) = (part("down")?.data(), part("up")?.data(), scales.len());
        let (inputs, outputs) = (down.len() / rank, up.len() / rank);
        let value = |byte: &u8| f32::from(byte.cast_signed()) / 127.0;
        let tensor = |factor, rows, columns, row| Tensor {
            name: format!("{layer}.weight.lora_{factor}"),
            kind: sys::GGML_TYPE_F32,
            rows,
            columns,
            row,
        };
        let down_row = move |row: usize| down[row * inputs..][..inputs].iter().map(value).collect();
        let up_row = move |row: usize| {
            up[row..].iter().step_by(outputs).zip(&scales).map(|(byte, scale)| value(byte) * scale).collect()
        };
        tensors.extend([
            tensor('a', rank, inputs, Box::new(down_row) as _),
            tensor('b', outputs, rank, Box::new(up_row) as _),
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

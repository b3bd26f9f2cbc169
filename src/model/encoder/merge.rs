//! The encoder's files: the downloaded MiniLM, and its linear layers with our adapter added, quantised.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use safetensors::tensor::Metadata;

use super::linear::Linear;
use super::{TRAINED, TRAINED_FILE, WIDTH};
use crate::config::replace_file;
use crate::model::catalogue;
use crate::model::gguf::numbers;

pub(super) const BLOCKS: usize = 6;
pub(super) const INNER_WIDTH: usize = 4 * WIDTH;
/// Each block's, with their outputs and inputs.
pub(super) const LINEAR_LAYERS: [(&str, usize, usize); 6] = [
    ("attention.self.query", WIDTH, WIDTH),
    ("attention.self.key", WIDTH, WIDTH),
    ("attention.self.value", WIDTH, WIDTH),
    ("attention.output.dense", WIDTH, WIDTH),
    ("intermediate.dense", INNER_WIDTH, WIDTH),
    ("output.dense", WIDTH, INNER_WIDTH),
];
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// The downloaded safetensors file, read in parts so that it takes no memory.
pub(super) struct Base {
    file: File,
    header: Metadata,
    data_start: u64,
}

impl Base {
    pub fn open(folder: &Path) -> Result<Self> {
        let (mut file, mut length) = (File::open(folder.join("model.safetensors"))?, [0; 8]);
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
        let header = serde_json::from_reader(std::io::BufReader::new((&file).take(length)))
            .context("its download is damaged")?;
        Ok(Self { file, header, data_start: 8 + length })
    }

    pub fn all(&self, name: &str) -> Result<Vec<f32>> {
        self.part(name, 0..self.header.info(name).map_or(0, |info| info.shape.iter().product()))
    }

    /// These numbers of the tensor `name`.
    pub fn part(&self, name: &str, places: Range<usize>) -> Result<Vec<f32>> {
        let info = self.header.info(name).context("its download is damaged")?;
        let mut bytes = vec![0; places.len() * size_of::<f32>()];
        self.file.read_exact_at(
            &mut bytes,
            self.data_start + (info.data_offsets.0 + places.start * size_of::<f32>()) as u64,
        )?;
        Ok(numbers(&bytes, info.dtype))
    }
}

pub fn is_downloaded(folder: &Path) -> bool {
    let pins = catalogue::encoder_base().files;
    pins.iter().all(|pin| folder.join(&pin.name).metadata().is_ok_and(|found| found.len() == pin.bytes))
}

/// The file for this build's adapter. It is made from the download in `folder` where it is missing, as after an upgrade.
pub fn prepare(folder: &Path) -> Result<PathBuf> {
    // Training changes every tensor, so a part names the whole, and the rest need not be read in.
    let file = folder.join(format!("{:08x}.merged", crc32fast::hash(&TRAINED_FILE[TRAINED_FILE.len() - 4096..])));
    let bytes: usize =
        LINEAR_LAYERS.iter().map(|(_, outputs, columns)| BLOCKS * Linear::stored_bytes(*outputs, *columns)).sum();
    if !file.metadata().is_ok_and(|found| found.len() == bytes as u64) {
        let is_outdated =
            |path: &PathBuf| path.extension().is_some_and(|it| it == "merged" || it == "gguf") && *path != file;
        folder.read_dir()?.flatten().map(|entry| entry.path()).filter(is_outdated).try_for_each(fs::remove_file)?;
        let base = Base::open(folder)?;
        let mut layers = (0..BLOCKS).flat_map(|block| {
            LINEAR_LAYERS.map(|(layer, _, columns)| (format!("encoder.layer.{block}.{layer}"), columns))
        });
        replace_file(&file, |file| {
            layers.try_for_each(|(name, columns)| Ok(Linear::write(&adapted(&base, &name, columns)?, file)?))
        })?;
    }
    Ok(file)
}

/// The rows of the layer `name`, with the adapter's product added.
fn adapted(base: &Base, name: &str, columns: usize) -> Result<Vec<Vec<f32>>> {
    let factor = |part| TRAINED.tensor(&format!("{name}.{part}")).map(|it| numbers(it.data(), it.dtype()));
    let (up, down) = (factor("up")?, factor("down")?);
    let mut rows: Vec<Vec<f32>> = base.all(&format!("{name}.weight"))?.chunks(columns).map(<[f32]>::to_vec).collect();
    for (row, weights) in rows.iter_mut().zip(up.chunks(down.len() / columns)) {
        for (weight, direction) in weights.iter().zip(down.chunks(columns)) {
            row.iter_mut().zip(direction).for_each(|(value, step)| *value += weight * step);
        }
    }
    Ok(rows)
}

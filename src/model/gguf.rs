//! GGUF files, through ggml's own writer, reader and quantiser.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use llama_cpp_sys_2 as sys;
use rayon::prelude::*;

use super::download::progress_bar;
use crate::config::replace_file;

const ALIGNMENT: usize = 32;
pub(super) const NORMAL_TOKEN: i32 = 1;
pub(super) const CONTROL_TOKEN: i32 = 3;

pub(super) enum Setting {
    Text(&'static CStr),
    Number(u32),
    Real(f32),
    Flag(bool),
    Texts(Vec<String>),
    Integers(Vec<i32>),
}

pub(super) struct Tensor<'a> {
    pub name: String,
    pub kind: sys::ggml_type,
    pub rows: usize,
    pub columns: usize,
    /// The values of a row, by its number.
    pub row: Box<dyn Fn(usize) -> Vec<f32> + Sync + 'a>,
}

impl Tensor<'_> {
    fn quantise(&self) -> Vec<u8> {
        let row = |row: usize| {
            let values = (self.row)(row);
            assert_eq!(values.len(), self.columns);
            quantise(self.kind, &values)
        };
        let mut packed = (0..self.rows).into_par_iter().map(row).collect::<Vec<_>>().concat();
        packed.resize(packed.len().next_multiple_of(ALIGNMENT), 0);
        packed
    }
}

fn stored_bytes(kind: sys::ggml_type, values: usize) -> usize {
    // SAFETY: a pure function of a valid type.
    unsafe { sys::ggml_row_size(kind, values as i64) }
}

pub(super) fn quantise(kind: sys::ggml_type, values: &[f32]) -> Vec<u8> {
    let mut packed = vec![0_u8; stored_bytes(kind, values.len())];
    let (target, count) = (packed.as_mut_ptr().cast(), values.len() as i64);
    // SAFETY: `values` is taken as one row, and `target` has room for exactly that.
    unsafe { sys::ggml_quantize_chunk(kind, values.as_ptr(), target, 0, 1, count, std::ptr::null()) };
    packed
}

pub(super) fn dequantise(kind: sys::ggml_type, bytes: &[u8]) -> Vec<f32> {
    // SAFETY: ggml keeps traits for every valid type.
    let traits = unsafe { *sys::ggml_get_type_traits(kind) };
    let Some(to_float) = traits.to_float else { return numbers(bytes, safetensors::Dtype::F32) };
    let mut values = vec![0.0; bytes.len() / traits.type_size * traits.blck_size as usize];
    // SAFETY: `values` has room for exactly the whole blocks in `bytes`.
    unsafe { to_float(bytes.as_ptr().cast(), values.as_mut_ptr(), values.len() as i64) };
    values
}

/// Owns a `gguf_context`.
struct Gguf(*mut sys::gguf_context);

impl Drop for Gguf {
    fn drop(&mut self) {
        // SAFETY: the context came from ggml and is freed only here.
        unsafe { sys::gguf_free(self.0) }
    }
}

pub(super) fn write(target: &Path, settings: &[(&CStr, Setting)], tensors: &[Tensor]) -> Result<()> {
    let header = header(settings, tensors)?;
    let progress = progress_bar(tensors.len() as u64, "{percent}%").with_message("quantising");
    replace_file(target, |file| {
        file.write_all(&header)?;
        progress.wrap_iter(tensors.iter()).try_for_each(|tensor| Ok(file.write_all(&tensor.quantise())?))
    })?;
    progress.finish_and_clear();
    Ok(())
}

fn header(settings: &[(&CStr, Setting)], tensors: &[Tensor]) -> Result<Vec<u8>> {
    let names: Vec<CString> = tensors.iter().map(|tensor| CString::new(&*tensor.name)).collect::<Result<_, _>>()?;
    // SAFETY: ggml copies every string and array that it is given. The tensors have no data, and only the header is
    // taken from the context.
    unsafe {
        let gguf = Gguf(sys::gguf_init_empty());
        for (key, setting) in settings {
            let key = key.as_ptr();
            match setting {
                Setting::Text(text) => sys::gguf_set_val_str(gguf.0, key, text.as_ptr()),
                Setting::Number(number) => sys::gguf_set_val_u32(gguf.0, key, *number),
                Setting::Real(number) => sys::gguf_set_val_f32(gguf.0, key, *number),
                Setting::Flag(flag) => sys::gguf_set_val_bool(gguf.0, key, *flag),
                Setting::Texts(texts) => {
                    let texts: Vec<CString> = texts.iter().map(|it| CString::new(&**it)).collect::<Result<_, _>>()?;
                    let mut pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
                    sys::gguf_set_arr_str(gguf.0, key, pointers.as_mut_ptr(), pointers.len());
                }
                Setting::Integers(list) => {
                    sys::gguf_set_arr_data(gguf.0, key, sys::GGUF_TYPE_INT32, list.as_ptr().cast(), list.len());
                }
            }
        }

        let mem_size = sys::ggml_tensor_overhead() * tensors.len();
        let shapes =
            sys::ggml_init(sys::ggml_init_params { mem_size, mem_buffer: std::ptr::null_mut(), no_alloc: true });
        for (tensor, name) in tensors.iter().zip(&names) {
            let shape = sys::ggml_new_tensor_2d(shapes, tensor.kind, tensor.columns as i64, tensor.rows as i64);
            sys::gguf_add_tensor(gguf.0, sys::ggml_set_name(shape, name.as_ptr()));
        }
        sys::ggml_free(shapes);

        let mut header = vec![0_u8; sys::gguf_get_meta_size(gguf.0)];
        sys::gguf_get_meta_data(gguf.0, header.as_mut_ptr().cast());
        Ok(header)
    }
}

/// Whether `file` is a GGUF file, and as long as its own table says.
pub fn is_whole(file: &Path) -> bool {
    Table::open(file).is_some()
}

/// Where a tensor is in its file.
#[derive(Clone)]
pub(super) struct Stored {
    pub kind: sys::ggml_type,
    /// Its rows and columns.
    shape: [usize; 2],
    bytes: Range<usize>,
}

/// A whole GGUF file, open for reading.
pub(super) struct Table {
    file: File,
    tensors: HashMap<String, Stored>,
}

impl Table {
    pub fn open(file: &Path) -> Option<Self> {
        let path = CString::new(file.as_os_str().as_bytes()).ok().filter(|_| file.is_file())?;
        super::weights::silence_logs();
        // SAFETY: a null context, for a file that is no GGUF, is never used; tensor numbers stay in range, and every
        // tensor has four dimensions.
        let tensors: HashMap<_, _> = unsafe {
            let params = sys::gguf_init_params { no_alloc: true, ctx: std::ptr::null_mut() };
            let gguf = Gguf(Some(sys::gguf_init_from_file(path.as_ptr(), params)).filter(|it| !it.is_null())?);
            let tensor = |number| {
                let name = CStr::from_ptr(sys::gguf_get_tensor_name(gguf.0, number)).to_string_lossy().into_owned();
                let start = sys::gguf_get_data_offset(gguf.0) + sys::gguf_get_tensor_offset(gguf.0, number);
                let shape = [1, 0].map(|axis| *sys::gguf_get_tensor_ne(gguf.0, number).add(axis) as usize);
                let bytes = start..start + sys::gguf_get_tensor_size(gguf.0, number);
                (name, Stored { kind: sys::gguf_get_tensor_type(gguf.0, number), shape, bytes })
            };
            (0..sys::gguf_get_n_tensors(gguf.0)).map(tensor).collect()
        };
        let (file, end) = (File::open(file).ok()?, tensors.values().map(|tensor| tensor.bytes.end).max()?);
        (file.metadata().ok()?.len() >= end as u64).then_some(Self { file, tensors })
    }

    pub fn find(&self, name: &str, shape: [usize; 2]) -> Result<Stored> {
        self.tensors.get(name).filter(|it| it.shape == shape).cloned().with_context(|| format!("{name} is missing"))
    }

    pub fn bytes(&self, tensor: &Stored, rows: Range<usize>) -> Result<Vec<u8>> {
        ensure!(rows.end <= tensor.shape[0], "a tensor has too few rows");
        let row_bytes = stored_bytes(tensor.kind, tensor.shape[1]);
        let mut bytes = vec![0; rows.len() * row_bytes];
        self.file.read_exact_at(&mut bytes, (tensor.bytes.start + rows.start * row_bytes) as u64)?;
        Ok(bytes)
    }

    pub fn values(&self, tensor: &Stored, row: usize) -> Result<Vec<f32>> {
        Ok(dequantise(tensor.kind, &self.bytes(tensor, row..row + 1)?))
    }
}

/// The little-endian numbers of a safetensors tensor, or of a part of one.
pub(super) fn numbers(bytes: &[u8], kind: safetensors::Dtype) -> Vec<f32> {
    match kind {
        safetensors::Dtype::BF16 => {
            bytes.as_chunks().0.iter().map(|it| half::bf16::from_le_bytes(*it).into()).collect()
        }
        safetensors::Dtype::F16 => bytes.as_chunks().0.iter().map(|it| half::f16::from_le_bytes(*it).into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect(),
    }
}

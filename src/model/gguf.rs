//! GGUF files, through ggml's own writer, reader and quantiser.

use std::ffi::{CStr, CString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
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
        // SAFETY: a pure function of a valid type.
        let row_bytes = unsafe { sys::ggml_row_size(self.kind, self.columns as i64) };
        let mut packed = vec![0_u8; row_bytes * self.rows];
        packed.par_chunks_mut(row_bytes).enumerate().for_each(|(row, target)| {
            let values = (self.row)(row);
            assert_eq!(values.len(), self.columns);
            let (target, columns) = (target.as_mut_ptr().cast(), self.columns as i64);
            // SAFETY: `values` holds one row, and `target` has room for exactly one.
            unsafe { sys::ggml_quantize_chunk(self.kind, values.as_ptr(), target, 0, 1, columns, std::ptr::null()) };
        });
        packed.resize(packed.len().next_multiple_of(ALIGNMENT), 0);
        packed
    }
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
    expected_bytes(file).zip(file.metadata().ok()).is_some_and(|(expected, found)| found.len() >= expected)
}

fn expected_bytes(file: &Path) -> Option<u64> {
    let path = CString::new(file.as_os_str().as_bytes()).ok().filter(|_| file.is_file())?;
    super::engine::silence_logs();
    // SAFETY: a null context, for a file that is no GGUF, is never used; tensor numbers stay in range.
    unsafe {
        let params = sys::gguf_init_params { no_alloc: true, ctx: std::ptr::null_mut() };
        let gguf = Gguf(Some(sys::gguf_init_from_file(path.as_ptr(), params)).filter(|context| !context.is_null())?);
        let end = |tensor| sys::gguf_get_tensor_offset(gguf.0, tensor) + sys::gguf_get_tensor_size(gguf.0, tensor);
        Some((sys::gguf_get_data_offset(gguf.0) + (0..sys::gguf_get_n_tensors(gguf.0)).map(end).max()?) as u64)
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

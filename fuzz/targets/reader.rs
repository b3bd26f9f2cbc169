//! The request reader alone, which gets through far more inputs than answering does.
#![no_main]

use sayso::request::Request;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Request::read(&String::from_utf8_lossy(bytes), &sayso_fuzz::host());
});

//! A request, read and answered from the built-in recipes. Its length picks the shell.
#![no_main]

use sayso::host::{Host, Shell};
use sayso::index::Docs;
use sayso_fuzz::{LIBRARY, ask, host};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let host = Host { shell: Shell::ALL[bytes.len() % 3], ..host() };
    ask(&LIBRARY, &Docs::default(), &host, &String::from_utf8_lossy(bytes));
});

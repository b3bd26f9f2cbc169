//! A recipe file of the user's, loaded and asked.
#![no_main]

use sayso_fuzz::{try_recipes, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| try_recipes(write("recipes.toml", bytes)));

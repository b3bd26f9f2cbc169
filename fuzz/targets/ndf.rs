//! An NDF dataset, one file on each line, imported and asked.
#![no_main]

use sayso::recipe::ndf::Import;
use sayso_fuzz::{FOLDER, try_recipes, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(3, |byte| *byte == b'\n');
    for name in ["types", "templates", "dataset_a"] {
        write(&format!("ndf/{name}.json"), files.next().unwrap_or_default());
    }
    if let Some(import) = Import::read(&FOLDER.join("ndf"), "ndf").ok().filter(|import| import.recipes() > 0) {
        try_recipes(write("recipes.toml", toml::to_string(&import).unwrap()));
    }
});

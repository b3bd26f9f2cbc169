//! Matching by meaning, with the real encoder.

use std::path::PathBuf;

use sayso::model::encoder::{self, Encoder};
use sayso::recipe::Library;

use crate::model;
use crate::support::Home;

pub const NEW_WORDING: &str = "which program is squatting on port 8080";

pub fn installed() -> PathBuf {
    model::FILE.parent().unwrap().with_file_name("encoder")
}

/// Gives `home` the download alone, as after an upgrade that changed the adapter.
pub fn install(home: &Home) {
    std::fs::create_dir_all(home.path("sayso/data/encoder")).unwrap();
    for name in ["vocab.txt", "model.safetensors"] {
        std::os::unix::fs::symlink(installed().join(name), home.path("sayso/data/encoder").join(name)).unwrap();
    }
}

pub fn is_sure(answer: &serde_json::Value) -> bool {
    let doubts = answer["unverified"].as_array().unwrap().iter();
    answer["command"].is_string()
        && doubts.filter(|doubt| !doubt.as_str().unwrap().contains("not installed")).count() == 0
}

#[test]
fn it_knows_every_built_in_recipe_but_a_few_new_ones() {
    let library = Library::load(&[], None);
    let known: Vec<&str> = encoder::recipe_ids().collect();
    let unknown = library.recipes().iter().filter(|recipe| !known.contains(&&*recipe.source.id)).count();
    assert!(unknown * 50 < known.len(), "{unknown} recipes are new to the encoder: train it again");
}

#[test]
fn it_names_a_recipe_or_none() {
    let encoder = Encoder::open(&installed()).unwrap();
    let best = |text: &str| {
        let meaning = encoder.read(text.split(' ').map(str::to_owned).collect()).unwrap();
        encoder::recipe_ids().zip(meaning.beliefs.clone()).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    };
    assert_eq!(best("how long has this machine been switched on").0, "facts.uptime");
    assert!(best("write my aunt a poem about autumn").1 < 0.2);
    best(&"word ".repeat(200));
}

#[test]
fn a_running_helper_takes_it_up() {
    let home = Home::new();
    assert!(!is_sure(&home.ask(NEW_WORDING)));
    install(&home);
    let answer = home.ask(NEW_WORDING);
    assert!(is_sure(&answer) && answer["command"].as_str().unwrap().contains("8080"), "{answer}");
    assert_eq!(home.ask(NEW_WORDING), answer);
}

#[test]
fn it_never_passes_over_an_exception_or_a_value() {
    let home = Home::new();
    install(&home);
    for request in [
        "delete the log files except the ones my boss wants",
        "show the uptime of the mainframe in report.xyz",
        "delete the log files exept my boss's",
    ] {
        assert!(!is_sure(&home.ask(request)), "{request}");
    }
}

#[test]
fn a_damaged_download_leaves_recipes_working() {
    let home = Home::new();
    install(&home);
    let file = home.path("sayso/data/encoder/model.safetensors");
    let bytes = file.metadata().unwrap().len();
    std::fs::remove_file(&file).unwrap();
    std::fs::File::create(&file).unwrap().set_len(bytes).unwrap();
    assert!(home.ask("list the frobnicated python files over 5 MB")["command"].is_string());
    assert!(home.run(&["doctor"]).stdout.contains("its download is damaged"));
}

//! The smallest real model. `sayso setup` gets it and the encoder once, and they stay in cargo's target folder.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sayso::model::chat::Message;
use sayso::model::engine::{Engine, Weights};

use crate::support::{Home, PROGRAM, Run, eventually};

pub const NAME: &str = "smollm2-135m";

pub static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
    let installation = Path::new(env!("CARGO_TARGET_TMPDIR")).join("model");
    let file = installation.join(format!("data/models/{NAME}.gguf"));
    let lock = std::fs::File::create(installation.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !file.exists() || !sayso::model::encoder::is_downloaded(&installation.join("data/encoder")) {
        let mut setup = std::process::Command::new(PROGRAM);
        setup.args(["setup", "--yes", "--model", NAME]).env("SAYSO_HOME", &installation).env("PATH", "");
        let run: Run = setup.output().unwrap().into();
        assert!(run.status == 0 && run.stdout.contains("The encoder is installed"), "{run:?}");
    }
    file
});

fn home_with_model() -> Home {
    let mut home = Home::new();
    home.write("sayso/data/models/current", NAME);
    std::os::unix::fs::symlink(&*FILE, home.path(&format!("sayso/data/models/{NAME}.gguf"))).unwrap();
    home.set("SAYSO_RECIPES", "off");
    // The tests run side by side, and llama.cpp's threads spin while they wait for each other.
    home.set("SAYSO_THREADS", "1");
    home
}

/// A request that the examples in the prompt all but answer, as this model is weak.
pub const EASY_REQUEST: &str = "which commits touched main.py";

#[test]
fn the_converted_model_writes_sense() {
    let weights = Weights::load(&FILE).unwrap();
    let mut engine = Engine::new(&weights, 1).unwrap();
    let question = [Message { role: "user".into(), content: "What is the capital of France?".into() }];
    let text = engine.complete(&question, &|| true).unwrap().text;
    assert!(text.contains("Paris"), "{text}");
    assert_eq!(engine.complete(&question, &|| false).unwrap_err().to_string(), "cancelled");
    assert_eq!(engine.complete(&question, &|| true).unwrap().text, text);
}

#[test]
fn the_helpers_child_answers_from_a_cached_prefix_and_is_restarted() {
    let home = home_with_model();
    let answer = home.ask(EASY_REQUEST);
    assert!(answer["source"] == "model" && answer["command"].as_str().unwrap().starts_with("git log"), "{answer}");
    let first = home.status();
    home.ask("which commits touched lib.py");
    let prompt_tokens = |status: &serde_json::Value| status["last_generation"]["prompt_tokens"].as_u64().unwrap();
    assert!(prompt_tokens(&home.status()) * 5 < prompt_tokens(&first));

    kill(Pid::from_raw(first["model_pid"].as_i64().unwrap() as i32), Signal::SIGKILL).unwrap();
    assert_eq!(home.ask(EASY_REQUEST)["command"], answer["command"]);
    assert_eq!(home.status()["pid"], first["pid"]);
}

#[test]
fn an_idle_model_is_unloaded() {
    let mut home = home_with_model();
    home.set("SAYSO_MODEL_IDLE", "1");
    assert_eq!(home.ask(EASY_REQUEST)["source"], "model");
    assert!(eventually(|| home.status()["model_pid"].is_null()) && home.status()["pid"].is_number());
}

#[test]
fn a_damaged_model_names_its_remedy() {
    let home = Home::new();
    home.write("sayso/data/models/current", NAME);
    home.write(&format!("sayso/data/models/{NAME}.gguf"), &std::fs::read(&*FILE).unwrap()[..5 << 20]);
    let run = home.run(&["ask", "--no-recipes", EASY_REQUEST]);
    assert!(run.status == 3 && run.stderr.contains("sayso setup"), "{run:?}");
    assert!(home.run(&["doctor"]).stdout.contains("is damaged"));
}

//! The smallest real model. `sayso setup` gets it and the encoder once, and they stay in cargo's target folder.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sayso::model::chat::Brief;
use sayso::model::engine::Engine;
use sayso::model::installed::Installed;
use sayso::model::threads::default_threads;
use sayso::model::weights::Weights;
use sayso::model::{Opening, adapter};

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
pub const EASY_REQUEST: &str = "find gif images under assets bigger than 5MB";

/// The model for our own forward pass, and for llama.cpp, which runs any file under another name.
fn both_ways() -> [Weights; 2] {
    [NAME, "other"].map(|name| Weights::load(&Installed { name: name.into(), file: FILE.clone(), lora: None }).unwrap())
}

#[test]
fn our_forward_pass_writes_what_llama_cpp_does() {
    let [mut ours, mut theirs] = both_ways();
    let mut engines = [Engine::new(&mut ours, 2).unwrap(), Engine::new(&mut theirs, 1).unwrap()];
    for (request, draft) in [
        (EASY_REQUEST, None),
        ("show the 5 most common words in story.txt", None),
        ("how much room is left on the drives", Some("df -h")),
    ] {
        let brief = Brief { request: request.into(), draft: draft.map(Into::into), ..Brief::default() };
        let [ours, theirs] = engines.each_mut().map(|it| it.complete(&brief, &Opening::default(), &|| true).unwrap());
        assert!(ours.text == theirs.text && (ours.surprise - theirs.surprise).abs() < 0.3, "{ours:?} {theirs:?}");
    }
}

#[test]
fn guessed_tokens_save_passes_and_a_fork_gives_another_reply() {
    both_ways().into_iter().for_each(guess_and_fork);
}

fn guess_and_fork(mut weights: Weights) {
    let mut engine = Engine::new(&mut weights, 1).unwrap();
    let draft = "find assets -type f -name '*.jpg' -size +3M";
    let brief = Brief {
        request: "find jpg images under assets bigger than 3MB".into(),
        draft: Some(draft.into()),
        ..Brief::default()
    };
    let first = engine.complete(&brief, &Opening::default(), &|| true).unwrap();
    assert!(first.text == draft && first.speed.decode_passes <= 2, "{first:?}");
    let second = engine.complete(&brief, &first.forks[0], &|| true).unwrap();
    assert!(
        second.text != first.text && second.surprise > first.surprise && second.speed.prompt_tokens < 3,
        "{second:?}"
    );
    assert_eq!(engine.complete(&brief, &Opening::default(), &|| false).unwrap_err().to_string(), "cancelled");
    assert_eq!(engine.complete(&brief, &Opening::default(), &|| true).unwrap().text, draft);
    let hopeless =
        engine.complete(&Brief { most_surprise: Some(0.0), ..brief }, &Opening::default(), &|| true).unwrap();
    assert!(hopeless.cut_off && hopeless.speed.decode_passes == 0, "{hopeless:?}");
}

#[test]
fn a_file_of_the_users_is_linked_and_never_deleted() {
    let mut home = Home::new();
    home.set("SAYSO_THREADS", "1");
    let own = home.path("work/my model.gguf");
    std::fs::copy(&*FILE, &own).unwrap();
    home.write("work/notes.gguf", "text");
    assert!(home.run(&["model", "use", "notes.gguf"]).stderr.contains("not a GGUF file"));
    assert_eq!(home.run(&["model", "use", "my model.gguf"]).stdout, "Using my model.\n");
    assert!(home.run(&["model", "list"]).stdout.contains("in use"));
    assert_eq!(home.run(&["ask", "--json", "--no-recipes", EASY_REQUEST]).json()["source"], "model");

    // Our own adapter is a real LoRA, for another model.
    let run = adapter::with_file(|lora| Ok(home.run(&["model", "use", "my model", "--lora", lora.to_str().unwrap()])))
        .unwrap();
    assert!(run.status == 1 && run.stderr.contains("for another model"), "{run:?}");
    assert_eq!(home.run(&["model", "remove", "my model"]).status, 0);
    assert!(own.exists() && home.status()["model"].is_null() && home.run(&["model", "remove", "my model"]).status == 1);
}

#[test]
fn the_helpers_child_answers_from_a_cached_prefix_and_is_restarted() {
    let home = home_with_model();
    let answer = home.ask(EASY_REQUEST);
    assert!(answer["source"] == "model" && answer["command"].as_str().unwrap().starts_with("find assets"), "{answer}");
    let first = home.status();
    home.ask("find gif images under assets bigger than 7MB");
    assert!(home.status()["last_generation"]["prompt_tokens"].as_u64().unwrap() < 20);

    kill(Pid::from_raw(first["model_pid"].as_i64().unwrap() as i32), Signal::SIGKILL).unwrap();
    assert_eq!(home.ask(EASY_REQUEST)["command"], answer["command"]);
    assert_eq!(home.status()["pid"], first["pid"]);
}

#[test]
fn the_child_answers_alike_when_the_cores_become_busy() {
    let mut home = home_with_model();
    home.set("SAYSO_THREADS", "");
    let (calm, pid) = (home.ask(EASY_REQUEST), home.status()["model_pid"].clone());
    let busy = std::thread::scope(|scope| {
        let asking = scope.spawn(|| home.ask(EASY_REQUEST));
        std::thread::scope(|spinners| {
            for _ in 0..default_threads() {
                spinners.spawn(|| while !asking.is_finished() {});
            }
        });
        asking.join().unwrap()
    });
    assert!(calm["source"] == "model" && busy["command"] == calm["command"], "{calm} {busy}");
    assert_eq!(home.status()["model_pid"], pid);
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

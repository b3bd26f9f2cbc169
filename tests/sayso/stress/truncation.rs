//! Files that are cut short, in place and under a running helper.

use std::fs;
use std::path::Path;

use super::*;
use crate::support::eventually;
use crate::{encoder, model};

/// Lengths that `file` could be cut to, longest first: the two ends, and then near its start and anywhere in turn.
fn lengths(file: &Path, count: usize) -> Vec<u64> {
    let (whole, mut random) = (file.metadata().unwrap().len(), Rng::with_seed(1));
    let between =
        (2..count).map(|turn| if turn % 2 == 0 { random.u64(..whole) } else { any_scale(&mut random, whole) });
    let mut lengths: Vec<u64> = between.chain([whole - 1, 0]).collect();
    lengths.sort_by(|a, b| b.cmp(a));
    lengths
}

fn cut(file: &Path, length: u64) {
    fs::File::options().write(true).open(file).unwrap().set_len(length).unwrap();
}

#[test]
fn an_index_is_rebuilt_unasked() {
    let mut home = Home::new();
    home.set_up_tldr();
    let index = home.paths().index();
    for length in lengths(&index, count(5, 200)) {
        cut(&index, length);
        assert_eq!(home.ask(BY_RECIPE)["source"], "recipe", "{length}");
        assert!(eventually(|| home.has_tldr()), "{length}");
    }
}

#[test]
fn an_encoder_is_made_again_from_its_download() {
    let home = Home::new();
    encoder::install(&home);
    let file = sayso::model::encoder::prepare(&home.path("sayso/data/encoder")).unwrap();
    let answer = home.ask(encoder::NEW_WORDING);
    for (length, port) in lengths(&file, count(3, 30)).into_iter().zip(8081..) {
        cut(&file, length);
        // Other words each time, as the encoder remembers the last ones.
        let asked = home.ask(&encoder::NEW_WORDING.replace("8080", &port.to_string()));
        assert_eq!(asked["command"].to_string(), answer["command"].to_string().replace("8080", &port.to_string()));
        home.run(&["stop"]);
        assert_eq!(home.ask(encoder::NEW_WORDING), answer, "{length}");
    }
}

#[test]
fn a_model_names_its_remedy_and_recipes_go_on() {
    let home = Home::new();
    let file = home.write("sayso/data/models/current", model::NAME).with_file_name(format!("{}.gguf", model::NAME));
    fs::copy(&*model::FILE, &file).unwrap();
    for length in lengths(&file, count(5, 100)) {
        cut(&file, length);
        let run = home.run(&["ask", "--no-recipes", model::EASY_REQUEST]);
        assert!(run.status == 3 && run.stderr.contains("sayso setup"), "{length}: {run:?}");
        assert_eq!(home.ask(BY_RECIPE)["source"], "recipe");
    }
}

#[test]
fn a_database_gives_no_wrong_lesson_and_is_never_written_over() {
    const LESSONS: usize = 150;
    let home = Home::new();
    let lesson = |number| format!("[[learned]]\nrequest = '{}'\ncommand = 'echo {number} whole'\n", nonsense(number));
    home.write("work/saved.toml", (0..LESSONS).map(lesson).collect::<String>());
    home.run(&["recipes", "import", "saved.toml"]);
    let file = home.paths().store();
    let (whole, aside) = (fs::read(&file).unwrap(), file.with_extension("damaged-1"));
    let in_last_page = (1..count(4, 100)).map(|step| whole.len() as u64 - (step * 4096 / count(4, 100)) as u64);
    for length in lengths(&file, count(8, 200)).into_iter().chain(in_last_page) {
        let rest = &whole[..length as usize];
        fs::write(&file, rest).unwrap();
        assert_eq!(home.ask(BY_RECIPE)["source"], "recipe");
        for number in [0, LESSONS / 2, LESSONS - 1] {
            let command = &home.ask(&nonsense(number))["command"];
            assert!(command.is_null() || *command == format!("echo {number} whole"), "{length}: {command}");
        }
        let run = teach(&home, LESSONS);
        assert!(run.status == 0 && home.ask(&nonsense(LESSONS))["source"] == "learned", "{length}: {run:?}");
        expect_lessons(&home, [LESSONS]);
        assert!(length == 0 || fs::read(&aside).is_ok_and(|kept| kept == rest), "{length}");
        let _ = fs::remove_file(&aside);
    }
}

//! Crowds, kills, full disks and damaged files. `FULL_STRESS=1` runs the counts of `docs/reliability.md`.

mod clients;
mod disks;
mod hosts;
mod kills;
mod truncation;

use std::process::Command;
use std::time::Duration;

use fastrand::Rng;

use crate::support::terminal::{Shell, Terminal, last_line};
use crate::support::{Home, Run};

const SHELLS: [Shell; 3] = [Shell::Zsh, Shell::Bash, Shell::Fish];
const BY_RECIPE: &str = "files over 5 MiB here";

pub fn count(quick: usize, full: usize) -> usize {
    if std::env::var_os("FULL_STRESS").is_some() { full } else { quick }
}

/// A number under `limit`, as likely to be of one order of magnitude as of another.
fn any_scale(random: &mut Rng, limit: u64) -> u64 {
    (limit as f64).powf(random.f64()) as u64 - 1
}

pub fn pause(random: &mut Rng, most: Duration) {
    std::thread::sleep(most.mul_f64(random.f64().powi(3)));
}

/// A request that no recipe fits, and no other lesson.
fn nonsense(number: usize) -> String {
    let letters = number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect::<String>();
    format!("qwzx vbnm{letters}x")
}

fn teach(home: &Home, number: usize) -> Run {
    home.run(&["recipes", "add", &nonsense(number), &format!("echo {number}")])
}

#[track_caller]
fn expect_lessons(home: &Home, numbers: impl IntoIterator<Item = usize>) {
    let shown = home.run(&["recipes", "show"]);
    for number in numbers {
        assert!(shown.stdout.contains(&format!("{}  ->  echo {number}", nonsense(number))), "{number}: {shown:?}");
    }
}

/// Types a request to delete a file, after `trigger`. The result presses the key, types ahead, and says whether the
/// answer came. Either way the typed text must be on the line, and the file must be there.
fn request_deletion<'a>(terminal: &'a Terminal, trigger: &str, number: usize) -> impl FnOnce() -> bool + use<'a> {
    let file = format!("kept{number}.txt");
    let (request, key) = (format!("{trigger}delete {file}"), if trigger.is_empty() { "C-g" } else { "Enter" });
    terminal.touch(&[&file]);
    terminal.text(&request).expect_line(&request);
    move || {
        terminal.keys(&[key, "@"]).expect(|screen| last_line(screen).is_some_and(|line| line.ends_with('@')));
        let screen = terminal.screen();
        let is_answered = last_line(&screen) == Some(&format!("rm {file}@"));
        assert!(
            (is_answered || last_line(&screen) == Some(&format!("{request}@"))) && terminal.has_file(&file),
            "{screen}"
        );
        terminal.keys(&["C-u"]).expect_line("");
        is_answered
    }
}

/// Runs this test again in user, mount and host-name namespaces of its own, and `test` there.
fn in_own_namespaces(test: impl FnOnce()) {
    if std::env::var_os("IN_OWN_NAMESPACES").is_some() {
        return test();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--mount", "--uts"]).arg(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env("IN_OWN_NAMESPACES", "1");
    let run: Run = again.output().unwrap().into();
    assert!(run.status == 0 && run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
}

/// The names in the data folder, or in one below it.
fn data_files(home: &Home, folder: &str) -> Vec<String> {
    let entries = home.path("sayso/data").join(folder).read_dir().unwrap().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

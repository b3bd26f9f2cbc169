//! SIGKILL at seeded random moments.

use std::io::Write;
use std::process::Stdio;

use nix::sys::signal::Signal;
use sayso::config::Paths;
use serde_json::json;

use super::*;
use crate::encoder;
use crate::support::{eventually, signal};

struct Killer {
    paths: Paths,
    random: Rng,
    last: Option<u32>,
    kills: usize,
    /// Those that came before their caller was done.
    in_flight: usize,
}

impl Killer {
    /// Kills up to three helpers in turn while `act` runs. That is more than a caller tries.
    fn during<T: Send>(&mut self, act: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let caller = scope.spawn(act);
            for turn in 0..self.random.usize(1..=3) {
                let new_helper = || sayso::helper::pid(&self.paths).filter(|pid| Some(*pid) != self.last);
                while new_helper().is_none() && !caller.is_finished() {
                    std::thread::sleep(Duration::from_micros(200));
                }
                // A new helper takes longer to answer than one that is running.
                pause(&mut self.random, Duration::from_millis(if turn == 0 { 40 } else { 400 }));
                let Some(pid) = new_helper() else { break };
                signal(pid.into(), Signal::SIGKILL);
                self.last = Some(pid);
                self.kills += 1;
                self.in_flight += usize::from(!caller.is_finished());
            }
            caller.join().unwrap()
        })
    }
}

#[test]
fn a_killed_relay_loses_no_text() {
    let terminals = [Shell::Bash, Shell::Fish].map(|shell| Terminal::with_recipes(shell).start(80, "", ""));
    let mut random = Rng::with_seed(1);
    terminals.iter().for_each(|terminal| drop(terminal.home.ask(BY_RECIPE)));
    for round in 0..count(8, 300) {
        let terminal = &terminals[round % 2];
        assert!(request_deletion(terminal, "", round)());
        let relay = terminal.relay().unwrap();
        let (trigger, key) = [("", "C-g"), ("# ", "Enter")][round / 2 % 2];
        let request = format!("{trigger}delete kept{round}.txt");
        terminal.text(&request).expect_line(&request);
        std::thread::scope(|scope| {
            scope.spawn(|| terminal.keys(&[key, "@"]));
            std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
            signal(relay, Signal::SIGKILL);
        });
        // fish writes a warning over the line if the relay goes just as it opens a pipe.
        terminal.keys(&["C-l"]).expect_line(&format!("rm kept{round}.txt@")).keys(&["C-u"]).expect_line("");
        assert!(terminal.has_file(&format!("kept{round}.txt")));
    }
}

#[test]
fn a_killed_helper_loses_no_text_and_no_lesson() {
    let home = Home::new();
    let terminals = SHELLS.map(|shell| {
        let mut terminal = Terminal::with_recipes(shell);
        terminal.home.set("SAYSO_HOME", home.path("sayso"));
        terminal.start(80, "", "")
    });
    let mut killer = Killer { paths: home.paths(), random: Rng::with_seed(1), last: None, kills: 0, in_flight: 0 };
    let (mut lessons, mut in_shells, mut refusals) = (Vec::new(), 0, 0);
    for round in 0.. {
        let (terminal, before) = (&terminals[round % 3], killer.kills);
        if before >= count(24, 1000) {
            break;
        }
        match round % 4 {
            0 | 1 => {
                let press = request_deletion(terminal, ["", "# "][round % 4], round);
                refusals += usize::from(!killer.during(press));
            }
            2 => {
                let (request, answer) = (nonsense(round), format!("echo {round}"));
                terminal.endpoint.reply(&answer);
                terminal.submit(&request, "C-g").expect_line(&answer).text(" twice");
                std::thread::sleep(sayso::prompt::GUARD);
                killer.during(|| {
                    terminal.keys(&["Enter"]).expect_row(&format!("{round} twice")).expect_line("").settle()
                });
                lessons.push(round);
            }
            _ => {
                let ask = || (home.run(&["ask", "--command-only", &nonsense(round - 1)]), teach(&home, round));
                let (asked, taught) = killer.during(ask);
                let is_refused = asked.stdout.is_empty() && asked.stderr.contains("keeps ending");
                assert!(asked.stdout == format!("echo {} twice\n", round - 1) || is_refused, "{asked:?}");
                assert_eq!(taught.status, 0, "{taught:?}");
                refusals += usize::from(is_refused);
                lessons.push(round);
            }
        }
        in_shells += if round % 4 < 3 { killer.kills - before } else { 0 };
    }
    let Killer { kills, in_flight, .. } = killer;
    println!(
        "{kills} kills: {in_flight} in flight, {in_shells} in shells; {refusals} refusals, {} lessons",
        lessons.len()
    );
    expect_lessons(&home, lessons);
    assert!(terminals.iter().all(|terminal| request_deletion(terminal, "", 0)()));
}

#[test]
fn a_learner_killed_as_it_writes_loses_no_earlier_lesson() {
    let (home, mut random) = (Home::new(), Rng::with_seed(1));
    let (journal, mut lessons, mut kills) = (home.path("sayso/data/learned.db-journal"), Vec::new(), 0);
    for round in (0..).step_by(2).take(count(2000, 20_000)) {
        let answer = format!("echo {round}");
        let outcome = json!({ "request": nonsense(round), "answer": answer, "ran": answer });
        let mut learner = home.sayso(&["widget"]).stdin(Stdio::piped()).spawn().unwrap();
        write!(learner.stdin.take().unwrap(), "key=ran\0state={outcome}\0\0").unwrap();
        while !journal.exists() && learner.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(50));
        }
        pause(&mut random, Duration::from_millis(5));
        lessons.extend(learner.kill().and_then(|()| learner.wait()).unwrap().success().then_some(round));
        kills += usize::from(journal.exists());
        expect_lessons(&home, lessons.iter().copied());
        assert_eq!(teach(&home, round + 1).status, 0);
        lessons.push(round + 1);
        if kills == count(5, 200) {
            break;
        }
    }
    assert_eq!(kills, count(5, 200));
    let database = rusqlite::Connection::open(home.paths().store()).unwrap();
    assert_eq!(database.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0)).unwrap(), "ok");
    assert_eq!(data_files(&home, ""), ["learned.db"]);
}

#[test]
fn a_helper_killed_as_it_writes_the_encoder_leaves_no_files_behind() {
    let home = Home::new();
    encoder::install(&home);
    let folder = home.path("sayso/data/encoder");
    for _ in 0..count(2, 20) {
        let before = data_files(&home, "encoder");
        let is_begun =
            |name: &String| !before.contains(name) && folder.join(name).metadata().is_ok_and(|it| it.len() > 0);
        home.ask(BY_RECIPE);
        assert!(eventually(|| data_files(&home, "encoder").iter().any(is_begun)));
        home.run(&["stop"]);
        let finished = data_files(&home, "encoder").into_iter().filter(|name| name.ends_with(".merged"));
        finished.for_each(|name| std::fs::remove_file(folder.join(name)).unwrap());
    }
    assert!(encoder::is_sure(&home.ask(encoder::NEW_WORDING)));
    assert_eq!(data_files(&home, "encoder").len(), 3, "{:?}", data_files(&home, "encoder"));
}

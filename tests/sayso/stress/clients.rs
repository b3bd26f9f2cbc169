//! Many callers at once, and callers that misbehave.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use super::*;
use crate::helper::{helpers, socket, used};
use crate::support::eventually;

fn at_once<T: Send>(acts: impl IntoIterator<Item = impl FnOnce() -> T + Send>) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = acts.into_iter().map(|act| scope.spawn(act)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn shells_start_and_ask_at_once_from_cold() {
    let (home, shells) = (Home::new(), count(6, 50));
    let open = |number: usize| {
        let mut terminal = Terminal::with_recipes(SHELLS[number % 3]);
        terminal.home.set("SAYSO_HOME", home.path("sayso"));
        terminal.start(80, "", "")
    };
    let terminals = at_once((0..shells).map(|number| move || open(number)));
    let presses =
        at_once(terminals.iter().zip(0..).map(|(terminal, number)| move || request_deletion(terminal, "", number)));
    assert_eq!(helpers(&home), 0);
    for (is_answered, terminal) in at_once(presses).into_iter().zip(&terminals) {
        assert!(is_answered, "{}", terminal.screen());
    }
    assert!(eventually(|| helpers(&home) == 1));
}

#[test]
fn learners_that_meet_a_damaged_file_together_set_it_aside_once() {
    for _ in 0..count(10, 100) {
        let home = &Home::new();
        home.write("sayso/data/learned.db", "not a database, but perhaps worth keeping");
        let runs = at_once((0..8).map(|number| move || teach(home, number)));
        assert!(runs.iter().all(|run| run.status == 0 || run.stderr.contains("locked")), "{runs:?}");
        expect_lessons(home, (0..8).filter(|number| runs[*number].status == 0));
        assert_eq!(data_files(home, ""), ["learned.damaged-1", "learned.db"]);
    }
}

#[test]
fn bad_clients_are_dropped_while_others_are_served() {
    let (home, mut random) = (Home::new(), Rng::with_seed(1));
    let (pid, socket) = (used(&home), socket(&home));
    let sockets = || {
        let open = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        open.filter(|fd| fd.path().read_link().is_ok_and(|target| target.to_string_lossy().starts_with("socket:")))
            .count()
    };
    let send = |bytes: &[u8]| {
        let mut stream = UnixStream::connect(&socket).unwrap();
        // The helper may hang up first.
        let _ = stream.write_all(bytes);
        stream
    };
    let whole = format!("op=key\0key=ask\0line={BY_RECIPE}\0\0");
    // Its state comes back in the reply, which then outgrows the socket's buffer.
    let echoed = format!("op=key\0key=ask\0state={}\0\0", "x".repeat(1 << 20));
    let crowded = format!("op=status\0{}\0", "=\0".repeat(1 << 20));
    for _ in 0..count(1, 10) {
        let mut held = Vec::new();
        for _ in 0..count(3, 40) {
            let garbage: Vec<u8> = (0..any_scale(&mut random, 1 << 16)).map(|_| random.u8(..)).chain([0, 0]).collect();
            for refused in [&garbage, crowded.as_bytes(), &vec![b'x'; 5 << 20]] {
                let mut reply = [0; 6];
                send(refused).read_exact(&mut reply).unwrap();
                assert!(&reply == b"error=" || &reply == b"workin" && refused == garbage);
            }
            drop(send(whole.as_bytes()));
            held.extend([send(&whole.as_bytes()[..random.usize(..whole.len())]), send(echoed.as_bytes())]);
        }
        assert_eq!(home.ask(BY_RECIPE)["source"], "recipe");
        assert!(eventually(|| sockets() == 1), "only the listener is left");
    }
    let _silent: Vec<_> = (0..300).map(|_| send(b"")).collect();
    assert!(eventually(|| home.run(&["ask", BY_RECIPE]).status == 0));
    assert_eq!(used(&home), pid);
}

//! Keys that start no process: zsh's own socket, and the relay of bash and fish.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::terminal::{Shell, Terminal, in_every_shell};
use crate::support::{eventually, is_alive};

/// A terminal whose next key finds the helper running, and any relay too.
fn warmed(shell: Shell, rc: &str) -> Terminal {
    let terminal = Terminal::new(shell).start(80, rc, "");
    ask(&terminal, "echo one");
    ask(&terminal, "echo two");
    terminal
}

fn ask(terminal: &Terminal, reply: &str) {
    terminal.endpoint.reply(reply);
    terminal.submit("greet the room", "C-g").expect_line(reply).settle();
}

fn signal(relay: u64, signal: Signal) {
    kill(Pid::from_raw(relay as i32), signal).unwrap();
}

in_every_shell! {
    fn later_keys_start_no_process(shell) {
        let terminal = warmed(shell, "");
        terminal.keys(&["C-c"]).expect_line("");
        let program = terminal.home.path("bin/sayso");
        std::fs::rename(&program, terminal.home.path("moved")).unwrap();
        ask(&terminal, "echo three");
        terminal.endpoint.hold();
        terminal.submit("greet the room", "C-g").expect_text("thinking").text(" more").keys(&["Enter"]).resize(70);
        terminal.endpoint.reply("echo four");
        terminal.expect_line("echo four more");
        assert_eq!(terminal.endpoint.requests().len(), 4);
        std::fs::rename(terminal.home.path("moved"), &program).unwrap();
    }

    fn a_changed_setting_or_installation_counts_at_once(shell) {
        let terminal = warmed(shell, "");
        terminal.submit("export SAYSO_RECIPES=on", "Enter").expect_line("");
        terminal.submit("files over 5 MiB here", "C-g").expect_line("find . -type f -size +5M").settle();
        let mut other = crate::support::Home::new();
        other.set("SAYSO_HOME", terminal.home.path("other"));
        assert_eq!(other.run(&["recipes", "add", "qwzx vbnm", "echo other"]).status, 0);
        terminal.submit("export SAYSO_HOME=$HOME/other", "Enter").expect_line("");
        terminal.submit("qwzx vbnm", "C-g").expect_line("echo other");
    }

    fn a_killed_or_stopped_relay_holds_nothing_up(shell) {
        let terminal = warmed(shell, "");
        let Some(stopped) = terminal.relay() else { return assert!(shell == Shell::Zsh) };
        signal(stopped, Signal::SIGSTOP);
        ask(&terminal, "echo three");
        signal(stopped, Signal::SIGKILL);
        let killed = terminal.relay().unwrap();
        terminal.endpoint.hold();
        terminal.submit("greet the room", "C-g").expect_text("thinking");
        signal(killed, Signal::SIGKILL);
        terminal.endpoint.reply("echo four");
        terminal.expect_line("echo four");
    }

    fn a_relay_holds_nothing_of_its_shells_and_ends_with_it(shell) {
        let terminal = warmed(shell, shell.pick(["", "exec 3>held 9>held", ""]));
        let Some(relay) = terminal.relay() else { return assert!(shell == Shell::Zsh) };
        for open in std::fs::read_dir(format!("/proc/{relay}/fd")).unwrap() {
            let target = std::fs::read_link(open.unwrap().path()).unwrap();
            assert!(target.is_relative() || target.ends_with("null"), "{}", target.display());
        }
        terminal.submit("exit", "Enter");
        assert!(eventually(|| !is_alive(relay)));
    }
}

#[test]
fn an_event_larger_than_a_pipe_is_answered_or_refused() {
    let terminal = warmed(Shell::Bash, "for n in {1..9000}; do alias a$n='echo a long alias'; done");
    terminal.submit("alias big=$(printf %05000000d 0)", "Enter").expect_line("");
    terminal.submit("greet the room", "C-g").expect_text("over 4 MB").expect_line("greet the room");
}

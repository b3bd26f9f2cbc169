//! Keys that start no process: zsh's own socket, and the relay of bash and fish.

use std::fs;
use std::os::unix::fs::symlink;

use nix::sys::signal::Signal;

use crate::support::terminal::{Shell, Terminal, in_every_shell};
use crate::support::{Home, PROGRAM, eventually, is_alive, signal, write_program};

/// A terminal whose next key finds the helper running, and any relay too.
fn warmed(shell: Shell, rc: &str) -> Terminal {
    warm(Terminal::new(shell).start(80, rc, ""))
}

fn warm(terminal: Terminal) -> Terminal {
    ask(&terminal, "echo one");
    ask(&terminal, "echo two");
    terminal
}

fn ask(terminal: &Terminal, reply: &str) {
    terminal.endpoint.reply(reply);
    terminal.submit("greet the room", "C-g").expect_line(reply).settle();
}

/// Points `sayso` at a script called `version`, which counts its starts.
fn install_counting(terminal: &Terminal, version: &str) {
    write_program(&terminal.home, version, &format!("echo >>~/{version}.starts\nexec {PROGRAM} \"$@\""));
    fs::remove_file(terminal.home.path("bin/sayso")).unwrap();
    symlink(terminal.home.path(version), terminal.home.path("bin/sayso")).unwrap();
}

fn starts(terminal: &Terminal, version: &str) -> usize {
    fs::read(terminal.home.path(&format!("{version}.starts"))).map_or(0, |lines| lines.len())
}

in_every_shell! {
    fn later_keys_start_no_process(shell) {
        let terminal = Terminal::new(shell);
        install_counting(&terminal, "v1");
        let terminal = warm(terminal.start(80, "", ""));
        terminal.keys(&["C-c"]).expect_line("");
        let before = starts(&terminal, "v1");
        ask(&terminal, "echo three");
        terminal.endpoint.hold();
        terminal.submit("greet the room", "C-g").expect_text("thinking").text(" more").keys(&["Enter"]).resize(70);
        terminal.endpoint.reply("echo four");
        terminal.expect_line("echo four more");
        assert_eq!(terminal.endpoint.requests().len(), 4);
        assert_eq!(starts(&terminal, "v1"), before);
    }

    fn a_link_to_a_new_version_counts_at_once(shell) {
        let terminal = warmed(shell, "");
        install_counting(&terminal, "v2");
        ask(&terminal, "echo three");
        assert_eq!(starts(&terminal, "v2") > 0, shell != Shell::Zsh);
    }

    fn a_changed_setting_or_installation_counts_at_once(shell) {
        let terminal = warmed(shell, "");
        terminal.submit("export SAYSO_RECIPES=on", "Enter").expect_line("");
        terminal.submit("files over 5 MiB here", "C-g").expect_line("find . -type f -size +5M").settle();
        let mut other = Home::new();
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
        for open in fs::read_dir(format!("/proc/{relay}/fd")).unwrap() {
            let target = fs::read_link(open.unwrap().path()).unwrap();
            assert!(target.is_relative() || target.ends_with("null"), "{}", target.display());
        }
        terminal.submit("exit", "Enter");
        assert!(eventually(|| !is_alive(relay)));
    }
}

/// Else a shell that cannot reach its relays would pile them up.
#[test]
fn a_relay_that_gets_no_key_ends_though_its_shell_lives() {
    let folder = Home::new().run(&["relay", &std::process::id().to_string()]).stdout;
    let relay = folder.split('/').nth(2).unwrap().parse().unwrap();
    assert!(eventually(|| !is_alive(relay)));
}

#[test]
fn an_event_larger_than_a_pipe_is_answered_or_refused() {
    let terminal = warmed(Shell::Bash, "for n in {1..9000}; do alias a$n='echo a long alias'; done");
    terminal.submit("alias big=$(printf %05000000d 0)", "Enter").expect_line("");
    terminal.submit("greet the room", "C-g").expect_text("over 4 MB").expect_line("greet the room");
}

#[test]
fn ctrl_c_right_after_the_key_does_not_end_bash() {
    let terminal = warmed(Shell::Bash, "for n in {1..9000}; do alias a$n='echo a long alias'; done");
    for _ in 0..10 {
        terminal.submit("greet the room", "C-g").keys(&["C-c"]);
        std::thread::sleep(std::time::Duration::from_millis(200));
        terminal.keys(&["C-l"]).settle();
    }
    ask(&terminal, "echo three");
}

#[test]
fn bash_goes_on_after_learning_under_errexit() {
    let terminal = Terminal::new(Shell::Bash).start(80, "", "set -e");
    terminal.endpoint.reply("echo one");
    terminal.submit("greet the room", "C-g").expect_line("echo one").enter_later().expect_row("one").expect_line("");
    assert!(eventually(|| terminal.home.run(&["recipes", "show"]).stdout.contains("echo one")));
}

//! The helper's life cycle.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::support::endpoint::Endpoint;
use crate::support::{Home, PROGRAM, Run, eventually, is_alive};

/// Uses the helper, and returns its pid.
pub fn used(home: &Home) -> u64 {
    assert_eq!(home.run(&["explain", "--json", "true"]).json()["risk"], "none");
    home.status()["pid"].as_u64().unwrap()
}

pub fn socket(home: &Home) -> PathBuf {
    home.status()["socket"].as_str().unwrap().into()
}

/// How many processes serve `home`.
pub fn helpers(home: &Home) -> usize {
    let data = home.path("sayso/data");
    let is_ours = |entry: &std::fs::DirEntry| {
        std::fs::read_to_string(entry.path().join("cmdline")).is_ok_and(|words| words.contains(data.to_str().unwrap()))
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter(is_ours).count()
}

#[test]
fn it_starts_on_first_use_and_stops_when_told() {
    let home = Home::new();
    assert!(home.status()["pid"].is_null());
    let pid = used(&home);
    assert_eq!(used(&home), pid);
    assert_eq!(socket(&home).parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!([home.run(&["stop"]).status, home.run(&["stop"]).status], [0, 0]);
    assert!(home.status()["pid"].is_null() && !socket(&home).parent().unwrap().exists());
}

#[test]
fn twenty_callers_at_once_share_one_helper() {
    let home = Home::new();
    let callers: Vec<_> =
        (0..20).map(|_| home.sayso(&["explain", "true"]).stdout(Stdio::null()).spawn().unwrap()).collect();
    assert!(callers.into_iter().all(|mut caller| caller.wait().unwrap().success()));
    assert!(eventually(|| helpers(&home) == 1));
}

#[test]
fn a_stale_socket_is_replaced() {
    let home = Home::new();
    let first = used(&home);
    home.signal_helper(Signal::SIGKILL);
    assert!(eventually(|| !is_alive(first)) && socket(&home).exists());
    assert_ne!(used(&home), first);
}

#[test]
fn a_helper_that_loses_its_socket_gives_way() {
    let home = Home::new();
    for whole_folder in [true, false] {
        let (first, socket) = (used(&home), socket(&home));
        if whole_folder { std::fs::remove_dir_all(socket.parent().unwrap()) } else { std::fs::remove_file(socket) }
            .unwrap();
        assert_ne!(used(&home), first);
        assert!(eventually(|| !is_alive(first)));
    }
}

#[test]
fn shells_with_other_runtime_folders_find_the_same_helper() {
    let mut home = Home::new();
    home.set("SAYSO_HOME", home.path(&"long".repeat(40)));
    let first = used(&home);
    home.set("XDG_RUNTIME_DIR", home.path("run"));
    home.set("TMPDIR", home.path("work"));
    assert_eq!(used(&home), first);
}

#[test]
fn an_upgrade_replaces_the_helper_once() {
    let home = Home::new();
    // Copied by another process, so that no forked child of ours holds the file open for writing.
    let install =
        || assert!(home.command("install").arg(PROGRAM).arg(home.path("bin/sayso")).status().unwrap().success());
    install();
    let old = used(&home);
    install();
    let new = used(&home);
    assert!(new != old && eventually(|| !is_alive(old)));
    assert!(home.command(PROGRAM).args(["explain", "true"]).output().unwrap().status.success());
    assert_eq!(used(&home), new, "an older program must not evict a newer helper");
}

#[test]
fn a_folder_that_others_can_reach_is_refused() {
    let mut home = Home::new();
    home.set("SAYSO_RUNTIME_DIR", home.path("run"));
    let folder = socket(&home).parent().unwrap().to_owned();
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    let run = home.run(&["explain", "true"]);
    assert!(run.status == 1 && run.stderr.contains("not a private folder"), "{run:?}");
}

#[test]
fn garbage_and_half_messages_do_not_stop_it_serving() {
    let home = Home::new();
    let pid = used(&home);
    let mut silent = UnixStream::connect(socket(&home)).unwrap();
    silent.write_all(b"op=ask\0line=half").unwrap();
    for garbage in [&b"\xff\xfe\0\0"[..], b"op=dance\0\0", &vec![b'x'; 5 << 20]] {
        let mut stream = UnixStream::connect(socket(&home)).unwrap();
        let _ = stream.write_all(garbage);
        let mut reply = [0; 6];
        stream.read_exact(&mut reply).unwrap();
        assert_eq!(&reply, b"error=");
    }
    assert_eq!(used(&home), pid);
}

#[test]
fn a_state_with_any_menu_position_gets_an_edit() {
    let home = Home::new();
    used(&home);
    let state = serde_json::json!({"line": "ls", "menu": {"items": [[{"Line": "pwd"}, ""]], "at": usize::MAX, "is_guessing": true}});
    let mut stream = UnixStream::connect(socket(&home)).unwrap();
    write!(stream, "op=key\0key=ask\0line=ls\0state={state}\0\0").unwrap();
    assert!(std::io::read_to_string(stream).unwrap().contains("edit=replace\x1fpwd"));
}

#[test]
fn a_slow_answer_does_not_hold_recipes_up() {
    let mut home = Home::new();
    let endpoint = Endpoint::serving(&mut home);
    endpoint.hold();
    let slow = home.sayso(&["ask", "--command-only", "qwzx vbnm"]).stdout(Stdio::piped()).spawn().unwrap();
    assert!(eventually(|| endpoint.requests().len() == 1));
    assert_eq!(home.ask("files over 5 MiB here")["source"], "recipe");
    endpoint.reply("ls");
    assert_eq!(Run::from(slow.wait_with_output().unwrap()).stdout, "ls\n");
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_helper_is_never_woken() {
    let home = Home::new();
    let tasks = format!("/proc/{}/task", used(&home));
    let switches = || -> Vec<String> {
        let statuses = std::fs::read_dir(&tasks).unwrap().map(|task| task.unwrap().path().join("status"));
        let statuses = statuses.map(|file| std::fs::read_to_string(file).unwrap_or_default());
        statuses.map(|status| status.lines().filter(|line| line.contains("ctxt_switches")).collect()).collect()
    };
    assert!(eventually(|| {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_millis(2500));
        switches() == before
    }));
}

//! What the user teaches, and the file that keeps it.

use std::os::unix::fs::PermissionsExt;

use crate::support::Home;
use crate::support::endpoint::Endpoint;

fn taught(lessons: &[(&str, &str)]) -> Home {
    let home = Home::new();
    for (request, command) in lessons {
        let run = home.run(&["recipes", "add", request, command]);
        assert_eq!(run.status, 0, "{run:?}");
    }
    home
}

fn learned(home: &Home, request: &str) -> Option<String> {
    let answer = home.ask(request);
    answer["command"].as_str().filter(|_| answer["source"] == "learned").map(str::to_owned)
}

#[test]
fn values_become_slots_and_stay_text() {
    let home = taught(&[
        ("zorp a.txt for 3 days", "echo a.txt --days=3"),
        ("plgh clip.mp4", "echo clip.mp4 clip.gif"),
        ("vbnm foo_x", "echo 's/foo_x//'"),
        ("qwzx part 3", "cat 第3章"),
        ("hjkl a.tgz", "tar -tf a.tgz"),
    ]);
    for (request, command) in [
        ("please zorp the b.md for 12 days", Some("echo b.md --days=12")),
        ("zorp 'a $(b).txt' for 3 days", Some("echo 'a $(b).txt' --days=3")),
        ("zorp a.txt for 3 hours", None),
        ("don't zorp a.txt for 3 days", None),
        ("plgh other.mp4", None),
        ("vbnm 'a/b'", None),
        ("qwzx part 4", Some("cat 第4章")),
        ("hjkl b.zip", None),
    ] {
        assert_eq!(learned(&home, request).as_deref(), command, "{request}");
    }
    assert_eq!(home.path("sayso/data/learned.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_destructive_command_is_never_generalised_and_is_checked_anew() {
    let home = taught(&[("zorp a.txt", "rm a.txt"), ("plgh new.txt", "date > new.txt")]);
    home.write("work/old.txt", "kept");
    assert_eq!([learned(&home, "zorp b.txt"), learned(&home, "plgh old.txt")], [None, None]);
    assert_eq!(home.ask("zorp a.txt")["risk"], "destructive");
}

#[test]
fn a_secret_is_never_stored() {
    let home = Home::new();
    for command in [
        "mysql -phunter2",
        "TOKEN=abc ./deploy",
        "curl -u ann:hunter2 example.test",
        "./x 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
    ] {
        assert!(home.run(&["recipes", "add", "zorp marbles", command]).stderr.contains("secret"), "{command}");
    }
    assert!(!home.path("sayso/data/learned.db").exists());
}

#[test]
fn preferences_apply_to_every_source_unless_the_request_says_otherwise() {
    let mut home = Home::new();
    std::os::unix::fs::symlink("/bin/true", home.path("bin/rg")).unwrap();
    assert!(home.run(&["recipes", "prefer", "rg"]).status == 0 && home.run(&["recipes", "never", "sudo"]).status == 0);
    assert_eq!(home.ask("grep for TODO in src/ using grep")["command"], "grep -rn TODO src/");
    assert_eq!(home.ask("find usages of TODO in src/")["command"], "rg -n TODO src/");
    let endpoint = Endpoint::serving(&mut home);
    endpoint.reply("sudo ls");
    assert_eq!(home.ask("qwzx vbnm")["command"], "ls");
    assert_eq!(home.ask("qwzx vbnm using sudo")["command"], "sudo ls");
}

#[test]
fn all_can_be_exported_forgotten_and_imported() {
    let home = taught(&[("zorp a.txt", "echo a.txt"), ("plgh marbles", "echo \"it's\"")]);
    home.run(&["recipes", "never", "sudo"]);
    let exported = home.run(&["recipes", "export"]).stdout;
    assert!(home.run(&["recipes", "forget", "1"]).status == 0 && learned(&home, "zorp a.txt").is_none());
    assert_eq!(
        [home.run(&["recipes", "forget", "1"]).status, home.run(&["recipes", "forget", "--all"]).status],
        [1, 0]
    );
    home.write("work/saved.toml", &exported);
    home.run(&["recipes", "import", "saved.toml"]);
    assert!(home.run(&["recipes", "export"]).stdout == exported && learned(&home, "zorp b.txt").is_some());
}

#[test]
fn a_damaged_file_is_set_aside_and_a_locked_or_newer_one_is_left_alone() {
    let home = Home::new();
    let file = home.write("sayso/data/learned.db", "not a database, but perhaps worth keeping");
    assert_eq!(home.ask("files over 5 MiB here")["source"], "recipe");
    assert_eq!(home.run(&["recipes", "add", "zorp marbles", "echo one"]).status, 0);
    assert!(std::fs::read_to_string(file.with_extension("damaged-1")).unwrap().ends_with("keeping"));
    assert!(home.run(&["doctor"]).stdout.contains("set aside"));

    let database = rusqlite::Connection::open(&file).unwrap();
    for (trouble, complaint, remedy) in
        [("BEGIN EXCLUSIVE", "locked", "ROLLBACK"), ("PRAGMA user_version = 99", "newer", "PRAGMA user_version = 1")]
    {
        database.execute_batch(trouble).unwrap();
        assert_eq!(home.ask("files over 5 MiB here")["source"], "recipe");
        assert!(home.run(&["recipes", "add", "zorp marbles", "echo two"]).stderr.contains(complaint));
        database.execute_batch(remedy).unwrap();
        assert_eq!(learned(&home, "zorp marbles").unwrap(), "echo one");
    }
}

#[test]
fn root_leaves_nothing_in_another_users_home() {
    let home = Home::new();
    // Only root can give a folder away, and only root could then write to it.
    if std::os::unix::fs::chown(home.path(""), Some(65534), None).is_ok() {
        assert!(home.run(&["recipes", "add", "zorp marbles", "echo one"]).stderr.contains("belongs to another user"));
        assert!(home.ask("files over 5 MiB here")["source"] == "recipe" && !home.path("sayso").exists());
    }
}

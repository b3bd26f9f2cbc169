//! The conversation and its approvals, at a real terminal.

use serde_json::json;

use super::{assert_has, write_program};
use crate::support::eventually;
use crate::support::script::{SILENCE, Script, calls, says};
use crate::support::terminal::{Shell, Terminal};

struct Session {
    terminal: Terminal,
    model: Script,
}

impl Session {
    fn open(command: &str) -> Self {
        let (mut terminal, model) = (Terminal::new(Shell::Bash), Script::start());
        terminal.home.set("SAYSO_ENDPOINT_URL", format!("{}/v1", model.address));
        let terminal = terminal.start(100, "", "");
        terminal.submit(command, "Enter");
        Self { terminal, model }
    }

    /// Waits until the last row ends with `ending`.
    #[track_caller]
    fn at(&self, ending: &str) -> &Terminal {
        self.terminal.expect(|screen| screen.trim_end().ends_with(ending))
    }

    #[track_caller]
    fn enter(&self, ending: &str, line: &str) -> &Terminal {
        self.at(ending).text(line);
        self.at(line).keys(&["Enter"]).expect(|screen| !screen.trim_end().ends_with(&format!("{ending} {line}")))
    }

    #[track_caller]
    fn say(&self, line: &str, replies: &[String]) -> &Terminal {
        self.at(">");
        self.model.play(replies);
        self.enter(">", line)
    }

    #[track_caller]
    fn decide(&self, reply: &str) {
        self.enter("instead:", reply);
    }
}

fn agent() -> Session {
    let session = Session::open("sayso agent");
    session.at("agent>");
    session
}

fn bash(command: &str) -> String {
    calls("bash", json!({"command": command}))
}

#[test]
fn answers_are_styled_and_lines_are_remembered() {
    let session = agent();
    session
        .say("my password is swordfish", &[says("# Title\n- **bold** `code`")])
        .expect_row("• bold code")
        .expect_text("tokens in");
    session.say("/exit", &[]).expect_text("sayso agent --resume").submit("sayso agent --resume", "Enter");
    session.terminal.expect_text("going on from 2 messages");
    session.at("agent>").keys(&["Up"]).expect_text("agent> my password is SECRET_").keys(&["C-c"]);
    session.at("agent>").keys(&["C-d"]).expect_line("");
}

#[test]
fn a_change_is_previewed_and_waits_for_a_yes() {
    let session = agent();
    session.terminal.home.write("work/a.log", "old\n");
    let write = calls("write_file", json!({"path": "a.log", "content": "new\n"}));
    session.say("tidy", &[bash("rm *.log"), write, bash("touch b"), bash("touch b"), bash("touch c")]);
    session.terminal.expect_text("warning  deletes 1 file");
    session.decide("keep the logs");
    session.terminal.expect_text("-old\n+new");
    session.decide("y");
    session.decide("a");
    session.at("instead:").expect_text("run  touch c").keys(&["Enter"]).expect_row("done");
    assert_eq!(std::fs::read_to_string(session.terminal.home.path("work/a.log")).unwrap(), "new\n");
    assert!(session.terminal.has_file("b") && !session.terminal.has_file("c"));
    assert_has(&session.model.results()[0], "said no, and added: keep the logs");
}

#[test]
fn keys_typed_ahead_approve_nothing_and_commands_cannot_reach_the_terminal() {
    let session = agent();
    session.say("go", &[bash("cat /dev/tty; until [ -e go ]; do sleep 0.05; done"), bash("touch made")]);
    session.decide("y");
    session.terminal.expect_text("running").text("y").keys(&["Enter"]).touch(&["go"]);
    session.at("instead:").expect_text("run  touch made").keys(&["C-c"]).expect_text("cancelled");
    session.at("agent>");
    assert!(!session.terminal.has_file("made"));
}

#[test]
fn ctrl_c_stops_a_turn_and_the_conversation_goes_on() {
    let session = agent();
    session.say("one", &[SILENCE.to_owned()]).expect_text("thinking").keys(&["C-c"]).expect_text("cancelled");
    session.say("two", &[says("still here")]).expect_row("still here");
}

#[test]
fn a_masked_secret_goes_back_into_files_and_approved_commands() {
    let session = agent();
    session.terminal.home.write("work/app.ini", "password = \"it's $HOME\"\n");
    session.say("read", &[calls("read_file", json!({"path": "app.ini"}))]).expect_row("done");
    let masked = session.model.results().remove(0);
    let name = masked.split('"').nth(1).unwrap();
    session.say(
        "copy",
        &[calls("write_file", json!({"path": "copy", "content": masked})), bash(&format!("echo {name} >> copy"))],
    );
    session.decide("y");
    session.terminal.expect_text("it is given a masked secret");
    assert!(!session.terminal.screen().contains("it's"));
    session.decide("y");
    let copy = || std::fs::read_to_string(session.terminal.home.path("work/copy")).unwrap();
    assert!(eventually(|| copy() == "password = \"it's $HOME\"\nit's $HOME\n"), "{}", copy());
}

#[test]
fn the_file_of_a_long_result_is_read_unasked() {
    let session = agent();
    session.terminal.home.write("work/long", "line\n".repeat(9000) + "last");
    session.say("look", &[bash("cat long")]).expect_row("done");
    let file = session.model.results()[0].rsplit(' ').next().unwrap().replace(']', "");
    session.say("more", &[calls("read_file", json!({"path": file, "offset": 9001})), says("seen")]).expect_row("seen");
    assert_eq!(session.model.results()[1], "last");
}

#[test]
fn sudo_asks_once_and_itself() {
    let session = agent();
    let sudo = "case $1 in -n) [ -e ~/ticket ] ;; -v) printf 'Password:'; read -r typed; echo \"$typed\" >> ~/ticket ;; *) \"$@\" ;; esac";
    write_program(&session.terminal.home, "bin/sudo", sudo);
    session.say("go", &[bash("sudo touch a"), bash("sudo touch b")]);
    session.decide("y");
    session.at("Password:").text("swordfish").keys(&["Enter"]);
    session.decide("y");
    session.terminal.expect_row("done");
    assert_eq!(std::fs::read_to_string(session.terminal.home.path("ticket")).unwrap(), "swordfish\n");
    assert!(session.terminal.has_file("b") && !json!(session.model.bodies()).to_string().contains("swordfish"));
}

#[test]
fn the_slash_commands_do_their_jobs() {
    let session = Session::open("sayso agent --allow all");
    session.at("agent>").home.write("sayso/config/personas/Pirate.md", "Say arr.");
    session.say("/help", &[]).expect_text("/compact");
    session.say("/dance", &[]).expect_text("there is no command /dance");
    session.say("/persona pirate", &[]).expect_text("default, pirate, reviewer");
    session.say("/plan the move", &[bash("touch made"), calls("todo", json!({"items": ["pack"]}))]).expect_row("done");
    assert_has(&session.model.messages()[0].to_string(), "Say arr.");
    assert_has(&session.model.results()[0], "while planning");
    session.at("plan>");
    session.say("/plan", &[]).expect_text("todo      [ ] pack");
    session.say("/compact", &[says("the gist")]).expect_text("compacted 5 messages");
    session.say("/status", &[]).expect_text("2 messages").expect_text("of 32768 tokens");
    assert!(!session.terminal.has_file("made"));
}

#[test]
fn a_oneshot_asks_at_the_terminal_too() {
    let session =
        Session::open("until [ -e go ]; do sleep 0.05; done; echo job | sayso agent --oneshot > answer; echo ended");
    session.model.play(&[bash("touch made")]);
    session.terminal.touch(&["go"]);
    session.decide("yes");
    session.terminal.expect_row("ended");
    assert_eq!(std::fs::read_to_string(session.terminal.home.path("work/answer")).unwrap(), "done\n");
    assert!(session.terminal.has_file("made"));
}

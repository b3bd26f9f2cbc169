//! `sayso agent`, against a scripted model.

mod guards;
mod mcp;
mod records;
mod server;
mod streams;
mod terminal;
mod tools;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::script::{Script, calls};
use crate::support::{Home, Run, write_program};

pub struct Agent {
    pub home: Home,
    pub model: Script,
}

impl Agent {
    pub fn new() -> Self {
        let (mut home, model) = (Home::new(), Script::start());
        home.set("SAYSO_ENDPOINT_URL", format!("{}/v1", model.address));
        Self { home, model }
    }

    pub fn oneshot(&self, flags: &str, prompt: &str) -> Command {
        let mut command = self.home.sayso(&["agent", "--oneshot"]);
        command.args(flags.split_whitespace()).stdin(std::fs::File::open(self.home.write("prompt", prompt)).unwrap());
        command
    }

    /// One turn without a terminal, in which the model gives `replies`.
    pub fn run(&self, flags: &str, replies: &[String]) -> Run {
        self.model.play(replies);
        self.oneshot(flags, "do the job").output().unwrap().into()
    }

    /// What the model is told of one call.
    #[track_caller]
    pub fn call(&self, flags: &str, name: &str, arguments: Value) -> String {
        let run = self.run(flags, &[calls(name, arguments)]);
        assert_eq!((run.status, run.stdout.as_str()), (0, "done\n"), "{run:?}");
        self.model.results().pop().unwrap()
    }

    #[track_caller]
    pub fn bash(&self, flags: &str, command: &str) -> String {
        self.call(flags, "bash", json!({"command": command}))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.home.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.home.path(name).exists()
    }

    /// All that the agent has stored.
    pub fn stored(&self) -> String {
        let files = walkdir::WalkDir::new(self.home.path("sayso/data")).into_iter().flatten();
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

//! What `index/programs.toml` and `index/managers.toml` say of programs.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::host::Host;
use crate::text::{Pattern, built_in};

/// Words separated by spaces.
#[derive(Debug, Default, Deserialize)]
pub struct Words(String);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word) && self.iter().any(|listed| listed == word)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    pub unchecked: Words,
    pub stop_at_operand: Words,
    pub signalling: Words,
    pub readers: Words,
    pub search: Words,
    pub housekeeping: Vec<String>,
    pub needs_root: Vec<String>,
    same: Vec<Vec<String>>,
    pub program: HashMap<String, Program>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub subcommands: Option<Words>,
    pub open: bool,
    pub abbreviates: bool,
    pub own_options: bool,
    pub partial: bool,
    pub optional: Words,
    pub nested: bool,
    pub see: Vec<String>,
    pub accepts: Option<Pattern>,
}

pub static FACTS: LazyLock<Facts> = LazyLock::new(|| built_in(include_str!("../../index/programs.toml")));

impl Facts {
    pub fn are_same(&self, a: &str, b: &str) -> bool {
        a == b || self.same.iter().any(|names| names.iter().any(|it| it == a) && names.iter().any(|it| it == b))
    }
}

#[derive(Deserialize)]
pub struct Manager {
    pub name: String,
    /// For each task, its forms.
    #[serde(flatten)]
    pub tasks: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Managers {
    manager: Vec<Manager>,
}

pub static MANAGERS: LazyLock<Vec<Manager>> =
    LazyLock::new(|| built_in::<Managers>(include_str!("../../index/managers.toml")).manager);

impl Manager {
    pub fn of(host: &Host) -> Option<&'static Self> {
        MANAGERS.iter().find(|manager| !host.lacks(&manager.name))
    }

    pub fn form(&self, task: &str) -> &str {
        &self.tasks[task][0]
    }
}

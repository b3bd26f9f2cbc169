//! A recipe file as it is written. `docs/recipes.md` is its manual.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::host::Userland;
use crate::request::Shape;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// Words that any request on this topic may have.
    pub context: String,
    pub slot: BTreeMap<String, SlotType>,
    pub family: BTreeMap<String, Family>,
    pub recipe: Vec<Recipe>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub id: String,
    pub command: Several<Variant>,
    pub question: Option<String>,
    pub choices: Vec<String>,
    pub say: Vec<String>,
    pub also: String,
    pub uses: Vec<String>,
    pub needs: Vec<String>,
    pub makes: Option<String>,
    pub modifiers: Vec<Modifier>,
    pub examples: Vec<Example>,
    pub rejects: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Variant {
    Anywhere(String),
    Only { run: String, on: Userland },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub say: String,
    pub want: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Family {
    pub template: String,
    pub modifiers: Vec<Modifier>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Modifier {
    pub say: Several<String>,
    /// For each hole, the text to put there, with fall-backs for when it runs a ruled-out program.
    pub add: BTreeMap<String, Several<String>>,
    pub negated: BTreeMap<String, Several<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlotType {
    pub like: Option<String>,
    pub takes: Option<Vec<Shape>>,
    pub nouns: Option<String>,
    pub cues: Option<String>,
    pub not_after: Option<String>,
    pub pattern: Option<String>,
    pub choices: BTreeMap<String, String>,
    pub path: bool,
    pub new: bool,
    pub list: bool,
    pub loose: bool,
    pub phrase: bool,
    pub rest: bool,
    pub verbatim: bool,
}

/// One value, or a list of them.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list")]
pub enum Several<T> {
    One(T),
    List(Vec<T>),
}

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl<T> std::ops::Deref for Several<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::List(list) => list,
        }
    }
}

impl Variant {
    pub fn template(&self) -> &str {
        let (Self::Anywhere(run) | Self::Only { run, .. }) = self;
        run
    }

    pub fn userland(&self) -> Option<Userland> {
        if let Self::Only { on, .. } = self { Some(*on) } else { None }
    }
}

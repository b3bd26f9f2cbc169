//! The system prompt: our instructions, a persona, and the user's preferences.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::conversation::Conversation;
use super::{Agent, memory};
use crate::config::{Paths, files_ending, read_text};
use crate::text::built_in;

#[derive(Deserialize)]
struct Texts {
    main: String,
    planning: String,
    subagent: String,
    persona: BTreeMap<String, String>,
}

static TEXTS: LazyLock<Texts> = LazyLock::new(|| built_in(include_str!("../../index/agent/instructions.toml")));

pub struct Persona {
    pub name: String,
    text: String,
}

impl Persona {
    /// The text of each: ours, and the user's `personas/NAME.md`, which replace them.
    fn all(paths: &Paths) -> BTreeMap<String, Result<String>> {
        let ours = TEXTS.persona.iter().map(|(name, text)| (name.clone(), Ok(text.clone())));
        let files = files_ending(&paths.config.join("personas"), "md").into_iter();
        ours.chain(files.filter_map(|file| Some((file.file_stem()?.to_str()?.to_lowercase(), read_text(&file)))))
            .collect()
    }

    pub fn names(paths: &Paths) -> String {
        Self::all(paths).into_keys().collect::<Vec<_>>().join(", ")
    }

    pub fn named(name: &str, paths: &Paths) -> Result<Self> {
        let name = name.to_lowercase();
        let text = Self::all(paths)
            .remove(&name)
            .with_context(|| format!("there is no persona {name}, only {}", Self::names(paths)))?;
        Ok(Self { name, text: text? })
    }
}

impl Agent {
    pub(super) fn instructions(&self, conversation: &Conversation) -> String {
        let Texts { main, planning, subagent, .. } = &*TEXTS;
        let (folder, today) = (self.host.cwd.display(), jiff::ZonedDateTime::now().date());
        let mut parts = vec![
            main.clone(),
            format!("The working directory is {folder}, on {}. Today is {today}.", std::env::consts::OS),
        ];
        parts.push(if conversation.depth > 0 { subagent.clone() } else { self.persona.borrow().text.clone() });
        parts.extend(self.approver.is_planning.get().then(|| planning.clone()));
        let preferences = memory::preferences(&self.paths, |fault| self.screen.warn_once(fault));
        parts.extend((!preferences.is_empty()).then(|| format!("The user's standing preferences:\n{preferences}")));
        self.screen.mask(&parts.iter().map(|part| part.trim()).collect::<Vec<_>>().join("\n\n"))
    }
}

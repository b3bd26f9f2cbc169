//! A recipe ready to match. Each is compiled when a request first comes near it, so that start-up stays quick.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use super::format;
use super::modifier::Modifier;
use super::phrasing::{Element, Phrasing};
use super::slot::{Scope, Slot};
use super::template::Template;
use crate::host::Userland;
use crate::request::{Class, Concept, VOCABULARY};
use crate::text::pattern;

/// The family that every recipe uses.
const UNIVERSAL_FAMILY: &str = "any";

/// What the recipes of one file share.
#[derive(Debug)]
pub struct Topic {
    pub file: String,
    pub is_users: bool,
    pub context: String,
    pub scope: Scope,
}

pub struct Family {
    pub source: format::Family,
    pub topic: Arc<Topic>,
    pub modifiers: OnceLock<Result<Arc<[Modifier]>, String>>,
}

pub struct Recipe {
    pub source: format::Recipe,
    pub topic: Arc<Topic>,
    pub compiled: OnceLock<Result<Compiled, String>>,
}

pub struct Variant {
    pub template: Template,
    pub userland: Option<Userland>,
}

pub struct CommandSlot {
    pub slot: Slot,
    pub optional: bool,
}

pub struct Compiled {
    pub phrasings: Vec<Phrasing>,
    pub variants: Vec<Variant>,
    pub slots: Vec<CommandSlot>,
    /// The recipe's own modifiers, then those of each family that it uses.
    pub modifiers: Vec<Arc<[Modifier]>>,
    /// Words that the recipe explains wherever they stand.
    pub words: HashSet<Concept>,
}

fn modifiers(sources: &[format::Modifier], scope: &Scope) -> Result<Arc<[Modifier]>> {
    sources.iter().map(|source| Modifier::compile(source, scope)).collect()
}

impl Family {
    pub fn modifiers(&self) -> Result<Arc<[Modifier]>> {
        let compile = || modifiers(&self.source.modifiers, &self.topic.scope).map_err(|error| format!("{error:#}"));
        self.modifiers.get_or_init(compile).clone().map_err(anyhow::Error::msg)
    }
}

impl Compiled {
    pub fn new<'a>(recipe: &Recipe, family: impl Fn(&str) -> Option<&'a Family>) -> Result<Self> {
        let (source, scope) = (&recipe.source, &recipe.topic.scope);
        ensure!(!source.id.is_empty() && !source.say.is_empty(), "it needs `id` and `say`");
        ensure!(source.command.is_empty() == source.question.is_some(), "it needs either `command` or `question`");
        let named = |name: &str| family(name).with_context(|| format!("{name:?} is no known family"));
        let mut families: Vec<String> = Vec::new();
        let mut variants = Vec::new();
        for variant in source.command.iter() {
            let mut text = variant.template().to_owned();
            for found in pattern!(r"\{@(\w+)\}").captures_iter(variant.template()) {
                text = text.replace(&found[0], &named(&found[1])?.source.template);
                families.push(found[1].to_owned());
            }
            let pipe = if text.contains("{+pipe}") { "" } else { " {+pipe}" };
            let template = Template::parse(&format!("{{+before}} {text}{pipe} {{+redirect}}"), scope)?;
            variants.push(Variant { template, userland: variant.userland() });
        }
        families.extend(source.uses.iter().cloned().chain(family(UNIVERSAL_FAMILY).map(|_| UNIVERSAL_FAMILY.into())));
        let mut seen = HashSet::new();
        let shared = families.iter().filter(|name| seen.insert(*name)).map(|name| named(name)?.modifiers());
        let modifiers = [modifiers(&source.modifiers, scope)].into_iter().chain(shared).collect::<Result<_>>()?;

        let mut slots: Vec<CommandSlot> = Vec::new();
        for part in variants.iter().flat_map(|variant| variant.template.slots()) {
            match slots.iter_mut().find(|known| known.slot.name == part.slot.name) {
                Some(known) => known.optional &= part.default.is_some(),
                None => slots.push(CommandSlot { slot: part.slot.clone(), optional: part.default.is_some() }),
            }
        }
        let phrasings: Vec<Phrasing> =
            source.say.iter().map(|text| Phrasing::parse(text, scope)).collect::<Result<_>>()?;
        let mut words: HashSet<Concept> =
            [&source.also, &recipe.topic.context].into_iter().flat_map(|text| loose_words(text)).collect();
        let mut stray = None;
        for phrasing in &phrasings {
            phrasing.walk(&mut |element| match element {
                Element::Word(concept, _) => drop(words.insert(*concept)),
                Element::Slot(slot) if !slots.iter().any(|known| known.slot.name == slot.name) => stray = Some(slot),
                _ => {}
            });
        }
        if let Some(slot) = stray {
            anyhow::bail!("{{{}}} is in a phrasing but not in the command", slot.name);
        }
        let programs = source.command.iter().flat_map(|variant| leading_program(variant.template()));
        words.extend(programs.map(Concept::of).filter(|concept| concept.class() == Class::Plain));
        // A negation changes the meaning by its place, so only a phrasing or a modifier explains one.
        words.retain(|concept| concept.class() != Class::Negation);
        Ok(Self { phrasings, variants, slots, modifiers, words })
    }

    /// Whether some variant has the hole `name`, and if so whether it takes only one addition.
    pub fn hole(&self, name: &str) -> Option<bool> {
        self.variants.iter().find_map(|variant| variant.template.hole(name))
    }
}

/// The meanings of a list of words, each alone and in any phrase that it opens.
fn loose_words(text: &str) -> Vec<Concept> {
    let alone = text.split([' ', ',', '\n']).filter(|word| !word.is_empty()).flat_map(|word| VOCABULARY.concepts(word));
    alone.chain(VOCABULARY.concepts(text)).collect()
}

pub fn leading_program(template: &str) -> Option<&str> {
    template.split(' ').find(|word| *word != "sudo").filter(|word| word.starts_with(char::is_alphanumeric))
}

//! A recipe ready to match. Its commands and modifiers are compiled when a request first comes near it, so that start-up stays quick.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::format;
use super::lexicon::Lexicon;
use super::modifier::Modifiers;
use super::phrasing::{Element, Phrasings};
use super::slot::{Scope, Slot};
use super::template::Template;
use crate::host::Userland;
use crate::request::{Class, Concept, VOCABULARY};
use crate::text::pattern;

/// The family that every recipe uses.
const UNIVERSAL_FAMILY: &str = "any";
/// The ways to fill a command multiply with each slot.
const MAX_SLOTS: usize = 8;
/// Families' templates may name each other, and so multiply too.
const MAX_COMMAND_BYTES: usize = 64 << 10;

/// What the recipes of one file share.
#[derive(Debug)]
pub struct Topic {
    pub file: String,
    pub is_users: bool,
    pub context: Vec<Concept>,
    pub scope: Scope,
}

pub struct Family {
    pub source: format::Family,
    pub topic: Arc<Topic>,
    pub modifiers: OnceLock<Result<Arc<Modifiers>, String>>,
}

pub struct Recipe {
    pub source: format::Recipe,
    pub topic: Arc<Topic>,
    pub phrasings: Phrasings,
    /// The words that it explains wherever they stand, sorted.
    pub words: Vec<Concept>,
    /// It has a slot that takes the rest of a request.
    pub takes_rest: bool,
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
    pub variants: Vec<Variant>,
    pub slots: Vec<CommandSlot>,
    /// The path of what the command makes, where no slot names it.
    pub makes: Option<Template>,
    /// The recipe's own modifiers, then those of each family that it uses.
    pub modifiers: Vec<Arc<Modifiers>>,
}

impl Recipe {
    pub fn new(mut source: format::Recipe, topic: Arc<Topic>, lexicon: &mut Lexicon) -> Result<Self> {
        ensure!(!source.id.is_empty() && !source.say.is_empty(), "it needs `id` and `say`");
        ensure!(source.command.is_empty() == source.question.is_some(), "it needs either `command` or `question`");
        source.needs.iter_mut().for_each(|name| name.make_ascii_lowercase());
        let phrasings = Phrasings::parse(source.say.iter(), Class::Plain, &topic.scope, &mut |it| lexicon.note(it))?;
        let (mut words, mut takes_rest) = (Vec::with_capacity(phrasings.elements().len()), false);
        for program in source.command.iter().filter_map(|variant| leading_program(variant.template())) {
            lexicon.read(program, &mut words);
        }
        words.retain(|word| word.class() == Class::Plain);
        for element in phrasings.elements() {
            match element {
                Element::Word(concept, _) => words.push(*concept),
                Element::Slot(slot) => takes_rest |= slot.kind.rules.rest,
                Element::Group(_) => {}
            }
        }
        lexicon.read_loosely(&source.also, &mut words);
        words.extend(&topic.context);
        words.sort_unstable();
        words.dedup();
        words.shrink_to_fit();
        Ok(Self { source, topic, phrasings, words, takes_rest, compiled: OnceLock::new() })
    }

    /// The names of the families whose modifiers it takes, in the order of their additions.
    pub fn families(&self) -> impl Iterator<Item = &str> {
        let templates = self.source.command.iter().flat_map(|variant| variant.template().split("{@").skip(1));
        let included = templates.filter_map(|rest| rest.split('}').next());
        let mut seen = FxHashSet::default();
        let all = included.chain(self.source.uses.iter().map(String::as_str)).chain([UNIVERSAL_FAMILY]);
        all.filter(move |name| seen.insert(*name))
    }

    /// The request of its plainest example, without the values. Failing that, its first phrasing.
    pub fn purpose(&self) -> String {
        let Some(example) = self.source.examples.iter().min_by_key(|example| example.want.len() + example.say.len())
        else {
            return pattern!(r"\[[^\[\]]*\] ?|\|[^()]*|[(){}]").replace_all(&self.source.say[0], "").trim().to_owned();
        };
        let is_own = |word: &str| self.source.command.iter().any(|variant| variant.template().contains(word));
        let is_value = |word: &str| !VOCABULARY.is_listed(word) && example.want.contains(word) && !is_own(word);
        let mut words: Vec<&str> = example
            .say
            .split(' ')
            .map(|word| if is_value(word.trim_matches([',', '?', '"', '\''])) { "..." } else { word })
            .collect();
        words.dedup();
        words.join(" ")
    }

    /// A negation changes the meaning by its place, so only a phrasing or a modifier explains one.
    pub fn explains(&self, concept: Concept) -> bool {
        self.words.binary_search(&concept).is_ok() && concept.class() != Class::Negation
    }
}

impl Family {
    pub fn modifiers(&self) -> Result<Arc<Modifiers>> {
        let compile = || {
            Modifiers::compile(&self.source.modifiers, &self.topic.scope)
                .map(Arc::new)
                .map_err(|error| format!("{error:#}"))
        };
        self.modifiers.get_or_init(compile).clone().map_err(anyhow::Error::msg)
    }
}

impl Compiled {
    pub fn new<'a>(recipe: &Recipe, family: impl Fn(&str) -> Option<&'a Family>) -> Result<Self> {
        let (source, scope) = (&recipe.source, &recipe.topic.scope);
        let named = |name: &str| family(name).with_context(|| format!("{name:?} is no known family"));
        let mut variants = Vec::new();
        for variant in source.command.iter() {
            let mut text = variant.template().to_owned();
            for name in recipe.families() {
                let (mark, template) = (format!("{{@{name}}}"), &named(name)?.source.template);
                let bytes = text.len() + text.matches(&mark).count() * template.len();
                ensure!(bytes <= MAX_COMMAND_BYTES, "its command is over {} KB", MAX_COMMAND_BYTES >> 10);
                text = text.replace(&mark, template);
            }
            let pipe = if text.contains("{+pipe}") { "" } else { " {+pipe}" };
            // A redirection after `&` would be another command's.
            let whole = match text.strip_suffix(" &") {
                Some(job) => format!("{{+before}} {job} {{+redirect}} &{pipe}"),
                None => format!("{{+before}} {text}{pipe} {{+redirect}}"),
            };
            let template = Template::parse(&whole, scope)?;
            variants.push(Variant { template, userland: variant.userland() });
        }
        let shared = recipe.families().map(|name| named(name)?.modifiers());
        let modifiers = [Modifiers::compile(&source.modifiers, scope).map(Arc::new)]
            .into_iter()
            .chain(shared)
            .collect::<Result<_>>()?;

        let mut slots: Vec<CommandSlot> = Vec::new();
        for part in variants.iter().flat_map(|variant| variant.template.slots()) {
            match slots.iter_mut().find(|known| known.slot.name == part.slot.name) {
                Some(known) => known.optional &= part.default.is_some(),
                None => slots.push(CommandSlot { slot: part.slot.clone(), optional: part.default.is_some() }),
            }
        }
        ensure!(slots.len() <= MAX_SLOTS, "it has over {MAX_SLOTS} slots");
        for element in recipe.phrasings.elements() {
            if let Element::Slot(Slot { name, .. }) = element {
                let is_used = slots.iter().any(|known| known.slot.name == *name);
                ensure!(is_used, "{{{name}}} is in a phrasing but not in the command");
            }
        }
        let makes = source.makes.as_ref().map(|text| Template::parse(text, scope)).transpose()?;
        Ok(Self { variants, slots, makes, modifiers })
    }

    /// Whether some variant has the hole `name`, and if so whether it takes only one addition.
    pub fn hole(&self, name: &str) -> Option<bool> {
        self.variants.iter().find_map(|variant| variant.template.hole(name))
    }
}

fn leading_program(template: &str) -> Option<&str> {
    template.split(' ').find(|word| *word != "sudo").filter(|word| word.starts_with(char::is_alphanumeric))
}

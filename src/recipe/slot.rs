//! The types of slot, by `index/slots.toml` and each recipe file's own.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::format;
use crate::request::{Concept, Shape, VOCABULARY};
use crate::text::{Test, built_in};

const MAX_LIKE_CHAIN: usize = 8;

type Definitions = BTreeMap<String, format::SlotType>;

static SHARED_DEFINITIONS: LazyLock<Definitions> = LazyLock::new(|| built_in(include_str!("../../index/slots.toml")));
static SHARED: LazyLock<Scope> = LazyLock::new(|| Scope::new(&SHARED_DEFINITIONS).expect("built-in slots are tested"));

#[derive(Debug)]
pub struct SlotType {
    /// The definition, with what it inherits filled in.
    pub rules: format::SlotType,
    pub takes: Vec<Shape>,
    /// Words that say what the value beside them is: "folder" in "the src folder".
    pub nouns: Vec<Concept>,
    /// Words that come before the value where no phrasing says otherwise.
    pub cues: Vec<Concept>,
    /// Words after which a value is meant as something else.
    pub not_after: Vec<Concept>,
    pattern: OnceLock<Option<Arc<Test>>>,
    pub choices: Vec<(Vec<Concept>, String)>,
}

/// A place for a value: `file2` is a second slot of the type `file`.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: Arc<str>,
    pub kind: Arc<SlotType>,
}

/// The slot types that one file defines, over the shared ones.
#[derive(Debug, Default)]
pub struct Scope(FxHashMap<Arc<str>, Arc<SlotType>>);

impl Scope {
    pub fn new(definitions: &Definitions) -> Result<Self> {
        let compile = |(name, definition): (&String, _)| {
            let kind =
                SlotType::new(inherit(name, definition, definitions, 0)?).with_context(|| format!("slot {name}"))?;
            Ok((name.as_str().into(), Arc::new(kind)))
        };
        Ok(Self(definitions.iter().map(compile).collect::<Result<_>>()?))
    }

    fn entry(&self, slot: &str) -> Option<(&Arc<str>, &Arc<SlotType>)> {
        let name = slot.trim_end_matches(|c: char| c.is_ascii_digit());
        self.0.get_key_value(name).or_else(|| SHARED.0.get_key_value(name))
    }

    pub fn kind(&self, slot: &str) -> Option<&Arc<SlotType>> {
        Some(self.entry(slot)?.1)
    }

    pub fn slot(&self, name: &str) -> Option<Slot> {
        let (own, kind) = self.entry(name)?;
        Some(Slot { name: if **own == *name { Arc::clone(own) } else { name.into() }, kind: Arc::clone(kind) })
    }
}

/// Many files have the same patterns, and each is compiled once.
fn shared_pattern(source: &str) -> Option<Arc<Test>> {
    static COMPILED: LazyLock<Mutex<HashMap<String, Option<Arc<Test>>>>> = LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    compiled.entry(source.to_owned()).or_insert_with(|| Test::for_words(&format!("(?i){source}")).map(Arc::new)).clone()
}

fn inherit(name: &str, own: &format::SlotType, local: &Definitions, depth: usize) -> Result<format::SlotType> {
    let Some(like) = &own.like else { return Ok(own.clone()) };
    ensure!(depth < MAX_LIKE_CHAIN, "slot {name} is like itself");
    let base = local.get(like).filter(|_| like != name).or_else(|| SHARED_DEFINITIONS.get(like));
    let base = inherit(
        like,
        base.with_context(|| format!("slot {name} is like {like}, which is unknown"))?,
        local,
        depth + 1,
    )?;
    let own = own.clone();
    Ok(format::SlotType {
        like: None,
        takes: own.takes.or(base.takes),
        nouns: own.nouns.or(base.nouns),
        cues: own.cues.or(base.cues),
        not_after: own.not_after.or(base.not_after),
        pattern: own.pattern.or(base.pattern),
        choices: base.choices.into_iter().chain(own.choices).collect(),
        path: own.path || base.path,
        new: own.new || base.new,
        list: own.list || base.list,
        loose: own.loose || base.loose,
        phrase: own.phrase || base.phrase,
        rest: own.rest || base.rest,
        verbatim: own.verbatim || base.verbatim,
    })
}

impl SlotType {
    /// Whether `concept` is one of the type's nouns, or part of a choice.
    pub fn explains(&self, concept: Option<Concept>) -> bool {
        concept.is_some_and(|it| self.nouns.contains(&it) || self.choices.iter().any(|(words, _)| words.contains(&it)))
    }

    /// The type's pattern, which is compiled on first use.
    pub fn pattern(&self) -> Option<&Test> {
        self.pattern.get_or_init(|| shared_pattern(self.rules.pattern.as_ref()?)).as_deref()
    }

    pub fn fits(&self, text: &str) -> bool {
        self.rules.pattern.is_none() || self.pattern().is_some_and(|pattern| pattern.is_match(text))
    }

    fn new(rules: format::SlotType) -> Result<Self> {
        if let Some(source) = &rules.pattern {
            regex_syntax::ast::parse::Parser::new().parse(source)?;
        }
        let concepts =
            |words: &Option<String>| words.iter().flat_map(|words| words.split_whitespace()).map(Concept::of).collect();
        let choices = rules.choices.iter().flat_map(|(phrases, value)| {
            phrases.split(',').map(move |phrase| (VOCABULARY.concepts(phrase), value.clone()))
        });
        let mut choices: Vec<_> = choices.filter(|(concepts, _)| !concepts.is_empty()).collect();
        choices.sort_by_key(|(concepts, _)| std::cmp::Reverse(concepts.len()));
        Ok(Self {
            takes: rules.takes.clone().unwrap_or_default(),
            nouns: concepts(&rules.nouns),
            cues: concepts(&rules.cues),
            not_after: concepts(&rules.not_after),
            pattern: OnceLock::new(),
            choices,
            rules,
        })
    }
}

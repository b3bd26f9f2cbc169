//! One way to say a recipe or modifier: words, `{slots}`, `(a|b)` choices and `[optional]` parts.

use anyhow::{Context, Result, bail, ensure};

use super::lexicon::Lexicon;
use super::slot::{Scope, Slot};
use crate::request::{Class, Concept};

const MAX_NESTING: usize = 8;
/// The most sequences of one modifier's phrasing that are tried on one request.
const MAX_EXPANSIONS: usize = 2000;

#[derive(Clone, Debug)]
pub enum Element {
    Word(Concept, Class),
    Slot(Slot),
    /// An optional part has an empty alternative.
    Choice(Box<[Phrasing]>),
}

#[derive(Clone, Debug, Default)]
pub struct Phrasing(pub Box<[Element]>);

impl Phrasing {
    pub fn parse(text: &str, scope: &Scope, lexicon: &mut Lexicon) -> Result<Self> {
        let mut rest = text;
        let phrasing = sequence(&mut rest, scope, lexicon, 0).with_context(|| format!("in {text:?}"))?;
        ensure!(rest.is_empty(), "unmatched {:?} in {text:?}", &rest[..1]);
        Ok(phrasing)
    }

    /// Calls `visit` on every word and slot, in every alternative.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Element)) {
        for element in &self.0 {
            match element {
                Element::Choice(alternatives) => alternatives.iter().for_each(|alternative| alternative.walk(visit)),
                _ => visit(element),
            }
        }
    }

    pub fn needs_no_telling_word(&self) -> bool {
        self.0.iter().all(|element| match element {
            Element::Word(_, class) => *class < Class::Scope,
            Element::Slot(slot) => !slot.kind.takes.is_empty(),
            Element::Choice(alternatives) => alternatives.iter().any(Self::needs_no_telling_word),
        })
    }

    /// Words of which a request must have one: the fewest and most telling such. `None` if it can do with links alone.
    pub fn key_words(&self) -> Option<Vec<Concept>> {
        let of_part = |element: &Element| match element {
            Element::Word(concept, class) => (*class > Class::Link).then(|| vec![*concept]),
            Element::Slot(_) => None,
            Element::Choice(choices) => Some(choices.iter().map(Self::key_words).collect::<Option<Vec<_>>>()?.concat()),
        };
        let is_common = |word: &Concept| word.class() < Class::Plain;
        self.0.iter().filter_map(of_part).min_by_key(|words| (words.iter().any(is_common), words.len()))
    }

    /// The sequences of words and slots that the phrasing stands for, of those whose every element is `possible`.
    pub fn expand(&self, possible: &impl Fn(&Element) -> bool) -> Vec<Vec<&Element>> {
        if !self.is_possible(possible) {
            return Vec::new();
        }
        self.0.iter().fold(vec![Vec::new()], |heads, element| {
            let tails: Vec<Vec<&Element>> = match element {
                Element::Choice(choices) => choices.iter().flat_map(|choice| choice.expand(possible)).collect(),
                _ => vec![vec![element]],
            };
            let joined = heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
            joined.take(MAX_EXPANSIONS).collect()
        })
    }

    pub fn is_possible(&self, possible: &impl Fn(&Element) -> bool) -> bool {
        self.0.iter().all(|element| match element {
            Element::Choice(choices) => choices.iter().any(|choice| choice.is_possible(possible)),
            _ => possible(element),
        })
    }
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Word(a, _), Self::Word(b, _)) => a == b,
            (Self::Slot(a), Self::Slot(b)) => a.name == b.name,
            _ => false,
        }
    }
}

fn sequence(rest: &mut &str, scope: &Scope, lexicon: &mut Lexicon, depth: usize) -> Result<Phrasing> {
    ensure!(depth <= MAX_NESTING, "brackets are nested over {MAX_NESTING} deep");
    let mut elements = Vec::new();
    loop {
        let (words, after) = rest.split_at(rest.find(['{', '(', '[', '|', ')', ']']).unwrap_or(rest.len()));
        elements.extend(lexicon.read(words).into_iter().map(|concept| Element::Word(concept, concept.class())));
        *rest = after;
        match after.chars().next() {
            Some('{') => {
                let (name, after) = after[1..].split_once('}').context("a slot is not closed")?;
                elements.push(Element::Slot(scope.slot(name).with_context(|| format!("{{{name}}} is no known slot"))?));
                *rest = after;
            }
            Some(opening @ ('(' | '[')) => elements.push(choice(rest, opening, scope, lexicon, depth)?),
            _ => return Ok(Phrasing(elements.into())),
        }
    }
}

fn choice(rest: &mut &str, opening: char, scope: &Scope, lexicon: &mut Lexicon, depth: usize) -> Result<Element> {
    let mut alternatives: Vec<Phrasing> = if opening == '[' { vec![Phrasing::default()] } else { Vec::new() };
    loop {
        *rest = &rest[1..];
        let alternative = sequence(rest, scope, lexicon, depth + 1)?;
        // Synonyms make alternatives equal.
        if !alternatives.iter().any(|earlier| earlier.0 == alternative.0) {
            alternatives.push(alternative);
        }
        match (opening, rest.chars().next()) {
            (_, Some('|')) => {}
            ('(', Some(')')) | ('[', Some(']')) => break,
            _ => bail!("{opening:?} is not closed"),
        }
    }
    *rest = &rest[1..];
    Ok(Element::Choice(alternatives.into()))
}

//! Modifiers: runs of words, anywhere in a request, that add text to a command's holes.

use std::collections::BTreeMap;

use anyhow::Result;

use super::fill::Fill;
use super::format::{self, Several};
use super::phrasing::{Element, Phrasing, Phrasings};
use super::reading::{Reading, Tokens, bit, positions};
use super::slot::{Scope, Slot};
use super::support::Cues;
use super::template::Template;
use crate::request::{Class, Concept, Shape};

/// Using a modifier costs a little, so that a recipe which says it all itself comes first.
const COST: f32 = 0.04;
const STAGE_COST: f32 = 0.09;
/// How many slight words may stand between two words of a modifier.
const MAX_GAP: usize = 2;

/// For each hole, its text and the fall-backs.
pub type Additions = BTreeMap<String, Vec<Template>>;

#[derive(Debug)]
pub struct Modifier {
    pub add: Additions,
    pub negated: Additions,
}

/// The modifiers of one family or recipe.
#[derive(Debug)]
pub struct Modifiers {
    list: Vec<Modifier>,
    phrasings: Phrasings,
    /// For each phrasing, its modifier's place in the list.
    owners: Vec<usize>,
}

/// One place where a modifier fits.
#[derive(Clone)]
pub struct Use<'a> {
    pub modifier: &'a Modifier,
    /// Its place among its family's modifiers, which is the order of their text in a hole.
    pub order: usize,
    pub is_negated: bool,
    pub fills: Vec<(&'a Slot, Fill)>,
    pub taken: Tokens,
    /// Slight words within it, which others may take too.
    pub beside: Tokens,
    pub cost: f32,
}

impl<'a> Use<'a> {
    pub fn additions(&self) -> &'a Additions {
        if self.is_negated { &self.modifier.negated } else { &self.modifier.add }
    }

    pub fn gain(&self, reading: &Reading) -> f32 {
        reading.weight(self.taken | self.beside) - self.cost
    }
}

impl Modifiers {
    pub fn compile(sources: &[format::Modifier], scope: &Scope) -> Result<Self> {
        let list = sources.iter().map(|source| Modifier::compile(source, scope)).collect::<Result<_>>()?;
        let texts = sources.iter().flat_map(|source| source.say.iter());
        let owners = sources.iter().enumerate().flat_map(|(at, source)| source.say.iter().map(move |_| at)).collect();
        Ok(Self { list, phrasings: Phrasings::parse(texts, Class::Light, scope, &mut Concept::of)?, owners })
    }

    /// Every place in `reading` where one of them fits.
    pub fn find(&self, reading: &Reading) -> Vec<Use<'_>> {
        let open = self.phrasings.iter().zip(&self.owners).filter(|((gates, _), _)| gates.closed_to(reading) == 0);
        let hopeful: Vec<(usize, Phrasing)> = open.map(|((_, phrasing), order)| (*order, phrasing)).collect();
        let mut uses = Vec::new();
        for own in hopeful.chunk_by(|a, b| a.0 == b.0) {
            self.list[own[0].0].find(own.iter().map(|(_, phrasing)| *phrasing), reading, own[0].0, &mut uses);
        }
        uses
    }
}

impl Modifier {
    fn compile(source: &format::Modifier, scope: &Scope) -> Result<Self> {
        let additions = |holes: &BTreeMap<String, Several<String>>| -> Result<Additions> {
            let templates =
                |texts: &[String]| texts.iter().map(|text| Template::parse(text, scope)).collect::<Result<_>>();
            holes.iter().map(|(hole, texts)| Ok((hole.to_lowercase(), templates(texts)?))).collect()
        };
        Ok(Self { add: additions(&source.add)?, negated: additions(&source.negated)? })
    }

    /// Whether it only adds a stage after the command, which a recipe that knows its words may have already.
    pub fn is_stage(&self) -> bool {
        !self.add.is_empty() && self.add.keys().all(|hole| hole == "pipe" || hole == "redirect")
    }

    /// Adds every place in `reading` where one of these, its `phrasings`, fits to `uses`.
    fn find<'a>(
        &'a self,
        phrasings: impl Iterator<Item = Phrasing<'a>>,
        reading: &Reading,
        order: usize,
        uses: &mut Vec<Use<'a>>,
    ) {
        let may_fit = |element: &Element| match element {
            Element::Word(concept, class) => *class == Class::Link || reading.says(*concept),
            Element::Slot(slot) => reading.offered(&slot.kind) != 0 || slot.kind.rules.rest,
            Element::Group(_) => true,
        };
        // Trying the values is slow, so the words go first.
        let is_said = |element: &Element| matches!(element, Element::Slot(_)) || may_fit(element);
        let (first, phrasings) = (uses.len(), phrasings.filter(|phrasing| phrasing.is_possible(&is_said)));
        for form in phrasings.flat_map(|phrasing| phrasing.expand(&may_fit)).filter(|form| !form.is_empty()) {
            let starts = match form[0] {
                Element::Slot(slot) if !slot.kind.rules.rest => reading.offered(&slot.kind),
                Element::Word(concept, _) => reading
                    .select(|word| word.token.concept == Some(*concept) || word.token.parts.first() == Some(concept)),
                _ => reading.all(),
            };
            for start in positions(starts) {
                let mut found = Use {
                    modifier: self,
                    order,
                    is_negated: false,
                    fills: Vec::new(),
                    taken: 0,
                    beside: 0,
                    cost: if self.is_stage() { STAGE_COST } else { COST },
                };
                if !follow(&form, 0, reading, start, &mut found) {
                    continue;
                }
                let negation =
                    negation_before(reading, found.taken | found.beside).filter(|_| !self.negated.is_empty());
                let negated =
                    negation.map(|at| Use { is_negated: true, taken: found.taken | bit(at), ..found.clone() });
                for found in negated.into_iter().chain([found]) {
                    match uses[first..].iter_mut().find(|earlier| earlier.taken == found.taken) {
                        Some(earlier) if earlier.gain(reading) < found.gain(reading) => *earlier = found,
                        Some(_) => {}
                        None => uses.push(found),
                    }
                }
            }
        }
    }
}

/// The "not" that governs the tokens `set`, looking back over slight words.
fn negation_before(reading: &Reading, set: Tokens) -> Option<usize> {
    let earlier = (0..set.trailing_zeros() as usize).rev().take(MAX_GAP + 1);
    earlier
        .into_iter()
        .find(|at| !reading.words[*at].is_slight())
        .filter(|at| reading.words[*at].class == Some(Class::Negation))
}

/// Whether `form`, from its element `next` on, goes on at token `at`. If so, `found` has what it takes.
fn follow<'a>(form: &[&'a Element], next: usize, reading: &Reading, at: usize, found: &mut Use<'a>) -> bool {
    let Some(element) = form.get(next) else { return true };
    let nouns: &[Concept] = if let Element::Slot(slot) = element { &slot.kind.nouns } else { &[] };
    let mut skipped = 0;
    for at in (at..reading.words.len()).take(if next == 0 { 1 } else { MAX_GAP + 2 }) {
        if let Some((elements, last, fill)) = take(form, next, reading, at) {
            let mut further = found.clone();
            further.beside |= skipped;
            match fill {
                Some((slot, fill)) => {
                    (further.taken, further.beside) = (further.taken | fill.taken, further.beside | fill.beside);
                    further.cost += fill.cost;
                    further.fills.push((slot, fill));
                }
                None if reading.words[at].class == Some(Class::Link) => further.beside |= bit(at),
                None => further.taken |= bit(at),
            }
            if follow(form, next + elements, reading, last + 1, &mut further) {
                *found = further;
                return true;
            }
        }
        let word = &reading.words[at];
        let is_noun =
            word.token.concept.is_some_and(|concept| nouns.contains(&concept)) && !reading.are_things_here(at);
        if !is_noun && (!word.is_slight() || word.token.is_any(&["and", "then", "but"])) {
            break;
        }
        skipped |= bit(at);
    }
    // A preposition may be left out, unless it is all that introduces a value.
    let introduces = next == 0
        || matches!(form.get(next + 1), Some(Element::Slot(slot)) if slot.kind.rules.path || slot.kind.takes.contains(&Shape::Word));
    matches!(element, Element::Word(concept, Class::Link) if *concept != Concept::of("and"))
        && !introduces
        && follow(form, next + 1, reading, at, found)
}

type Taken<'a> = (usize, usize, Option<(&'a Slot, Fill)>);

/// How many elements from `next` on the token `at` answers to, the last token that they take, and a slot's value.
fn take<'a>(form: &[&'a Element], next: usize, reading: &Reading, at: usize) -> Option<Taken<'a>> {
    let word_at = |position: Option<usize>| match form.get(position?)? {
        Element::Word(concept, _) => Some(*concept),
        _ => None,
    };
    match form[next] {
        Element::Slot(slot) => {
            let cues = Cues {
                before: word_at(next.checked_sub(1)),
                after: word_at(Some(next + 1)),
                after_slot: next > 0 && matches!(form[next - 1], Element::Slot(_)),
                optional: false,
            };
            let reserved = (at + 1..reading.words.len())
                .find(|later| cues.after.is_some() && reading.concept(*later) == cues.after);
            let fill = slot.kind.fill(reading, at, !reserved.map_or(0, bit), cues)?;
            Some((1, fill.taken.ilog2() as usize, Some((slot, fill))))
        }
        _ => {
            let token = &reading.words[at].token;
            let spells_out = !token.parts.is_empty()
                && !token.has(Shape::Here)
                && token.parts.iter().zip(next..).all(|(part, at)| word_at(Some(at)) == Some(*part));
            let elements = if token.concept.is_some() && token.concept == word_at(Some(next)) {
                Some(1)
            } else {
                spells_out.then_some(token.parts.len())
            };
            Some((elements?, at, None))
        }
    }
}

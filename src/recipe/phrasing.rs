//! One way to say a recipe or modifier: words, `{slots}`, `(a|b)` choices and `[optional]` parts.
//!
//! Phrasings are laid out flat. A request is held against hundreds, and following trees through memory would take
//! longer than all the matching.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::gates::Gates;
use super::slot::{Scope, Slot};
use crate::request::vocabulary::Unlisted;
use crate::request::{Class, Concept, VOCABULARY};

const MAX_NESTING: usize = 8;
/// The most sequences of one modifier's phrasing that are tried on one request.
const MAX_EXPANSIONS: usize = 2000;

#[derive(Clone, Debug)]
pub enum Element {
    Word(Concept, Class),
    Slot(Slot),
    /// So many elements follow that belong to it. In a phrasing it is a choice, and in a choice it is an alternative.
    /// An optional part has an empty alternative, and one of a single word or slot needs no group.
    Group(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Phrasing<'a>(&'a [Element]);

/// Those of one recipe, or of one set of modifiers.
#[derive(Clone, Debug)]
pub struct Phrasings {
    places: Arc<[(Gates, Range<usize>)]>,
    elements: Arc<[Element]>,
}

impl Phrasings {
    /// Their gates demand the words of the class `least` and above.
    pub fn parse<'a>(
        texts: impl Iterator<Item = &'a String> + Clone,
        least: Class,
        scope: &Scope,
        unlisted: Unlisted,
    ) -> Result<Self> {
        let elements = Vec::with_capacity(texts.clone().map(|text| text.len() / 4).sum());
        let mut parser = Parser { rest: "", scope, unlisted, elements };
        let parse = |text: &'a String| {
            let start = parser.elements.len();
            parser.rest = text;
            parser.sequence(0).with_context(|| format!("in {text:?}"))?;
            ensure!(parser.rest.is_empty(), "unmatched {:?} in {text:?}", &parser.rest[..1]);
            Ok((Gates::of(Phrasing(&parser.elements[start..]), least), start..parser.elements.len()))
        };
        Ok(Self { places: texts.map(parse).collect::<Result<_>>()?, elements: parser.elements.into() })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Gates, Phrasing<'_>)> {
        self.places.iter().map(|(gates, place)| (gates, Phrasing(&self.elements[place.clone()])))
    }

    /// Those of every phrasing and alternative.
    pub fn elements(&self) -> &[Element] {
        &self.elements
    }
}

impl<'a> Phrasing<'a> {
    /// Its words, slots and choices, each with what is inside it.
    pub fn parts(mut self) -> impl Iterator<Item = (&'a Element, Self)> {
        std::iter::from_fn(move || {
            let element = self.0.split_off_first()?;
            let length = if let Element::Group(length) = element { *length } else { 0 };
            Some((element, Self(self.0.split_off(..length)?)))
        })
    }

    /// For what is inside a choice.
    pub fn alternatives(self) -> impl Iterator<Item = Self> {
        let alone = |element| Self(std::slice::from_ref(element));
        self.parts().map(move |(element, inside)| if let Element::Group(_) = element { inside } else { alone(element) })
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn needs_no_telling_word(self) -> bool {
        self.is_possible(&|element| match element {
            Element::Slot(slot) => !slot.kind.takes.is_empty(),
            _ => matches!(element, Element::Word(_, class) if *class < Class::Scope),
        })
    }

    /// The sequences of words and slots that the phrasing stands for, of those whose every element is `possible`.
    pub fn expand(self, possible: &impl Fn(&Element) -> bool) -> Vec<Vec<&'a Element>> {
        if !self.is_possible(possible) {
            return Vec::new();
        }
        self.parts().fold(vec![Vec::new()], |mut heads, (element, inside)| {
            let Element::Group(_) = element else {
                heads.iter_mut().for_each(|head| head.push(element));
                return heads;
            };
            let tails: Vec<_> = inside.alternatives().flat_map(|alternative| alternative.expand(possible)).collect();
            let joined = heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
            joined.take(MAX_EXPANSIONS).collect()
        })
    }

    pub fn is_possible(self, possible: &impl Fn(&Element) -> bool) -> bool {
        self.parts().all(|(element, inside)| match element {
            Element::Group(_) => inside.alternatives().any(|alternative| alternative.is_possible(possible)),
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

struct Parser<'text, 'a> {
    rest: &'text str,
    scope: &'a Scope,
    unlisted: Unlisted<'a>,
    elements: Vec<Element>,
}

impl Parser<'_, '_> {
    fn sequence(&mut self, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_NESTING, "brackets are nested over {MAX_NESTING} deep");
        loop {
            let end = self.rest.bytes().position(|byte| b"{([|)]".contains(&byte));
            let (words, after) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            let add = |concept: Concept| self.elements.push(Element::Word(concept, concept.class()));
            VOCABULARY.read(words, self.unlisted, add);
            self.rest = after;
            match after.chars().next() {
                Some('{') => {
                    let (name, after) = after[1..].split_once('}').context("a slot is not closed")?;
                    let slot = self.scope.slot(name).with_context(|| format!("{{{name}}} is no known slot"))?;
                    self.elements.push(Element::Slot(slot));
                    self.rest = after;
                }
                Some(opening @ ('(' | '[')) => self.choice(opening, depth)?,
                _ => return Ok(()),
            }
        }
    }

    fn choice(&mut self, opening: char, depth: usize) -> Result<()> {
        let first = self.elements.len();
        self.elements.extend((opening == '[').then_some(Element::Group(0)));
        loop {
            self.rest = &self.rest[1..];
            let start = self.elements.len();
            self.sequence(depth + 1)?;
            let (earlier, alternative) = self.elements[first..].split_at(start - first);
            // Synonyms make alternatives equal.
            if Phrasing(earlier).alternatives().any(|earlier| earlier.0 == alternative) {
                self.elements.truncate(start);
            } else if !matches!(alternative, [Element::Word(..) | Element::Slot(_)]) {
                self.group_from(start);
            }
            match (opening, self.rest.chars().next()) {
                (_, Some('|')) => {}
                ('(', Some(')')) | ('[', Some(']')) => break,
                _ => bail!("{opening:?} is not closed"),
            }
        }
        self.rest = &self.rest[1..];
        self.group_from(first);
        Ok(())
    }

    fn group_from(&mut self, start: usize) {
        self.elements.insert(start, Element::Group(self.elements.len() - start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forms(text: &str) -> Result<Vec<Vec<Element>>> {
        let phrasings = Phrasings::parse([text.to_owned()].iter(), Class::Plain, &Scope::default(), &mut Concept::of)?;
        let forms = phrasings.iter().flat_map(|(_, phrasing)| phrasing.expand(&|_| true));
        Ok(forms.map(|form| form.into_iter().cloned().collect()).collect())
    }

    #[test]
    fn choices_nest_and_synonyms_count_once() {
        let plain = ["delete fig", "delete plum fig", "delete pear fig", "delete pear {file} fig"];
        assert_eq!(
            forms("(delete|erase) [plum|pear [{file}]] fig").unwrap(),
            plain.map(|it| forms(it).unwrap()).concat()
        );
        for broken in ["(a|b", "a]", "[a)", "{nothing}", "{file"] {
            assert!(forms(broken).is_err(), "{broken}");
        }
    }
}

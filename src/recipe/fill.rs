//! Which tokens at some place can fill a slot: one value, a choice, a list or a phrase.

use super::reading::{DOUBT, Familiarity, Reading, Tokens, bit, positions};
use super::slot::SlotType;
use super::support::{Cues, WORDS};
use crate::request::{Class, Concept, Shape, VOCABULARY, Value};

/// The most words that a `phrase` slot takes without quotes.
const MAX_PHRASE_WORDS: usize = 4;

/// One value in a slot.
#[derive(Clone, Debug)]
pub struct Item {
    pub text: String,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub struct Fill {
    pub items: Vec<Item>,
    /// The values' own tokens.
    pub taken: Tokens,
    /// Words beside them that they explain.
    pub beside: Tokens,
    pub cost: f32,
}

impl Fill {
    pub fn is_guess(&self) -> bool {
        self.cost >= DOUBT
    }
}

impl SlotType {
    /// The way to fill the slot from token `at` on, using only `free` tokens.
    pub fn fill(&self, reading: &Reading, at: usize, free: Tokens, cues: Cues) -> Option<Fill> {
        let previous = at.checked_sub(1).and_then(|before| reading.concept(before));
        if free & bit(at) == 0 || previous.is_some_and(|word| self.not_after.contains(&word)) {
            return None;
        }
        if let Some(fill) = self.choice(reading, at, free) {
            return Some(fill);
        }
        let (item, rank) =
            self.item(reading, at).or_else(|| self.rules.rest.then(|| (word_item(reading, at, at), 0)))?;
        let mut fill = Fill { items: vec![item], taken: bit(at), beside: 0, cost: 0.02 * rank as f32 };
        let end = self.extend(reading, at, free, &mut fill);
        let support = self.support(reading, at, end, cues);
        fill.cost += self.price(reading, at, &fill.items[0].value, support, cues)?;
        fill.beside |= support.beside;
        fill.cost += self.price_of_more_words(reading, &fill, support, cues);
        if self.rules.pattern.is_some() && matches!(fill.items[0].value.shape(), Shape::File | Shape::Url) {
            // General tools make no sense of these, so a slot that is made for one comes first.
            let text = &fill.items[0].text;
            let is_special = text.starts_with("s3:") || VOCABULARY.extension_among(text, "binary").is_some();
            fill.cost -= if is_special { 0.25 } else { 0.02 };
        }
        Some(fill)
    }

    /// The tokens that the slot could take, given the right place.
    pub fn takeable(&self, reading: &Reading) -> Tokens {
        let is_grammar = |at: usize, value: &Value| {
            if value.shape() != Shape::Word {
                return false;
            }
            let word = &reading.words[at];
            let is_named = at > 0
                && reading.concept(at - 1).is_some_and(|it| WORDS.naming.contains(&it) || WORDS.quoting.contains(&it));
            !is_named && word.class != Some(Class::Plain) && word.familiarity != Familiarity::LikelyName
        };
        let may_choose = self.choices.iter().any(|(concepts, _)| reading.says(concepts[0]));
        let takes = |at: &usize| {
            self.accepted(reading, *at, |value| !is_grammar(*at, value)).is_some()
                || may_choose && self.choice(reading, *at, Tokens::MAX).is_some()
        };
        positions(if may_choose { reading.all() } else { reading.shaped(&self.takes) }).filter(takes).map(bit).sum()
    }

    fn choice(&self, reading: &Reading, at: usize, free: Tokens) -> Option<Fill> {
        self.choices.iter().filter(|(concepts, _)| reading.says(concepts[0])).find_map(|(concepts, text)| {
            let is_there =
                |(concept, at): (&Concept, usize)| reading.concept(at) == Some(*concept) && free & bit(at) != 0;
            let length = if reading.words[at].token.parts == *concepts { 1 } else { concepts.len() };
            (reading.words[at].token.parts == *concepts || concepts.iter().zip(at..).all(is_there)).then(|| Fill {
                items: vec![Item { text: text.clone(), value: Value::Text(Shape::Name) }],
                taken: (at..at + length).map(bit).sum(),
                beside: self.support(reading, at, at + length - 1, Cues::default()).beside,
                cost: 0.03,
            })
        })
    }

    /// The value of token `at` that the type takes, if it `is_wanted`, and how far down its list that shape is.
    fn accepted<'a>(
        &self,
        reading: &'a Reading,
        at: usize,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> Option<(&'a Value, usize)> {
        let token = &reading.words.get(at)?.token;
        let (value, rank) = self.takes.iter().zip(0..).find_map(|(shape, rank)| Some((token.value(*shape)?, rank)))?;
        let is_something_else = token.exists
            || token.is_branch && !self.rules.new
            || token
                .values
                .iter()
                .any(|it| matches!(it.shape(), Shape::File | Shape::Folder | Shape::Glob | Shape::Url))
            || token.firm && token.has(Shape::Kind);
        let is_last_resort = matches!(value.shape(), Shape::Word | Shape::Quoted);
        (!(self.rules.path && is_last_resort && is_something_else)
            && is_wanted(value)
            && self.fits(token.spelling(value)))
        .then_some((value, rank))
    }

    fn item(&self, reading: &Reading, at: usize) -> Option<(Item, usize)> {
        let (value, rank) = self.accepted(reading, at, |_| true)?;
        Some((Item { text: reading.words[at].token.spelling(value).to_owned(), value: value.clone() }, rank))
    }

    /// Takes the rest of a list or phrase into `fill`, and returns the position of its last token.
    fn extend(&self, reading: &Reading, start: usize, free: Tokens, fill: &mut Fill) -> usize {
        let is_free = |at: usize| at < reading.words.len() && free & bit(at) != 0;
        let is_quoted = reading.words[start].token.has(Shape::Quoted);
        let mut end = start;
        if self.rules.rest && !is_quoted {
            end = reading.words.iter().rposition(|word| !word.token.span.is_empty()).unwrap_or(start).max(start);
            // Unquoted, it could hide anything, above all where it takes in a value.
            let taken = &reading.words[start + 1..=end];
            fill.cost +=
                taken.iter().map(|word| if word.token.firm && word.token.exists { 1.0 } else { 0.02 }).sum::<f32>();
        } else if self.rules.phrase && !is_quoted {
            let continues = |at: &usize| {
                let word = reading.words.get(*at).filter(|_| is_free(*at));
                word.is_some_and(|word| {
                    word.class == Some(Class::Plain)
                        && !word.token.firm
                        && !word.token.exists
                        && !self.nouns.iter().any(|noun| word.token.concept == Some(*noun))
                })
            };
            end += (start + 1..start + MAX_PHRASE_WORDS).take_while(continues).count();
        }
        if end > start {
            fill.items[0] = word_item(reading, start, end);
            fill.taken = (start..=end).map(bit).sum();
        }
        while self.rules.list && end + 1 < reading.words.len() {
            let noun = usize::from(reading.concept(end + 1).is_some_and(|concept| self.nouns.contains(&concept)));
            let joined = reading.concept(end + noun + 1).is_some_and(|concept| WORDS.joining.contains(&concept));
            let next = if joined { end + noun + 2 } else { end + 1 };
            let Some((item, _)) = self.item(reading, next).filter(|_| is_free(next)) else { break };
            // In "jpg and png images", images are no third kind.
            if !joined && fill.items.iter().any(|earlier| item.value.is_wider_kind_than(&earlier.value)) {
                fill.taken |= bit(next);
                break;
            }
            let word = &reading.words[next];
            let is_word = |item: &Item| item.value.shape() == Shape::Word;
            let is_name = word.familiarity > Familiarity::English
                && (is_word(&fill.items[0]) || self.rules.new || !self.rules.path);
            let is_alike = joined
                || word.token.firm == reading.words[start].token.firm
                    && item.value.shape() == fill.items[0].value.shape();
            // In "make logs and enter it", enter is a verb.
            let is_verb = is_word(&item) && (next + 1..=next + 2).any(|at| reading.concept(at) == Some(WORDS.pronoun));
            if !is_alike || is_verb || is_word(&item) && !is_name || item.value.shape() == Shape::Here {
                break;
            }
            fill.cost += if joined { 0.02 } else { 0.1 };
            fill.beside |= (end + 1..next).map(bit).sum::<Tokens>();
            fill.taken |= bit(next);
            fill.items.push(item);
            end = next;
        }
        end
    }
}

/// The request's own text from token `start` to token `end`.
fn word_item(reading: &Reading, start: usize, end: usize) -> Item {
    let span = reading.words[start].token.span.start..reading.words[end].token.span.end;
    Item { text: reading.text.get(span).unwrap_or_default().to_owned(), value: Value::Text(Shape::Word) }
}

//! A recipe's phrasings again, laid out flat. A request is held against hundreds of recipes, and following their trees
//! through memory would take longer than all the matching.

use std::sync::Arc;

use super::phrasing::{Element, Phrasing};
use super::reading::{Reading, missing_cost};
use super::slot::SlotType;
use crate::request::{Class, Concept};

/// A slot for which the request has no value.
const EMPTY_SLOT_COST: f32 = 0.35;
/// Each telling word that a phrasing has of the request counts this much for it.
const SAID_BONUS: f32 = 0.02;
/// More than the rest of any phrasing makes up for.
const MAX_BONUS: f32 = 10.0 * SAID_BONUS;

#[derive(Clone, Copy)]
enum Step {
    Word(Concept, Class),
    /// By its place among the `kinds`.
    Slot(u32),
    /// So many sequences follow, of which one is needed.
    Choice(u32),
    /// So many steps follow that belong to it.
    Sequence(u32),
}

#[derive(Default)]
pub struct Outline {
    /// A sequence for each phrasing.
    steps: Vec<Step>,
    kinds: Vec<Arc<SlotType>>,
}

impl Outline {
    pub fn of(phrasings: &[Phrasing]) -> Self {
        let mut outline = Self::default();
        phrasings.iter().for_each(|phrasing| outline.write(phrasing));
        outline.steps.shrink_to_fit();
        outline
    }

    fn write(&mut self, phrasing: &Phrasing) {
        let start = self.steps.len();
        self.steps.push(Step::Sequence(0));
        for element in &phrasing.0 {
            match element {
                Element::Word(concept, class) => self.steps.push(Step::Word(*concept, *class)),
                Element::Slot(slot) => {
                    let known = self.kinds.iter().position(|kind| Arc::ptr_eq(kind, &slot.kind));
                    self.steps.push(Step::Slot(known.unwrap_or(self.kinds.len()) as u32));
                    self.kinds.extend(known.is_none().then(|| Arc::clone(&slot.kind)));
                }
                Element::Choice(alternatives) => {
                    self.steps.push(Step::Choice(alternatives.len() as u32));
                    alternatives.iter().for_each(|alternative| self.write(alternative));
                }
            }
        }
        self.steps[start] = Step::Sequence((self.steps.len() - start - 1) as u32);
    }

    /// The cost of what `reading` lacks of the nearest phrasing, less a little for each telling word that it
    /// has. `None` if that is over `limit`.
    pub fn missing(&self, reading: &Reading, limit: f32) -> Option<f32> {
        let slot_cost = |place: u32| match &self.kinds[place as usize] {
            kind if kind.rules.rest || reading.offered(kind) != 0 => 0.0,
            kind if kind.choices.is_empty() => EMPTY_SLOT_COST,
            _ => 2.0 * EMPTY_SLOT_COST,
        };
        let (mut steps, mut least) = (&*self.steps, None);
        while let Some(phrasing) = take_sequence(&mut steps) {
            let most = least.unwrap_or(limit);
            // Trying the values is slow, so the words go first.
            if cost(phrasing, reading, most, &|_| 0.0) <= most {
                least = Some(cost(phrasing, reading, most, &slot_cost)).filter(|cost| *cost <= most).or(least);
            }
        }
        least
    }
}

fn take_sequence<'a>(steps: &mut &'a [Step]) -> Option<&'a [Step]> {
    let Step::Sequence(length) = steps.split_off_first()? else { return None };
    steps.split_off(..*length as usize)
}

/// It is exact only up to `most`.
fn cost(mut steps: &[Step], reading: &Reading, most: f32, slot_cost: &impl Fn(u32) -> f32) -> f32 {
    let mut total = 0.0;
    while let Some(step) = steps.split_off_first().filter(|_| total <= most + MAX_BONUS) {
        total += match *step {
            Step::Word(concept, class) if !reading.says(concept) => missing_cost(class),
            Step::Word(_, class) if class >= Class::Plain => -SAID_BONUS,
            Step::Slot(place) => slot_cost(place),
            Step::Choice(count) => (0..count)
                .filter_map(|_| take_sequence(&mut steps))
                .fold(f32::MAX, |least, alternative| least.min(cost(alternative, reading, least, slot_cost))),
            Step::Word(..) | Step::Sequence(_) => 0.0,
        };
    }
    total
}

//! Every phrasing again, laid out flat. A request is held against hundreds of recipes, and following their trees
//! through memory would take longer than all the matching.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::phrasing::{Element, Phrasing};
use super::reading::{Reading, missing_cost};
use super::slot::SlotType;
use crate::request::{Class, Concept};

/// A slot for which the request has no value.
const EMPTY_SLOT_COST: f32 = 0.35;
/// Each telling word that a phrasing has of the request counts this much for it.
const SAID_BONUS: f32 = 0.02;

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
pub struct Outlines {
    /// For each recipe, a sequence for each phrasing.
    recipes: Vec<Box<[Step]>>,
    kinds: Vec<Arc<SlotType>>,
    /// Each kind's place, by its address.
    places: FxHashMap<usize, u32>,
}

impl Outlines {
    pub fn add_recipe(&mut self, phrasings: &[Phrasing]) {
        let mut steps = Vec::new();
        phrasings.iter().for_each(|phrasing| self.write(phrasing, &mut steps));
        self.recipes.push(steps.into());
    }

    fn write(&mut self, phrasing: &Phrasing, steps: &mut Vec<Step>) {
        let start = steps.len();
        steps.push(Step::Sequence(0));
        for element in &phrasing.0 {
            match element {
                Element::Word(concept, class) => steps.push(Step::Word(*concept, *class)),
                Element::Slot(slot) => {
                    let place = self.places.entry(Arc::as_ptr(&slot.kind).addr()).or_insert_with(|| {
                        self.kinds.push(Arc::clone(&slot.kind));
                        self.kinds.len() as u32 - 1
                    });
                    steps.push(Step::Slot(*place));
                }
                Element::Choice(alternatives) => {
                    steps.push(Step::Choice(alternatives.len() as u32));
                    alternatives.iter().for_each(|alternative| self.write(alternative, steps));
                }
            }
        }
        steps[start] = Step::Sequence((steps.len() - start - 1) as u32);
    }

    /// The cost of what `reading` lacks of the recipe's nearest phrasing, less a little for each telling word that it
    /// has. `None` if that is over `limit`.
    pub fn missing(&self, recipe: usize, reading: &Reading, limit: f32) -> Option<f32> {
        let slot_cost = |place: u32| match &self.kinds[place as usize] {
            kind if kind.rules.rest || reading.offered(kind) != 0 => 0.0,
            kind if kind.choices.is_empty() => EMPTY_SLOT_COST,
            _ => 2.0 * EMPTY_SLOT_COST,
        };
        let (mut steps, mut least) = (&*self.recipes[recipe], None);
        while let Some(phrasing) = take_sequence(&mut steps) {
            let is_near = |cost: &f32| *cost <= least.unwrap_or(limit);
            // Trying the values is slow, so the words go first.
            if is_near(&cost(phrasing, reading, &|_| 0.0)) {
                least = Some(cost(phrasing, reading, &slot_cost)).filter(is_near).or(least);
            }
        }
        least
    }
}

fn take_sequence<'a>(steps: &mut &'a [Step]) -> Option<&'a [Step]> {
    let Step::Sequence(length) = steps.split_off_first()? else { return None };
    steps.split_off(..*length as usize)
}

fn cost(mut steps: &[Step], reading: &Reading, slot_cost: &impl Fn(u32) -> f32) -> f32 {
    let mut total = 0.0;
    while let Some(step) = steps.split_off_first() {
        total += match *step {
            Step::Word(concept, class) if !reading.says(concept) => missing_cost(class),
            Step::Word(_, class) if class >= Class::Plain => -SAID_BONUS,
            Step::Slot(place) => slot_cost(place),
            Step::Choice(count) => (0..count)
                .filter_map(|_| take_sequence(&mut steps))
                .fold(f32::MAX, |least, alternative| least.min(cost(alternative, reading, slot_cost))),
            Step::Word(..) | Step::Sequence(_) => 0.0,
        };
    }
    total
}

//! A quick estimate of what a request lacks of a recipe's phrasings.

use super::phrasing::{Element, Phrasing, Phrasings};
use super::reading::{Reading, missing_cost};
use super::slot::SlotType;
use crate::request::Class;

/// A slot for which the request has no value.
const EMPTY_SLOT_COST: f32 = 0.35;
/// Each telling word that a phrasing has of the request counts this much for it.
const SAID_BONUS: f32 = 0.02;
/// More than the rest of any phrasing makes up for.
const MAX_BONUS: f32 = 10.0 * SAID_BONUS;

/// The cost of what `reading` lacks of the nearest of `phrasings`, less a little for each telling word that it has.
/// `None` if that is over `limit`.
pub fn least(phrasings: &Phrasings, reading: &Reading, limit: f32) -> Option<f32> {
    let slot_cost = |kind: &SlotType| match kind {
        _ if kind.rules.rest || reading.offered(kind) != 0 => 0.0,
        _ if kind.choices.is_empty() => EMPTY_SLOT_COST,
        _ => 2.0 * EMPTY_SLOT_COST,
    };
    let mut least = None;
    for (gates, phrasing) in phrasings.iter() {
        let most = least.unwrap_or(limit);
        let may_fit = gates.closed_to(reading) as f32 * missing_cost(Class::Plain) <= most + MAX_BONUS;
        // Trying the values is slow, so the words go first.
        if may_fit && cost(phrasing, reading, most, &|_| 0.0) <= most {
            least = Some(cost(phrasing, reading, most, &slot_cost)).filter(|cost| *cost <= most).or(least);
        }
    }
    least
}

/// It is exact only up to `most`.
fn cost(phrasing: Phrasing, reading: &Reading, most: f32, slot_cost: &impl Fn(&SlotType) -> f32) -> f32 {
    let mut total = 0.0;
    for (element, inside) in phrasing.parts() {
        total += match element {
            _ if total > most + MAX_BONUS => break,
            Element::Word(concept, class) if !reading.says(*concept) => missing_cost(*class),
            Element::Word(_, class) if *class >= Class::Plain => -SAID_BONUS,
            Element::Word(..) => 0.0,
            Element::Slot(slot) => slot_cost(&slot.kind),
            Element::Group(_) => inside
                .alternatives()
                .fold(f32::MAX, |least, alternative| least.min(cost(alternative, reading, least, slot_cost))),
        };
    }
    total
}

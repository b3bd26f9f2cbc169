//! Sharing a request's values out among a command's slots.

use std::sync::Arc;

use super::{Aligner, BLANK_COST, KNOWN_WORD_COST, Wording};
use crate::recipe::compiled::CommandSlot;
use crate::recipe::fill::Fill;
use crate::recipe::phrasing::Element;
use crate::recipe::reading::{Tokens, bit, positions};
use crate::recipe::support::Cues;

/// A slot that the phrasing has, left to its default.
const DEFAULT_COST: f32 = 0.1;
const OUT_OF_ORDER_COST: f32 = 0.12;
/// The ways to fill each slot that are tried against each other.
const FILLS_PER_SLOT: usize = 4;

impl Aligner<'_> {
    /// The cheapest way to fill the command's slots that are not yet `filled`.
    pub(super) fn fill_slots(
        &self,
        wording: &Wording,
        free: Tokens,
        filled: &[(Arc<str>, Fill)],
    ) -> (f32, Vec<(Arc<str>, Fill)>) {
        let place = |known: &CommandSlot| {
            wording.elements.iter().position(|it| matches!(it, Element::Slot(slot) if slot.name == known.slot.name))
        };
        let mut open: Vec<&CommandSlot> =
            self.recipe.slots.iter().filter(|known| !filled.iter().any(|(name, _)| *name == known.slot.name)).collect();
        open.sort_by_key(|known| place(known).unwrap_or(usize::MAX));
        let offers: Vec<Offers> = open.iter().map(|known| self.offers(known, place(known), wording, free)).collect();
        let mut best = (f32::MAX, Vec::new());
        pick(&offers, &mut Vec::new(), 0, 0.0, &mut best);
        let mut cost = 0.0;
        let mut fills = Vec::new();
        for ((known, offers), (choice, surcharge)) in open.iter().zip(&offers).zip(best.1) {
            let fill = choice.map(|choice| &offers.fills[choice].0);
            cost += fill.map_or(offers.cost_if_empty, |fill| fill.cost) + surcharge;
            fills.extend(fill.map(|fill| (Arc::clone(&known.slot.name), fill.clone())));
        }
        (cost, fills)
    }

    fn offers(&self, known: &CommandSlot, place: Option<usize>, wording: &Wording, free: Tokens) -> Offers {
        let element = |offset: isize| wording.elements.get(place?.checked_add_signed(offset)?).copied();
        let concept = |offset| {
            element(offset).and_then(|it| if let Element::Word(concept, _) = it { Some(*concept) } else { None })
        };
        let after_slot = matches!(element(-1), Some(Element::Slot(_)));
        let cues = Cues { before: concept(-1), after: concept(1), after_slot, optional: known.optional };
        let kind = &known.slot.kind;
        let mut fills = Vec::new();
        for at in positions(if kind.rules.rest { free } else { free & self.reading.offered(kind) }) {
            let Some(longest) = kind.fill(self.reading, at, free, cues) else { continue };
            // A list or phrase may also stop short, and leave the rest to another slot.
            let shorter = positions(longest.taken).skip(1).filter(|_| !kind.rules.rest).map(|stop| free & !bit(stop));
            let shorter: Vec<Fill> = shorter.filter_map(|free| kind.fill(self.reading, at, free, cues)).collect();
            for fill in shorter.into_iter().chain([longest]) {
                let explained = (fill.taken | fill.beside) & free;
                let gain = self.reading.leftover(explained & !self.known)
                    + KNOWN_WORD_COST * (explained & self.known).count_ones() as f32;
                let net = fill.cost - gain;
                fills.push((fill, net));
            }
        }
        fills.sort_by(|a, b| a.1.total_cmp(&b.1));
        fills.truncate(FILLS_PER_SLOT);
        let cost_if_empty = if !known.optional {
            BLANK_COST
        } else if place.is_some() {
            DEFAULT_COST
        } else {
            0.0
        };
        Offers { fills, cost_if_empty, ordered: place.is_some() }
    }
}

/// The ways to fill one slot, each with its cost less the weight that it explains.
struct Offers {
    fills: Vec<(Fill, f32)>,
    cost_if_empty: f32,
    /// The phrasing says where it comes among the other slots.
    ordered: bool,
}

/// For each slot so far, the offer taken and the surcharge for its order.
type Picks = Vec<(Option<usize>, f32)>;

fn pick(slots: &[Offers], picks: &mut Picks, taken: Tokens, cost: f32, best: &mut (f32, Picks)) {
    let Some(offers) = slots.get(picks.len()) else {
        if cost < best.0 {
            *best = (cost, picks.clone());
        }
        return;
    };
    for (choice, (fill, net)) in offers.fills.iter().enumerate().filter(|(_, (fill, _))| fill.taken & taken == 0) {
        let surcharge = if offers.ordered && fill.taken < taken { OUT_OF_ORDER_COST } else { 0.0 };
        picks.push((Some(choice), surcharge));
        pick(slots, picks, taken | fill.taken, cost + net + surcharge, best);
        picks.pop();
    }
    picks.push((None, 0.0));
    pick(slots, picks, taken, cost + offers.cost_if_empty, best);
    picks.pop();
}

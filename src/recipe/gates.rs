//! What a phrasing cannot do without, in a form that rules most phrasings out without a look at their words.

use super::phrasing::{Element, Phrasing};
use super::reading::Reading;
use crate::request::Class;

const GATES: usize = 3;

/// For some parts of a phrasing, the `Concept::bit`s of words of which a request must have one. The rest are 0.
#[derive(Clone, Copy, Debug)]
pub struct Gates([u128; GATES]);

impl Gates {
    /// Only words of the class `least` and above are demanded.
    pub fn of(phrasing: Phrasing, least: Class) -> Self {
        let mut narrowest = [0; GATES];
        for gate in gates(phrasing, least) {
            let widest = narrowest.iter_mut().max_by_key(|known| width(**known));
            widest.into_iter().filter(|known| width(**known) > width(gate)).for_each(|known| *known = gate);
        }
        Self(narrowest)
    }

    /// How many of the parts `reading` certainly lacks. It may lack more.
    pub fn closed_to(&self, reading: &Reading) -> usize {
        self.0.iter().filter(|gate| **gate != 0 && !reading.may_say(**gate)).count()
    }
}

fn width(gate: u128) -> u32 {
    if gate == 0 { u32::MAX } else { gate.count_ones() }
}

fn gates(phrasing: Phrasing, least: Class) -> impl Iterator<Item = u128> {
    phrasing.parts().filter_map(move |(element, inside)| match element {
        Element::Word(concept, class) => (*class >= least).then(|| concept.bit()),
        Element::Slot(_) => None,
        Element::Group(_) => inside.alternatives().try_fold(0, |bits, it| Some(bits | narrowest(it, least)?)),
    })
}

fn narrowest(phrasing: Phrasing, least: Class) -> Option<u128> {
    gates(phrasing, least).min_by_key(|gate| width(*gate))
}

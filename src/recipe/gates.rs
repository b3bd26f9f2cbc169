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
        let mut kept = [0; GATES];
        for gate in gates(phrasing, least) {
            if let Some(widest) = kept.iter_mut().max_by_key(|known| width(**known))
                && width(*widest) > width(gate)
            {
                *widest = gate;
            }
        }
        Self(kept)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Host;
    use crate::recipe::lexicon::Lexicon;
    use crate::recipe::phrasing::Phrasings;
    use crate::recipe::reading::Word;
    use crate::recipe::slot::Scope;
    use crate::request::{Concept, Request};

    const WORDS: [&str; 8] = ["apple", "pear", "plum", "fig", "lime", "melon", "in", "show"];

    fn any_phrasing(chance: &mut fastrand::Rng, depth: usize) -> String {
        let parts = (0..chance.usize(1..5)).map(|_| match chance.u8(..6) {
            0 if depth < 3 => format!("({}|{})", any_phrasing(chance, depth + 1), any_phrasing(chance, depth + 1)),
            1 if depth < 3 => format!("[{}]", any_phrasing(chance, depth + 1)),
            2 => "{file}".to_owned(),
            _ => WORDS[chance.usize(..WORDS.len())].to_owned(),
        });
        parts.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_phrasing_is_ruled_out_whose_words_a_request_has() {
        let (mut chance, host, mut ruled_out) = (fastrand::Rng::with_seed(1), Host::default(), 0);
        for _ in 0..500 {
            let texts = [any_phrasing(&mut chance, 0)];
            let phrasings = Phrasings::parse(texts.iter(), Class::Plain, &Scope::default(), &mut Concept::of).unwrap();
            let request = Request::read(&chance.choose_multiple(WORDS, 4).join(" "), &host).unwrap();
            let words = request.tokens.iter().map(|token| Word::new(token, &Lexicon::default(), &host, false));
            let reading = Reading::new(&request, words.collect());
            let is_said = |it: &Element| !matches!(it, Element::Word(word, Class::Plain) if !reading.says(*word));
            let (gates, phrasing) = phrasings.iter().next().unwrap();
            assert!(gates.closed_to(&reading) == 0 || !phrasing.is_possible(&is_said), "{texts:?}, {}", request.text);
            ruled_out += usize::from(gates.closed_to(&reading) > 0);
        }
        assert!(ruled_out > 100, "{ruled_out}");
    }
}

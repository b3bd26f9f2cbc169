//! The few recipes that are worth aligning with a request, by a quick lower estimate of their cost.

use rustc_hash::FxHashMap as HashMap;

use super::compiled::Recipe;
use super::phrasing::{Element, Phrasing};
use super::reading::{Familiarity, Reading, Tokens, Word, bit, missing_cost, positions};
use crate::request::{Class, Concept};

const LENGTH: usize = 48;
/// How much worse than the best a recipe may look and stay in.
const MARGIN: f32 = 1.3;
/// A slot for which the request has no value.
const EMPTY_SLOT_COST: f32 = 0.35;
const NEEDS_KEPT: usize = 3;
/// Each telling word that a phrasing has of the request counts this much for it.
const SAID_BONUS: f32 = 0.02;

/// Which recipes and families know each word.
#[derive(Default)]
pub struct Postings {
    recipes: HashMap<Concept, Vec<u32>>,
    families: HashMap<Concept, Vec<u32>>,
    /// Each set of families that some recipe uses.
    family_sets: Vec<Vec<u32>>,
    /// For each recipe, its place among those, and whether it takes the rest of a request.
    traits: Vec<(u32, bool)>,
    /// For each phrasing of each recipe, some of its `needed_bits`, which rule most out at a glance.
    needs: Vec<Box<[[u128; NEEDS_KEPT]]>>,
    family_count: usize,
    /// The recipes that have a phrasing with no telling word.
    general: Vec<u32>,
}

impl Postings {
    /// Returns the family's number.
    pub fn add_family(&mut self, words: &[Concept]) -> u32 {
        words.iter().for_each(|word| self.families.entry(*word).or_default().push(self.family_count as u32));
        self.family_count += 1;
        self.family_count as u32 - 1
    }

    pub fn add_recipe(&mut self, recipe: &Recipe, words: &[Concept], families: Vec<u32>) {
        let number = self.traits.len() as u32;
        words.iter().for_each(|word| self.recipes.entry(*word).or_default().push(number));
        self.general.extend(recipe.phrasings.iter().any(Phrasing::needs_no_telling_word).then_some(number));
        let set = self.family_sets.iter().rposition(|set| *set == families).unwrap_or(self.family_sets.len());
        self.family_sets.extend((set == self.family_sets.len()).then_some(families));
        self.traits.push((set as u32, recipe.takes_rest));
        let needs = |phrasing: &Phrasing| {
            let bits = phrasing.needed_bits(Class::Plain);
            std::array::from_fn(|at| bits.get(at).copied().unwrap_or(u128::MAX))
        };
        self.needs.push(recipe.phrasings.iter().map(needs).collect());
    }

    /// How many recipes know both words.
    pub fn together(&self, a: Concept, b: Concept) -> usize {
        let [a, b] = [a, b].map(|word| self.recipes.get(&word).map_or(&[][..], Vec::as_slice));
        a.iter().filter(|recipe| b.binary_search(recipe).is_ok()).count()
    }

    pub fn shortlist(&self, recipes: &[Recipe], reading: &Reading) -> Vec<usize> {
        // The telling tokens that each recipe and family knows.
        let mut own: Vec<Tokens> = vec![0; self.traits.len()];
        let mut shared: Vec<Tokens> = vec![0; self.family_count];
        for (at, word) in reading.words.iter().enumerate() {
            let concepts = word.token.concept.iter().chain(&word.token.parts).chain(&word.implies);
            for concept in concepts.filter(|concept| concept.class() >= Class::Scope) {
                self.recipes.get(concept).into_iter().flatten().for_each(|recipe| own[*recipe as usize] |= bit(at));
                self.families.get(concept).into_iter().flatten().for_each(|family| shared[*family as usize] |= bit(at));
            }
        }
        let least: Vec<f32> = reading.words.iter().map(least_cost).collect();
        let costly = positions(reading.all()).filter(|at| least[*at] != 0.0).map(bit).sum::<Tokens>();
        let unknown_to = |set: &Vec<u32>| set.iter().fold(costly, |left, family| left & !shared[*family as usize]);
        let unknown: Vec<Tokens> = self.family_sets.iter().map(unknown_to).collect();
        let unexplained = |recipe: usize| {
            let (set, takes_rest) = self.traits[recipe];
            let cost = positions(unknown[set as usize] & !own[recipe]).fold(0.0, |cost, at| cost + least[at]);
            (if takes_rest { 0.3 * cost } else { cost }, recipe)
        };
        let by_cost = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let general = self.general.iter().map(|recipe| *recipe as usize).filter(|recipe| own[*recipe] == 0);
        let mut near: Vec<_> =
            (0..own.len()).filter(|recipe| own[*recipe] != 0).chain(general).map(unexplained).collect();
        // No cost is negative, so their bits are in the same order.
        near.sort_unstable_by_key(|(cost, recipe)| u64::from(cost.to_bits()) << 32 | *recipe as u64);

        let mut best = f32::MAX;
        let mut kept = Vec::new();
        for (cost, recipe) in near {
            if cost > best + MARGIN {
                break;
            }
            let room = best + MARGIN - cost + SAID_BONUS * reading.words.len() as f32;
            let lacks = |needs: &[u128; NEEDS_KEPT]| {
                needs.iter().filter(|bits| **bits != u128::MAX && *bits & reading.bits == 0).count()
            };
            let hopeful = self.needs[recipe]
                .iter()
                .enumerate()
                .filter(|(_, needs)| lacks(needs) as f32 * missing_cost(Class::Plain) <= room);
            let Some(least) = hopeful.map(|(at, _)| missing(&recipes[recipe].phrasings[at], reading)).reduce(f32::min)
            else {
                continue;
            };
            kept.push((cost + least, recipe));
            // A recipe with needs may yet fail, so it sets no bar for the others.
            best =
                best.min(if recipes[recipe].source.needs.is_empty() { kept[kept.len() - 1].0.max(cost) } else { best });
        }
        kept.sort_unstable_by(by_cost);
        let mut plain = 0;
        let fits = |(cost, recipe): &(f32, usize)| {
            plain += usize::from(recipes[*recipe].source.needs.is_empty());
            plain <= LENGTH && *cost <= best + MARGIN
        };
        kept.into_iter().take_while(fits).take(3 * LENGTH).map(|(_, recipe)| recipe).collect()
    }
}

/// The least that `word` costs a recipe which does not know it, and may take it for a value.
fn least_cost(word: &Word) -> f32 {
    match word.familiarity {
        _ if word.is_slight() || word.token.firm || word.token.exists => 0.0,
        _ if word.class > Some(Class::Plain) || word.token.values.is_empty() => word.weight,
        Familiarity::Term | Familiarity::English => 0.45,
        Familiarity::Unknown | Familiarity::LikelyName => 0.2,
    }
}

/// The cost of what the request lacks of `phrasing`, less a little for each telling word that it has.
fn missing(phrasing: &Phrasing, reading: &Reading) -> f32 {
    let cost = |element: &Element| match element {
        Element::Word(concept, class) if reading.says(*concept) => {
            if *class < Class::Plain {
                0.0
            } else {
                -SAID_BONUS
            }
        }
        Element::Word(_, class) => missing_cost(*class),
        Element::Slot(slot) if reading.offered(&slot.kind) != 0 || slot.kind.rules.rest => 0.0,
        Element::Slot(slot) if !slot.kind.choices.is_empty() => 2.0 * EMPTY_SLOT_COST,
        Element::Slot(_) => EMPTY_SLOT_COST,
        Element::Choice(alternatives) => alternatives.iter().map(|it| missing(it, reading)).fold(f32::MAX, f32::min),
    };
    phrasing.0.iter().map(cost).sum()
}

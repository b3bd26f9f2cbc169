//! The few recipes that are worth aligning with a request, by a quick lower estimate of their cost.

use rustc_hash::FxHashMap as HashMap;

use super::compiled::Recipe;
use super::lack;
use super::phrasing::Phrasings;
use super::reading::{Familiarity, Reading, Tokens, Word, bit, positions};
use crate::request::{Class, Concept};

const LENGTH: usize = 24;
/// Counting the recipes that have needs, most of which fail at once.
const LENGTH_WITH_NEEDS: usize = 144;
/// How much worse than the best a recipe may look and stay in.
const MARGIN: f32 = 1.0;
/// Keeps a recipe that is just on the margin from being lost to a float's last bit.
const ROUNDING: f32 = 1e-4;

/// Which recipes and families know each word.
#[derive(Default)]
pub struct Postings {
    recipes: HashMap<Concept, Vec<u32>>,
    families: HashMap<Concept, Vec<u32>>,
    /// Each set of families that some recipe uses.
    family_sets: Vec<Vec<u32>>,
    traits: Vec<Traits>,
    family_count: usize,
    /// The recipes that have a phrasing with no telling word.
    general: Vec<u32>,
}

/// Of one recipe.
struct Traits {
    phrasings: Phrasings,
    /// Its place among the `family_sets`.
    set: u32,
    takes_rest: bool,
    /// A recipe with needs may yet fail, so it sets no bar for the others.
    has_needs: bool,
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
        self.general.extend(recipe.phrasings.iter().any(|(_, it)| it.needs_no_telling_word()).then_some(number));
        let set = self.family_sets.iter().rposition(|set| *set == families).unwrap_or(self.family_sets.len());
        self.family_sets.extend((set == self.family_sets.len()).then_some(families));
        self.traits.push(Traits {
            phrasings: recipe.phrasings.clone(),
            set: set as u32,
            takes_rest: recipe.takes_rest,
            has_needs: !recipe.source.needs.is_empty(),
        });
    }

    /// How many recipes know both words.
    pub fn together(&self, a: Concept, b: Concept) -> usize {
        let [a, b] = [a, b].map(|word| self.recipes.get(&word).map_or(&[][..], Vec::as_slice));
        a.iter().filter(|recipe| b.binary_search(recipe).is_ok()).count()
    }

    pub fn shortlist(&self, reading: &Reading) -> Vec<usize> {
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
            let Traits { set, takes_rest, .. } = self.traits[recipe];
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
            let limit = best + MARGIN - cost + ROUNDING;
            let Some(least) = lack::least(&self.traits[recipe].phrasings, reading, limit) else { continue };
            kept.push((cost + least, recipe));
            if !self.traits[recipe].has_needs {
                best = best.min((cost + least).max(cost));
            }
        }
        kept.sort_unstable_by(by_cost);
        let mut plain = 0;
        let fits = |(cost, recipe): &(f32, usize)| {
            plain += usize::from(!self.traits[*recipe].has_needs);
            plain <= LENGTH && *cost <= best + MARGIN
        };
        kept.into_iter().take_while(fits).take(LENGTH_WITH_NEEDS).map(|(_, recipe)| recipe).collect()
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

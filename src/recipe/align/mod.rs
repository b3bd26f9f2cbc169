//! Aligning one phrasing of a recipe with a request: its words in any order, its slots by type and cue, and modifiers
//! for the rest. The cost of an alignment is all that it leaves unexplained or has to assume.

mod slots;

use std::borrow::Cow;
use std::sync::Arc;

use super::compiled::{CommandSlot, Compiled, Recipe};
use super::fill::Fill;
use super::modifier::Use;
use super::phrasing::{Element, Phrasing};
use super::reading::{DOUBT, Reading, Tokens, bit, positions};
use crate::request::{Class, Concept, MAX_TOKENS, Shape};

/// A word that the recipe knows, but not from this phrasing.
const KNOWN_WORD_COST: f32 = 0.12;
/// A word that a modifier has taken, and the phrasing wants too.
const SHARED_WORD_COST: f32 = 0.45;
const BLANK_COST: f32 = 0.9;
/// The phrasing's goal is where the request starts from: "to json" against "json to csv".
const REVERSAL_COST: f32 = 1.0;

/// A phrasing with its choices made for one request.
#[derive(Default)]
pub struct Wording<'a> {
    elements: Vec<&'a Element>,
    /// The positions of the elements that the phrasing could do without.
    optional: u128,
    matched: Tokens,
    /// The cost of its words that the request lacks.
    pub missing: f32,
}

impl Wording<'_> {
    /// Its telling words that follow "to" or "into".
    fn goals(&self) -> impl Iterator<Item = Concept> {
        self.elements.windows(2).filter_map(|pair| match pair {
            [Element::Word(link, Class::Link), Element::Word(goal, Class::Plain)] => {
                ["to", "into"].map(Concept::of).contains(link).then_some(*goal)
            }
            _ => None,
        })
    }
}

#[derive(Clone)]
pub struct Alignment<'a> {
    pub fills: Vec<(Arc<str>, Fill)>,
    pub uses: Vec<Use<'a>>,
    pub unexplained: Tokens,
    /// Explained only by being among the recipe's words.
    pub loose: Tokens,
    /// The phrasing has a telling word that the request lacks.
    pub assumes: bool,
    /// The same, where the encoder vouches for the word.
    pub is_inferred: bool,
    pub cost: f32,
    /// The part of the cost that is for slots left blank.
    pub blanks: f32,
}

impl Alignment<'_> {
    /// With these `tokens` explained too.
    pub fn explaining(&self, tokens: Tokens, reading: &Reading) -> Cow<'_, Self> {
        let mut alignment = Cow::Borrowed(self);
        if self.unexplained & tokens != 0 {
            alignment.to_mut().cost -= reading.leftover(self.unexplained & tokens);
            alignment.to_mut().unexplained &= !tokens;
        }
        alignment
    }
}

/// One recipe against one request.
pub struct Aligner<'a> {
    reading: &'a Reading<'a>,
    recipe: &'a Compiled,
    needs: &'a [String],
    /// Tokens from which some modifier would add to the command.
    modifying: Tokens,
    /// The modifiers that fit, best first.
    uses: Vec<Use<'a>>,
    /// Tokens that are among the recipe's words.
    known: Tokens,
}

impl<'a> Aligner<'a> {
    /// `uses` are those of each of the recipe's `modifiers`. `None` where the request cannot meet the recipe's needs.
    pub fn new(reading: &'a Reading, source: &'a Recipe, recipe: &'a Compiled, uses: &[&[Use<'a>]]) -> Option<Self> {
        let has_slot = |name: &Arc<str>| recipe.slots.iter().any(|known| known.slot.name == *name);
        let applies = |found: &Use| match found.additions() {
            additions if additions.is_empty() => found.fills.iter().all(|(slot, _)| has_slot(&slot.name)),
            additions => additions.keys().any(|hole| recipe.hole(hole).is_some()),
        };
        let needs = &source.source.needs;
        let may_meet = |need: &str| {
            uses.iter().copied().flatten().any(|found| found.additions().contains_key(need) && applies(found))
                || recipe.slots.iter().any(|known| *known.slot.name == *need && reading.offered(&known.slot.kind) != 0)
        };
        needs.iter().all(|needs| needs.split('|').any(may_meet)).then_some(())?;
        let in_order = |(own, offset): (&&[Use<'a>], usize)| -> Vec<Use> {
            own.iter().filter(|it| applies(it)).map(|it| Use { order: offset + it.order, ..it.clone() }).collect()
        };
        let mut uses: Vec<Use> = uses.iter().zip((0..).step_by(1000)).flat_map(in_order).collect();
        let modifying = uses
            .iter()
            .filter(|found| !found.additions().is_empty() && !found.modifier.is_stage())
            .fold(0, |set, found| set | found.taken);
        uses.sort_by(|a, b| b.gain(reading).total_cmp(&a.gain(reading)));
        let is_known = |concept: &Concept| source.explains(*concept) || concept.class() < Class::Scope;
        let known = reading.select(|word| {
            let whole = word.token.concept.is_some_and(|concept| source.explains(concept));
            // A kind of file that is certainly one must reach the command.
            let is_value = word.token.firm && (!word.token.has(Shape::Kind) || word.token.text.ends_with('s'));
            !is_value
                && (whole
                    || word.token.parts.len() > 1
                        && word.token.parts.iter().all(is_known)
                        && word.token.parts.iter().any(|part| source.explains(*part)))
        });
        let known = known & !reading.insistent();
        Some(Self { reading, recipe, needs, modifying, uses, known })
    }

    /// `phrasing`, with the alternatives that suit the request best.
    pub fn word(&self, phrasing: Phrasing<'a>) -> Wording<'a> {
        let mut wording = Wording::default();
        self.choose(phrasing, &mut wording);
        wording
    }

    /// Extends `wording` by `phrasing`, and returns how much that explains, less what it assumes.
    fn choose(&self, phrasing: Phrasing<'a>, wording: &mut Wording<'a>) -> f32 {
        let mut worth = 0.0;
        for (element, inside) in phrasing.parts() {
            match element {
                Element::Word(concept, class) => match self.find(*concept, !wording.matched) {
                    Some((at, whole)) => {
                        wording.matched |= if whole { bit(at) } else { 0 };
                        worth += self.reading.words[at].weight.min(1.0) * if whole { 1.0 } else { 0.5 };
                    }
                    None if self.is_implied(*concept) => {}
                    None => {
                        wording.missing += self.reading.missing_cost(*class);
                        worth -= self.reading.missing_cost(*class);
                    }
                },
                Element::Slot(slot) => {
                    let is_choice = !slot.kind.choices.is_empty() && slot.kind.takes.is_empty();
                    let value = |at: usize| if is_choice || self.reading.words[at].token.firm { 0.3 } else { 0.01 };
                    worth += positions(self.reading.offered(&slot.kind)).map(value).fold(-0.3, f32::max);
                }
                Element::Group(_) => {
                    let (length, Wording { matched, missing, optional, .. }) = (wording.elements.len(), &*wording);
                    let (matched, missing, optional) = (*matched, *missing, *optional);
                    let mut best = (f32::MIN, inside);
                    for alternative in inside.alternatives() {
                        let worth = self.choose(alternative, wording);
                        best = if worth > best.0 { (worth, alternative) } else { best };
                        wording.elements.truncate(length);
                        (wording.matched, wording.missing, wording.optional) = (matched, missing, optional);
                    }
                    worth += self.choose(best.1, wording);
                    if inside.alternatives().any(Phrasing::is_empty) {
                        wording.optional |= (length..wording.elements.len().min(MAX_TOKENS)).map(bit).sum::<u128>();
                    }
                    continue;
                }
            }
            wording.elements.push(element);
        }
        worth
    }

    /// The token among `free` that says `concept`, and whether that is all it says.
    fn find(&self, concept: Concept, free: Tokens) -> Option<(usize, bool)> {
        self.reading.says(concept).then_some(())?;
        let among = || self.reading.words.iter().enumerate().filter(move |(at, _)| free & bit(*at) != 0);
        let whole =
            among().filter(|(_, word)| word.token.concept == Some(concept)).min_by_key(|(_, word)| word.token.firm);
        let part = || among().find(|(_, word)| word.token.parts.contains(&concept));
        whole.map(|(at, _)| (at, true)).or_else(|| part().map(|(at, _)| (at, false)))
    }

    fn is_implied(&self, concept: Concept) -> bool {
        self.reading.says(concept) && self.reading.words.iter().any(|word| word.implies.contains(&concept))
    }

    /// A quick guess at the cost of aligning `wording`, never much too high.
    pub fn estimate(&self, wording: &Wording) -> f32 {
        let modified = self.uses.iter().fold(0, |set, found| set | found.taken | found.beside);
        let left = self.reading.all() & !wording.matched & !modified;
        let mut spare_slots = self.recipe.slots.len();
        let cost = |at: usize| {
            let word = &self.reading.words[at];
            let taker = self
                .recipe
                .slots
                .iter()
                .map(|known| &known.slot.kind)
                .find(|kind| kind.rules.rest || self.reading.offered(kind) & bit(at) != 0);
            match taker {
                _ if self.known & bit(at) != 0 || word.leftover < DOUBT => word.leftover.min(KNOWN_WORD_COST),
                Some(kind) if kind.rules.rest => 0.1,
                None if self.recipe.slots.iter().any(|known| known.slot.kind.explains(word.token.concept)) => 0.0,
                Some(kind) if spare_slots > 0 || kind.rules.list => {
                    spare_slots = spare_slots.saturating_sub(1);
                    if word.token.firm || word.token.exists || kind.explains(word.token.concept) { 0.0 } else { 0.3 }
                }
                _ => word.leftover * 0.8,
            }
        };
        let unexplained: f32 = positions(left).map(cost).sum();
        let is_offered =
            |known: &CommandSlot| known.slot.kind.rules.rest || self.reading.offered(&known.slot.kind) != 0;
        let blanks = self.recipe.slots.iter().filter(|known| !known.optional && !is_offered(known)).count();
        wording.missing + unexplained + BLANK_COST * blanks as f32
    }

    /// The best alignment of `wording`. Modifiers go first, but each in turn gives way to the phrasing.
    pub fn align(&self, wording: &Wording<'a>) -> Option<Alignment<'a>> {
        let greedy = self.add_uses(Vec::new(), self.reading.all(), &[]);
        let without = |skipped: usize| {
            greedy.iter().enumerate().filter(|(at, _)| *at != skipped).map(|(_, found)| found.clone()).collect()
        };
        let starts = (0..=greedy.len()).map(without).chain((greedy.len() > 1).then(Vec::new));
        starts.filter_map(|uses| self.complete(wording, uses)).min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// `chosen`, and the best modifiers that fit among the `free` tokens beside them.
    fn add_uses(&self, mut chosen: Vec<Use<'a>>, mut free: Tokens, filled: &[(Arc<str>, Fill)]) -> Vec<Use<'a>> {
        for found in &self.uses {
            let shares_single_hole = |other: &Use| {
                let mut holes = found.additions().keys().filter(|hole| self.recipe.hole(hole) == Some(true));
                holes.any(|hole| other.additions().contains_key(hole))
                    && !(std::ptr::eq(found.modifier, other.modifier)
                        && found.fills.is_empty()
                        && found.is_negated == other.is_negated)
            };
            let is_bound = |name: &Arc<str>| {
                let others = chosen.iter().filter(|other| other.additions().is_empty()).flat_map(|other| &other.fills);
                filled.iter().map(|(name, _)| name).chain(others.map(|(slot, _)| &slot.name)).any(|bound| bound == name)
            };
            let rebinds = found.additions().is_empty() && found.fills.iter().any(|(slot, _)| is_bound(&slot.name));
            if found.taken & !free == 0
                && found.gain(self.reading) > 0.0
                && !rebinds
                && !chosen.iter().any(shares_single_hole)
            {
                free &= !(found.taken | found.fills.iter().fold(0, |set, (_, fill)| set | fill.beside));
                chosen.push(found.clone());
            }
        }
        chosen
    }

    /// The cost of the nouns in a destroying `wording` that say what the value before them is, where only another value
    /// implies them. In "delete all drafts in src/", src is a folder and the drafts need not be.
    fn unfounded_nouns(&self, wording: &Wording, fills: &[(Arc<str>, Fill)]) -> f32 {
        let destroys = wording.elements.iter().any(|it| matches!(it, Element::Word(_, Class::Destroying)));
        let lack = |(pair, noun_at): (&[&Element], usize)| {
            let [Element::Slot(slot), Element::Word(noun, class)] = pair else { return None };
            let (_, fill) = fills.iter().find(|(name, _)| *name == slot.name)?;
            let implying = self.reading.select(|word| word.implies.contains(noun));
            let is_needed = noun_at >= MAX_TOKENS || wording.optional & bit(noun_at) == 0;
            (is_needed && implying != 0 && implying & fill.taken == 0 && self.find(*noun, Tokens::MAX).is_none())
                .then(|| self.reading.missing_cost(*class))
        };
        wording.elements.windows(2).zip(1..).filter(|_| destroys).filter_map(lack).sum()
    }

    fn complete(&self, wording: &Wording<'a>, uses: Vec<Use<'a>>) -> Option<Alignment<'a>> {
        let modified = uses.iter().fold(0, |set, found| set | found.taken);
        let is_reversed = wording.goals().any(|goal| self.reading.leads_away_from(goal));
        let (mut free, mut cost) = (self.reading.all() & !modified, f32::from(is_reversed) * REVERSAL_COST);
        let (mut assumes, mut is_inferred) = (is_reversed, false);
        let (mut said, mut partial, mut completed): (_, Tokens, Tokens) = (Vec::new(), 0, 0);
        for (position, element) in wording.elements.iter().enumerate() {
            let Element::Word(concept, class) = element else { continue };
            let is_optional = position < MAX_TOKENS && wording.optional & bit(position) != 0;
            said.push(*concept);
            // A word may serve a modifier and the phrasing at once, unless it is one that must be certain.
            let is_shared = || *class < Class::Destroying && self.find(*concept, modified).is_some();
            // Only a phrasing's own "and show" does what a later step asks.
            let is_joined = || matches!(said[..], [.., joint, _] if ["and", "then"].map(Concept::of).contains(&joint));
            let later = self.reading.later_shows;
            match self.find(*concept, if later == 0 || is_joined() { free } else { free & !later }) {
                Some((at, whole))
                    if whole || self.reading.words[at].token.parts.iter().all(|part| said.contains(part)) =>
                {
                    free &= !bit(at);
                    completed |= if whole { 0 } else { bit(at) };
                    // Where a word is optional to the phrasing, a modifier's claim on it comes first.
                    cost += if is_optional && self.modifying & bit(at) != 0 { 0.1 } else { 0.0 };
                }
                // Only part of a phrase: "folder" in "this folder". The rest may yet follow.
                Some((at, _)) => partial |= if *class >= Class::Plain { bit(at) } else { 0 },
                None if self.is_implied(*concept) => cost += 0.02,
                None if is_optional && *class < Class::Destroying && is_shared() => {}
                None if is_shared() => cost += if *class < Class::Plain { 0.05 } else { SHARED_WORD_COST },
                None => {
                    let lack = self.reading.missing_cost(*class);
                    cost += lack;
                    assumes |= lack >= DOUBT;
                    is_inferred |= lack < DOUBT && *class == Class::Plain;
                }
            }
        }
        cost += SHARED_WORD_COST * (partial & !completed).count_ones() as f32;
        let mut fills: Vec<(Arc<str>, Fill)> = Vec::new();
        for (slot, fill) in uses.iter().filter(|found| found.additions().is_empty()).flat_map(|found| &found.fills) {
            fills.push((Arc::clone(&slot.name), fill.clone()));
        }
        let (slot_cost, own) = self.fill_slots(wording, free, &fills);
        free &= !own.iter().fold(0, |set, (_, fill)| set | fill.taken);
        fills.extend(own);
        let lack = self.unfounded_nouns(wording, &fills);
        (cost, assumes) = (cost + lack, assumes || lack >= DOUBT);
        let beside = fills.iter().fold(0, |set, (_, fill)| set | fill.beside);
        let earlier = uses.len();
        let absorbed = uses.iter().flat_map(|found| &found.fills).fold(beside, |set, (_, fill)| set | fill.beside);
        let uses = self.add_uses(uses, free & !absorbed, &fills);
        for found in uses[earlier..].iter().filter(|found| found.additions().is_empty()) {
            fills.extend(found.fills.iter().map(|(slot, fill)| (Arc::clone(&slot.name), fill.clone())));
        }
        let is_supplied = |need: &str| {
            fills.iter().any(|(name, _)| **name == *need)
                || uses.iter().any(|found| found.additions().contains_key(need))
        };
        self.needs.iter().all(|needs| needs.split('|').any(is_supplied)).then_some(())?;
        free &= !uses.iter().fold(beside, |set, found| set | found.taken | found.beside);
        cost += slot_cost + uses.iter().map(|found| found.cost).sum::<f32>();
        cost += positions(free & self.known)
            .map(|at| self.reading.words[at].weight.min(KNOWN_WORD_COST) * 0.8)
            .sum::<f32>();
        // A request's opening order says what is to happen, so a phrasing should have it.
        let is_order = self.reading.concept(0).is_some_and(Concept::asks_for_change);
        cost += if is_order && free & self.known & bit(0) != 0 { 2.0 * KNOWN_WORD_COST } else { 0.0 };
        let unexplained = free & !self.known;
        let blanks = self.recipe.slots.iter().filter(|known| !known.optional && !is_supplied(&known.slot.name));
        let blanks = BLANK_COST * blanks.count() as f32;
        Some(Alignment {
            blanks,
            fills,
            uses,
            unexplained,
            loose: free & self.known,
            assumes,
            is_inferred,
            cost: cost + self.reading.leftover(unexplained),
        })
    }
}

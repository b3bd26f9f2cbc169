//! Matching by meaning: the encoder names the likeliest recipes, and which of the request's words only ask for them.
//!
//! It never places a value or drops a condition. Each of its recipes is still aligned, and says what it leaves out.

use std::collections::{HashMap, HashSet};

use super::compiled::Recipe;
use super::reading::{Familiarity, Reading, Word};
use super::search::Search;
use super::{Doubt, Draft};
use crate::model::encoder::{self, Encoder, Meaning, Roles};
use crate::request::{Class, Concept, Shape, masked};

// The figures here were tuned on held-out paraphrases and on batches that had been scored.

/// A request of fewer words seldom needs the encoder, and waking another core would only slow it.
const SHORT_REQUEST: usize = 5;
/// A long request is tried split in many ways. A part of so many words that fits so badly is no step.
const LONG_PART: usize = 14;
const HOPELESS_COST: f32 = 4.0;
/// How many of the encoder's recipes are aligned, if it has at least `LEAST_BELIEF` in them.
const RECIPES_TRIED: usize = 5;
const LEAST_BELIEF: f32 = 0.02;
/// How many literal drafts are made again, with what the encoder says of their words.
const DRAFTS_REMADE: usize = 2;
/// The belief that a sure answer needs, if it is literal and if it is inferred.
const SURE_LITERAL: f32 = 0.1;
const SURE_INFERRED: f32 = 0.4;
/// The cost of being e times less believed than the likeliest recipe, and its limit.
const SURPRISE_COST: f32 = 0.25;
const MAX_SURPRISE_COST: f32 = 3.0;
/// For a built-in recipe that is newer than the encoder's weights.
const UNKNOWN_RECIPE_COST: f32 = 0.3;
/// A word left over costs this if it is certainly wording, and up to `CONDITION_COST` more.
const WORDING_COST: f32 = 0.12;
const CONDITION_COST: f32 = 0.9;
/// The chances above and below which a word is taken to be a value, or none.
const LIKELY_VALUE: f32 = 0.8;
const UNLIKELY_VALUE: f32 = 0.05;

/// The encoder, and how its recipes are numbered in a library. It knows no recipe of the user's.
pub(super) struct Interpreter {
    encoder: Encoder,
    /// For each recipe that the encoder knows, its place in the library.
    places: Vec<Option<usize>>,
    numbers: HashMap<&'static str, usize>,
}

impl Interpreter {
    pub fn new(encoder: Encoder, recipes: &[Recipe]) -> Self {
        let built_in = recipes.iter().enumerate().filter(|(_, recipe)| !recipe.topic.is_users);
        let by_id: HashMap<&str, usize> = built_in.map(|(place, recipe)| (&*recipe.source.id, place)).collect();
        let places: Vec<Option<usize>> = encoder::recipe_ids().map(|id| by_id.get(id).copied()).collect();
        let numbers = encoder::recipe_ids().zip(0..).filter(|(_, number)| places[*number].is_some()).collect();
        Self { encoder, places, numbers }
    }

    /// Starts the encoder on a whole request, so that `reconsider` need not wait for it.
    pub fn read_ahead(&self, search: &Search, reading: &Reading) {
        if reading.words.len() >= search.request.tokens.len().max(SHORT_REQUEST) {
            self.encoder.read_ahead(masked_words(reading).0);
        }
    }

    /// The `literal` drafts for `reading` and those that the encoder leads to, ranked with its beliefs.
    pub fn reconsider(&self, search: &Search, reading: &Reading, literal: Vec<Draft>) -> Vec<Draft> {
        let is_clear = |best: &Draft| {
            let others = literal.iter().filter(|other| other.id != best.id);
            best.is_clear_of(others.map(|other| other.cost).fold(f32::MAX, f32::min))
        };
        if literal.first().is_some_and(|best| is_clear(best) || best.is_sure() && best.is_users) {
            return literal;
        }
        let is_long_part = (LONG_PART..search.request.tokens.len()).contains(&reading.words.len());
        if is_long_part && literal.first().is_none_or(|best| best.cost > HOPELESS_COST) {
            return literal;
        }
        let (words, positions) = masked_words(reading);
        let Some(meaning) = self.encoder.read(words) else { return literal };
        let mut tried = likeliest(&meaning.beliefs);
        for number in literal.iter().take(DRAFTS_REMADE).filter_map(|draft| self.number(draft)) {
            tried.extend(Some(number).filter(|number| !tried.contains(number)));
        }
        let mut drafts = Vec::new();
        for (number, place) in tried.iter().filter_map(|number| Some((*number, self.places[*number]?))) {
            drafts.extend(search.among(&[place], &as_meant(reading, &meaning, &positions, number)));
        }
        drafts.extend(literal.into_iter().filter(|draft| self.number(draft).is_none_or(|it| !tried.contains(&it))));
        self.rank(drafts, &meaning.beliefs)
    }

    fn number(&self, draft: &Draft) -> Option<usize> {
        self.numbers.get(&*draft.id).copied()
    }

    fn rank(&self, mut drafts: Vec<Draft>, beliefs: &[f32]) -> Vec<Draft> {
        for draft in &mut drafts {
            draft.belief = self.number(draft).map(|number| beliefs[number]);
            let needed = if draft.is_inferred { SURE_INFERRED } else { SURE_LITERAL };
            if draft.doubts.is_empty() && draft.belief.is_some_and(|belief| belief < needed) {
                draft.doubts.push(Doubt::guess("a guess: the request may mean something else"));
            }
        }
        let highest = beliefs.iter().copied().fold(0.0, f32::max);
        let surprise = |draft: &Draft| match draft.belief {
            Some(belief) => (SURPRISE_COST * (highest / belief).ln()).min(MAX_SURPRISE_COST),
            None if draft.is_users || draft.question.is_some() => 0.0,
            None => UNKNOWN_RECIPE_COST,
        };
        drafts.sort_by(|a, b| (a.cost + surprise(a)).total_cmp(&(b.cost + surprise(b))));
        // A part of a request surprises less than the whole, so the best bears only half, or splitting would pay.
        let allowance = drafts.first().map_or(0.0, surprise) / 2.0;
        drafts.iter_mut().for_each(|draft| draft.cost += surprise(draft) - allowance);
        let mut answers = HashSet::new();
        drafts.retain(|draft| answers.insert(draft.command.clone()));
        drafts
    }
}

/// What the encoder reads, and the token of each word.
fn masked_words(reading: &Reading) -> (Vec<String>, Vec<Option<usize>>) {
    masked(reading.text, reading.words.iter().map(|word| &word.token)).into_iter().unzip()
}

fn likeliest(beliefs: &[f32]) -> Vec<usize> {
    let mut numbers: Vec<usize> = (0..beliefs.len()).filter(|number| beliefs[*number] > LEAST_BELIEF).collect();
    numbers.sort_by(|a, b| beliefs[*b].total_cmp(&beliefs[*a]));
    numbers.truncate(RECIPES_TRIED);
    numbers
}

/// `reading`, for the case that it means the encoder's recipe `number`. `positions` has the token of each masked word.
fn as_meant<'a>(reading: &Reading<'a>, meaning: &Meaning, positions: &[Option<usize>], number: usize) -> Reading<'a> {
    let mut meant = reading.believing(meaning.beliefs[number]);
    // What follows "and" with a new order is another step. Neither that nor the first order is then mere wording.
    let is_order = |at: &usize| {
        let token = &reading.words[*at].token;
        reading.words[at - 1].token.is_any(&["and", "then"]) && token.concept.is_some_and(Concept::asks_for_change)
    };
    let next_step = (1..reading.words.len()).find(is_order).unwrap_or(usize::MAX);
    for (masked_at, at) in positions.iter().enumerate().filter_map(|(masked_at, at)| Some((masked_at, (*at)?))) {
        let word = &mut meant.words[at];
        if word.class == Some(Class::Plain)
            && !word.token.firm
            && word.is_value.is_none()
            && at < next_step
            && (next_step == usize::MAX || !word.token.concept.is_some_and(Concept::asks_for_change))
            && let Some(roles) = meaning.roles(masked_at, number)
        {
            assign(word, roles, meaning.beliefs[number]);
        }
    }
    meant
}

fn assign(word: &mut Word, roles: Roles, belief: f32) {
    if roles.value > LIKELY_VALUE && word.token.has(Shape::Word) {
        (word.familiarity, word.is_value) = (Familiarity::LikelyName, Some(true));
    } else if !word.token.exists {
        // The roles assume the recipe, so they count for a little less where it is unlikely.
        word.leftover = word.leftover.min(WORDING_COST + CONDITION_COST * (1.0 - roles.wording * belief.powf(0.1)));
        if roles.value < UNLIKELY_VALUE {
            word.is_value = Some(false);
            word.familiarity =
                if word.familiarity == Familiarity::Unknown { Familiarity::English } else { word.familiarity };
        }
    }
}

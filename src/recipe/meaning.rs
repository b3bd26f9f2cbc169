//! Matching by meaning: the encoder names the likeliest recipes, and which of the request's words only ask for them.
//!
//! It never places a value or drops a condition. Each of its recipes is still aligned, and says what it leaves out.

use std::collections::HashMap;

use super::compiled::Recipe;
use super::reading::{Familiarity, Reading, Word};
use super::search::Search;
use super::{Draft, t};
use crate::model::encoder::{self, Encoder, Meaning, Roles};
use crate::request::{Class, Concept, Shape, masked};

/// How many of the encoder's recipes are aligned.
const RECIPES_TRIED: usize = 5;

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

    /// The `literal` drafts for `reading` and those that the encoder leads to, ranked with its beliefs.
    pub fn reconsider(&self, search: &Search, reading: &Reading, literal: Vec<Draft>) -> Vec<Draft> {
        if literal.first().is_some_and(|best| best.is_sure() && best.cost < t("FAST", 0.1)) {
            return literal;
        }
        let (words, positions): (Vec<String>, Vec<Option<usize>>) =
            masked(reading.text, reading.words.iter().map(|word| &word.token)).into_iter().unzip();
        let Some(meaning) = self.encoder.read(words) else { return literal };
        let mut likeliest: Vec<usize> = (0..self.places.len()).collect();
        let by_belief = |a: &usize, b: &usize| meaning.beliefs[*b].total_cmp(&meaning.beliefs[*a]);
        likeliest.select_nth_unstable_by(t("K", RECIPES_TRIED as f32) as usize, by_belief);
        likeliest.truncate(t("K", 5.0) as usize);
        likeliest.sort_by(by_belief);
        likeliest.retain(|number| meaning.beliefs[*number] > t("MINP", 0.02));

        // The best literal drafts are made again, with what the encoder says of their words.
        let best_literal =
            literal.iter().take(t("REDO", 2.0) as usize).filter_map(|draft| self.numbers.get(&*draft.id).copied());
        for number in best_literal {
            likeliest.extend(Some(number).filter(|number| !likeliest.contains(number)));
        }
        let is_tried = |draft: &Draft| self.numbers.get(&*draft.id).is_some_and(|number| likeliest.contains(number));

        let mut drafts = Vec::new();
        for (number, place) in likeliest.iter().filter_map(|number| Some((*number, self.places[*number]?))) {
            drafts.extend(search.among(&[place], &as_meant(reading, &meaning, &positions, number)));
        }
        drafts.extend(literal.into_iter().filter(|draft| !is_tried(draft)));
        let highest = meaning.beliefs.iter().copied().fold(0.0, f32::max);
        for draft in &mut drafts {
            draft.belief = self.numbers.get(&*draft.id).map(|number| meaning.beliefs[*number]);
            let needed = if draft.is_inferred { t("SUREI", 0.4) } else { t("SUREL", 0.1) };
            if draft.doubts.is_empty() && draft.belief.is_some_and(|belief| belief < needed) {
                draft.doubts.push("a guess: the request may mean something else".to_owned());
            }
        }
        let surprise = |draft: &Draft| {
            draft.belief.map_or(t("NEW", 0.3), |belief| t("LAMBDA", 0.25) * (highest / belief).ln().min(t("CAP", 12.0)))
        };
        drafts.sort_by(|a, b| (a.cost + surprise(a)).total_cmp(&(b.cost + surprise(b))));
        // The best keeps its own cost, by which it is compared with other ways to split the request.
        let least = drafts.first().map_or(0.0, surprise) * t("NORM", 0.5);
        drafts.iter_mut().for_each(|draft| draft.cost += surprise(draft) - least);
        let mut commands = std::collections::HashSet::new();
        drafts.retain(|draft| commands.insert(draft.command.clone()));
        drafts
    }
}

/// `reading`, for the case that it means the encoder's recipe `number`. `positions` has the token of each masked word.
fn as_meant<'a>(reading: &Reading<'a>, meaning: &Meaning, positions: &[Option<usize>], number: usize) -> Reading<'a> {
    let mut meant = reading.believing(meaning.beliefs[number]);
    // What follows "and" with a new order is another step, and never a way to ask for this one.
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
            && let Some(roles) = meaning.roles(masked_at, number)
        {
            assign(word, roles, meaning.beliefs[number]);
        }
    }
    meant
}

fn assign(word: &mut Word, roles: Roles, belief: f32) {
    if roles.value > t("VAL", 0.8) && word.token.has(Shape::Word) {
        (word.familiarity, word.is_value) = (Familiarity::LikelyName, Some(true));
    } else if !word.token.exists {
        word.leftover =
            word.leftover.min(t("BASE", 0.12) + t("SLOPE", 0.9) * (1.0 - roles.wording * belief.powf(t("POW", 0.1))));
        if roles.value < t("NOVAL", 0.05) {
            word.is_value = Some(false);
            word.familiarity =
                if word.familiarity == Familiarity::Unknown { Familiarity::English } else { word.familiarity };
        }
    }
}

//! One checked candidate, and the scale that ranks all sources: its chance of being right.

use super::{Source, confidence};
use crate::check::{Checked, Checker, Finding, Review, Risk, Weight};
use crate::command::Line;
use crate::command::dialect::translate;
use crate::host::Host;
use crate::recipe::{Doubt, Draft};
use crate::request::Request;

// The figures here were set on batches that had been scored; `docs/accuracy.md` names them.

/// An answer with less chance than this is marked as a guess, and one with less than the next is not offered.
const SURE_RECIPE: f32 = 0.63;
const SURE_MODEL: f32 = 0.68;
const LEAST_CHANCE: f32 = 0.04;
/// A model's answer has this chance, times e to the minus this much for each unit of its own surprise.
const MODEL_CHANCE: f32 = 0.95;
const SURPRISE_RATE: f32 = 0.38;
/// What is left of a chance after each objection or blank.
const OBJECTED_SHARE: f32 = 0.3;
/// A tldr example that has all the words of a request has this chance.
const EXAMPLE_CHANCE: f32 = 0.55;

/// A guess that leaves out more than it explains is nearly always wrong, unless the encoder believes in its recipe.
const WEAK_CHANCE: f32 = 0.02;
const LIKELY: f32 = 0.3;
const HOPELESS: f32 = 0.003;
/// A guess that assumes something is right about a third as often as one that only leaves something out.
const ASSUMPTION_COST: f32 = 0.5;
/// Of two recipes that fit about as well, the harmless one wins.
const HARM_COST: f32 = 0.02;
/// The belief that an inferred command needs to destroy something.
const SURE_OF_HARM: f32 = 0.7;

pub struct Candidate {
    pub review: Review,
    pub source: Source,
    doubts: Vec<Doubt>,
    pub chance: f32,
    /// What ranks recipes among themselves: the weight of all that a draft leaves out, assumes or gets wrong.
    pub cost: f32,
}

impl Candidate {
    pub fn from_recipe(draft: &Draft, request: &Request, checker: &Checker) -> Self {
        let mut review = checker.repair(&translate(&draft.command, checker.host.shell));
        review.trust_wording();
        let findings = review.findings.iter().map(|finding| match finding.weight {
            Weight::Unconfirmed | Weight::Unready => 0.0,
            // The recipe is right for some version of the program, so only another variant of it is better.
            _ if finding.is_from_manual() => 0.3,
            Weight::Incomplete => 1.0,
            Weight::Wrong => 1.5,
        });
        let is_harmful = review.risk >= Risk::Destructive;
        let cost = draft.cost
            + findings.sum::<f32>()
            + f32::from(draft.assumes) * ASSUMPTION_COST
            + f32::from(is_harmful) * HARM_COST;
        // The user's word is taken for a recipe of their own.
        let chance =
            if draft.is_users && draft.doubts.is_empty() { 1.0 } else { confidence::chance(draft, request, &review) };
        let is_weak = draft.explained < draft.cost.max(1.0) && draft.belief < Some(LIKELY)
            || draft.belief.is_some_and(|it| it < HOPELESS);
        let chance = if is_weak && !draft.doubts.is_empty() { chance.min(WEAK_CHANCE) } else { chance };
        let mut doubts = draft.doubts.clone();
        if doubts.is_empty() && draft.is_inferred && is_harmful && draft.belief < Some(SURE_OF_HARM) {
            doubts.push(Doubt::guess("the request may mean something else"));
        }
        if doubts.is_empty()
            && draft.blanks.is_empty()
            && chance < SURE_RECIPE
            && !review.findings.iter().any(Finding::objects)
        {
            doubts.push(Doubt::guess("a guess: it may miss a detail of the request"));
        }
        Self { review, source: Source::Recipe, doubts, chance, cost }
    }

    /// A strong model is seldom surprised by its own answer, and so outranks a recipe's guess.
    pub fn from_model(command: &str, source: Source, surprise: f32, checker: &Checker) -> Self {
        let chance = MODEL_CHANCE * (-SURPRISE_RATE * surprise).exp();
        let doubt = (chance < SURE_MODEL).then(|| Doubt::guess("a guess: the model is not sure of it"));
        Self::new(checker.repair(&translate(command, checker.host.shell)), source, chance, doubt)
    }

    /// The surprise beyond which a model's answer has less than this `chance`, or too little to be offered.
    pub fn most_surprise(chance: f32) -> f32 {
        (MODEL_CHANCE / chance.max(LEAST_CHANCE)).ln() / SURPRISE_RATE
    }

    /// `coverage` is the share of the request's words that the example of the tldr page `page` has.
    pub fn from_example(command: &str, page: &str, coverage: f32, checker: &Checker) -> Self {
        let review = checker.repair(&translate(command, checker.host.shell));
        let doubt = Doubt::guess(format!("a guess, from the tldr page of {page}"));
        Self::new(review, Source::Recipe, EXAMPLE_CHANCE * coverage.powi(3), Some(doubt))
    }

    /// For a line that the user taught us, or that follows from theirs by a rule.
    pub fn certain(review: Review, source: Source) -> Self {
        Self { review, source, doubts: Vec::new(), chance: 1.0, cost: 0.0 }
    }

    fn new(review: Review, source: Source, chance: f32, doubt: Option<Doubt>) -> Self {
        let faults = review.objections().count() + review.blanks.len();
        let chance = chance * OBJECTED_SHARE.powi(faults.min(2) as i32);
        Self { review, source, doubts: doubt.into_iter().collect(), chance, cost: 0.0 }
    }

    pub fn objections(&self) -> impl Iterator<Item = &str> {
        self.review.objections().map(|finding| &*finding.message)
    }

    /// Whether no other source is worth waiting for. A blank is for the user to fill, unless a value was overlooked.
    pub fn is_settled(&self) -> bool {
        self.doubts.is_empty() && self.objections().next().is_none()
    }

    /// Lowers a guess that does not run `program`, which the request names.
    pub fn expect(&mut self, program: &str, host: &Host) {
        let runs = Line::parse(self.review.text(), host).is_ok_and(|line| line.makes_use_of(program));
        self.chance *= if runs { 1.0 } else { OBJECTED_SHARE };
    }

    /// Takes in that another source gave the same line.
    pub fn agree(&mut self, other: Self) {
        if other.chance > self.chance {
            self.chance = other.chance;
            // A model tends to copy a draft, so its word does not excuse what that leaves out.
            self.doubts.retain(|doubt| !other.doubts.is_empty() || matches!(doubt, Doubt::LeftOut(_)));
        }
    }

    /// Why the line may not even be listed, if so.
    pub fn barred(&self) -> Option<String> {
        let first =
            |test: &dyn Fn(&Finding) -> bool| self.review.findings.iter().find(|it| test(it)).map(|it| &it.message);
        let misses = first(&|finding| finding.weight == Weight::Incomplete || finding.misses_request());
        let harm = self
            .doubts
            .first()
            .map(Doubt::to_string)
            .or(misses.cloned())
            .filter(|_| self.review.risk >= Risk::Destructive);
        let fault = first(&|finding| finding.bars_line()).map(|fault| format!("no usable answer: {fault}"));
        fault.or_else(|| Some(format!("not sure, and the nearest command destroys something ({})", harm?)))
    }

    /// Why the candidate must not be the answer, if so.
    pub fn withheld(&self) -> Option<String> {
        let is_far = self.chance < LEAST_CHANCE && !self.doubts.is_empty();
        if is_far { Some("not sure: no recipe fits".to_owned()) } else { self.barred() }
    }

    pub fn conclude(self, checker: &Checker, previews: bool) -> Checked {
        let doubts: Vec<String> = self.doubts.iter().map(Doubt::to_string).collect();
        checker.conclude(self.review, &doubts, previews)
    }
}

//! One checked candidate, on the scale that ranks all sources: the weight of what it leaves out, assumes or gets wrong.

use super::{ALTERNATIVE_MARGIN, Answer, Source};
use crate::check::{Checker, Review, Risk, Weight};
use crate::command::dialect::translate;
use crate::recipe::Draft;

/// What a model's answer scores when the checker has nothing against it. A recipe's guess under this is kept instead.
const LOCAL_MODEL_SCORE: f32 = 2.0;
const ENDPOINT_SCORE: f32 = 0.5;
/// A guess that assumes something is right about a third as often as one that only leaves something out.
const ASSUMPTION_COST: f32 = 0.5;
/// Of two recipes that fit about as well, the harmless one wins.
const HARM_COST: f32 = 0.02;
/// Past this, or where it leaves out more than it explains, a guess is nearly always wrong.
const MAX_GUESS_COST: f32 = 3.0;
/// The same, where the encoder's belief in the recipe is over `LIKELY`.
const MAX_LIKELY_GUESS_COST: f32 = 5.0;
const LIKELY: f32 = 0.3;
const HOPELESS: f32 = 0.003;
/// The belief that an inferred command needs to destroy something.
const SURE_OF_HARM: f32 = 0.7;

pub struct Candidate {
    pub review: Review,
    source: Source,
    doubts: Vec<String>,
    is_far: bool,
    pub score: f32,
}

fn base_score(source: Source) -> f32 {
    if source == Source::Endpoint { ENDPOINT_SCORE } else { LOCAL_MODEL_SCORE }
}

impl Candidate {
    pub fn from_recipe(draft: &Draft, checker: &Checker) -> Self {
        let mut review = checker.repair(&translate(&draft.command, checker.host.shell));
        review.trust_wording();
        let cost = draft.cost + if draft.assumes { ASSUMPTION_COST } else { 0.0 };
        let is_weak = cost > MAX_GUESS_COST || draft.explained < cost.max(1.0);
        let is_far = !draft.doubts.is_empty()
            && match draft.belief {
                Some(belief) if belief > LIKELY => cost > MAX_LIKELY_GUESS_COST,
                Some(belief) if belief < HOPELESS => true,
                _ => is_weak,
            };
        let mut doubts = draft.doubts.clone();
        let is_inferred_harm = draft.is_inferred && review.risk >= Risk::Destructive;
        if is_inferred_harm && doubts.is_empty() && draft.belief < Some(SURE_OF_HARM) {
            doubts.push("the request may mean something else".to_owned());
        }
        let cost = cost + if review.risk >= Risk::Destructive { HARM_COST } else { 0.0 };
        Self::new(review, Source::Recipe, cost, doubts, is_far)
    }

    pub fn from_model(command: &str, source: Source, checker: &Checker) -> Self {
        let review = checker.repair(&translate(command, checker.host.shell));
        let blanks = 0.9 * review.blanks.len() as f32;
        Self::new(review, source, base_score(source) + blanks, Vec::new(), false)
    }

    fn new(review: Review, source: Source, base: f32, doubts: Vec<String>, is_far: bool) -> Self {
        let findings = review.findings.iter().map(|finding| match finding.weight {
            Weight::Unconfirmed | Weight::Unready => 0.0,
            // The recipe is right for some version of the program, so only another variant of it is better.
            _ if source == Source::Recipe && finding.is_from_manual() => 0.3,
            Weight::Incomplete => 1.0,
            Weight::Wrong => 1.5,
        });
        Self { score: base + findings.sum::<f32>(), review, source, doubts, is_far }
    }

    /// Whether no answer from `source` could be worth waiting for.
    pub fn is_beyond(&self, source: Source) -> bool {
        let is_settled =
            self.doubts.is_empty() && self.review.findings.iter().all(|finding| finding.weight == Weight::Unready);
        is_settled || self.score <= base_score(source)
    }

    /// Why the candidate must not be offered, if so.
    pub fn withheld(&self) -> Option<String> {
        let first = |test: &dyn Fn(&crate::check::Finding) -> bool| {
            self.review.findings.iter().find(|it| test(it)).map(|it| &it.message)
        };
        let misses = first(&|finding| finding.weight == Weight::Incomplete || finding.misses_request());
        if let Some(fault) = first(&|finding| finding.bars_line()) {
            Some(format!("no usable answer: {fault}"))
        } else if self.is_far {
            Some("not sure: no recipe fits".to_owned())
        } else {
            let doubt = self.doubts.first().or(misses).filter(|_| self.review.risk >= Risk::Destructive)?;
            Some(format!("not sure, and the nearest command destroys something ({doubt})"))
        }
    }
}

/// The answer that the ranked `candidates` make, with at most `commands` commands.
pub fn conclude(candidates: Vec<Candidate>, commands: usize, checker: &Checker) -> Option<Answer> {
    let mut candidates = candidates.into_iter();
    let best = candidates.next()?;
    let offers = best.review.offers().map(|text| (checker.review(&text), Vec::new()));
    let others =
        candidates.filter(|other| other.score <= best.score + ALTERNATIVE_MARGIN || other.source != best.source);
    let mut alternatives: Vec<crate::check::Checked> = Vec::new();
    for (review, doubts) in offers.chain(others.map(|other| (other.review, other.doubts))) {
        let is_new = review.text() != best.review.text() && alternatives.iter().all(|it| it.command() != review.text());
        // A list of alternatives has no place for a warning, so none may be more dangerous than the answer.
        let is_safe = review.risk < Risk::Critical && review.risk <= best.review.risk.max(Risk::Unknown);
        if is_new && is_safe && alternatives.len() + 1 < commands {
            alternatives.push(checker.conclude(review, &doubts, false));
        }
    }
    Some(Answer::Command {
        checked: checker.conclude(best.review, &best.doubts, true),
        source: Some(best.source),
        alternatives,
    })
}

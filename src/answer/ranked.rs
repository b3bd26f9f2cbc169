//! The recipes' drafts for a request, checked and ranked among themselves.

use super::candidate::Candidate;
use crate::check::Checker;
use crate::recipe::{Draft, Library, Question};
use crate::request::Request;

/// The most drafts that are checked for one request.
pub const MAX_DRAFTS: usize = 6;
/// An alternative may cost this much more than the answer.
const ALTERNATIVE_MARGIN: f32 = 0.6;

#[derive(Default)]
pub struct Ranked {
    /// What the best recipe asks back, if it has no doubt.
    pub question: Option<Question>,
    /// The best draft of a command, before any check.
    pub draft: Option<Draft>,
    /// Those that may be offered, best first.
    pub candidates: Vec<Candidate>,
    /// Why the best one may not, if so.
    pub reason: Option<String>,
}

impl Ranked {
    /// `commands` is how many are wanted: the answer and its alternatives.
    pub fn of(library: &Library, request: &Request, checker: &Checker, commands: usize) -> Self {
        let in_full = || Self::new(library.drafts(request, checker.host), request, checker, commands);
        if commands > 1 {
            return in_full();
        }
        let drafts = library.leading_drafts(request, checker.host);
        let unwritten_from = drafts.iter().filter_map(|draft| draft.unwritten_from).reduce(f32::min);
        let ranked = Self::new(drafts, request, checker, commands);
        // The checker may find so much fault with the leader that another draft is better.
        let leads = |least| ranked.candidates.first().is_some_and(|best| best.is_settled() && best.cost < least);
        if ranked.question.is_some() || unwritten_from.is_none_or(leads) { ranked } else { in_full() }
    }

    fn new(mut drafts: Vec<Draft>, request: &Request, checker: &Checker, commands: usize) -> Self {
        let question = drafts.first().filter(|best| best.doubts.is_empty()).and_then(|best| best.question.clone());
        drafts.retain(|draft| draft.question.is_none());
        let mut candidates: Vec<Candidate> = Vec::new();
        for draft in drafts.iter().take(MAX_DRAFTS) {
            let best = candidates.iter().map(|candidate| candidate.cost).fold(f32::MAX, f32::min);
            if draft.cost > best + if commands > 1 { ALTERNATIVE_MARGIN } else { 0.0 } {
                break;
            }
            candidates.push(Candidate::from_recipe(draft, request, checker));
        }
        candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let reason = candidates.first().and_then(Candidate::withheld);
        // Where the nearest recipe is too dangerous to guess, a further one is only less right.
        let (limit, chance) =
            candidates.first().map_or((0.0, 0.0), |best| (best.cost + ALTERNATIVE_MARGIN, best.chance));
        candidates.iter_mut().for_each(|candidate| candidate.chance = candidate.chance.min(chance));
        candidates.retain(|candidate| candidate.withheld().is_none() && candidate.cost <= limit);
        Self { question, draft: drafts.into_iter().next(), candidates, reason }
    }
}

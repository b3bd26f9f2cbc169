//! Ranking the candidates of all sources together, and making the answer of them.

use super::Answer;
use super::candidate::Candidate;
use crate::check::{Checked, Checker, Risk};
use crate::text::visible;

/// The candidates that may be offered, likeliest first, and what to say if there are none.
#[derive(Default)]
pub struct Pool {
    pub candidates: Vec<Candidate>,
    pub reason: Option<String>,
}

impl Pool {
    pub fn add(&mut self, candidate: Candidate) {
        match self.candidates.iter_mut().find(|known| known.review.text() == candidate.review.text()) {
            Some(known) => known.agree(candidate),
            None if candidate.withheld().is_none() => self.candidates.push(candidate),
            None => self.reason = candidate.withheld(),
        }
        self.candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    }

    /// The best candidate and its alternatives: at most `commands` in all.
    pub fn conclude(self, commands: usize, checker: &Checker) -> Answer {
        let mut candidates = self.candidates.into_iter();
        let Some(best) = candidates.next() else {
            return Answer::Nothing(visible(self.reason.as_deref().unwrap_or("not sure: no recipe fits")));
        };
        let offers = best.review.offers().map(|text| Candidate::certain(checker.review(&text), best.source));
        let mut alternatives: Vec<Checked> = Vec::new();
        for other in offers.chain(candidates) {
            let (text, risk) = (other.review.text(), other.review.risk);
            let is_new = text != best.review.text() && alternatives.iter().all(|it| it.command() != text);
            // A list of alternatives has no place for a warning, so none may be more dangerous than the answer.
            let is_safe = risk < Risk::Critical && risk <= best.review.risk.max(Risk::Unknown);
            if is_new && is_safe && alternatives.len() + 1 < commands {
                alternatives.push(other.conclude(checker, false));
            }
        }
        Answer::Command { source: Some(best.source), checked: best.conclude(checker, true), alternatives }
    }
}

//! Answering a command that has just failed.

use super::candidate::Candidate;
use super::{Answer, Answerer, Pool, Source};
use crate::command::Line;
use crate::store::Stance;

impl Answerer<'_> {
    /// Mends `command`, which has just failed, without running anything.
    pub fn fix(&self, command: &str) -> Answer {
        let checker = self.checker(None);
        let mut pool = Pool { reason: Some("no fix is known for the last command".to_owned()), ..Pool::default() };
        let runs = |text: &str, program: &str| Line::parse(text, self.host).is_ok_and(|line| line.runs(program));
        let preferences = self.preferences();
        let adds_unwanted = |text: &str| {
            preferences
                .iter()
                .any(|(program, stance)| *stance == Stance::Never && runs(text, program) && !runs(command, program))
        };
        for mended in checker.after_failure(command) {
            match mended {
                Ok(review) if adds_unwanted(review.text()) => {
                    pool.reason = Some("the fix needs a program that you ruled out".to_owned())
                }
                Ok(review) => pool.candidates.push(Candidate::certain(review, Source::Recipe)),
                Err(hint) => pool.reason = Some(hint),
            }
        }
        pool.conclude(super::ranked::MAX_DRAFTS, &checker)
    }
}

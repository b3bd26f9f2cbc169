//! Commands for a request that may be half typed, at once and with no language model.

use anyhow::Result;

use super::candidate::Candidate;
use super::{Answerer, lessons};
use crate::check::{Checked, Risk};
use crate::recipe::Draft;
use crate::request::Request;
use crate::settings;

/// How many ways to finish the last word are tried.
const MAX_ENDINGS: usize = 3;
/// A suggestion may cost this much more than the best.
const MARGIN: f32 = 1.2;
const MAX_COST: f32 = 4.0;

impl Answerer<'_> {
    /// Up to `count` commands, best first, each with what it is for. None is critical, or destroys on a guess.
    pub fn suggest(&self, text: &str, count: usize) -> Result<Vec<(Checked, String)>> {
        let (start, last) = text.rsplit_once(' ').unwrap_or(("", text));
        let endings = self.library.endings(start, last, MAX_ENDINGS).into_iter().map(|word| format!("{start} {word}"));
        let preferences = self.preferences();
        let requests: Vec<Request> = [text.to_owned()]
            .into_iter()
            .chain(endings)
            .map(|text| self.read_with(&text, &preferences))
            .collect::<Result<_>>()?;
        let drafts_of =
            |at: usize| self.library.drafts(&requests[at], self.host).into_iter().map(move |draft| (at, draft));
        let uses_recipes = settings::is_on(self.host, "recipes");
        let mut drafts: Vec<(usize, Draft)> =
            (0..requests.len()).filter(|_| uses_recipes).flat_map(drafts_of).collect();
        drafts.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        let limit = drafts.first().map_or(0.0, |(_, best)| MAX_COST.min(best.cost + MARGIN));

        let learned = uses_recipes
            .then(|| lessons::recall(&requests[0], self.store, &self.checker(Some(&requests[0]))))
            .flatten();
        let recipes = drafts
            .iter()
            .filter(|(_, draft)| {
                draft.question.is_none() && draft.cost <= limit && (draft.is_sure() || draft.explained > 0.7)
            })
            .map(|(at, draft)| {
                let candidate = Candidate::from_recipe(draft, &requests[*at], &self.checker(Some(&requests[*at])));
                // The recipe's purpose is taken from an example, whose conditions are not the user's.
                let is_as_asked = draft.is_sure() && draft.fit.modifiers > 0;
                let purpose = if is_as_asked { requests[*at].text.clone() } else { self.library.purpose(&draft.id) };
                (candidate, *at > 0, purpose)
            });
        let mut suggestions: Vec<(Checked, String)> = Vec::new();
        for (candidate, is_finished, purpose) in
            learned.map(|it| (it, false, "learned from you".to_owned())).into_iter().chain(recipes)
        {
            let is_new = suggestions.iter().all(|(known, _)| known.command() != candidate.review.text());
            // Finishing the user's word for them is a guess too.
            let too_risky = if is_finished { Risk::Destructive } else { Risk::Critical };
            if is_new && candidate.review.risk < too_risky && candidate.barred().is_none() {
                suggestions.push((candidate.conclude(&self.checker(None), false), purpose));
            }
            if suggestions.len() == count {
                break;
            }
        }
        Ok(suggestions)
    }
}

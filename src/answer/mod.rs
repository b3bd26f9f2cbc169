//! From a request to an answer: recipes first, then a model, with every candidate checked and ranked.

mod candidate;
pub mod examples;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, Checker};
use crate::command::Quoting;
use crate::host::Host;
use crate::index::Docs;
use crate::model::endpoint::Endpoint;
use crate::model::local::LocalModel;
use crate::model::{Wanted, chat, reply};
use crate::recipe::{Library, Question};
use crate::redact::Masked;
use crate::request::Request;
use crate::text::visible;
use candidate::Candidate;

/// The most recipe drafts that are checked for one request.
const MAX_DRAFTS: usize = 6;
/// An alternative may score this much worse than the answer.
const ALTERNATIVE_MARGIN: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Recipe,
    Model,
    Endpoint,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Options {
    pub recipes: bool,
    pub model: bool,
    /// The most commands wanted: the answer and its alternatives.
    pub commands: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Command {
        checked: Checked,
        source: Option<Source>,
        alternatives: Vec<Checked>,
    },
    Question(Question),
    /// Why there is no answer, in one line.
    Nothing(String),
}

pub struct Answerer<'a> {
    pub library: &'a Library,
    pub docs: &'a Docs,
    pub model: &'a LocalModel,
    pub host: &'a Host,
    pub wanted: Wanted<'a>,
}

impl Answerer<'_> {
    pub fn answer(&self, text: &str, options: Options) -> Result<Answer> {
        let request = Request::read(text.trim(), self.host)?;
        anyhow::ensure!(!request.text.is_empty(), "the request is empty");
        let checker = Checker { docs: self.docs, host: self.host, request: Some(&request) };
        let uses_recipes = options.recipes && self.host.variable("SAYSO_RECIPES") != Some("off");
        let drafts = if uses_recipes { self.library.drafts(&request, self.host) } else { Vec::new() };
        if let Some(question) =
            drafts.first().filter(|best| best.doubts.is_empty()).and_then(|best| best.question.clone())
        {
            return Ok(Answer::Question(question));
        }

        let mut candidates: Vec<Candidate> = Vec::new();
        for draft in drafts.iter().filter(|draft| draft.question.is_none()).take(MAX_DRAFTS) {
            let best = candidates.iter().map(|candidate| candidate.score).fold(f32::MAX, f32::min);
            if draft.cost > best + if options.commands > 1 { ALTERNATIVE_MARGIN } else { 0.0 } {
                break;
            }
            candidates.push(Candidate::from_recipe(draft, &checker));
        }
        candidates.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut reason = candidates.first().and_then(Candidate::withheld);
        // Where the nearest recipe is too dangerous to guess, a further one is only less right.
        let limit = candidates.first().map_or(0.0, |best| best.score + ALTERNATIVE_MARGIN);
        candidates.retain(|candidate| candidate.withheld().is_none() && candidate.score <= limit);

        let source = if Endpoint::of(self.host).is_some() { Source::Endpoint } else { Source::Model };
        if options.model && !candidates.first().is_some_and(|best| best.is_beyond(source)) {
            match self.generate(&request.text).map(|command| Candidate::from_model(&command, source, &checker)) {
                Ok(candidate) if candidate.withheld().is_none() => candidates.push(candidate),
                Ok(candidate) => reason = candidate.withheld(),
                Err(error) => reason = Some(format!("no recipe fits, and {error:#}")),
            }
            candidates.sort_by(|a, b| a.score.total_cmp(&b.score));
        }
        Ok(candidate::conclude(candidates, options.commands, &checker).unwrap_or_else(|| {
            Answer::Nothing(visible(&reason.unwrap_or_else(|| "not sure: no recipe fits".to_owned())))
        }))
    }

    /// The command that the endpoint or the local model gives for `request`.
    fn generate(&self, request: &str) -> Result<String> {
        let Some(endpoint) = Endpoint::of(self.host) else {
            anyhow::ensure!(self.model.is_installed(), "no model is installed: `sayso setup` gets one");
            let completion = self.model.complete(&chat::conversation(request), self.host, self.wanted);
            return completion.and_then(|completion| reply::command(&completion)).context("the model failed");
        };
        let masked = Masked::new(request);
        let completion = endpoint.complete(&chat::conversation(&masked.text), self.wanted);
        let command = completion.and_then(|completion| reply::command(&completion)).context("the endpoint failed")?;
        Ok(masked.restore(&command, |before, secret| Quoting::after(before).escape(secret)))
    }
}

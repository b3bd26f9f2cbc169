//! From a request to an answer: what the user taught us, recipes, then a model, with every candidate checked and ranked.

mod candidate;
pub mod confidence;
mod consult;
mod difference;
pub mod examples;
mod fix;
pub mod lessons;
pub mod names;
pub mod outcome;
mod pool;
mod ranked;
mod retrieve;
mod revise;
mod suggest;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::check::{Checked, Checker, Risk};
use crate::host::Host;
use crate::index::Docs;
use crate::model::Wanted;
use crate::model::chat::Brief;
use crate::model::local::LocalModel;
use crate::recipe::{Library, Question};
use crate::request::Request;
use crate::request::programs::is_program;
use crate::settings;
use crate::store::{Stance, Store};
use crate::text::pattern;
use candidate::Candidate;
pub use consult::brief;
use pool::Pool;
use ranked::Ranked;
pub use retrieve::nearest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Learned,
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
    pub store: &'a Store,
    pub host: &'a Host,
    pub wanted: Wanted<'a>,
}

impl<'a> Answerer<'a> {
    pub fn answer(&self, text: &str, options: Options) -> Result<Answer> {
        let request = self.read(text)?;
        let checker = self.checker(Some(&request));
        let uses_recipes = options.recipes && settings::is_on(self.host, "recipes");
        if let Some(command) = preference(&request.text, self.host) {
            let candidates = vec![Candidate::certain(self.checker(None).review(&command), Source::Recipe)];
            return Ok(Pool { candidates, reason: None }.conclude(1, &checker));
        }
        let learned = uses_recipes.then(|| lessons::recall(&request, self.store, &checker)).flatten();
        let needs_drafts = uses_recipes && (learned.is_none() || options.commands > 1);
        let Ranked { question, draft, candidates: recipes, reason } = if needs_drafts {
            Ranked::of(self.library, &request, &checker, options.commands)
        } else {
            Ranked::default()
        };
        if let Some(question) = question.filter(|_| learned.is_none()) {
            return Ok(Answer::Question(question));
        }
        let mut pool = Pool { candidates: learned.into_iter().chain(recipes).collect(), reason };
        if !pool.candidates.first().is_some_and(Candidate::is_settled) {
            let hits = nearest(&request, self.docs, self.host);
            if let Some(program) = hits.first().and_then(|hit| retrieve::named_program(&hit.page, &request)) {
                pool.candidates.iter_mut().for_each(|candidate| candidate.expect(program, self.host));
            }
            for hit in hits.iter().filter(|_| uses_recipes) {
                let example = |command: String| Candidate::from_example(&command, &hit.page, hit.coverage, &checker);
                let example = retrieve::filled(hit, &request).map(example);
                // Words alone are too little to go by where something may be changed.
                let is_safe = |it: &Candidate| {
                    it.review.risk == Risk::None || retrieve::named_program(&hit.page, &request).is_some()
                };
                example.into_iter().filter(|it| is_safe(it) && it.withheld().is_none()).for_each(|it| pool.add(it));
            }
            if options.model {
                // Where no alternative is wanted, only a reply that beats the best so far is of use.
                let to_beat = pool.candidates.first().filter(|_| options.commands == 1).map_or(0.0, |best| best.chance);
                let most_surprise = Some(Candidate::most_surprise(to_beat));
                self.add_model(&mut pool, &Brief { most_surprise, ..brief(&request, draft.as_ref(), &hits) }, &checker);
            }
        }
        Ok(pool.conclude(options.commands, &checker))
    }

    pub fn checker(&self, request: Option<&'a Request>) -> Checker<'a> {
        Checker { docs: self.docs, host: self.host, request }
    }

    fn read(&self, text: &str) -> Result<Request> {
        self.read_with(text, &self.preferences())
    }

    /// The request, with the user's standing `preferences`. What it names itself comes before them.
    fn read_with(&self, text: &str, preferences: &[(String, Stance)]) -> Result<Request> {
        let mut request = Request::read(text.trim(), self.host)?;
        anyhow::ensure!(!request.text.is_empty(), "the request is empty");
        for (program, stance) in preferences.iter().cloned() {
            let is_named = request.asked_for.contains(&program)
                || request.tokens.first().is_some_and(|first| first.text == program && program == "sudo");
            match stance {
                Stance::Prefer => request.preferred.push(program),
                Stance::Never if !is_named => request.ruled_out.push(program),
                Stance::Never => {}
            }
        }
        Ok(request)
    }

    fn preferences(&self) -> Vec<(String, Stance)> {
        let set = |name, stance| settings::words(self.host, name).map(move |program| (program.to_owned(), stance));
        let stored = self.store.preferences().unwrap_or_default();
        stored.into_iter().chain(set("prefer", Stance::Prefer)).chain(set("never", Stance::Never)).collect()
    }

    fn add_model(&self, pool: &mut Pool, brief: &Brief, checker: &Checker) {
        match settings::is_on(self.host, "model").then(|| self.consult(brief, checker)) {
            // The model knows no command for it, so only a likely guess stands.
            Some(Ok(None)) => {
                pool.candidates.retain(|candidate| candidate.chance > 0.5);
                pool.reason = Some("not sure: that seems no job for a command".to_owned());
            }
            Some(Ok(Some(candidates))) => candidates.into_iter().for_each(|candidate| pool.add(candidate)),
            Some(Err(error)) => pool.reason = Some(format!("no recipe fits, and {error:#}")),
            None => {}
        }
    }
}

/// For "prefer rg" and "never use sudo": the command that stores the preference.
fn preference(text: &str, host: &Host) -> Option<String> {
    let said = pattern!(r"^(?i:(?:i )?(?:always )?prefer|always use|(never)(?: use)?) (\w[\w.+-]*)$").captures(text)?;
    let stance = if said.get(1).is_some() { "never" } else { "prefer" };
    is_program(&said[2], host).then(|| format!("sayso recipes {stance} {}", &said[2]))
}

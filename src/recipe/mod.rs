//! Recipes: data that turns a request into a command in milliseconds. `docs/recipes.md` describes the format.

mod align;
mod compiled;
mod doubt;
mod fill;
mod filter;
mod fit;
mod format;
mod gates;
mod lack;
mod lexicon;
mod library;
mod meaning;
mod modifier;
pub mod ndf;
mod phrasing;
mod pipe;
mod reading;
mod render;
mod search;
mod shortlist;
mod slot;
mod steps;
mod subject;
mod support;
mod template;

use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::request::{Class, Request};
pub use compiled::Recipe;
pub use doubt::Doubt;
pub use library::{Library, recipe_files, users_recipe_files};
use search::Search;

/// Reading a request with its typos mended must explain more than this to be preferred.
const TYPO_COST: f32 = 0.15;

/// A sure draft that costs less needs no second opinion, unless another recipe is within `CLOSE_RIVAL`.
const CLOSE_FIT: f32 = 0.3;
const CLOSE_RIVAL: f32 = 0.06;

/// What is asked back of a vague request. Each choice is a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub choices: Vec<String>,
}

/// A recipe's answer, in POSIX shell syntax and not yet checked.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub id: String,
    /// Its recipe is the user's own.
    pub is_users: bool,
    pub command: String,
    pub question: Option<Question>,
    pub blanks: Vec<String>,
    /// What it leaves out or assumes.
    pub doubts: Vec<Doubt>,
    pub fit: fit::Fit,
    /// It guesses at a value, or does something that the request does not say.
    pub assumes: bool,
    /// The weight of all that it leaves out or assumes. One telling word weighs 1.
    pub cost: f32,
    /// The weight of what it accounts for.
    pub explained: f32,
    /// It passes over words, or assumes some, because the encoder takes the request to mean it.
    pub is_inferred: bool,
    /// The chance that the encoder gives its recipe, where it was asked.
    pub belief: Option<f32>,
    /// Other recipes' drafts were not written for its sake. They would cost at least this.
    pub unwritten_from: Option<f32>,
    /// What a later step's "it" may refer to.
    subjects: Vec<subject::Subject>,
}

impl Draft {
    pub fn is_sure(&self) -> bool {
        self.doubts.is_empty() && self.blanks.is_empty()
    }

    /// Whether it needs no second opinion, where the next recipe costs `rival`.
    fn is_clear_of(&self, rival: f32) -> bool {
        self.is_sure() && self.cost < CLOSE_FIT && rival > self.cost + CLOSE_RIVAL
    }
}

impl Library {
    /// The recipes' answers to `request`, best first.
    pub fn drafts(&self, request: &Request, host: &Host) -> Vec<Draft> {
        self.search(request, host, false)
    }

    /// The same, but a draft that clearly leads has no other recipe's behind it. Writing them takes longer than finding them.
    pub fn leading_drafts(&self, request: &Request, host: &Host) -> Vec<Draft> {
        self.search(request, host, true)
    }

    fn search(&self, request: &Request, host: &Host, stops_early: bool) -> Vec<Draft> {
        let mut drafts = Search { library: self, request, host, stops_early }.drafts();
        if !drafts.first().is_some_and(|best| best.is_sure() && best.cost < TYPO_COST)
            && let Some(mended) = request.mended(host, |word| self.lexicon.mend(word))
        {
            // A misspelt "except" is no mere wording.
            let negations = |it: &Request| it.tokens.iter().filter(|it| it.class() == Some(Class::Negation)).count();
            if negations(&mended) > negations(request) {
                drafts.retain(|draft| draft.fit.passed_words == 0);
            }
            let more = Search { library: self, request: &mended, host, stops_early }.drafts();
            drafts.extend(more.into_iter().map(|draft| Draft { cost: draft.cost + TYPO_COST, ..draft }));
            drafts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        drafts
    }
}

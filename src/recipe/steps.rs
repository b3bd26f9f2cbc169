//! Requests of several steps: split, answered apart, and joined with "it" carried over.

use super::reading::{Reading, Word};
use super::{Draft, Library};
use crate::host::Host;
use crate::request::{Concept, Request, Shape, Token, Value};

const MAX_STEPS: usize = 4;
/// The most places at which one request is tried split.
const MAX_SPLITS: usize = 6;
/// Splitting must explain more than this to be worth it.
const STEP_COST: f32 = 0.3;
/// A step that costs more is taken as a sign of a wrong split.
const MAX_STEP_COST: f32 = 2.0;

const OTHER_SUBJECT_COST: f32 = 0.15;

pub(super) struct Steps<'a> {
    pub library: &'a Library,
    pub request: &'a Request,
    pub host: &'a Host,
}

impl Steps<'_> {
    /// Drafts for the request as one step or as several, best first.
    pub fn drafts(&self) -> Vec<Draft> {
        self.from(0, &[], MAX_STEPS)
    }

    fn from(&self, start: usize, subjects: &[Token], steps: usize) -> Vec<Draft> {
        let tokens = &self.request.tokens;
        let mut drafts = self.step(&tokens[start..], subjects);
        let is_settled =
            |drafts: &[Draft]| drafts.first().is_some_and(|best| best.is_sure() && best.cost < 2.0 * STEP_COST);
        let splits = (start + 1..tokens.len().saturating_sub(1)).filter(|at| tokens[*at].is_any(&["and", "then"]));
        for split in splits.take(if steps > 1 { MAX_SPLITS } else { 0 }) {
            let opens_with_order =
                tokens[split + 1].concept.is_some_and(Concept::asks_for_change) && !tokens[split + 1].firm;
            let is_marked = tokens[split].is("then") || opens_with_order;
            if is_settled(&drafts) && !tokens[split].is("then") {
                continue;
            }
            // A comma also sets off asides, so without a verb to mark it a step must leave no doubt.
            let is_step = |draft: &Draft| {
                let is_near = draft.cost < MAX_STEP_COST && draft.explained > 0.5 + draft.cost;
                draft.question.is_none() && is_near && (is_marked || draft.is_sure() && draft.explained > 1.0)
            };
            let Some(first) = self.step(&tokens[start..split], subjects).into_iter().next().filter(is_step) else {
                continue;
            };
            let rest =
                self.from(split + 1, if first.subjects.is_empty() { subjects } else { &first.subjects }, steps - 1);
            let cost = if tokens[split].is("then") { 0.0 } else { STEP_COST };
            drafts.extend(rest.into_iter().next().filter(is_step).map(|rest| join(first, rest, cost)));
            drafts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        drafts
    }

    /// Drafts for one step, with each of the earlier step's `subjects` in turn as its "it".
    fn step(&self, tokens: &[Token], subjects: &[Token]) -> Vec<Draft> {
        let mut drafts = self.step_about(tokens, subjects.first());
        if let Some(other) = subjects
            .get(1)
            .filter(|_| !drafts.first().is_some_and(|best| best.is_sure() && best.cost < OTHER_SUBJECT_COST))
        {
            let more = self.step_about(tokens, Some(other));
            drafts.extend(more.into_iter().map(|draft| Draft { cost: draft.cost + OTHER_SUBJECT_COST, ..draft }));
            drafts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        drafts
    }

    fn step_about(&self, tokens: &[Token], subject: Option<&Token>) -> Vec<Draft> {
        let shouting = !self.request.text.contains(char::is_lowercase);
        let word = |token: &Token| Word::new(token, &self.library.lexicon, self.host, shouting);
        let mut words: Vec<Word> = tokens.iter().map(word).collect();
        if let Some(subject) = subject {
            // An earlier step may have made it, so a bare name can be a path now.
            let mut token = Token { firm: true, span: 0..0, concept: None, ..subject.clone() };
            if token.has(Shape::Word) {
                token.values.retain(|value| !matches!(value.shape(), Shape::Word | Shape::Kind));
                token.values.extend([Shape::Name, Shape::Path].map(Value::Text).into_iter().filter(|_| !token.exists));
            }
            match words.iter().position(|word| word.token.is("it")) {
                Some(pronoun) => words[pronoun] = Word { weight: 0.45, ..word(&token) },
                None => words.push(Word { weight: 0.0, implies: Vec::new(), ..word(&token) }),
            }
        }
        self.library.search(&Reading::new(&self.request.text, words), self.request, self.host)
    }
}

fn join(first: Draft, rest: Draft, cost: f32) -> Draft {
    let joint = if first.command.ends_with('&') { " " } else { " && " };
    let new_blanks = rest.blanks.iter().filter(|blank| !first.blanks.contains(blank)).cloned();
    Draft {
        id: format!("{} + {}", first.id, rest.id),
        command: format!("{}{joint}{}", first.command, rest.command),
        blanks: first.blanks.iter().cloned().chain(new_blanks).collect(),
        doubts: [first.doubts, rest.doubts].concat(),
        assumes: first.assumes || rest.assumes,
        cost: first.cost + rest.cost + cost,
        explained: first.explained + rest.explained,
        subjects: rest.subjects,
        question: None,
    }
}

//! Requests of several steps: split, answered apart, and joined with "it" carried over.

use super::reading::{Reading, Word};
use super::search::Search;
use super::subject::Subject;
use super::{Draft, pipe};
use crate::request::{Class, Shape, Token};
use crate::text::pattern;

const MAX_STEPS: usize = 4;
/// The most places at which one request is tried split.
const MAX_SPLITS: usize = 6;
/// Splitting must explain more than this to be worth it.
const STEP_COST: f32 = 0.3;
/// A step that costs more is taken as a sign of a wrong split.
const MAX_STEP_COST: f32 = 2.0;

/// A recipe's own stage comes first.
const PIPE_COST: f32 = 0.2;
const OTHER_SUBJECT_COST: f32 = 0.15;

impl Search<'_> {
    /// Drafts for the request as one step or as several, best first.
    pub fn drafts(&self) -> Vec<Draft> {
        self.steps_from(0, &[], MAX_STEPS)
    }

    /// Drafts for the tokens from `start` on, in at most `steps` steps.
    fn steps_from(&self, start: usize, subjects: &[Subject], steps: usize) -> Vec<Draft> {
        let tokens = &self.request.tokens;
        let mut drafts = self.step(&tokens[start..], subjects);
        let splits = (start + 1..tokens.len().saturating_sub(1)).filter(|at| tokens[*at].is_any(&["and", "then"]));
        for split in splits.take(if steps > 1 { MAX_SPLITS } else { 0 }) {
            let is_settled = drafts.first().is_some_and(|best| best.is_sure() && best.cost < 2.0 * STEP_COST);
            if !is_settled || tokens[split].is("then") {
                // Of each step, only the best draft is used.
                drafts.extend(Search { stops_early: true, ..*self }.split(start, split, subjects, steps));
                drafts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            }
        }
        drafts
    }

    /// The tokens from `start` to the joining word at `split` as one step, and the rest as further ones.
    fn split(&self, start: usize, split: usize, subjects: &[Subject], steps: usize) -> Option<Draft> {
        let tokens = &self.request.tokens;
        let (earlier, joint, later) = (&tokens[start..split], &tokens[split], &tokens[split + 1..]);
        // "Don't unpack it" restricts the earlier step, and is none itself.
        (later[0].class() != Some(Class::Negation) || joint.text == "then").then_some(())?;
        let is_marked = joint.is("then") || later[0].is_order() || earlier[0].is_order() && later[0].is("show");
        // A comma also sets off asides, so without a verb to mark it a step must leave no doubt.
        let is_step = |draft: &Draft| {
            let is_near = draft.cost < MAX_STEP_COST && draft.explained > 0.5 + draft.cost;
            let is_plain = draft.is_sure() && draft.cost < 2.0 * STEP_COST;
            let is_certain = is_near && draft.is_sure() && !draft.is_inferred && draft.explained > 1.0;
            draft.question.is_none() && if is_marked { is_near || is_plain } else { is_certain }
        };
        let has_verb = later[0].is_any(&["show", "find", "count", "sort", "check"]);
        (is_marked || has_verb || joint.text != "," && !later[0].firm).then_some(())?;
        (earlier.len() != 2 || !self.request.asked_for.contains(&earlier[1].text)).then_some(())?;
        let first = self.step(earlier, subjects).into_iter().next().filter(is_step)?;
        // "If that works" rests on the earlier step's status, which a pipe or a fall-back would hide.
        let is_conditional = pattern!(r"(?i)\b(if|once|on success)\b").is_match(&self.request.text);
        (!is_conditional || !first.command.contains(['|', ';'])).then_some(())?;
        let cost = if joint.is("then") { 0.0 } else { STEP_COST };
        if pipe::may_follow(earlier, &first.command, later, &self.request.text)
            && let Some(rest) = self.step(later, &[Subject::made(pipe::INPUT)]).into_iter().next().filter(is_step)
            && let Some(command) = pipe::stage(&rest.command)
        {
            return Some(join(first, " | ", Draft { command, ..rest }, cost + PIPE_COST));
        }
        let carried = match &first.subjects[..] {
            _ if pattern!(r"(^|&& )cd [^&|;]*$").is_match(&first.command) => &[Subject::here()][..],
            [] => subjects,
            own if pattern!("^(mv|cp) ").is_match(&first.command) => &Subject::moved(own),
            own => own,
        };
        let rest = self.steps_from(split + 1, carried, steps - 1).into_iter().next().filter(is_step)?;
        // What the earlier step does already is a remark on it, and no further step.
        (first.command != rest.command && !first.command.starts_with(&format!("{} |", rest.command))).then_some(())?;
        // A later step may open with the earlier one: to upgrade, the lists are updated first.
        if rest.command.strip_prefix(&first.command).is_some_and(|more| more.starts_with(" && ")) {
            return Some(Draft { command: rest.command.clone(), ..join(first, "", rest, cost) });
        }
        let joint = if first.command.ends_with('&') { " " } else { " && " };
        Some(join(first, joint, rest, cost))
    }

    /// Drafts for one step, with each of the earlier step's `subjects` in turn as its "it".
    fn step(&self, tokens: &[Token], subjects: &[Subject]) -> Vec<Draft> {
        let subjects = Subject::meant_by(subjects, tokens);
        let mut drafts = self.step_about(tokens, subjects.first().copied());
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

    fn step_about(&self, tokens: &[Token], subject: Option<&Subject>) -> Vec<Draft> {
        let shouting = !self.request.text.contains(char::is_lowercase);
        let word = |token: &Token| Word::new(token, &self.library.lexicon, self.host, shouting);
        let mut words: Vec<Word> = tokens.iter().map(word).collect();
        // In "with perl, change a to b", perl is neither text nor a kind of file.
        let asked = words.iter_mut().enumerate().filter(|(_, word)| self.request.asked_for.contains(&word.token.text));
        for (at, word) in asked {
            word.token.values.retain(|value| at > 1 && value.shape() != Shape::Kind);
            word.is_value = Some(false);
        }
        // The "make" of "make a folder" orders, and names nothing.
        if let Some(order) = words
            .first_mut()
            .filter(|word| word.token.is_order() && !word.token.exists)
            .filter(|word| self.request.text[word.token.span.end..].starts_with(" a "))
        {
            order.token.values.clear();
        }
        subject.inspect(|subject| subject.insert(&mut words, word));
        self.best(&Reading::new(self.request, words))
    }
}

fn join(first: Draft, joint: &str, rest: Draft, cost: f32) -> Draft {
    let new_blanks = rest.blanks.iter().filter(|blank| !first.blanks.contains(blank)).cloned();
    Draft {
        id: format!("{} + {}", first.id, rest.id),
        command: format!("{}{joint}{}", first.command, rest.command),
        blanks: first.blanks.iter().cloned().chain(new_blanks).collect(),
        doubts: [first.doubts, rest.doubts].concat(),
        fit: first.fit.and(rest.fit),
        is_users: first.is_users && rest.is_users,
        assumes: first.assumes || rest.assumes,
        is_inferred: first.is_inferred || rest.is_inferred,
        belief: first.belief.into_iter().chain(rest.belief).reduce(f32::min),
        // A bonus counts once, or every split would gain one.
        cost: first.cost.max(rest.cost) + first.cost.min(rest.cost).max(0.0) + cost,
        explained: first.explained + rest.explained,
        subjects: rest.subjects,
        question: None,
        unwritten_from: None,
    }
}

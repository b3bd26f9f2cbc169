//! The chance that a recipe's draft is right: a logistic model, which `models/confidence.py` fits.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::check::Review;
use crate::recipe::Draft;
use crate::request::{Class, Request, Token};
use crate::text::built_in;

static WEIGHTS: LazyLock<HashMap<String, f32>> =
    LazyLock::new(|| built_in(include_str!("../../index/confidence.toml")));

/// What speaks for or against `draft`, by name.
pub fn signs(draft: &Draft, request: &Request, review: &Review) -> Vec<(&'static str, f32)> {
    let tokens = |test: &dyn Fn(&Token) -> bool| request.tokens.iter().filter(|token| test(token)).count() as f32;
    let of_class = |class| tokens(&|token| token.class() == Some(class) && !token.firm);
    let flag = |holds: bool| f32::from(holds);
    vec![
        ("always", 1.0),
        ("cost", draft.cost.clamp(0.0, 4.0)),
        ("root_of_cost", draft.cost.clamp(0.0, 4.0).sqrt()),
        ("disbelief", draft.belief.map_or(0.0, |belief| (1.0 - belief).max(0.0))),
        ("is_literal", flag(draft.belief.is_none())),
        ("is_inferred", flag(draft.is_inferred)),
        ("assumes", flag(draft.assumes)),
        ("has_doubt", flag(!draft.doubts.is_empty())),
        ("has_blank", flag(!draft.blanks.is_empty())),
        ("has_objection", flag(review.objections().next().is_some())),
        ("further_steps", draft.id.matches(" + ").count() as f32),
        ("modifiers", f32::from(draft.fit.modifiers)),
        ("negated_modifiers", f32::from(draft.fit.negated_modifiers)),
        ("loose_words", f32::from(draft.fit.loose_words)),
        ("passed_words", f32::from(draft.fit.passed_words)),
        ("passed_scopes", f32::from(draft.fit.passed_scopes)),
        ("passed_links", f32::from(draft.fit.passed_links)),
        ("passed_joints", f32::from(draft.fit.passed_joints)),
        ("english_values", f32::from(draft.fit.english_values)),
        ("telling_words", of_class(Class::Plain).min(12.0)),
        ("negations", of_class(Class::Negation)),
        ("certain_values", tokens(&|token| token.firm).min(5.0)),
    ]
}

pub fn chance(draft: &Draft, request: &Request, review: &Review) -> f32 {
    let logit: f32 = signs(draft, request, review).iter().map(|(name, value)| WEIGHTS[*name] * value).sum();
    1.0 / (1.0 + (-logit).exp())
}

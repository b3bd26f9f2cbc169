//! How well the words around a value support it as a slot's, and so what taking it costs.
//!
//! A slot that took any word would hide what was not understood. So an ordinary word must name a real file, or have a
//! cue beside it; and English that recipes know makes the answer a guess even then.

use std::sync::LazyLock;

use super::fill::Fill;
use super::reading::{Familiarity, Reading, Tokens, Word, bit, positions};
use super::slot::SlotType;
use crate::request::{Class, Concept, Shape, Value};

/// Taking a word on a guess gains next to nothing over leaving it out, or recipes with open slots would win on noise.
const GUESS: f32 = 0.92;
/// For text that the encoder takes for wording or a condition.
const UNLIKELY_VALUE_COST: f32 = 0.8;

pub struct Connectives {
    pub naming: [Concept; 2],
    /// Nouns after which any word is itself the value.
    pub quoting: [Concept; 2],
    pub joining: [Concept; 2],
    towards: [Concept; 2],
    pub pronoun: Concept,
    /// Words that may stand between a cue and its value.
    transparent: [Concept; 3],
}

pub static WORDS: LazyLock<Connectives> = LazyLock::new(|| Connectives {
    naming: ["called", "named"].map(Concept::of),
    quoting: ["word", "string"].map(Concept::of),
    joining: ["and", "or"].map(Concept::of),
    towards: ["to", "into"].map(Concept::of),
    pronoun: Concept::of("it"),
    transparent: ["all", "my", "only"].map(Concept::of),
});

/// What a phrasing has on either side of a slot.
#[derive(Clone, Copy, Default)]
pub struct Cues {
    pub before: Option<Concept>,
    pub after: Option<Concept>,
    /// The phrasing has another slot just before this one.
    pub after_slot: bool,
    /// The slot has a default, so it is no loss to leave it empty.
    pub optional: bool,
}

/// What the request has around a value.
#[derive(Clone, Copy, Default)]
pub struct Support {
    named: bool,
    noun: bool,
    /// Nothing but a preposition follows it.
    is_last: bool,
    noun_after: bool,
    plural_noun_after: bool,
    before: bool,
    /// The cue before is a word that means something, such as "containing".
    strong_before: bool,
    after: bool,
    /// It follows one of the type's own cues.
    usual: bool,
    /// It follows "to" where a source is wanted, or "from" where a destination is.
    contrary: bool,
    /// The words around it that it explains.
    pub beside: Tokens,
}

impl SlotType {
    pub fn support(&self, reading: &Reading, start: usize, end: usize, cues: Cues) -> Support {
        let mut support = Support::default();
        let is_in = |at: usize, concepts: &[Concept]| reading.concept(at).is_some_and(|it| concepts.contains(&it));
        let mut left = start;
        let mut step_over = |concepts: &[Concept], support: &mut Support| {
            let found = left > 0 && is_in(left - 1, concepts);
            if found {
                left -= 1;
                support.beside |= bit(left);
            }
            found
        };
        support.named = step_over(&WORDS.naming, &mut support);
        support.noun = !(start > 0 && reading.are_things_here(start - 1)) && step_over(&self.nouns, &mut support);
        // But not in "the first word of each line".
        support.named |= support.noun
            && is_in(start - 1, &WORDS.quoting)
            && !reading.words[start].token.is_any(&["of", "in", "from", "on", "count"]);
        support.is_last = reading.words.get(end + 1).is_none_or(|next| next.class == Some(Class::Link));
        step_over(&WORDS.transparent, &mut support);
        support.beside &= !reading.select(|word| word.class == Some(Class::Scope) && !word.is_slight());
        let noun_after = !support.noun && is_in(end + 1, &self.nouns);
        if noun_after {
            (support.noun, support.noun_after) = (true, true);
            support.plural_noun_after =
                reading.words[end + 1].token.text.ends_with('s') && !reading.words[end + 1].token.text.ends_with("ss");
            support.beside |= bit(end + 1);
        }
        let says = |at: usize, cue: Option<Concept>| {
            let token = reading.words.get(at).map(|word| &word.token);
            cue.is_some() && token.is_some_and(|token| token.concept == cue || token.parts.last() == cue.as_ref())
        };
        let previous = left.checked_sub(1).map(|at| &reading.words[at]);
        let follows_value =
            cues.after_slot && previous.is_some_and(|word| word.class.is_none_or(|class| class == Class::Plain));
        support.before = follows_value || (left.saturating_sub(1)..start).any(|at| says(at, cues.before));
        support.strong_before =
            support.before && !follows_value && cues.before.is_some_and(|cue| cue.class() != Class::Light);
        // "Is" is filler, but in "where product is widget" it introduces a value.
        let span = &reading.words[start].token.span;
        support.strong_before |= follows_value && reading.text[..span.start].ends_with(" is ");
        support.after = says(end + 1, cues.after) || noun_after && says(end + 2, cues.after);
        support.usual = left > 0 && is_in(left - 1, &self.cues);
        let is_target = |concept: Option<Concept>| concept.is_some_and(|it| WORDS.towards.contains(&it));
        let wants_target = is_target(cues.before) || self.cues.iter().any(|cue| is_target(Some(*cue)));
        let link = previous.filter(|word| word.class == Some(Class::Link) && self.rules.path);
        support.contrary = !support.before
            && link
                .is_some_and(|link| if wants_target { link.token.is("from") } else { is_target(link.token.concept) });
        support
    }

    /// The cost of taking `value` with this `support`, or `None` where that would be no better than chance.
    pub fn price(&self, reading: &Reading, at: usize, value: &Value, support: Support, cues: Cues) -> Option<f32> {
        let word = &reading.words[at];
        let cued = support.before || support.noun || support.named || support.usual;
        let placement = if support.contrary {
            0.35
        } else if cued {
            0.0
        } else if support.after {
            0.03
        } else {
            0.08
        };
        let is_grammar =
            word.class.is_some_and(|class| class != Class::Plain) && word.familiarity != Familiarity::LikelyName;
        // In "files named a.txt", that is no text to look for.
        let names_files = at > 1
            && reading.words[at - 1].token.is_any(&["named", "called"])
            && reading.words[at - 2].token.is_any(&["file", "folder"]);
        if self.rules.phrase && !self.rules.path && names_files {
            return None;
        }
        if self.rules.rest {
            return (word.token.has(Shape::Quoted) || support.before || support.noun).then_some(placement);
        }
        Some(match value.shape() {
            _ if support.named => placement,
            // In "python files", python is a kind of file and nothing else.
            Shape::Word if word.token.firm => return None,
            Shape::Quoted if self.rules.path && !self.rules.new && !support.noun => 0.15 + placement,
            Shape::Path | Shape::Folder
                if self.rules.phrase && !self.rules.path && !support.noun && !support.before =>
            {
                0.4
            }
            _ if word.token.firm => placement,
            Shape::Here | Shape::Column | Shape::Key => placement,
            Shape::Kind | Shape::Number => 0.2 + placement,
            // In `the string "x"`, string only says what follows.
            Shape::Word
                if is_grammar
                    || reading.words.get(at + 1).is_some_and(|next| next.token.has(Shape::Quoted))
                        && word.familiarity <= Familiarity::English =>
            {
                return None;
            }
            Shape::Word if word.is_value == Some(false) && self.rules.loose => {
                return self.price_of_word(word, support, cues).map(|price| price.max(UNLIKELY_VALUE_COST));
            }
            Shape::Word => return self.price_of_word(word, support, cues),
            _ if is_grammar && !support.noun => return None,
            _ if cued => 0.04,
            _ => 0.22 + placement,
        })
    }

    /// What the words after the first of an unquoted phrase cost.
    pub fn price_of_more_words(&self, reading: &Reading, fill: &Fill, support: Support, cues: Cues) -> f32 {
        let more = || positions(fill.taken).skip(1).map(|at| &reading.words[at]);
        let is_announced = support.noun || support.named;
        if self.rules.rest {
            // After a mere verb, such as "log", most text is not a message.
            let is_opening = fill.taken.trailing_zeros() <= 1 && cues.before.is_some_and(|cue| !cue.asks_for_change());
            return more().count() as f32
                * if is_announced {
                    0.0
                } else if is_opening {
                    0.3
                } else {
                    0.08
                };
        }
        let is_pair = more().count() == 1 && (is_announced || support.strong_before);
        let price = |word: &Word| if is_pair && word.familiarity != Familiarity::Term { 0.4 } else { GUESS };
        if self.rules.phrase && fill.items.len() == 1 { more().map(price).sum() } else { 0.0 }
    }

    fn price_of_word(&self, word: &Word, support: Support, cues: Cues) -> Option<f32> {
        let familiarity = word.familiarity;
        let placed = support.before
            || support.noun
            || support.after && cues.after.is_some_and(|cue| cue.class() >= Class::Plain);
        // A path that is not there is far more often an ordinary word.
        let is_absent_path = self.rules.path && !self.rules.new && !support.noun;
        let is_adjective = support.plural_noun_after && familiarity != Familiarity::LikelyName;
        match familiarity {
            Familiarity::English if self.rules.loose && support.strong_before => Some(0.4),
            Familiarity::Term
                if self.rules.loose && support.strong_before && (support.after || support.is_last && support.noun) =>
            {
                Some(0.43)
            }
            Familiarity::Term | Familiarity::English
                if support.noun && support.is_last && !support.noun_after && support.before && !is_absent_path =>
            {
                Some(0.43)
            }
            Familiarity::Term | Familiarity::English => {
                (placed && !is_absent_path).then_some(if support.noun { 0.75 } else { GUESS })
            }
            _ if is_absent_path && cues.optional => (support.before || support.usual).then_some(0.45),
            _ if is_absent_path => (placed || support.usual).then_some(0.42),
            _ if is_adjective => Some(0.55),
            _ if placed && support.before && (support.noun || support.after) => Some(0.15),
            _ if placed || support.usual => Some(0.22),
            _ if word.is_value == Some(true) => Some(0.3),
            _ if cues.optional => None,
            _ => Some(if support.after { 0.35 } else { 0.65 }),
        }
    }
}

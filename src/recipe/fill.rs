//! Whether the tokens at some place can fill a slot, and at what cost.
//!
//! A slot that took any word would hide what was not understood. So an ordinary word must name a real file, or have a
//! cue beside it; and English that recipes know makes the answer a guess even then.

use std::sync::LazyLock;

use super::reading::{DOUBT, Familiarity, Reading, Tokens, Word, bit, positions};
use super::slot::SlotType;
use crate::request::{Class, Concept, Shape, VOCABULARY, Value};

/// Taking a word on a guess gains next to nothing over leaving it out, or recipes with open slots would win on noise.
const GUESS: f32 = 0.92;
/// For text that the encoder takes for wording or a condition.
const UNLIKELY_VALUE_COST: f32 = 0.8;
/// The most words that a `phrase` slot takes without quotes.
const MAX_PHRASE_WORDS: usize = 4;

struct Connectives {
    naming: [Concept; 2],
    /// Nouns after which any word is itself the value.
    quoting: [Concept; 2],
    joining: [Concept; 2],
    towards: [Concept; 2],
    pronoun: Concept,
    /// Words that may stand between a cue and its value.
    transparent: [Concept; 3],
}

static WORDS: LazyLock<Connectives> = LazyLock::new(|| Connectives {
    naming: ["called", "named"].map(Concept::of),
    quoting: ["word", "string"].map(Concept::of),
    joining: ["and", "or"].map(Concept::of),
    towards: ["to", "into"].map(Concept::of),
    pronoun: Concept::of("it"),
    transparent: ["all", "my", "only"].map(Concept::of),
});

/// One value in a slot.
#[derive(Clone, Debug)]
pub struct Item {
    pub text: String,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub struct Fill {
    pub items: Vec<Item>,
    /// The values' own tokens.
    pub taken: Tokens,
    /// Words beside them that they explain.
    pub beside: Tokens,
    pub cost: f32,
}

impl Fill {
    pub fn is_guess(&self) -> bool {
        self.cost >= DOUBT
    }
}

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
struct Support {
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
    beside: Tokens,
}

impl SlotType {
    /// The way to fill the slot from token `at` on, using only `free` tokens.
    pub fn fill(&self, reading: &Reading, at: usize, free: Tokens, cues: Cues) -> Option<Fill> {
        let previous = at.checked_sub(1).and_then(|before| reading.concept(before));
        if free & bit(at) == 0 || previous.is_some_and(|word| self.not_after.contains(&word)) {
            return None;
        }
        if let Some(fill) = self.choice(reading, at, free) {
            return Some(fill);
        }
        let (item, rank) =
            self.item(reading, at).or_else(|| self.rules.rest.then(|| (word_item(reading, at, at), 0)))?;
        let mut fill = Fill { items: vec![item], taken: bit(at), beside: 0, cost: 0.02 * rank as f32 };
        let end = self.extend(reading, at, free, &mut fill);
        let support = self.support(reading, at, end, cues);
        fill.cost += self.price(reading, at, &fill.items[0].value, support, cues)?;
        fill.beside |= support.beside;
        fill.cost += self.price_of_more_words(reading, &fill, support, cues);
        if self.rules.pattern.is_some() && matches!(fill.items[0].value.shape(), Shape::File | Shape::Url) {
            // General tools make no sense of these, so a slot that is made for one comes first.
            let text = &fill.items[0].text;
            let is_special = text.starts_with("s3:") || VOCABULARY.extension_among(text, "binary").is_some();
            fill.cost -= if is_special { 0.25 } else { 0.02 };
        }
        Some(fill)
    }

    pub fn takes_token(&self, reading: &Reading, at: usize) -> bool {
        let is_grammar = |(value, _): &(&Value, usize)| {
            let word = &reading.words[at];
            let is_named = at > 0
                && reading.concept(at - 1).is_some_and(|it| WORDS.naming.contains(&it) || WORDS.quoting.contains(&it));
            value.shape() == Shape::Word
                && !is_named
                && word.class != Some(Class::Plain)
                && word.familiarity != Familiarity::LikelyName
        };
        self.accepted(reading, at).is_some_and(|taken| !is_grammar(&taken))
            || self.choice(reading, at, Tokens::MAX).is_some()
    }

    fn choice(&self, reading: &Reading, at: usize, free: Tokens) -> Option<Fill> {
        self.choices.iter().find_map(|(concepts, text)| {
            let is_there =
                |(concept, at): (&Concept, usize)| reading.concept(at) == Some(*concept) && free & bit(at) != 0;
            let length = if reading.words[at].token.parts == *concepts { 1 } else { concepts.len() };
            (reading.words[at].token.parts == *concepts || concepts.iter().zip(at..).all(is_there)).then(|| Fill {
                items: vec![Item { text: text.clone(), value: Value::Text(Shape::Name) }],
                taken: (at..at + length).map(bit).sum(),
                beside: self.support(reading, at, at + length - 1, Cues::default()).beside,
                cost: 0.03,
            })
        })
    }

    /// The value of token `at` that the type takes, and how far down its list that shape is.
    fn accepted<'a>(&self, reading: &'a Reading, at: usize) -> Option<(&'a Value, usize)> {
        let token = &reading.words.get(at)?.token;
        let (value, rank) = self.takes.iter().zip(0..).find_map(|(shape, rank)| Some((token.value(*shape)?, rank)))?;
        let is_something_else = token.exists
            || token.is_branch && !self.rules.new
            || token
                .values
                .iter()
                .any(|it| matches!(it.shape(), Shape::File | Shape::Folder | Shape::Glob | Shape::Url))
            || token.firm && token.has(Shape::Kind);
        let is_last_resort = matches!(value.shape(), Shape::Word | Shape::Quoted);
        (!(self.rules.path && is_last_resort && is_something_else) && self.fits(token.spelling(value)))
            .then_some((value, rank))
    }

    fn item(&self, reading: &Reading, at: usize) -> Option<(Item, usize)> {
        let (value, rank) = self.accepted(reading, at)?;
        Some((Item { text: reading.words[at].token.spelling(value).to_owned(), value: value.clone() }, rank))
    }

    /// Takes the rest of a list or phrase into `fill`, and returns the position of its last token.
    fn extend(&self, reading: &Reading, start: usize, free: Tokens, fill: &mut Fill) -> usize {
        let is_free = |at: usize| at < reading.words.len() && free & bit(at) != 0;
        let is_quoted = reading.words[start].token.has(Shape::Quoted);
        let mut end = start;
        if self.rules.rest && !is_quoted {
            end = reading.words.iter().rposition(|word| !word.token.span.is_empty()).unwrap_or(start).max(start);
            // Unquoted, it could hide anything, above all where it takes in a value.
            let taken = &reading.words[start + 1..=end];
            fill.cost +=
                taken.iter().map(|word| if word.token.firm && word.token.exists { 1.0 } else { 0.02 }).sum::<f32>();
        } else if self.rules.phrase && !is_quoted {
            let continues = |at: &usize| {
                let word = reading.words.get(*at).filter(|_| is_free(*at));
                word.is_some_and(|word| {
                    word.class == Some(Class::Plain)
                        && !word.token.firm
                        && !word.token.exists
                        && !self.nouns.iter().any(|noun| word.token.concept == Some(*noun))
                })
            };
            end += (start + 1..start + MAX_PHRASE_WORDS).take_while(continues).count();
        }
        if end > start {
            fill.items[0] = word_item(reading, start, end);
            fill.taken = (start..=end).map(bit).sum();
        }
        while self.rules.list && end + 1 < reading.words.len() {
            let noun = usize::from(reading.concept(end + 1).is_some_and(|concept| self.nouns.contains(&concept)));
            let joined = reading.concept(end + noun + 1).is_some_and(|concept| WORDS.joining.contains(&concept));
            let next = if joined { end + noun + 2 } else { end + 1 };
            let Some((item, _)) = self.item(reading, next).filter(|_| is_free(next)) else { break };
            let word = &reading.words[next];
            let is_word = |item: &Item| item.value.shape() == Shape::Word;
            let is_name = word.familiarity > Familiarity::English
                && (is_word(&fill.items[0]) || self.rules.new || !self.rules.path);
            let is_alike = joined
                || word.token.firm == reading.words[start].token.firm
                    && item.value.shape() == fill.items[0].value.shape();
            // In "make logs and enter it", enter is a verb.
            let is_verb = is_word(&item) && (next + 1..=next + 2).any(|at| reading.concept(at) == Some(WORDS.pronoun));
            if !is_alike || is_verb || is_word(&item) && !is_name || item.value.shape() == Shape::Here {
                break;
            }
            fill.cost += if joined { 0.02 } else { 0.1 };
            fill.beside |= (end + 1..next).map(bit).sum::<Tokens>();
            fill.taken |= bit(next);
            fill.items.push(item);
            end = next;
        }
        end
    }

    fn support(&self, reading: &Reading, start: usize, end: usize, cues: Cues) -> Support {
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
        support.noun = step_over(&self.nouns, &mut support);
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
    fn price(&self, reading: &Reading, at: usize, value: &Value, support: Support, cues: Cues) -> Option<f32> {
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
    fn price_of_more_words(&self, reading: &Reading, fill: &Fill, support: Support, cues: Cues) -> f32 {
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

/// The request's own text from token `start` to token `end`.
fn word_item(reading: &Reading, start: usize, end: usize) -> Item {
    let span = reading.words[start].token.span.start..reading.words[end].token.span.end;
    Item { text: reading.text.get(span).unwrap_or_default().to_owned(), value: Value::Text(Shape::Word) }
}

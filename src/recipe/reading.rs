//! A request, or one step of it, as the matcher sees it: tokens, with what each costs to leave out.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::lexicon::Lexicon;
use super::slot::SlotType;
use crate::host::Host;
use crate::request::programs::is_program;
use crate::request::{Class, Concept, Request, Shape, Token, VOCABULARY};
use crate::text::pattern;

/// A set of tokens, by position.
pub type Tokens = u128;

/// A word or value that costs this much or more makes an answer a guess.
pub const DOUBT: f32 = 0.5;
/// More than it costs to split a request and answer the step.
const DROPPED_STEP_COST: f32 = 1.0;

pub fn bit(at: usize) -> Tokens {
    1 << at
}

pub fn positions(mut set: Tokens) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(at)
    })
}

/// What a phrasing's word costs when the request lacks it.
pub fn missing_cost(class: Class) -> f32 {
    match class {
        Class::Link => 0.03,
        Class::Light => 0.1,
        Class::Scope => 0.6,
        Class::Plain => 0.9,
        Class::Destroying | Class::Negation => 4.0,
    }
}

/// How readily an ordinary word passes for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Familiarity {
    /// A word of the trade, which recipes of many topics use.
    Term,
    /// English that recipes use, or that looks like English.
    English,
    Unknown,
    /// A program, a usual name, or a word in capitals.
    LikelyName,
}

#[derive(Clone)]
pub struct Word {
    pub token: Token,
    pub class: Option<Class>,
    /// How much it tells.
    pub weight: f32,
    /// The cost of leaving it unexplained: its weight, unless the encoder takes it for a way to ask for the recipe.
    pub leftover: f32,
    /// Whether it is a value, where the encoder or its place leaves little doubt.
    pub is_value: Option<bool>,
    pub familiarity: Familiarity,
    /// Words that the value makes needless: `data.json` says "json", and `src/` says "folder".
    pub implies: Vec<Concept>,
}

pub struct Reading<'a> {
    pub text: &'a str,
    /// The encoder's belief in the one recipe that this reading is for, or 0.
    pub belief: f32,
    pub words: Vec<Word>,
    /// Each "show" that follows a step which prints nothing.
    pub later_shows: Tokens,
    /// Every meaning that the request has or implies, sorted.
    concepts: Vec<Concept>,
    /// Their `Concept::bit`s.
    bits: u128,
    /// For each `Shape`, the tokens that have a value of it.
    by_shape: [Tokens; Shape::COUNT],
    /// For each type of slot asked about so far, the tokens that it could take.
    offers: RefCell<FxHashMap<*const SlotType, Tokens>>,
    insistent: OnceCell<Tokens>,
}

impl Word {
    pub fn new(token: &Token, lexicon: &Lexicon, host: &Host, shouting: bool) -> Self {
        let lower = token.text.to_lowercase();
        let is_known = lexicon.knows(&lower);
        let class = token.class();
        let familiarity = if !token.has(Shape::Word) {
            Familiarity::English
        } else if !shouting && token.text.len() > 1 && token.text == token.text.to_uppercase()
            || VOCABULARY.is_likely_name(&lower)
            || token.is_branch
            || !shouting
                && token.span.start > 0
                && class == Some(Class::Plain)
                && token.text.starts_with(char::is_uppercase)
                && !token.concept.is_some_and(Concept::asks_for_change)
            || class == Some(Class::Plain) && is_program_name(&lower, token, host)
        {
            Familiarity::LikelyName
        } else if token.concept.is_some_and(|concept| lexicon.is_term(concept)) {
            Familiarity::Term
        } else if is_known || VOCABULARY.is_english(&lower) {
            Familiarity::English
        } else {
            Familiarity::Unknown
        };
        let weight = match class {
            _ if token.firm => 1.5,
            // The reader's own "owned by", for a possessive.
            _ if token.text.is_empty() => 0.03,
            // Left over, it would turn a choice into two conditions.
            _ if token.is("or") => 0.55,
            None if token.has(Shape::Folder) => 1.0,
            None => 0.6,
            Some(Class::Link) => 0.03,
            Some(Class::Light | Class::Scope) => 0.1,
            Some(Class::Plain) if is_known => 1.0,
            Some(Class::Plain) => 0.8,
            Some(Class::Destroying | Class::Negation) => 2.5,
        };
        let extension = lower.rsplit_once('.').filter(|_| token.has(Shape::File)).map(|(_, ending)| ending);
        let nouns = [(Shape::Folder, "folder"), (Shape::Url, "url"), (Shape::Column, "column")];
        let nouns = nouns.into_iter().filter(|(shape, _)| token.has(*shape)).map(|(_, noun)| noun);
        let implies =
            extension.into_iter().chain(nouns).chain(token.is_branch.then_some("branch")).map(Concept::of).collect();
        Self { token: token.clone(), class, weight, leftover: weight, is_value: None, familiarity, implies }
    }

    pub fn weighing(self, weight: f32) -> Self {
        Self { weight, leftover: weight, ..self }
    }

    pub fn is_slight(&self) -> bool {
        self.weight < DOUBT
    }
}

fn is_program_name(word: &str, token: &Token, host: &Host) -> bool {
    let is_verb = token.concept.is_some_and(Concept::asks_for_change);
    !is_verb && !VOCABULARY.is_ordinary_program(word) && is_program(word, host)
}

impl<'a> Reading<'a> {
    /// `words` are those of one step of `request`.
    pub fn new(request: &'a Request, mut words: Vec<Word>) -> Self {
        // In "total sales in sales.csv", "sales" adds nothing.
        let files = words
            .iter()
            .filter(|word| word.token.has(Shape::File))
            .filter_map(|word| Path::new(&word.token.text).file_stem());
        let stems: Vec<Concept> =
            files.flat_map(|stem| VOCABULARY.concepts(&stem.to_string_lossy().replace(['_', '.'], " "))).collect();
        for word in words
            .iter_mut()
            .filter(|word| word.class == Some(Class::Plain) && !word.token.firm && !word.token.has(Shape::Column))
        {
            let is_echo =
                word.token.concept.is_some_and(|concept| stems.contains(&concept) && !concept.asks_for_change());
            if is_echo && word.familiarity != Familiarity::LikelyName {
                (word.weight, word.leftover) = (0.4, 0.4);
            }
        }
        // In "go to src and list it", list is a second order. So it is in "gunzip a.gz, list it, then delete it".
        let orders = |first: &Word| {
            first.token.concept.is_some_and(Concept::asks_for_change)
                || request.has_later_order() && !first.token.is_any(&["show", "find", "what", "check", "count"])
        };
        let mut later_shows = 0;
        // What is changed in place or put into a file is not shown by that.
        let shows_nothing =
            pattern!(r"\bin.place\b|^run .* to \S+\.\w| into \S+\.\w+,? (and|then) ").is_match(&request.text);
        if shows_nothing || words.first().is_some_and(orders) {
            for at in 2..words.len() {
                if words[at - 1].token.is_any(&["and", "then"]) && words[at].token.is("show") {
                    (words[at].weight, words[at].leftover) = (DOUBT, DROPPED_STEP_COST);
                    later_shows |= if shows_nothing { bit(at) } else { 0 };
                }
            }
        }
        // "Every .DS_Store" is more than the one file here.
        for at in 0..words.len() {
            let next =
                words[at + 1..].iter().map(|word| &word.token).find(|it| !it.is_any(&["file", "named", "called"]));
            let is_one_file = |name: &Token| {
                name.firm && !name.text.contains('/') && (name.has(Shape::File) || name.has(Shape::Path))
            };
            if words[at].token.is("all") && next.is_some_and(is_one_file) {
                (words[at].weight, words[at].leftover) = (DOUBT, DOUBT);
            }
        }
        let all = words.iter().flat_map(|word| word.token.concept.iter().chain(&word.token.parts).chain(&word.implies));
        let mut concepts: Vec<Concept> = all.copied().collect();
        concepts.sort_unstable();
        let bits = concepts.iter().fold(0, |bits, concept| bits | concept.bit());
        let mut by_shape = [0; Shape::COUNT];
        for (at, word) in words.iter().enumerate() {
            word.token.values.iter().for_each(|value| by_shape[value.shape() as usize] |= bit(at));
        }
        Self {
            by_shape,
            text: &request.text,
            belief: 0.0,
            later_shows,
            bits,
            words,
            concepts,
            offers: RefCell::default(),
            insistent: OnceCell::new(),
        }
    }

    /// The words that only a phrasing or modifier may explain, such as "run" in "build it and run it".
    pub fn insistent(&self) -> Tokens {
        let opens = |at: &usize| {
            let (before, word, next) = (&self.words[at - 1].token, &self.words[*at], self.words.get(at + 1));
            let is_verb = word.token.is_order() && !word.token.text.ends_with("ing");
            is_verb && (before.is("then") || before.is("and") && next.is_some_and(|next| next.token.is("it")))
                || word.token.is_any(&["show", "all"]) && !word.is_slight()
        };
        *self.insistent.get_or_init(|| (1..self.words.len()).filter(opens).map(bit).sum())
    }

    /// A copy for one recipe in which the encoder has this `belief`. Its words may then be changed.
    pub fn believing(&self, belief: f32) -> Self {
        let (words, concepts) = (self.words.clone(), self.concepts.clone());
        Self { belief, words, concepts, offers: RefCell::default(), insistent: OnceCell::new(), ..*self }
    }

    /// In "folders here", the folders are what is sought, and do not say what "here" is.
    pub fn are_things_here(&self, at: usize) -> bool {
        self.words[at].token.is_plural_of(&["folder", "subfolder"])
            && self.words.get(at + 1).is_some_and(|it| it.token.has(Shape::Here))
    }

    pub fn says(&self, concept: Concept) -> bool {
        self.may_say(concept.bit()) && self.concepts.binary_search(&concept).is_ok()
    }

    /// False if it has none of the meanings whose `Concept::bit`s are among `bits`.
    pub fn may_say(&self, bits: u128) -> bool {
        self.bits & bits != 0
    }

    /// Whether `concept` is where the request starts from, and not its goal: "json" in "json to csv" and "to csv from json".
    pub fn leads_away_from(&self, concept: Concept) -> bool {
        let among = |words: &[&str]| self.select(|word| word.token.is_any(words));
        let places = self.select(|word| word.token.concept == Some(concept));
        let towards = among(&["to", "into"]);
        let (sources, goals) = (towards >> 1 | among(&["from"]) << 1, (towards | among(&["as", "in"])) << 1);
        towards != 0 && places & sources != 0 && places & goals == 0
    }

    /// The tokens that a slot of this `kind` could take, given the right place.
    pub fn offered(&self, kind: &SlotType) -> Tokens {
        *self.offers.borrow_mut().entry(kind).or_insert_with(|| kind.takeable(self))
    }

    /// The tokens that have a value of one of these `shapes`.
    pub fn shaped(&self, shapes: &[Shape]) -> Tokens {
        shapes.iter().fold(0, |set, shape| set | self.by_shape[*shape as usize])
    }

    pub fn all(&self) -> Tokens {
        Tokens::MAX.unbounded_shr(Tokens::BITS.saturating_sub(self.words.len() as u32))
    }

    pub fn weight(&self, tokens: Tokens) -> f32 {
        positions(tokens).map(|at| self.words[at].weight).sum()
    }

    pub fn leftover(&self, tokens: Tokens) -> f32 {
        positions(tokens).map(|at| self.words[at].leftover).sum()
    }

    /// What a phrasing's word costs when the request lacks it. The likelier the recipe, the less an ordinary one does.
    pub fn missing_cost(&self, class: Class) -> f32 {
        missing_cost(class) * if class == Class::Plain { 1.0 - self.belief.sqrt() } else { 1.0 }
    }

    pub fn concept(&self, at: usize) -> Option<Concept> {
        self.words.get(at)?.token.concept
    }

    /// The tokens for which `test` holds.
    pub fn select(&self, test: impl Fn(&Word) -> bool) -> Tokens {
        self.words.iter().enumerate().filter(|(_, word)| test(word)).map(|(at, _)| bit(at)).sum()
    }
}

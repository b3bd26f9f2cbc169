//! What "it", "them" or "the folder" stands for in a later step.

use super::reading::Word;
use super::slot::SlotType;
use crate::request::{Class, Concept, MAX_TOKENS, Shape, Token, Value};

/// How many subjects are tried for one step.
const MAX_TRIED: usize = 2;

/// A value of one step, to which the next may refer.
#[derive(Clone, Debug)]
pub struct Subject {
    token: Token,
    /// What it is, unless it is a path: "container", "branch".
    noun: Option<String>,
    /// The step makes it.
    is_made: bool,
}

impl Subject {
    /// `kind` is the type of the command's slot that took `token`. Amounts, text and "here" are no subjects.
    pub fn new(token: &Token, kind: Option<&SlotType>, is_output: bool) -> Option<Self> {
        if [Shape::Number, Shape::Span, Shape::Size, Shape::Here].into_iter().any(|shape| token.has(shape))
            || kind.is_some_and(|kind| kind.rules.phrase || kind.rules.rest)
        {
            return None;
        }
        let nouns = kind.filter(|kind| !kind.rules.path).and_then(|it| it.rules.nouns.as_ref());
        let noun = nouns.and_then(|nouns| nouns.split(' ').next()).filter(|noun| *noun != "file").map(str::to_owned);
        let mut token = Token { firm: true, span: 0..0, concept: None, ..token.clone() };
        // The earlier step may have made it, so a bare name can be a path now.
        if token.has(Shape::Word) {
            token.values.retain(|value| !matches!(value.shape(), Shape::Word | Shape::Kind));
            let is_folder = kind.is_some_and(|kind| kind.takes.first() == Some(&Shape::Folder));
            let shapes = [Shape::Name, if is_folder { Shape::Folder } else { Shape::Path }];
            token.values.extend(shapes.map(Value::Text).into_iter().filter(|_| !token.exists));
        }
        if noun.is_some() && !token.has(Shape::Url) {
            token.values.retain(|value| !matches!(value.shape(), Shape::Path | Shape::Folder | Shape::File));
            token.values.push(Value::Text(Shape::Name));
        }
        Some(Self { token, noun, is_made: is_output || kind.is_some_and(|kind| kind.rules.new) })
    }

    /// A file, or with a last `/` a folder.
    pub fn made(path: &str) -> Self {
        let values = vec![Value::Text(if path.ends_with('/') { Shape::Folder } else { Shape::File })];
        Self { token: Token { text: path.into(), values, firm: true, ..Token::default() }, noun: None, is_made: true }
    }

    /// After a copy or move of one file into a folder, that file at its new place comes first.
    pub fn moved(subjects: &[Self]) -> Vec<Self> {
        let placed = match subjects {
            [file, folder] if file.token.has(Shape::File) && folder.is_made && folder.token.has(Shape::Folder) => {
                let name = file.token.text.rsplit('/').next().unwrap_or_default();
                Some(Self::made(&format!("{}/{name}", folder.token.text.trim_end_matches('/'))))
            }
            _ => None,
        };
        placed.into_iter().chain(subjects.iter().cloned()).collect()
    }

    /// After a `cd`, the folder entered.
    pub fn here() -> Self {
        let values = vec![Value::Spelled(Shape::Here, ".".into())];
        let token = Token { text: "here".into(), concept: Some(Concept::of("here")), values, ..Token::default() };
        Self { token, noun: None, is_made: false }
    }

    /// Those of `subjects` that the `step` may mean, the likeliest first.
    pub fn meant_by<'a>(subjects: &'a [Self], step: &[Token]) -> Vec<&'a Self> {
        let says = |words: &[&str]| step.iter().any(|token| token.is_any(words));
        // Nobody makes a thing in order to delete it.
        let means_source =
            says(&["original", "source"]) || step.iter().any(|token| token.class() == Some(Class::Destroying));
        // "Then remove any empty folders" is not about the folder that was searched.
        let may_refer = !means_source || step.iter().any(refers_back) || step.len() == 1;
        let mut meant: Vec<&Self> = subjects.iter().filter(|_| may_refer).collect();
        // Nor is "them" in "count the logs in src, then delete them".
        let is_plural = step.iter().any(|token| matches!(&*token.text.to_lowercase(), "them" | "those" | "these"));
        meant.retain(|subject| !(means_source && is_plural && subject.token.has(Shape::Folder)));
        let mut narrow = |test: &dyn Fn(&Self) -> bool| {
            if meant.iter().any(|subject| test(subject)) {
                meant.retain(|subject| test(subject));
            }
        };
        narrow(&|subject| says(&["folder"]) && subject.token.has(Shape::Folder));
        narrow(&|subject| means_source && !subject.is_made);
        // It is likeliest to be what the step made, and then a file or other thing that it acted on.
        let is_thing = |it: &Self| it.noun.is_some() || it.token.exists || it.token.has(Shape::File);
        meant.sort_by_key(|subject| (!subject.is_made, !is_thing(subject)));
        meant.truncate(MAX_TRIED);
        meant
    }

    /// Puts the subject in the place of the pronoun among `words`, or else at their end for a slot that needs it.
    pub fn insert(&self, words: &mut Vec<Word>, word: impl Fn(&Token) -> Word) {
        let names_a_path = words.iter().any(|word| word.token.exists || word.token.has(Shape::File));
        let place = words.iter().position(|word| word.token.is_any(&["it", "original"]));
        let place = place.or_else(|| words.iter().position(|word| !names_a_path && refers_back(&word.token)));
        let subject = word(&self.token);
        match place {
            Some(place) => words[place] = subject.clone().weighing(subject.weight.min(0.45)),
            None if self.token.is("here") => {}
            None => words.push(Word { implies: Vec::new(), ..subject.weighing(0.0) }),
        }
        if let Some((noun, place)) = self.noun.as_ref().zip(place) {
            let noun = Token { text: noun.clone(), concept: Some(Concept::of(noun)), ..Token::default() };
            if words.len() < MAX_TOKENS && words.iter().all(|word| word.token.concept != noun.concept) {
                words.insert(place, word(&noun).weighing(0.3));
            }
        }
    }
}

fn refers_back(token: &Token) -> bool {
    token.is_any(&["it", "original"])
        || token.is_any(&["file", "folder", "result", "script", "source"]) && !token.text.ends_with('s')
}

//! The best recipes for one step of a request.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::align::{Aligner, Alignment};
use super::compiled::{Compiled, Recipe};
use super::fill::Fill;
use super::fit::Fit;
use super::modifier::{Modifiers, Use};
use super::reading::{DOUBT, Reading, Tokens, bit, positions};
use super::render::{made, render};
use super::subject::Subject;
use super::{Doubt, Draft, Library, Question};
use crate::host::Host;
use crate::request::{Request, Shape, Token};

/// How many phrasings, of those that look best at a glance, are aligned in full.
const PHRASINGS_ALIGNED: usize = 40;
const RECIPES_RENDERED: usize = 4;
/// A draft that costs this much more than the best is not worth showing.
const MARGIN: f32 = 1.5;
/// Many slight gaps make a guess too, though a recipe that the encoder is certain of may have more.
const MAX_SURE_COST: f32 = 0.95;
const BELIEF_ALLOWANCE: f32 = 0.25;
const USERS_BONUS: f32 = 0.3;
const NOT_INSTALLED_COST: f32 = 0.1;
const UNWANTED_PROGRAM_COST: f32 = 1.0;
/// A recipe's second variant ranks just after its first.
const VARIANT_COST: f32 = 0.25;

/// In the singular, these ask for one result: "the largest file".
const COUNTED_NOUNS: &[&str] = &[
    "file", "folder", "subfolder", "one", "process", "program", "commit", "branch", "tag", "line", "word", "entry",
    "ip", "user", "author", "value", "package", "container", "image", "item", "page", "url", "endpoint", "error",
    "code", "client", "video", "photo", "picture", "pdf",
];

pub(super) struct Search<'a> {
    pub library: &'a Library,
    pub request: &'a Request,
    pub host: &'a Host,
    /// Nothing is written after a draft that clearly leads.
    pub stops_early: bool,
}

impl Search<'_> {
    /// Drafts by the words of `reading`, and then by its meaning.
    pub fn best(&self, reading: &Reading) -> Vec<Draft> {
        let literal = || self.among(&self.library.postings.shortlist(reading), reading);
        let Some(interpreter) = &self.library.interpreter else { return literal() };
        interpreter.read_ahead(self, reading);
        interpreter.reconsider(self, reading, literal())
    }

    /// The drafts of the recipes at the places `near`, best first.
    pub fn among(&self, near: &[usize], reading: &Reading) -> Vec<Draft> {
        let library = self.library;
        let recipes = near.iter().map(|at| &library.recipes[*at]);
        let recipes: Vec<_> = recipes.filter_map(|recipe| Some((recipe, library.compile(recipe).ok()?))).collect();
        let mut found: FxHashMap<*const Modifiers, Vec<Use>> = FxHashMap::default();
        for family in recipes.iter().flat_map(|(_, compiled)| &compiled.modifiers) {
            found.entry(Arc::as_ptr(family)).or_insert_with(|| family.find(reading));
        }
        let mut aligners: Vec<(&Recipe, &Compiled, Aligner)> = Vec::new();
        for (recipe, compiled) in recipes {
            let uses: Vec<&[Use]> = compiled.modifiers.iter().map(|family| &*found[&Arc::as_ptr(family)]).collect();
            aligners.extend(Aligner::new(reading, recipe, compiled, &uses).map(|aligner| (recipe, compiled, aligner)));
        }

        let mut wordings = Vec::new();
        for (at, (recipe, _, aligner)) in aligners.iter().enumerate() {
            let own = recipe.phrasings.iter().map(|(_, phrasing)| aligner.word(phrasing));
            let mut own: Vec<_> = own.map(|wording| (aligner.estimate(&wording), at, wording)).collect();
            own.sort_by(|a, b| a.0.total_cmp(&b.0));
            wordings.extend(own.into_iter().take(4));
        }
        wordings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut alignments: Vec<(usize, Alignment)> = Vec::new();
        for (estimate, at, wording) in wordings.iter().take(PHRASINGS_ALIGNED) {
            if alignments.iter().any(|(_, best)| best.cost + MARGIN < *estimate) {
                break;
            }
            let Some(mut alignment) = aligners[*at].2.align(wording) else { continue };
            alignment.cost -= if aligners[*at].0.topic.is_users { USERS_BONUS } else { 0.0 };
            match alignments.iter_mut().find(|(recipe, _)| recipe == at) {
                Some((_, best)) if alignment.cost < best.cost => *best = alignment,
                Some(_) => {}
                None => alignments.push((*at, alignment)),
            }
        }
        alignments.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost).then(a.0.cmp(&b.0)));
        let limit = alignments.first().map_or(0.0, |(_, best)| best.cost + MARGIN);
        let kept = alignments.iter().take_while(|(_, alignment)| alignment.cost <= limit).take(RECIPES_RENDERED);
        self.written(kept.map(|(at, alignment)| (aligners[*at].0, aligners[*at].1, alignment)), reading)
    }

    /// The drafts of `alignments`, which come best first.
    fn written<'a>(
        &self,
        alignments: impl Iterator<Item = (&'a Recipe, &'a Compiled, &'a Alignment<'a>)>,
        reading: &Reading,
    ) -> Vec<Draft> {
        let most_excused = reading.leftover(asked_for(reading, self.request) | opening_save(reading));
        let mut all: Vec<Draft> = Vec::new();
        for (rank, (recipe, compiled, alignment)) in alignments.enumerate() {
            let least = alignment.cost - most_excused;
            // A mended typo can still unseat a draft that passes over words.
            let leads = |best: &&mut Draft| best.is_clear_of(least) && best.fit.passed_words == 0;
            if let Some(best) = all.first_mut().filter(|_| self.stops_early && rank == 1).filter(leads) {
                best.unwritten_from = Some(least);
                break;
            }
            all.extend(drafts(recipe, compiled, alignment, reading, self.request, self.host));
            all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        all
    }
}

fn drafts(
    recipe: &Recipe,
    compiled: &Compiled,
    alignment: &Alignment,
    reading: &Reading,
    request: &Request,
    host: &Host,
) -> Vec<Draft> {
    let modifiers = alignment.uses.iter().flat_map(|found| &found.fills).map(|(slot, fill)| (&slot.name, fill));
    let fills: Vec<_> = alignment.fills.iter().map(|(name, fill)| (name, fill)).chain(modifiers).collect();
    let values: Tokens = fills
        .iter()
        .filter(|(_, fill)| fill.items[0].value.shape() != Shape::Kind)
        .fold(0, |set, (_, fill)| set | fill.taken);
    let variants = render(compiled, alignment, request, host, is_singular(reading, values));
    let is_granted = variants.first().is_some_and(|best| !best.unwanted);
    let granted = if is_granted { asked_for(reading, request) } else { 0 };
    let saves = if fills.iter().any(|(name, _)| &***name == "saved") { opening_save(reading) } else { 0 };
    let alignment = &*alignment.explaining(granted | saves, reading);
    let subject = |at: usize| {
        let (name, _) = fills.iter().find(|(_, fill)| fill.taken & bit(at) != 0)?;
        let kind = compiled.slots.iter().find(|known| known.slot.name == **name).map(|known| &*known.slot.kind);
        let is_redirection = kind.is_none() && matches!(&***name, "out" | "saved");
        Subject::new(&reading.words[at].token, kind, is_redirection)
    };
    let guessed = fills.iter().filter(|(_, fill)| fill.is_guess()).fold(0, |set, (_, fill)| set | fill.taken);
    let passed_over = alignment.unexplained & reading.select(|word| !word.is_slight() && word.leftover < DOUBT);
    let draft = Draft {
        id: recipe.source.id.clone(),
        is_users: recipe.topic.is_users,
        doubts: doubts(alignment, &fills, reading),
        fit: Fit::of(alignment, reading, values),
        assumes: alignment.assumes || guessed != 0,
        is_inferred: alignment.is_inferred
            || passed_over != 0
            || positions(values).any(|at| reading.words[at].is_value == Some(true)),
        cost: alignment.cost,
        explained: reading.weight(reading.all() & !alignment.unexplained & !guessed | passed_over),
        subjects: match made(compiled, alignment, request, host) {
            Some(path) if !fills.iter().any(|(name, _)| matches!(&***name, "out" | "dest" | "saved")) => {
                positions(values).filter_map(subject).chain([Subject::made(&path)]).collect()
            }
            _ => positions(values).filter_map(subject).collect(),
        },
        question: recipe.source.question.clone().map(|text| Question { text, choices: recipe.source.choices.clone() }),
        ..Draft::default()
    };
    if draft.question.is_some() {
        return vec![draft];
    }
    let variants = variants.into_iter().zip(0_u8..);
    let worth_showing =
        variants.filter(|(rendered, rank)| *rank == 0 || !rendered.missing && !rendered.unwanted).take(2);
    let complete = |(rendered, rank): (super::render::Rendered, u8)| {
        let surcharge = f32::from(rank.min(1)) * VARIANT_COST
            + f32::from(rendered.missing) * NOT_INSTALLED_COST
            + f32::from(rendered.unwanted) * UNWANTED_PROGRAM_COST;
        Draft { command: rendered.command, blanks: rendered.blanks, cost: draft.cost + surcharge, ..draft.clone() }
    };
    worth_showing.map(complete).collect()
}

/// The "awk" of "using awk" needs no phrasing: a variant that runs it explains it.
fn asked_for(reading: &Reading, request: &Request) -> Tokens {
    reading.select(|word| request.asked_for.contains(&word.token.text))
}

/// Nor does the "save" that opens a request, far from the file that it saves to.
fn opening_save(reading: &Reading) -> Tokens {
    reading.words.first().is_some_and(|word| word.token.is_any(&["save", "write", "export", "dump"])).into()
}

/// What `alignment` leaves out or assumes. `fills` are its own and its modifiers'.
fn doubts(alignment: &Alignment, fills: &[(&Arc<str>, &Fill)], reading: &Reading) -> Vec<Doubt> {
    let left_out: Vec<String> = positions(alignment.unexplained)
        .map(|at| &reading.words[at])
        .filter(|word| word.leftover >= DOUBT)
        .map(|word| word.token.text.clone())
        .collect();
    let took = |(name, fill): &(&Arc<str>, &Fill)| {
        Doubt::guess(format!("took \"{}\" as the {}", fill.items[0].text, name.trim_end_matches(char::is_numeric)))
    };
    let mut doubts: Vec<Doubt> = fills.iter().filter(|(_, fill)| fill.is_guess()).map(took).collect();
    doubts.dedup();
    if !left_out.is_empty() {
        doubts.insert(0, Doubt::LeftOut(left_out));
    } else if alignment.assumes {
        doubts.push(Doubt::guess("a guess: the request does not say all that this does"));
    }
    if doubts.is_empty()
        && alignment.cost - alignment.blanks > MAX_SURE_COST + BELIEF_ALLOWANCE * reading.belief.powi(2)
    {
        doubts.push(Doubt::guess("a guess: the request fits it only loosely"));
    }
    doubts
}

/// Whether the words of `reading`, apart from its `values`, ask for one result.
fn is_singular(reading: &Reading, values: Tokens) -> bool {
    let is_plural = |token: &Token| {
        token.concept.is_some()
            && !token.is("what")
            && (token.text.len() > 3 || token.is("ip"))
            && token.text.ends_with('s')
            && !token.text.ends_with("ss")
    };
    let mut words = positions(reading.all() & !values).map(|at| &reading.words[at].token);
    words.find(|token| is_plural(token) || token.is_any(COUNTED_NOUNS)).is_some_and(|noun| !is_plural(noun))
}

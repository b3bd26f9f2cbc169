//! BM25 over the tldr examples. The index holds each word's postings, and each page's name by its number.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Docs, tldr};
use crate::request::{Class, Concept, VOCABULARY};

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.5;
const USUAL_LENGTH: f32 = 7.0;
/// What a word of the page's summary counts, beside one of the example's own.
const SUMMARY_WEIGHT: f32 = 0.4;
const INSTALLED_FAVOUR: f32 = 1.4;
const USUAL_EXAMPLES: f32 = 30_000.0;
/// How many examples are looked up by name, so that their program can count.
const SHORTLIST: usize = 300;

/// The page's number, the example's, and the word's weight there in hundredths.
type Posting = (u32, u8, u8);

pub struct Hit {
    /// The page's name: `git-commit`.
    pub page: String,
    pub example: tldr::Example,
    pub score: f32,
    /// The share of the words' weight that the example has.
    pub coverage: f32,
}

fn word_key(word: Concept) -> String {
    format!("word:{word:?}")
}

fn page_key(number: u32) -> String {
    format!("page:{number}")
}

/// The telling words of `text`.
pub fn words(text: &str) -> Vec<Concept> {
    let plain: String =
        text.chars().filter(|c| !"[]".contains(*c)).map(|c| if c.is_alphanumeric() { c } else { ' ' }).collect();
    VOCABULARY.concepts(&plain).into_iter().filter(|word| word.class() != Class::Link).collect()
}

pub(super) fn add_records(pages: &[tldr::Page], records: &mut BTreeMap<String, Vec<u8>>) -> Result<()> {
    let mut postings: HashMap<Concept, Vec<Posting>> = HashMap::new();
    for (page, number) in pages.iter().zip(0..) {
        records.insert(page_key(number), postcard::to_stdvec(&page.name)?);
        let (name, summary) = (words(&page.name), words(&page.summary));
        for (example, position) in
            page.examples.iter().zip(0..=u8::MAX).filter(|(example, _)| !example.command.starts_with("tldr "))
        {
            let own = words(&example.description);
            let mut counts: HashMap<Concept, f32> = summary.iter().map(|word| (*word, SUMMARY_WEIGHT)).collect();
            own.iter().chain(&name).for_each(|word| *counts.entry(*word).or_default() += 1.0);
            let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * (own.len() + name.len()) as f32 / USUAL_LENGTH;
            for (word, count) in counts {
                let weight = count * (SATURATION + 1.0) / (count + SATURATION * length);
                postings.entry(word).or_default().push((number, position, (100.0 * weight) as u8));
            }
        }
    }
    for (word, postings) in postings {
        records.insert(word_key(word), postcard::to_stdvec(&postings)?);
    }
    Ok(())
}

/// An example, by its page's number and its own; its score; and the weight of the words that it has.
type Scored = ((u32, u8), (f32, f32));

/// Keeps the best `count`, in order.
fn keep_best(scores: &mut Vec<Scored>, count: usize) {
    let best_first = |a: &Scored, b: &Scored| b.1.0.total_cmp(&a.1.0).then(a.0.cmp(&b.0));
    if count < scores.len() {
        scores.select_nth_unstable_by(count, best_first);
        scores.truncate(count);
    }
    scores.sort_unstable_by(best_first);
}

impl Docs {
    /// The `count` examples that best match `words`. Each score is multiplied by what `favour` makes of its page's
    /// name, and raised where that `is_installed`, which is asked only where it could matter.
    pub fn examples(
        &self,
        words: &[Concept],
        favour: impl Fn(&str) -> f32,
        is_installed: impl Fn(&str) -> bool,
        count: usize,
    ) -> Vec<Hit> {
        let Some(index) = self.index() else { return Vec::new() };
        let (mut scores, mut total) = (FxHashMap::<(u32, u8), (f32, f32)>::default(), 0.0);
        for word in words {
            let postings: Vec<Posting> = index.get(&word_key(*word)).unwrap_or_default();
            let rarity = (1.0 + USUAL_EXAMPLES / (postings.len() as f32 + 10.0)).ln();
            total += rarity;
            for (page, example, weight) in postings {
                let (score, covered) = scores.entry((page, example)).or_default();
                (*score, *covered) = (*score + rarity * f32::from(weight) / 100.0, *covered + rarity);
            }
        }
        let mut scores: Vec<Scored> = scores.into_iter().collect();
        keep_best(&mut scores, SHORTLIST);
        let mut pages: HashMap<u32, (f32, String)> = HashMap::new();
        for ((page, _), (score, _)) in &mut scores {
            let look_up = || index.get::<String>(&page_key(*page)).map(|name| (favour(&name), name));
            *score *= pages.entry(*page).or_insert_with(|| look_up().unwrap_or_default()).0;
        }
        keep_best(&mut scores, SHORTLIST);
        let mut best: Vec<Scored> = Vec::new();
        for (place, (score, covered)) in scores {
            if best.len() == count && best.last().is_some_and(|last| last.1.0 > score * INSTALLED_FAVOUR) {
                break;
            }
            best.push((
                place,
                (if is_installed(&pages[&place.0].1) { score * INSTALLED_FAVOUR } else { score }, covered),
            ));
            keep_best(&mut best, count);
        }
        let hit = |((page, example), (score, covered)): Scored| {
            let page = pages[&page].1.clone();
            let example = self.tldr(&page)?.examples.into_iter().nth(example.into())?;
            (score > 0.0).then_some(Hit { page, example, score, coverage: covered / total })
        };
        best.into_iter().filter_map(hit).collect()
    }
}

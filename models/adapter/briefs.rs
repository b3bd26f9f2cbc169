//! For the training scripts. Each line of standard input is a request, with or without a tab and a command. It prints
//! what sayso would tell the model, the signs of the draft, the nearest examples, and the checker's faults in the command.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sayso::answer::confidence::signs;
use sayso::answer::{brief, examples, nearest};
use sayso::check::Checker;
use sayso::config::Paths;
use sayso::index::Docs;
use sayso::model::encoder::Encoder;
use sayso::recipe::{Draft, Library};
use sayso::request::Request;
use serde_json::{Value, json};

/// Requests are asked in the folder that the argument names, or else in an empty one.
fn main() -> anyhow::Result<()> {
    let (paths, empty) = (Paths::from_env()?, tempfile::tempdir()?);
    let host = examples::host(&std::env::args().nth(1).map_or_else(|| empty.path().into(), std::path::PathBuf::from));
    let (library, docs) = (Library::load(&[], Encoder::open(&paths.encoder())), Docs::new(paths.index()));
    let describe = |line: &String| -> Option<Value> {
        let (text, command) = line.split_once('\t').unwrap_or((line, ""));
        let request = Request::read(text, &host).ok()?;
        let draft = library.drafts(&request, &host).into_iter().find(|draft| draft.question.is_none());
        let hits = nearest(&request, &docs, &host);
        let checker = Checker { docs: &docs, host: &host, request: Some(&request) };
        let review = checker.review(command);
        let signs_of = |draft: &Draft| {
            let mut review = checker.review(&draft.command);
            review.trust_wording();
            BTreeMap::from_iter(signs(draft, &request, &review))
        };
        Some(json!({
            "brief": brief(&request, draft.as_ref(), &hits),
            "signs": draft.as_ref().map(signs_of),
            "nearest": hits.iter().map(|hit| hit.example.plain()).collect::<Vec<_>>(),
            "faults": review.objections().count() + review.blanks.len(),
        }))
    };
    let lines: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    lines
        .par_iter()
        .map(describe)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|described| println!("{}", json!(described)));
    Ok(())
}

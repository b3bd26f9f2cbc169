//! How often a model-written paraphrase gets exactly its recipe's command. No command is run.
//!
//!     cargo bench --bench paraphrases -- [--no-encoder] [--trained] [--failures]
//!
//! It uses the encoder of the installation, so `sayso setup` comes first. Another right command counts as wrong here.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Parser;
use rayon::prelude::*;
use sayso::answer::{Answer, Answerer, Options, examples};
use sayso::config::Paths;
use sayso::index::Docs;
use sayso::model::encoder::Encoder;
use sayso::model::local::LocalModel;
use sayso::recipe::Library;
use sayso::store::Store;

#[derive(Parser)]
struct Arguments {
    #[arg(long)]
    no_encoder: bool,
    /// Ask those that the encoder was trained on, not those held out
    #[arg(long)]
    trained: bool,
    #[arg(long)]
    failures: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Paraphrase {
    id: String,
    want: String,
    request: String,
}

/// The rule of `is_held_out` in models/encoder/samples.py.
fn paraphrases(held_out: bool) -> Result<Vec<Paraphrase>> {
    let pattern = Path::new(env!("CARGO_MANIFEST_DIR")).join("models/encoder/paraphrases/*.tsv");
    let mut all = Vec::new();
    for file in glob::glob(&pattern.to_string_lossy())? {
        for line in std::fs::read_to_string(file?)?.lines() {
            let [id, want, requests @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else { continue };
            let kept =
                requests.iter().zip(0..).filter(|(_, at)| (crc32fast::hash(id.as_bytes()) % 16 == *at) == held_out);
            all.extend(kept.map(|(request, _)| Paraphrase {
                id: (*id).into(),
                want: (*want).into(),
                request: (*request).into(),
            }));
        }
    }
    Ok(all)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let encoder = (!arguments.no_encoder).then(|| Paths::from_env().map(|paths| Encoder::open(&paths.encoder())));
    let encoder = encoder.map(|encoder| encoder?.context("no encoder: run `sayso setup`")).transpose()?;
    let (library, docs, empty) = (Library::load(&[], encoder), Docs::default(), tempfile::tempdir()?);
    let store = Store::new(&Paths { data: empty.path().into(), ..Paths::from_env()? });
    let (host, model) = (examples::host(empty.path()), LocalModel::new(empty.path().into(), "".into()));
    let ask = |paraphrase: &Paraphrase| {
        let answerer =
            Answerer { library: &library, docs: &docs, model: &model, store: &store, host: &host, wanted: &|| true };
        let (command, remarks) =
            match answerer.answer(&paraphrase.request, Options { recipes: true, model: false, commands: 1 })? {
                Answer::Command { checked, .. } => {
                    (Some(checked.command().to_owned()), [checked.unverified, checked.blanks].concat())
                }
                Answer::Question(question) => (None, vec![question.text]),
                Answer::Nothing(reason) => (None, vec![reason]),
            };
        let Paraphrase { id, want, request } = paraphrase;
        if arguments.failures && (command.as_ref() != Some(want) || !remarks.is_empty()) {
            println!("{id}\t{request}\t{want}\t{}\t{}", command.as_deref().unwrap_or("-"), remarks.join("; "));
        }
        Ok((command.as_ref() == Some(want), remarks.is_empty()))
    };
    let results: Vec<(bool, bool)> = paraphrases(!arguments.trained)?.par_iter().map(ask).collect::<Result<_>>()?;
    let count = |test: fn(&&(bool, bool)) -> bool| 100.0 * results.iter().filter(test).count() as f32;
    println!(
        "{} requests: {:.1}% exact, {:.1}% sure, {:.1}% of sure answers exact",
        results.len(),
        count(|(exact, _)| *exact) / results.len() as f32,
        count(|(_, sure)| *sure) / results.len() as f32,
        100.0 * count(|(exact, sure)| *exact && *sure) / count(|(_, sure)| *sure),
    );
    Ok(())
}

//! For train.py: prints the recipes' drafts for each line of standard input, best first, as `[id, command, words left out]`.
//! It uses the encoder of the installation, so `sayso setup` comes first.

use anyhow::Context;
use rayon::prelude::*;
use sayso::answer::examples;
use sayso::config::Paths;
use sayso::model::encoder::Encoder;
use sayso::recipe::{Doubt, Draft, Library};
use sayso::request::Request;

fn left_out(draft: &Draft) -> &[String] {
    draft
        .doubts
        .iter()
        .find_map(|doubt| if let Doubt::LeftOut(words) = doubt { Some(&words[..]) } else { None })
        .unwrap_or_default()
}

fn main() -> anyhow::Result<()> {
    let empty = tempfile::tempdir()?;
    let host = examples::host(empty.path());
    let encoder = Encoder::open(&Paths::from_env()?.encoder()).context("no encoder: run `sayso setup`")?;
    // Without the encoder, a draft also names the words that it would pass over.
    let libraries = [Library::load(&[], Some(encoder)), Library::load(&[], None)];
    let describe = |line: &String| -> anyhow::Result<String> {
        let request = Request::read(line, &host)?;
        let drafts: Vec<Draft> = libraries.iter().flat_map(|library| library.drafts(&request, &host)).collect();
        let described: Vec<_> = drafts.iter().map(|draft| (&draft.id, &draft.command, left_out(draft))).collect();
        Ok(serde_json::to_string(&described)?)
    };
    let lines: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    println!("{}", lines.par_iter().map(describe).collect::<anyhow::Result<Vec<_>>>()?.join("\n"));
    Ok(())
}

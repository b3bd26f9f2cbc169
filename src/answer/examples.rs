//! Running the examples and near misses that recipes carry.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::candidate::Candidate;
use crate::check::{Checker, Weight};
use crate::host::{Host, Shell, Userland};
use crate::index::Docs;
use crate::recipe::{Library, Recipe};
use crate::request::Request;

/// Where examples are asked: in the `empty` folder, on a GNU system that has every program.
pub fn host(empty: &Path) -> Host {
    let mut host = Host {
        cwd: empty.into(),
        is_root: false,
        userland: Userland::Gnu,
        has_everything: true,
        ..Host::current(Shell::Bash)
    };
    host.variables.insert("HOME".into(), empty.join("home").display().to_string());
    host
}

/// What is wrong with `recipes`.
pub fn faults(library: &Library, recipes: &[&Recipe], docs: &Docs) -> Result<Vec<String>> {
    let empty = tempfile::tempdir()?;
    let host = host(empty.path());
    let mut ids = HashSet::new();
    let repeated: HashSet<&str> =
        library.recipes().iter().map(|recipe| &*recipe.source.id).filter(|id| !ids.insert(*id)).collect();
    let faults_of = |recipe: &&Recipe| {
        let source = &recipe.source;
        let mut faults: Vec<String> = library
            .compile(recipe)
            .err()
            .filter(|_| !recipe.topic.is_users)
            .iter()
            .map(|error| format!("{error:#}"))
            .collect();
        faults.extend(repeated.contains(&*source.id).then(|| "another recipe has this id".to_owned()));
        faults.extend((source.examples.is_empty() && !recipe.topic.is_users).then(|| "it has no example".to_owned()));
        let asker = Asker { library, docs, host: &host, id: &source.id };
        let examples = source
            .examples
            .iter()
            .filter_map(|example| Some((&example.say, asker.example(&example.say, &example.want).err()?)));
        let rejects = source.rejects.iter().filter_map(|say| Some((say, asker.reject(say).err()?)));
        faults.extend(examples.chain(rejects).map(|(say, fault)| format!("{say:?}: {fault}")));
        faults.into_iter().map(|fault| format!("{}: {}: {fault}", recipe.topic.file, source.id)).collect::<Vec<_>>()
    };
    Ok(recipes.par_iter().flat_map(faults_of).collect())
}

struct Asker<'a> {
    library: &'a Library,
    docs: &'a Docs,
    host: &'a Host,
    id: &'a str,
}

impl Asker<'_> {
    /// `want` must be the answer, with no doubt and no objection. For a question, it is the question's text.
    fn example(&self, say: &str, want: &str) -> Result<()> {
        let request = Request::read(say, self.host)?;
        let drafts = self.library.drafts(&request, self.host);
        let checker = Checker { docs: self.docs, host: self.host, request: Some(&request) };
        if drafts.first().and_then(|best| best.question.as_ref()).is_some_and(|question| question.text == want) {
            return Ok(());
        }
        let ranked = drafts.iter().map(|draft| (draft, Candidate::from_recipe(draft, &request, &checker)));
        let Some((draft, best)) = ranked.min_by(|a, b| a.1.cost.total_cmp(&b.1.cost)) else {
            anyhow::bail!("no recipe fits")
        };
        let findings = best
            .review
            .findings
            .iter()
            .filter(|finding| finding.weight != Weight::Unready)
            .map(|finding| finding.message.clone());
        let remarks: Vec<String> = draft.doubts.iter().map(ToString::to_string).chain(findings).collect();
        let own = drafts
            .iter()
            .find(|other| other.id == self.id && draft.id != self.id)
            .map(|own| format!(" (this recipe: `{}`, cost {:.2})", own.command, own.cost));
        let text = draft.question.as_ref().map_or(best.review.text(), |question| &question.text);
        anyhow::ensure!(
            text == want && remarks.is_empty(),
            "{} gives `{text}`, cost {:.2} {remarks:?}{}",
            draft.id,
            draft.cost,
            own.unwrap_or_default()
        );
        Ok(())
    }

    /// The recipe must not be the sure answer to `say`.
    fn reject(&self, say: &str) -> Result<()> {
        let request = Request::read(say, self.host)?;
        let checker = Checker { docs: self.docs, host: self.host, request: Some(&request) };
        let drafts = self.library.drafts(&request, self.host);
        let sure = drafts.first().filter(|best| {
            best.id == self.id
                && best.is_sure()
                && Candidate::from_recipe(best, &request, &checker).withheld().is_none()
        });
        sure.map_or(Ok(()), |best| anyhow::bail!("this near miss gets `{}`", best.command))
    }
}

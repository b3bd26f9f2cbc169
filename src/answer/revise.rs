//! Changing a command as the user says: `grep -r x . # skip node_modules`.
//!
//! Recipes know what a change adds to their own commands. So an example that resembles the command is asked with and
//! without the change, and the difference is carried over.

use anyhow::Result;

use super::candidate::Candidate;
use super::difference::{carry_over, head};
use super::{Answer, Answerer, Pool, Source};
use crate::check::Risk;
use crate::command::{Line, quote_path};
use crate::host::{Host, Shell};
use crate::model::chat::Brief;
use crate::request::{Request, Shape};
use crate::text::pattern;

const MAX_EXAMPLES: usize = 6;

/// For "use 8081 instead": `command` with its only value of that sort replaced.
fn with_other_value(command: &str, change: &Request) -> Option<String> {
    let form = pattern!(r"(?i)^(?:(?:use|make it|try|with|in|on) )?(?:port )?(\S+)(?: instead(?: of (\S+))?)?$");
    let parts = form.captures(&change.text)?;
    let new = change.tokens.iter().find(|token| token.text == parts[1] && token.firm)?;
    let ending = |text: &str| text.rsplit_once('.').map(|(_, ending)| ending.to_owned());
    let fits = |word: &str| match parts.get(2) {
        Some(old) => word == old.as_str(),
        None if new.has(Shape::Number) => word.parse::<u64>().is_ok(),
        None => new.has(Shape::File) && ending(word) == ending(&new.text),
    };
    let (mut own, value) = (Line::split(command), quote_path(&new.text));
    let [at] = (1..own.len()).filter(|at| fits(own[*at])).collect::<Vec<_>>()[..] else { return None };
    own[at] = &value;
    Some(own.join(" "))
}

/// For a `command` that may change things. A stage piped after it limits nothing, and a deletion keeps its targets.
fn keeps_its_reach(command: &str, revised: &str, risk: Risk) -> bool {
    fn targets<'a>(words: &[&'a str]) -> Vec<&'a str> {
        let is_option = |word: &&str| word.starts_with(['-', '!', '\\']);
        let tests = words.iter().position(is_option).filter(|_| head(words) == ["find"]);
        words[..tests.unwrap_or(words.len())]
            .iter()
            .copied()
            .filter(|word| !is_option(word) && *word != "sudo")
            .collect()
    }
    let (old, new) = (Line::split(command), Line::split(revised));
    let adds_stage = new.strip_prefix(&old[..]).is_some_and(|rest| rest.first() == Some(&"|"));
    risk == Risk::Unknown || !adds_stage && (risk < Risk::Destructive || targets(&old) == targets(&new))
}

impl Answerer<'_> {
    /// `command`, changed as `change` says. `asked` is the request that it answered, if it is an answer of ours.
    pub fn revise(&self, command: &str, change: &str, asked: Option<&str>) -> Result<Answer> {
        let mut request = self.read(change)?;
        request.only_looks = false;
        let checker = self.checker(Some(&request));
        let original = self.checker(None).review(command);
        let mut pool = Pool { reason: Some("not sure how to make that change".to_owned()), ..Pool::default() };
        let is_sound = |revised: &str| {
            revised != command && (original.risk == Risk::None || keeps_its_reach(command, revised, original.risk))
        };
        let by_recipe = || self.revise_by_recipe(command, change, asked).filter(|revised| is_sound(revised));
        let by_rule = with_other_value(command, &request).or_else(by_recipe);
        if let Some(revised) = by_rule {
            let mut review = checker.review(&revised);
            review.trust_teacher();
            let adds_fault = review.objections().count() > original.objections().count();
            pool.candidates.extend(
                (!adds_fault).then(|| Candidate::certain(review, Source::Recipe)).filter(|it| it.barred().is_none()),
            );
        }
        if pool.candidates.is_empty() {
            // The command's own paths are not invented, though the change does not name them.
            let whole = Request { text: format!("{change} {command}"), ..request.clone() };
            let brief = Brief { request: change.to_owned(), revises: Some(command.to_owned()), ..Brief::default() };
            self.add_model(&mut pool, &brief, &self.checker(Some(&whole)));
            pool.candidates.retain(|candidate| is_sound(candidate.review.text()));
        }
        Ok(pool.conclude(1, &checker))
    }

    fn revise_by_recipe(&self, command: &str, change: &str, asked: Option<&str>) -> Option<String> {
        Line::parse(command, self.host).ok().filter(|line| !line.garbled && !command.contains('\n'))?;
        let host = Host { has_everything: true, is_root: false, shell: Shell::Bash, ..self.host.clone() };
        let sure = |text: &str| {
            let best = self.library.leading_drafts(&Request::read(text, &host).ok()?, &host).into_iter().next()?;
            (best.is_sure() && best.question.is_none()).then_some(best)
        };
        let own = Line::split(command);
        let examples = self.library.recipes().iter().flat_map(|recipe| &recipe.source.examples);
        let alike = examples.filter(|example| {
            example.want.contains(own[usize::from(own.len() > 1 && own[0] == "sudo")])
                && head(&Line::split(&example.want)) == head(&own)
        });
        let distance = |want: &str| {
            let theirs = Line::split(want);
            let missing = |words: &[&str], among: &[&str]| {
                words
                    .iter()
                    .filter(|it| !among.contains(it))
                    .map(|it| 1 + usize::from(it.starts_with(['-', '|'])))
                    .sum::<usize>()
            };
            missing(&theirs, &own) + missing(&own, &theirs)
        };
        let mut alike: Vec<_> = alike.map(|example| (distance(&example.want), &*example.say)).collect();
        alike.sort_unstable();
        asked.into_iter().chain(alike.into_iter().take(MAX_EXAMPLES).map(|(_, say)| say)).find_map(|say| {
            let (before, after) = (sure(say)?, sure(&format!("{say}, {change}"))?);
            (before.id == after.id).then_some(())?;
            if before.command == command && after.command != command {
                return Some(after.command);
            }
            carry_over(command, &before.command, &after.command)
        })
    }
}

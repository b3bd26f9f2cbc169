//! Changing a command as the user says: `grep -r x . # skip node_modules`.
//!
//! Recipes know what a change adds to their own commands. So an example that resembles the command is asked with and
//! without the change, and the difference is carried over.

use anyhow::Result;

use super::candidate::Candidate;
use super::{Answer, Answerer, Pool, Source};
use crate::check::Risk;
use crate::command::{Line, Quoting, quote_path};
use crate::host::{Host, Shell};
use crate::model::chat::Brief;
use crate::request::{Request, Shape};
use crate::text::pattern;

const MAX_EXAMPLES: usize = 6;

/// The words of `command` as they are written, with its operators among them.
fn words(command: &str) -> Vec<&str> {
    let is_break = |at: &usize| Quoting::after(&command[..*at]) == Quoting::None && !command[..*at].ends_with('\\');
    let breaks: Vec<usize> = command.match_indices(' ').map(|(at, _)| at).filter(is_break).collect();
    let starts = [0].into_iter().chain(breaks.iter().map(|at| at + 1));
    starts
        .zip(breaks.iter().copied().chain([command.len()]))
        .map(|(start, end)| &command[start..end])
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_operator(word: &str) -> bool {
    matches!(word, "|" | "&&" | "||" | ";" | "&") || word.starts_with('>') || word.starts_with("2>")
}

/// The program, and its subcommand if it has one.
fn head<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let words = words.strip_prefix(&["sudo"]).unwrap_or(words);
    let has_subcommands = words.first().is_some_and(|program| crate::check::has_subcommands(program));
    words.iter().copied().take(1 + usize::from(has_subcommands)).collect()
}

/// `command` with the change that turned `before` into `after`, where that is one run of words with a clear place.
fn carry_over(command: &str, before: &str, after: &str) -> Option<String> {
    let (mut own, before, after) = (words(command), words(before), words(after));
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let kept = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (removed, added) = (&before[start..before.len() - kept], &after[start..after.len() - kept]);
    // A stage that the command already ends with is not added again.
    let is_there = |length: &usize| added.get(*length) == Some(&"|") && own.ends_with(&added[..*length]);
    let added = &added[(0..added.len()).rfind(is_there).unwrap_or(0)..];
    let call_end = |words: &[&str]| words.iter().position(|word| is_operator(word)).unwrap_or(words.len());
    let only_place = |run: &[&str]| {
        let mut places = (0..own.len()).filter(|at| own[*at..].starts_with(run));
        places.next().filter(|_| places.next().is_none())
    };
    let is_action = |word: &&str| pattern!(r"^-(delete|exec|ok|f?print|ls$|quit)").is_match(word);
    let place = match added.first() {
        _ if !removed.is_empty() => only_place(removed).map(|at| at..at + removed.len())?,
        None => return None,
        Some(&"sudo") => 0..0,
        // A new limit takes the place of an old one.
        Some(&"|")
            if added.len() == 4
                && added[1] == "head"
                && own.len() > 4
                && own[own.len() - 4..].starts_with(&added[..3]) =>
        {
            own.len() - 4..own.len()
        }
        Some(first) if is_operator(first) && !own.iter().any(|word| is_operator(word) && *word != "|") => {
            own.len()..own.len()
        }
        _ if start > call_end(&before) || added.iter().any(|word| is_operator(word)) => return None,
        // With "or" in it, a further test would bind to the last choice alone.
        Some(_) if head(&own) == ["find"] && own.iter().any(|word| matches!(*word, "-o" | "-or")) => return None,
        Some(first) if head(&own) == ["find"] => {
            let is_test = first.starts_with(['-', '!', '\\'])
                && added.last().is_some_and(|last| !last.starts_with("-n") && !last.ends_with("path"));
            is_test.then_some(())?;
            // A new bound, or a new name, takes the place of the old one.
            let sign = |word: &str| word.chars().next().filter(|sign| "+-".contains(*sign));
            let is_like = |at: &usize| {
                added.len() == 2
                    && own[*at] == *first
                    && !matches!(own[at - 1], "-not" | "!")
                    && sign(own[at + 1]) == sign(added[1])
            };
            let is_global = matches!(*first, "-maxdepth" | "-mindepth" | "-xdev");
            let first_test = own.iter().position(|word| word.starts_with(['-', '!', '\\'])).filter(|_| is_global);
            let at = first_test.or(own.iter().position(is_action)).unwrap_or(own.len()).min(call_end(&own));
            (1..own.len() - 1).find(is_like).map_or(at..at, |old| old..old + 2)
        }
        // After its own options, and never between one and its value.
        Some(first) if first.starts_with('-') && start < call_end(&before) => {
            let at = usize::from(own[0] == "sudo") + head(&own).len();
            Some(at..at).filter(|_| own[at - 1] != "tar" || own.get(at).is_none_or(|next| next.starts_with('-')))?
        }
        Some(_) => call_end(&own)..call_end(&own),
    };
    own.splice(place, added.iter().copied());
    Some(own.join(" ")).filter(|revised| revised != command)
}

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
    let (mut own, value) = (words(command), quote_path(&new.text));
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
    let (old, new) = (words(command), words(revised));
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
            let best = self.library.drafts(&Request::read(text, &host).ok()?, &host).into_iter().next()?;
            (best.is_sure() && best.question.is_none()).then_some(best)
        };
        let own = words(command);
        let examples = self.library.recipes().iter().flat_map(|recipe| &recipe.source.examples);
        let alike = examples.filter(|example| {
            example.want.contains(own[usize::from(own.len() > 1 && own[0] == "sudo")])
                && head(&words(&example.want)) == head(&own)
        });
        let distance = |want: &str| {
            let theirs = words(want);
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
            match () {
                () if before.id != after.id => None,
                () if before.command == command && after.command != command => Some(after.command),
                () => carry_over(command, &before.command, &after.command),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::carry_over;

    #[test]
    fn a_difference_finds_its_place() {
        for (command, before, after, revised) in [
            ("grep -e 'a  b' f | wc", "grep x y", "grep -i x y", Some("grep -i -e 'a  b' f | wc")),
            (
                "find a -name x -delete",
                "find . -type f",
                "find . -type f -size +1M",
                Some("find a -name x -size +1M -delete"),
            ),
            ("du -s * | head -n 9", "du -sh", "du -sh | head -n 5", Some("du -s * | head -n 5")),
            ("find . -name a -o -name b", "find .", "find . -empty", None),
            ("du * | sort -n", "du", "du | sort -n | head -n 5", Some("du * | sort -n | head -n 5")),
            ("ls -l > out", "ls", "ls | sort", None),
        ] {
            assert_eq!(carry_over(command, before, after).as_deref(), revised);
        }
    }
}

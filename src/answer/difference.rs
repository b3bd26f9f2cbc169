//! Carrying the difference between two commands over to a third, word by word.

use crate::command::Line;
use crate::text::pattern;

fn is_operator(word: &str) -> bool {
    matches!(word, "|" | "&&" | "||" | ";" | "&") || word.starts_with('>') || word.starts_with("2>")
}

/// The program, and its subcommand if it has one.
pub fn head<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let words = words.strip_prefix(&["sudo"]).unwrap_or(words);
    let has_subcommands = words.first().is_some_and(|program| crate::check::has_subcommands(program));
    words.iter().copied().take(1 + usize::from(has_subcommands)).collect()
}

/// `command` with the change that turned `before` into `after`, where that is one run of words with a clear place.
pub fn carry_over(command: &str, before: &str, after: &str) -> Option<String> {
    let (mut own, before, after) = (Line::split(command), Line::split(before), Line::split(after));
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

//! Rewriting a POSIX shell line, as recipes and models write them, for the asking shell.

use super::{Line, Quoting, Word, quote};
use crate::host::{Host, Shell};
use crate::text::pattern;

/// `text` in the syntax of `shell`. What fish cannot say in the same words is handed to bash.
pub fn translate(text: &str, shell: Shell) -> String {
    if shell != Shell::Fish || !text.contains(['\\', '`']) && !text.contains("unset") && !needs_bash(text) {
        return text.to_owned();
    }
    let Some(line) = Line::parse(text, &Host::default()).ok().filter(|line| !line.garbled) else {
        return text.to_owned();
    };
    if let Some(assignment) = fish_assignment(&line) {
        return assignment;
    }
    if needs_bash(text) {
        return format!("bash -c {}", quote(text, Shell::Fish));
    }
    let mut fish = String::new();
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        // fish has no backticks, so it keeps a backslash before one.
        if c == '`' && Quoting::after(&text[..=at]) == Quoting::Double {
            fish.pop();
        }
        fish.push(c);
        // Inside fish's single quotes a backslash escapes a backslash or the closing quote.
        if c == '\\' && chars.peek().is_some_and(|(_, next)| "\\'".contains(*next)) && in_single_quotes(text, at) {
            fish.push('\\');
        }
    }
    fish
}

fn in_single_quotes(text: &str, at: usize) -> bool {
    Quoting::after(&text[..at]) == Quoting::Single
}

/// `unset NAME`, which would do nothing inside `bash -c`.
fn fish_assignment(line: &Line) -> Option<String> {
    let [call] = line.calls.as_slice() else { return None };
    let names: Vec<&str> = call.args.operands.iter().map(|word: &Word| word.raw.as_str()).collect();
    (call.program == "unset").then(|| format!("set -e {}", names.join(" ")))
}

/// Whether the line uses syntax that fish lacks or reads otherwise.
fn needs_bash(text: &str) -> bool {
    let anywhere = pattern!(r"`|\$\{|\$\(\(|\$[?!#@*$0-9]");
    let unquoted = pattern!(concat!(
        r"(?:^|[;&|\n]\s*)(?:(?:for|while|until|if|case|function)\s|[({]|\w+=\S*\s*(?:$|;|&&)|\w+\s*\(\))",
        r"|<<|[<>]\(|\$'|\[\[|\|&|\{\w+\.\.\w+\}|\?|\w*\[[^\s\]]+\]|\\[a-zA-Z0-9]",
    ));
    let is_escaped = |at: usize| text[..at].ends_with('\\');
    anywhere.find_iter(text).any(|found| !in_single_quotes(text, found.start()) && !is_escaped(found.start()))
        || unquoted.find_iter(text).any(|found| Quoting::after(&text[..found.start()]) == Quoting::None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fish_gets_fish() {
        for (posix, fish) in [
            (r"find . -name '*.rs' -exec wc -l {} \;", r"find . -name '*.rs' -exec wc -l {} \;"),
            (r"awk '{print $1}' f | grep '\\\.'", r"awk '{print $1}' f | grep '\\\\\.'"),
            ("kill $(pgrep x) && A=1 make", "kill $(pgrep x) && A=1 make"),
            ("for f in *.txt; do wc -l \"$f\"; done", "bash -c 'for f in *.txt; do wc -l \"$f\"; done'"),
            ("echo $((1 + 2))", "bash -c 'echo $((1 + 2))'"),
            ("ls file?.txt", "bash -c 'ls file?.txt'"),
            ("unset EDITOR", "set -e EDITOR"),
        ] {
            assert_eq!(translate(posix, Shell::Fish), fish);
        }
    }
}

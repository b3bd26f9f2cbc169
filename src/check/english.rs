//! Telling a real command from English that starts with a program's name.

use super::facts::FACTS;
use crate::command::{Line, RESERVED, Word};
use crate::host::Host;
use crate::request::VOCABULARY;
use crate::request::programs::{is_builtin, is_program};
use crate::text::pattern;

/// Whether `text` is plausibly a command already: "git status", but not "find big files".
pub fn is_command(text: &str, host: &Host) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_own = host.aliases.contains_key(first) || host.functions.has(first);
    let is_runnable = |name: &str| {
        is_own || is_builtin(name) || is_program(name, host) || name.contains('/') && host.which(name).is_some()
    };
    // Most English is told by its first word, which spares parsing it.
    if first.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !RESERVED.contains(&first)
        && !text.contains('(')
        && !is_runnable(first)
    {
        return false;
    }
    let Some(line) =
        Line::parse(text, &Host { shell: host.shell, ..Host::default() }).ok().filter(|line| !line.garbled)
    else {
        return false;
    };
    let Some(call) = line.calls.iter().find(|call| !call.wraps || call.program == "find") else {
        return !line.bindings.is_empty();
    };
    // "find logs > 5MB" compares.
    if line
        .redirects
        .iter()
        .any(|it| pattern!(r"(?i)^\d+ ?[kmgt]?b?$").is_match(&it.target.text) && !text.contains(">&"))
    {
        return false;
    }
    let name = &call.words[0].text;
    if !is_runnable(name) {
        return false;
    }
    let subcommands = FACTS.program.get(&call.program).and_then(|facts| facts.subcommands.as_ref());
    let has_subcommand = subcommands.zip(call.operand(0)).is_some_and(|(known, first)| known.has(first));
    let is_bare = |word: &&Word| word.raw.chars().all(char::is_alphabetic) && !host.resolve(&word.text).exists();
    // A last word of one letter is a name, and no article.
    let is_bare = |word: &&Word| is_bare(word) && !(word.text.len() == 1 && text.ends_with(&word.text));
    let bare: Vec<String> = call
        .args
        .operands
        .iter()
        .skip(usize::from(has_subcommand))
        .filter(is_bare)
        .map(|word| word.text.to_lowercase())
        .collect();
    let english = bare.iter().filter(|word| VOCABULARY.is_english(word) && !VOCABULARY.is_likely_name(word)).count();
    let has_syntax = !call.args.options.is_empty()
        || line.calls.iter().filter(|call| !call.wraps).count() > 1
        || !line.bindings.is_empty();
    let is_verb = !is_own && (VOCABULARY.is_english(name) || VOCABULARY.is_ordinary_program(name));
    match bare.len() {
        _ if has_syntax => english <= 1 || call.is_any(&["echo", "printf"]),
        _ if subcommands.is_some() && !has_subcommand => call.args.operands.is_empty(),
        0 => true,
        count => !is_verb && english == 0 && count <= 2,
    }
}

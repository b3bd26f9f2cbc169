//! The shell's expansion of wildcards, within a deadline.

use std::time::Instant;

use glob::{MatchOptions, Pattern};

use crate::check::risk::touch::Setting;
use crate::command::Word;
use crate::host::Shell;

/// `text` as a pattern of the shell or of find. `None` for the forms that we do not match exactly as they do.
pub fn pattern(text: &str) -> Option<Pattern> {
    let is_exact = !text.contains("**") && !text.contains("[:") && !text.contains('\\');
    Pattern::new(&text.replace("[^", "[!")).ok().filter(|_| is_exact)
}

/// The names that `word` stands for, and whether there was time to find them all.
pub fn names(word: &Word, setting: &Setting, deadline: Instant) -> Option<(Vec<String>, bool)> {
    setting.locate(word)?;
    let Some(glob) = &word.glob else { return Some((vec![word.text.clone()], true)) };
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let locate = |name: &str| setting.locate(&Word::literal(if name.is_empty() { "." } else { name }));
    let mut names = vec![String::new()];
    let mut complete = true;
    for component in glob.split_inclusive('/') {
        let (stem, slash) = component.strip_suffix('/').map_or((component, ""), |stem| (stem, "/"));
        if !stem.contains(['*', '?', '[']) {
            names.iter_mut().for_each(|name| name.push_str(component));
            continue;
        }
        let pattern = pattern(stem)?;
        let mut matches = Vec::new();
        for folder in &names {
            for entry in locate(folder)?.read_dir().into_iter().flatten().flatten() {
                complete &= Instant::now() < deadline;
                if !complete {
                    break;
                }
                let name = entry.file_name().into_string().ok()?;
                matches.extend(pattern.matches_with(&name, options).then(|| format!("{folder}{name}{slash}")));
            }
        }
        names = matches;
    }
    if !glob.rsplit('/').next()?.contains(['*', '?', '[']) {
        names.retain(|name| locate(name).is_some_and(|path| path.symlink_metadata().is_ok()));
    }
    // zsh and fish do not run a command with a pattern that matches nothing, whatever its other operands.
    let stops_the_rest = names.is_empty()
        && setting.host.shell != Shell::Bash
        && setting.line.words().filter(|it| !it.text.starts_with('-')).count() > 2;
    // A name such as `-rf` would turn into options.
    (!stops_the_rest && !names.iter().any(|name| name.starts_with(['-', '~']))).then_some((names, complete))
}

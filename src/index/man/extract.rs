//! The summary, options and subcommands in a rendered man page.
//!
//! Pages mark their option lists up in a dozen ways, but all of them render as a tag with its text beside or under it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Arity, Entry, Page};
use crate::text::pattern;

const MAX_TEXT_CHARS: usize = 120;

struct Row {
    indent: usize,
    text: String,
}

pub(super) fn page(rendered: &str) -> Page {
    let rows: Vec<Row> = rendered.lines().filter_map(row).collect();
    let mut page = Page::default();
    // For each name, whether its tag stood clearly apart from its text.
    let mut entries: BTreeMap<String, (bool, Entry)> = BTreeMap::new();
    let mut mentions = BTreeSet::new();
    let mut section = "";
    for (at, row) in rows.iter().enumerate() {
        if row.indent == 0 {
            section = &row.text;
        } else if section == "NAME" && page.summary.is_empty() {
            page.summary = pattern!(r"\s[-–—]+\s").splitn(&row.text, 2).nth(1).map(sentence).unwrap_or_default();
        } else {
            collect_mentions(&row.text, section == "SYNOPSIS", &mut mentions);
            for (clear, entry) in definitions(row, &rows[at + 1..]).into_iter().filter(|_| section != "SYNOPSIS") {
                match entries.get_mut(&entry.name) {
                    Some((true, known)) if clear && known.arity != entry.arity => known.arity = Arity::Optional,
                    Some((was_clear, _)) if *was_clear || !clear => {}
                    _ => drop(entries.insert(entry.name.clone(), (clear, entry))),
                }
            }
        }
    }
    page.mentions = mentions.into_iter().filter(|name| !entries.contains_key(name)).collect();
    page.entries = entries.into_values().map(|(_, entry)| entry).collect();
    page
}

/// A line without its overstrikes, which mark bold and underlined letters.
fn row(line: &str) -> Option<Row> {
    let mut text = String::with_capacity(line.len());
    let mut was_bold = false;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let is_struck = chars.peek() == Some(&'\u{8}');
        // In a bold `-p` with an underlined `num`, only the type tells the option from its value.
        if is_struck
            && c == '_'
            && was_bold
            && text.ends_with(char::is_alphabetic)
            && text.chars().nth_back(1) == Some('-')
        {
            text.push(' ');
        }
        was_bold = if is_struck { c != '_' } else { was_bold && c != ' ' };
        match c {
            '\u{8}' => drop(text.pop()),
            '\u{a0}' | '\t' => text.push(' '),
            '\u{2010}' | '\u{2011}' | '\u{2212}' => text.push('-'),
            '\u{200b}' => {}
            _ => text.push(c),
        }
    }
    let trimmed = text.trim_start_matches([' ', '•', '·', '○']).trim_end();
    (!trimmed.is_empty()).then(|| Row { indent: text.len() - text.trim_start().len(), text: trimmed.to_owned() })
}

/// A lone `-x` in prose is as often another program's, so it counts only in the synopsis.
fn collect_mentions(text: &str, synopsis: bool, mentions: &mut BTreeSet<String>) {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)));
    for word in words.filter(|word| word.len() > 1 && word.starts_with('-')).map(|word| word.trim_end_matches('-')) {
        if synopsis && !word.starts_with("--") && (word.len() == 2 || text.contains(&format!("[{word}"))) {
            mentions.extend(word.chars().skip(1).map(|letter| format!("-{letter}")));
        }
        if word.len() > 2 {
            mentions.insert(word.to_owned());
        }
    }
    mentions.extend(text.split("--[no-]").skip(1).map(|rest| format!("--{}", name_of(rest))));
}

fn name_of(text: &str) -> &str {
    &text[..text.find(|c: char| !(c.is_ascii_alphanumeric() || "-_.@#?".contains(c))).unwrap_or(text.len())]
}

/// The entries that `row` defines, if it is a tag.
fn definitions(row: &Row, following: &[Row]) -> Vec<(bool, Entry)> {
    let is_option = row.text.starts_with('-') || row.text.starts_with("[-");
    if !is_option && !row.text.starts_with(|c: char| c.is_ascii_lowercase()) {
        return Vec::new();
    }
    // Several tags may share the text under the last of them.
    let under = following.iter().take(6).find(|next| next.indent != row.indent || !next.text.starts_with('-'));
    let under = under.filter(|next| next.indent > row.indent || row.text.ends_with(':'));
    let labelled = row.text.split_once(": ").filter(|(tag, _)| is_option && !tag.contains("  ") && !is_prose(tag));
    let beside = labelled
        .or_else(|| row.text.split_once("  "))
        .filter(|(tag, _)| !tag.ends_with(['.', ',']) || tag.ends_with("..."));
    let (tag, text, clear) = match (beside, under) {
        (Some((tag, text)), _) if tag.split(' ').count() <= 6 && !text.trim().starts_with('-') => (tag, text, true),
        (_, Some(next)) if !is_prose(&row.text) => (row.text.as_str(), next.text.as_str(), true),
        _ if is_option && !is_prose(&row.text) => (row.text.as_str(), "", false),
        _ if is_option => row.text.split_once(' ').map_or(("", "", false), |(tag, text)| (tag, text, false)),
        _ => return Vec::new(),
    };
    let names = if is_option { options(tag) } else { terms(tag) };
    let entry = |(name, arity)| {
        let arity = if clear || arity == Arity::Bare { arity } else { Arity::Optional };
        (clear, Entry { name, arity, text: sentence(text) })
    };
    names.into_iter().map(entry).collect()
}

/// Whether `text` has a run of ordinary words, which no tag has.
fn is_prose(text: &str) -> bool {
    let words: Vec<bool> = text.split(' ').map(|word| word.chars().all(char::is_alphabetic)).collect();
    words.get(1..).unwrap_or_default().windows(3).any(|run| run == [true; 3])
}

/// The subcommands in a tag such as `install, remove PACKAGE...`.
fn terms(tag: &str) -> Vec<(String, Arity)> {
    let names = tag.split([',', '|']).map(|part| name_of(part.trim()));
    names.filter(|name| name.starts_with(char::is_lowercase)).map(|name| (name.to_owned(), Arity::Bare)).collect()
}

/// The options in a tag such as `-n, --lines=NUM`.
fn options(tag: &str) -> Vec<(String, Arity)> {
    let tag = tag.replace("[no-]", "").replace("[-]-", "-");
    let starts = pattern!(r"(?:^\[?|[,|/]\s*|\s)(-[-\w@#?:])").captures_iter(&tag).filter_map(|found| found.get(1));
    let starts: Vec<usize> = starts.map(|start| start.start()).chain([tag.len()]).collect();
    let mut forms: Vec<(&str, &str)> = Vec::new();
    for bounds in starts.windows(2) {
        let form = tag[bounds[0]..bounds[1]].trim_end_matches(" or ").trim_end_matches([' ', ',', '|', '/', ':']);
        let name = name_of(form).trim_end_matches('.');
        let name = name.strip_suffix('#').filter(|letter| letter.len() > 1).unwrap_or(name);
        forms.push((name, &form[name.len()..]));
    }
    let is_short = |name: &str| name.len() == 2;
    let shared = forms.iter().find(|(_, value)| arity(value) != Arity::Bare);
    let arity_of = |name: &str, value: &str| match (arity(value), shared) {
        (Arity::Bare, Some((owner, _))) if is_short(name) && is_short(owner) => Arity::Optional,
        // `-p, --indicator-style=slash`: the short form stands for one value.
        (Arity::Bare, Some((_, value))) if is_short(name) && pattern!(r"^=[a-z]").is_match(value) => Arity::Optional,
        // `--[no-]lease, --lease=REF`
        (Arity::Bare, Some((owner, _))) if name.ends_with(owner.trim_start_matches('-')) => Arity::Optional,
        (Arity::Bare, Some((_, value))) => arity(value),
        (own, _) => own,
    };
    let named = forms.iter().filter(|(name, _)| !name.trim_matches('-').is_empty());
    named.map(|(name, value)| ((*name).to_owned(), arity_of(name, value))).collect()
}

fn arity(value: &str) -> Arity {
    match value.trim_start() {
        "" | "]" => Arity::Bare,
        value if value.starts_with(['[', '(']) && (value.ends_with([']', ')']) || value.ends_with("...")) => {
            Arity::Optional
        }
        _ => Arity::Required,
    }
}

/// The first sentence of `text`, as a note.
fn sentence(text: &str) -> String {
    let text = text.split_whitespace().take(MAX_TEXT_CHARS / 2).collect::<Vec<_>>().join(" ");
    let is_end = |&at: &usize| !["e.g", "i.e", "..", "etc"].iter().any(|short| text[..at].ends_with(short));
    let end = text.match_indices(". ").chain(text.match_indices("; ")).map(|(at, _)| at).filter(is_end).min();
    let first = text[..end.unwrap_or(text.len())].trim_end_matches(['.', ':']);
    let mut chars = first.chars().take(MAX_TEXT_CHARS);
    let capitalised = first.chars().nth(1).is_some_and(char::is_lowercase);
    chars.next().map(|c| if capitalised { c.to_ascii_lowercase() } else { c }).into_iter().chain(chars).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RENDERED: &str = "\
NAME
       demo - do a thing

SYNOPSIS
       demo [-qz] command

OPTIONS
       -\u{8}-n\u{8}n, --lines=[-]NUM
              Print NUM lines. More text.

       -p, --style=slash
              append a slash

       -k     Keep going, unlike make -j or --jobs.

       --help Output a usage message and exit.

       -r
       --recurse[=DEPTH]
              travel down

       start, stop [UNIT...]
           Change a unit
";

    #[test]
    fn tags_become_entries() {
        let page = page(RENDERED);
        let entry = |name| page.entry(name).map(|entry| (entry.arity, entry.text.as_str()));
        assert_eq!(page.summary, "do a thing");
        assert_eq!(entry("-n"), Some((Arity::Required, "print NUM lines")));
        assert_eq!(entry("-p"), Some((Arity::Optional, "append a slash")));
        assert_eq!(entry("--help"), Some((Arity::Bare, "output a usage message and exit")));
        assert_eq!(entry("-r"), Some((Arity::Bare, "travel down")));
        assert_eq!(entry("stop"), Some((Arity::Bare, "change a unit")));
    }

    #[test]
    fn short_options_in_prose_are_not_mentions() {
        let page = page(RENDERED);
        assert_eq!(["-z", "--jobs", "-j"].map(|option| page.mentions(option)), [true, true, false]);
    }
}

//! What a token's neighbours, and the files that the request names, say about it.

use super::programs::is_program;
use super::reader::HOME_FOLDERS;
use super::table::forms;
use super::{Class, Concept, Shape, Token, Value, columns, keys, repository, usual};
use crate::host::Host;
use crate::text::pattern;

/// Usual folders of a home whose names, without the `~/`, more often mean a kind of file.
const MEDIA_FOLDERS: [&str; 3] = ["Music", "Videos", "Movies"];

pub(super) fn apply(tokens: &mut Vec<Token>, text: &str, host: &Host) {
    split_ports(tokens);
    usual::mark(tokens, text, host);
    mark_plural_capitals(tokens);
    columns::mark(tokens, text, host);
    mark_keys(tokens, host);
    mark_branches(tokens, host);
    mark_places(tokens, text, host);
    mark_absent_paths(tokens);
    unmark_descriptions(tokens);
    unmark_single_files(tokens, text);
    mark_folder_names(tokens);
    unmark_single_folders(tokens);
    unmark_given_names(tokens);
    mark_itself(tokens, text);
    extend_exceptions(tokens, text);
}

/// "53/udp" is a port and its protocol, and no path.
fn split_ports(tokens: &mut Vec<Token>) {
    for at in (0..tokens.len()).rev() {
        let token = tokens[at].clone();
        let is_port =
            pattern!(r"(?i)^[0-9]{1,5}/(tcp|udp)$").is_match(&token.text) && !token.exists && !token.has(Shape::Quoted);
        let Some((port, protocol)) = token.text.split_once('/').filter(|_| is_port) else { continue };
        let part = |text: &str, start: usize| Token {
            text: text.to_owned(),
            span: start..start + text.len(),
            concept: Some(Concept::of(&text.to_lowercase())),
            ..Token::default()
        };
        let values = vec![Value::Spelled(Shape::Number, port.to_owned())];
        tokens[at] = Token { values, firm: true, ..part(port, token.span.start) };
        tokens.insert(at + 1, part(protocol, token.span.start + port.len() + 1));
    }
}

/// Whoever looks for "TODOs" looks for TODO. A name that is given, written or gone to keeps its "s".
fn mark_plural_capitals(tokens: &mut [Token]) {
    let writes = tokens.iter().any(|token| token.is_order() || token.is("echo"));
    for at in 0..tokens.len() {
        let follows = |words: &[&str]| tokens[..at].last().is_some_and(|before| before.is_any(words));
        let is_literal = follows(&["called", "named", "word", "string", "in", "to", "into", "from"])
            || writes && !follows(&["contain"]);
        let token = &mut tokens[at];
        if !is_literal && token.values == [Value::Text(Shape::Word)] && pattern!(r"^[A-Z]{3,}s$").is_match(&token.text)
        {
            token.values = vec![Value::Spelled(Shape::Word, token.text.trim_end_matches('s').to_owned())];
        }
    }
}

fn mark_keys(tokens: &mut [Token], host: &Host) {
    let is_json = |token: &&Token| token.exists && pattern!(r"(?i)\.(nd)?jsonl?$").is_match(&token.text);
    let Some(keys) = tokens.iter().find(is_json).map(|file| keys::of(&host.resolve(&file.text))) else { return };
    for token in tokens.iter_mut().filter(|token| token.class().is_none_or(|class| class == Class::Plain)) {
        let key = forms(&token.text).into_iter().find_map(|form| keys.iter().find(|key| key.to_lowercase() == form));
        token.values.extend(key.map(|key| Value::Spelled(Shape::Key, key.clone())));
    }
}

/// In "the tar archive a.tar.gz", tar describes a named file and selects no others.
fn unmark_descriptions(tokens: &mut [Token]) {
    let files: Vec<String> = tokens
        .iter()
        .filter(|token| token.firm && token.has(Shape::File))
        .map(|token| token.text.to_lowercase())
        .collect();
    for token in tokens.iter_mut().filter(|token| !token.firm) {
        if files.iter().any(|file| file.split('.').skip(1).any(|ending| token.text.eq_ignore_ascii_case(ending))) {
            token.values.retain(|value| value.shape() != Shape::Kind);
        }
    }
}

fn mark_branches(tokens: &mut [Token], host: &Host) {
    let branches = repository::branches(&host.cwd);
    for token in tokens.iter_mut().filter(|token| !token.exists && branches.contains(&token.text)) {
        token.values.retain(|value| value.shape() != Shape::Path);
        token.values.insert(0, Value::Text(if token.firm { Shape::Name } else { Shape::Word }));
        token.is_branch = true;
    }
}

/// In "copy it into backups" and "the last file in reports", a folder of that name is the place, and no mere wording.
fn mark_places(tokens: &mut [Token], text: &str, host: &Host) {
    for at in 1..tokens.len() {
        let (link, token) = (tokens[at - 1].text.to_lowercase(), &mut tokens[at]);
        let is_folder = token.exists && token.value(Shape::Folder) == Some(&Value::Text(Shape::Folder));
        // "In docker", "in the logs" and "in test mode" name no place.
        let is_inside = || {
            matches!(&*link, "in" | "under" | "inside")
                && token.text.ends_with('s')
                && text[..token.span.start].to_lowercase().ends_with(&format!("{link} "))
                && !is_program(&token.text, host)
                && !token.is_any(&["file", "folder", "kubernetes", "line", "commits", "column"])
        };
        if is_folder && !token.has(Shape::Kind) && (link == "into" || is_inside()) {
            (token.concept, token.firm) = (None, true);
        }
    }
}

/// "Delete the video" is about one file, and must not select every video.
fn unmark_single_files(tokens: &mut [Token], text: &str) {
    let destroys = tokens.iter().any(|token| token.class() == Some(Class::Destroying));
    for token in tokens.iter_mut().filter(|token| destroys && !token.firm && !token.text.ends_with('s')) {
        let is_definite = pattern!(r"(?i)\b(the|this|that) $").is_match(&text[..token.span.start]);
        if is_definite && !pattern!(r"^ (\w+ )?\w+s\b|^ (and|or) |^,").is_match(&text[token.span.end..]) {
            token.values.retain(|value| value.shape() != Shape::Kind);
        }
    }
}

/// "All vendor folders" are all of that name, though there is one here.
fn unmark_single_folders(tokens: &mut [Token]) {
    for at in 2..tokens.len() {
        let [all, name, noun] = &mut tokens[at - 2..=at] else { continue };
        let is_folder = name.values.contains(&Value::Text(Shape::Folder)) && !name.text.contains('/');
        let are_several = all.is("all") && noun.text.ends_with('s') || matches!(&*all.text, "every" | "each");
        if is_folder && name.exists && are_several && noun.is("folder") {
            name.values.retain(|value| value.shape() != Shape::Folder);
            name.exists = false;
        }
    }
}

/// In "tmp folders older than a day", tmp is a pattern for their names, and neither a place nor a kind of file.
fn mark_folder_names(tokens: &mut [Token]) {
    let is_replaced = |value: &Value| matches!(value, Value::Text(Shape::Folder) | Value::Kind(_));
    // "With their sizes" only says what to show.
    let is_condition = |token: &Token| token.firm || token.class() >= Some(Class::Plain) && !token.is("size");
    for at in 2..tokens.len() {
        if !tokens[at].is_plural_of(&["folder"]) || !tokens[at + 1..].iter().any(is_condition) {
            continue;
        }
        let [before, name] = &mut tokens[at - 2..at] else { continue };
        let is_list = before.is_any(&["and", "or"]) || before.exists;
        let is_name = (name.has(Shape::Name) || name.values.iter().any(is_replaced))
            && !name.text.contains(['/', '.'])
            && !name.is_any(&["old", "new", "empty", "hidden"]);
        if is_name && !is_list {
            name.values.retain(|value| !is_replaced(value));
            name.values.push(Value::Text(Shape::Glob));
            name.exists = false;
        }
    }
}

/// "Folders named tmp" are all of that name, and are neither of the kind .tmp nor in the folder tmp.
fn unmark_given_names(tokens: &mut [Token]) {
    let is_plural = |token: &Token| token.is_plural_of(&["file", "folder", "subfolder", "symlink", "link"]);
    for at in 2..tokens.len() {
        let is_given = ["named", "called"].iter().any(|word| tokens[at - 1].text.eq_ignore_ascii_case(word));
        if !is_given || !tokens[at].has(Shape::Word) {
            continue;
        }
        let is_one_folder = tokens[at - 2].is_any(&["folder", "subfolder"]) && !is_plural(&tokens[at - 2]);
        let is_list =
            tokens.get(at + 1).is_some_and(|next| next.is("and")) && tokens.get(at + 2).is_some_and(|it| it.exists);
        let are_several = tokens[..at].iter().any(is_plural) && !is_one_folder && !is_list;
        let token = &mut tokens[at];
        token.exists &= !(are_several && token.has(Shape::Folder));
        token.values.retain(|it| it.shape() != Shape::Kind && !(are_several && it.shape() == Shape::Folder));
    }
}

/// Only the wording can tell what a path is that is not there: "under /srv/www", "the file /etc/motd", "~/Music".
fn mark_absent_paths(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let text = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map(|it| it.text.to_lowercase());
        let (before, after) = (text(at.checked_sub(1)).unwrap_or_default(), text(Some(at + 1)).unwrap_or_default());
        let is_folder = |word: &str| matches!(word, "directory" | "folder" | "dir" | "tree");
        let is_usual = |name: &str| HOME_FOLDERS.contains(&name) || MEDIA_FOLDERS.contains(&name);
        let shape = match &*before {
            _ if tokens[at].text.strip_prefix("~/").is_some_and(is_usual) => Shape::Folder,
            "file" => Shape::File,
            "under" | "beneath" => Shape::Folder,
            _ if is_folder(&before) || is_folder(&after) => Shape::Folder,
            _ => continue,
        };
        let token = &mut tokens[at];
        if !token.exists && token.text.contains('/') {
            token
                .values
                .iter_mut()
                .filter(|it| **it == Value::Text(Shape::Path))
                .for_each(|it| *it = Value::Text(shape));
        }
    }
}

/// In "the folders under a, but not a itself", the second "a" is no value, and all of it is not to be left out.
fn mark_itself(tokens: &mut [Token], text: &str) {
    for at in 0..tokens.len() {
        let is_repeated = tokens[..at].iter().any(|earlier| earlier.text == tokens[at].text);
        if is_repeated && text[tokens[at].span.end..].starts_with(" itself") {
            let span = tokens[at].span.clone();
            tokens[at] = Token { text: "self".into(), span, concept: Some(Concept::of("self")), ..Token::default() };
        }
    }
}

/// "Excluding build and all .pyc files" excludes those too, so it gets a second "not".
fn extend_exceptions(tokens: &mut Vec<Token>, text: &str) {
    let excepts = |token: &Token| {
        token.class() == Some(Class::Negation)
            && pattern!(r"(?i)^(exc|skip|ignor|omit|apart|other|leav)").is_match(&token.text)
    };
    let Some(first) = tokens.iter().position(excepts) else { return };
    let opens_more = |token: &Token| {
        token.is_any(&["and", "or"])
            && pattern!(r"(?i)^\s+(any|all|every|anything|those|files|\S+ files)\b").is_match(&text[token.span.end..])
    };
    if let Some(joint) = (first + 2..tokens.len()).find(|at| opens_more(&tokens[*at])) {
        let end = tokens[joint].span.end;
        tokens[joint].concept = Some(Concept::of("and"));
        let text = tokens[first].text.clone();
        tokens.insert(joint + 1, Token { text, span: end..end, concept: Some(Concept::of("not")), ..Token::default() });
    }
}

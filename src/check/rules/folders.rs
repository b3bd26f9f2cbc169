//! A folder given to a program that takes one only when told to recurse.

use super::Case;
use crate::check::finding::Finding;
use crate::check::risk::touch::{Selection, Setting};
use crate::command::{Call, Word};
use crate::request::Shape;

const RECURSION: [&str; 9] =
    ["-r", "-R", "--recursive", "--dereference-recursive", "--recurse-paths", "-a", "--archive", "-d", "--directories"];

pub fn without_recursion(case: &Case, findings: &mut Vec<Finding>) {
    let setting = Setting { line: case.line, host: case.host, cwd: Some(case.host.cwd.clone()), remote: false };
    let is_plain = |call: &&Call| !call.remote && !call.args.has_any(&RECURSION);
    for call in case.calls_of(&["grep", "egrep", "fgrep", "rm", "cp", "scp", "zip"]).filter(is_plain) {
        let paths = match &*call.program {
            "rm" => Selection::All,
            "cp" | "scp" => Selection::Sources,
            "zip" => Selection::AfterFirst,
            _ => Selection::AfterScript,
        };
        let Some(folder) = paths.words(call, &setting).into_iter().find(|word| is_folder(word, case)) else { continue };
        let finding =
            Finding::wrong("needs-recursion", format!("{} is a folder, so {} needs -r", folder.text, call.program));
        // Deleting more is never a repair.
        let place = call.words[0].span.clone().filter(|_| call.program != "rm").map(|name| name.end..name.end);
        findings.push(finding.fixed_by(place, " -r", format!("added -r, as {} is a folder", folder.text)));
    }
}

fn is_folder(word: &Word, case: &Case) -> bool {
    let is_called_folder = || {
        let tokens = case.request.iter().flat_map(|request| request.tokens.windows(2));
        let mut named = case.request.iter().flat_map(|request| &request.tokens).filter(|it| it.text == word.text);
        tokens.into_iter().any(|pair| {
            pair[0].text == word.text && pair[1].is("folder") || pair[1].text == word.text && pair[0].is("folder")
        }) || named.any(|token| token.has(Shape::Folder))
    };
    match case.host.resolve(&word.text).symlink_metadata() {
        _ if word.expands || word.glob.is_some() || word.text.is_empty() => false,
        Ok(metadata) => metadata.is_dir(),
        Err(_) => word.text.ends_with('/') || is_called_folder(),
    }
}

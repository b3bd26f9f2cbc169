//! A path that the line reads must come from the request, or be one that anybody would know.

use super::Case;
use crate::check::facts::FACTS;
use crate::check::finding::Finding;
use crate::check::risk::place::with_tilde;
use crate::command::find::Expression;
use crate::command::{Call, Flow, Word};
use crate::request::{Request, Shape};
use crate::text::pattern;

pub fn paths(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    let mut made: Vec<&str> =
        case.line.redirects.iter().filter(|it| it.flow != Flow::Read).map(|it| &*it.target.text).collect();
    let read = case.line.redirects.iter().filter(|it| it.flow == Flow::Read).map(|it| &it.target);
    let mut words: Vec<&Word> = read.collect();
    for call in case.line.calls.iter().filter(|call| !call.remote) {
        words.extend(inputs(call).into_iter().filter(|word| !made.contains(&&*word.text)));
        made.extend(call.arguments().iter().map(|word| &*word.text));
    }
    for word in words.into_iter().map(with_tilde).filter(|word| !word.expands && is_invented(word, request, case)) {
        findings.push(Finding::wrong("invented-path", format!("{} is not in the request", word.text)));
    }
}

fn inputs(call: &Call) -> Vec<&Word> {
    let is_path = |word: &&Word| !word.text.contains(['=', '{']) && word.text != "-" && !word.text.starts_with('+');
    let skipped = match &*call.program {
        "find" => return Expression::read(call.arguments()).roots,
        "tar" => return call.args.operands.iter().chain(call.args.values(&["-C"])).filter(is_path).collect(),
        "unzip" => {
            return call.args.operands.first().into_iter().chain(call.args.values(&["-d"])).filter(is_path).collect();
        }
        "jq" if call.args.has_any(&["-n", "--arg", "--argjson"]) => return Vec::new(),
        "mkdir" | "touch" => {
            return call.args.operands.iter().filter(|it| it.text.starts_with('/')).filter(is_path).collect();
        }
        "chmod" | "chown" | "zip" => 1,
        program if FACTS.search.has(program) => usize::from(!call.args.has_any(&["-e", "-f"])),
        program if FACTS.readers.has(program) => 0,
        _ => return Vec::new(),
    };
    call.args.operands.iter().skip(skipped).filter(is_path).collect()
}

fn is_invented(word: &Word, request: &Request, case: &Case) -> bool {
    let asked = request.text.to_lowercase();
    let text = word.text.to_lowercase();
    let fixed = if word.glob.is_some() {
        text.split(['*', '?', '[']).next().unwrap_or_default().rsplit_once('/').map_or("", |it| it.0)
    } else {
        &text
    };
    let fixed = if fixed.is_empty() && text.starts_with('/') { "/" } else { fixed };
    let names_a_place = request
        .tokens
        .iter()
        .any(|token| token.has(Shape::Here) || token.firm && (token.has(Shape::Folder) || token.has(Shape::Path)));
    let is_said = |component: &str| {
        let stem = component.trim_start_matches('.').split('.').next().unwrap_or_default();
        asked.contains(stem.strip_suffix('s').filter(|it| it.len() > 2).unwrap_or(stem))
            || stem.split(['_', '-']).any(|part| part.len() > 2 && asked.contains(part))
    };
    match fixed.trim_end_matches('/') {
        "" if fixed == "/" => {
            names_a_place
                && !request.tokens.iter().any(|token| token.values.first().is_some_and(|it| token.spelling(it) == "/"))
        }
        "~" => names_a_place && !asked.contains('~') && !asked.contains("home"),
        "" | "." | ".." => false,
        path if pattern!(r"^/(dev|proc|sys)(/|$)|^(~/)?\.[a-z]").is_match(path) => false,
        path if pattern!(r"^/(etc|var|usr|tmp|boot|lib|s?bin)\b").is_match(path)
            && !names_a_place
            && case.host.resolve(&word.text).exists() =>
        {
            request.tokens.iter().any(|token| {
                token.firm
                    && token.has(Shape::File)
                    && !token.text.contains('/')
                    && text.ends_with(&token.text.to_lowercase())
            })
        }
        // A real path is no invention where its last name is the request's.
        path if case.host.resolve(&word.text).exists() => !path.rsplit('/').next().is_some_and(is_said),
        path => !path.split('/').filter(|component| !matches!(*component, "~" | "." | "..")).all(is_said),
    }
}

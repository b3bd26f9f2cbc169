//! What the request leaves out must be left out, and nothing else.

use super::Case;
use super::mentions::{is_demanded, mentions};
use crate::check::finding::Finding;
use crate::command::Call;
use crate::command::find::Expression;
use crate::request::{Class, Request, Token};
use crate::text::pattern;

pub fn polarity(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    // "Remove the lines with X" keeps what lacks X, and needs no "not" to say so.
    let may_invert = request.tokens.iter().any(|token| {
        matches!(token.class(), Some(Class::Negation | Class::Destroying))
            || token.is_any(&[
                "strip", "drop", "filter", "missing", "other", "but", "rest", "keep", "minus", "leave", "spare",
                "outside", "avoid", "cut",
            ])
    });
    for (_, token) in
        request.tokens.iter().enumerate().filter(|(at, _)| is_demanded(request, *at) || is_searched(request, *at))
    {
        let senses: Vec<bool> = case.line.calls.iter().flat_map(|call| senses(call, token, case)).collect();
        let is_excepted = is_excepted(request, token);
        if is_excepted && !senses.is_empty() && senses.iter().all(|excludes| !excludes) {
            findings
                .push(Finding::wrong("inverted", format!("the request leaves {} out, and this takes it", token.text)));
        } else if !may_invert && !senses.is_empty() && senses.iter().all(|excludes| *excludes) {
            findings
                .push(Finding::wrong("inverted", format!("the request wants {}, and this leaves it out", token.text)));
        }
    }
}

fn is_searched(request: &Request, at: usize) -> bool {
    at > 0
        && request.tokens[at - 1].is_any(&["contain", "match", "not"])
        && request.tokens[at].class() == Some(Class::Plain)
        && !request.tokens[at].values.is_empty()
}

/// Whether a "not" comes just before `token`, with only slight words and verbs of selection between.
fn is_excepted(request: &Request, token: &Token) -> bool {
    let earlier = request.tokens.iter().rev().skip_while(|other| other.span != token.span).skip(1);
    // The second of a list: "except the tests and vendor".
    let mut list = earlier.clone();
    if list.next().is_some_and(|other| other.is_any(&["and", "or"])) && token.exists {
        let mut first = list.take(3).take_while(|other| other.class() != Some(Class::Link));
        return first.any(|other| other.class() == Some(Class::Negation));
    }
    let is_between = |other: &&Token| {
        !other.firm
            && (other.class().is_some_and(|class| class < Class::Plain)
                && !other.is_any(&["and", "then", "but", "from", "to"])
                || other.is_any(&["contain", "match", "folder", "ending", "starting", "line", "word", "owned"]))
    };
    let mut between = earlier.clone().take_while(is_between);
    // In "lines that are not blank in a.txt" and "without colour in a.txt", the file is not what is left out.
    let is_far =
        between.clone().count() > 3 || between.any(|other| other.is("line")) && token.has(crate::request::Shape::File);
    !is_far
        && earlier.clone().find(|other| !is_between(other)).is_some_and(|other| other.class() == Some(Class::Negation))
}

/// For each place where `call` selects by `token`, whether it excludes. Places that cannot be read give nothing.
fn senses(call: &Call, token: &Token, case: &Case) -> Vec<bool> {
    let holds = |text: &str| mentions(text, token, case);
    match &*call.program {
        "find" => {
            let expression = Expression::read(call.arguments());
            let primaries = &expression.primaries;
            let is_tangled = primaries.iter().any(|it| it.name() == "-prune")
                || primaries.windows(2).any(|pair| matches!(pair[0].name(), "!" | "-not") && pair[1].name() == "(");
            let tests = primaries.iter().enumerate().filter(|(_, it)| {
                it.value.is_some_and(|value| holds(&value.text)) && !it.runs_command() && !it.name().contains("newer")
            });
            let negated = tests.map(|(at, _)| at > 0 && matches!(primaries[at - 1].name(), "!" | "-not"));
            let roots = expression.roots.iter().filter(|root| holds(&root.text)).map(|_| false);
            if is_tangled { Vec::new() } else { negated.chain(roots).collect() }
        }
        "grep" | "egrep" | "fgrep" | "tar" | "rsync" | "du" => {
            let inverts = call.program.ends_with("grep")
                && call.args.has_any(&["-v", "-L", "--invert-match", "--files-without-match"]);
            let is_tangled = |text: &str| pattern!(r"\(\?<?!|\[\^").is_match(text) || call.args.has_any(&["-q"]);
            let valued =
                call.args.options.iter().filter(|option| option.value.as_ref().is_some_and(|value| holds(&value.text)));
            let options = valued.map(|option| option.name.starts_with("--exclude") || option.name == "-e" && inverts);
            let operands =
                call.args.operands.iter().enumerate().filter(|(_, word)| holds(&word.text) && !is_tangled(&word.text));
            options.chain(operands.map(|(at, _)| at == 0 && inverts && !call.args.has_any(&["-e"]))).collect()
        }
        "zip" => {
            let list = |at: usize| {
                call.words[..at]
                    .iter()
                    .rev()
                    .find(|word| matches!(&*word.text, "-x" | "-i" | "--exclude" | "--include"))
            };
            let places = (1..call.words.len())
                .filter(|at| holds(&call.words[*at].text) && !call.words[*at].text.ends_with(".zip"));
            places.map(|at| list(at).is_some_and(|option| option.text.contains('x'))).collect()
        }
        "rm" | "cp" | "mv" => call
            .args
            .operands
            .iter()
            .filter(|word| holds(&word.text) && !word.text.contains(['!', '^']))
            .map(|_| false)
            .collect(),
        _ => Vec::new(),
    }
}

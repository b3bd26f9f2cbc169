//! From where to where, and what for what.

use super::Case;
use super::mentions::mentions;
use crate::check::finding::Finding;
use crate::command::Word;
use crate::request::{Class, Request, Token};
use crate::text::pattern;

/// The first name after any of the words `links`.
fn after<'a>(request: &'a Request, links: &[&str]) -> Option<&'a Token> {
    let is_name = |token: &Token| token.firm || token.class() == Some(Class::Plain) && !token.values.is_empty();
    let mut pairs = request.tokens.windows(2).filter(|pair| pair[0].is_any(links) && is_name(&pair[1]));
    pairs.next().filter(|_| pairs.next().is_none()).map(|pair| &pair[1])
}

/// What the request copies or moves *to* must be the last operand.
pub fn copies(case: &Case, findings: &mut Vec<Finding>) {
    let Some(target) = case.request.and_then(|request| after(request, &["to", "into", "over"])) else { return };
    for call in
        case.calls_of(&["cp", "mv", "scp", "rsync"]).filter(|call| !call.args.has_any(&["-t", "--target-directory"]))
    {
        let [source, destination] = call.args.operands.as_slice() else { continue };
        if mentions(&source.text, target, case) && !mentions(&destination.text, target, case) && !destination.expands {
            findings.push(Finding::wrong(
                "reversed",
                format!("{} is the source here, and the destination in the request", target.text),
            ));
        }
    }
}

/// What a link points to comes before the link's name.
pub fn links(case: &Case, findings: &mut Vec<Finding>) {
    let points = |request: &&Request| pattern!(r"(?i)\bpoint(s|ing)? (to|at)\b").is_match(&request.text);
    let Some(target) = case.request.filter(points).and_then(|request| after(request, &["to", "at"])) else { return };
    for call in case.calls_of(&["ln"]) {
        let [first, name] = call.args.operands.as_slice() else { continue };
        if name.text == target.text && !mentions(&first.text, target, case) && !first.expands {
            findings.push(Finding::wrong(
                "reversed",
                format!("{} is the link here, and its target in the request", name.text),
            ));
        }
    }
}

/// "Link A to B" is said both ways round. The one that is there is the target.
pub fn links_to_nothing(case: &Case, findings: &mut Vec<Finding>) {
    if !case.asks(pattern!(r"^(?:please )?(?:sym|soft ?)?link \S+ to ")) {
        return;
    }
    for call in case.calls_of(&["ln"]).filter(|call| !call.remote) {
        let [target, name] = call.args.operands.as_slice() else { continue };
        let exists = |word: &Word| case.host.resolve(&word.text).exists();
        if !target.expands && target.glob.is_none() && !exists(target) && exists(name) {
            findings.push(Finding::wrong(
                "reversed",
                format!("the link would point to {}, which does not exist, while {} does", target.text, name.text),
            ));
        }
    }
}

/// A relative target is read from the link's folder, and not from this one.
pub fn links_from_elsewhere(case: &Case, findings: &mut Vec<Finding>) {
    for call in case.calls_of(&["ln"]).filter(|call| case.line.calls.len() == 1 && !call.remote) {
        let [target, name] = call.args.operands.as_slice() else { continue };
        let is_as_written = call.args.has_any(&["-s", "--symbolic"]) && !call.args.has_any(&["-r", "--relative"]);
        if !is_as_written || target.expands || name.expands || target.text.starts_with(['/', '~']) {
            continue;
        }
        let link = case.host.resolve(&name.text);
        let is_folder = link.symlink_metadata().is_ok_and(|it| it.is_dir());
        let Some(folder) = (if is_folder { Some(&*link) } else { link.parent() }) else { continue };
        let is_here = matches!(&*target.text, "." | "./");
        let is_lost = if is_here {
            folder != case.host.cwd && case.asks(pattern!(r"\b(?:here|this|current)\b"))
        } else {
            case.host.resolve(&target.text).exists() && !folder.join(&target.text).exists()
        };
        if is_lost {
            let message = format!("the link would look for {} in its own folder, not in this one", target.text);
            let span = target.span.clone().map(|span| if is_here { span } else { span.start..span.start });
            let text = if is_here { "\"$PWD\"" } else { "\"$PWD\"/" };
            findings.push(Finding::wrong("lost-target", message).fixed_by(span, text, "gave the target's full path"));
        }
    }
}

/// In "replace A with B", B must be on the right of sed's `s`.
pub fn replacements(case: &Case, findings: &mut Vec<Finding>) {
    let replaces = |request: &&Request| request.tokens.iter().any(|token| token.is("replace"));
    let Some(new) = case.request.filter(replaces).and_then(|request| after(request, &["with", "by"])) else { return };
    for call in case.calls_of(&["sed", "perl"]) {
        let arguments = call.argument_text();
        let mut substitutions = pattern!(r"\bs/([^/]*)/([^/]*)/").captures_iter(&arguments);
        if let (Some(only), None) = (substitutions.next(), substitutions.next())
            && mentions(&only[1], new, case)
            && !mentions(&only[2], new, case)
        {
            findings.push(Finding::wrong(
                "reversed",
                format!("this replaces {0}, and the request replaces with {0}", new.text),
            ));
        }
    }
}

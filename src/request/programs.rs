//! The programs that a request rules out or asks for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::split::Piece;
use super::vocabulary::{VOCABULARY, is_article};
use crate::host::Host;
use crate::text::{built_in, pattern};

#[derive(Deserialize)]
struct Packages {
    programs: HashMap<String, HashMap<String, String>>,
}

static PACKAGES: LazyLock<Packages> = LazyLock::new(|| built_in(include_str!("../../index/packages.toml")));

/// The package that holds `program` for the package manager `manager`, where that is known.
pub fn package(program: &str, manager: &str) -> Option<&'static str> {
    let (program, names) = PACKAGES.programs.get_key_value(program)?;
    Some(names.get(manager).or_else(|| names.get("all")).unwrap_or(program).as_str()).filter(|name| !name.is_empty())
}

pub fn is_packaged(program: &str) -> bool {
    PACKAGES.programs.contains_key(program)
}

const BUILTINS: &str = ". : [ [[ alias and bg bind bindkey break builtin cd command commandline compgen complete \
    continue count declare dirs disown echo enable eval exec exit export false fc fg functions getopts hash help \
    history jobs kill let local logout mapfile math not or popd printf pushd pwd read readarray readonly return set \
    shift source test time times trap true type typeset ulimit umask unalias unset wait shopt setopt unsetopt print \
    autoload whence where string noglob rehash abbr funced funcsave status contains random argparse fish_add_path";

/// Whether one of the three shells has `word` built in.
pub fn is_builtin(word: &str) -> bool {
    BUILTINS.split_whitespace().any(|builtin| builtin == word)
}

pub fn is_program(word: &str, host: &Host) -> bool {
    is_packaged(word)
        || VOCABULARY.is_tool(word)
        || !word.contains('/') && !host.has_everything && host.installed(word).is_some()
}

/// Words before a list of programs. The first group leaves no doubt that programs follow.
const BEFORE: &str = concat!(
    r"(?:^| )(?:(?:but|and|,) )?(?:((?:without|w/o|not|avoid|no) (?:using|calling|running|invoking|relying on|use of)",
    r"|(?:i |we )?(?:do not|don'?t|never|can'?t|cannot|must not|may not) (?:want to )?(?:use|have|run|call|rely on))",
    r"|without|w/o|(?:using |with )?neither|anything (?:but|except)|instead of|rather than|other than|no|not(?: with| via)?|avoid(?:ing)?|skip(?:ping)?|there(?:'s| is) no|sans)",
    r"(?: the| any| either)?$",
);
/// Words after one.
const AFTER: &str = concat!(
    r"^(?:command |tool )?(?:(?:is|are) )?(?:(?:isn'?t|aren'?t|not) (?:installed|available|allowed|there|an option)",
    r"|, command not found|not found|aliased|unavailable|off limits|off the table|forbidden|banned|(?:doesn'?t|does not) (?:exist|work)",
    // But not in "find broken links".
    r"|(?:is|are) (?:missing|broken)|(?:missing|broken)(?: here)?(?: [,;]|$))(?: here)?",
);

/// Takes the phrases that rule programs out from `pieces`, and returns those programs.
pub(super) fn take_ruled_out(pieces: &mut Vec<Piece>, host: &Host) -> Vec<String> {
    let mut ruled_out = Vec::new();
    let mut at = 0;
    while at < pieces.len() {
        match ruling(pieces, at, host) {
            Some((programs, phrase)) => {
                ruled_out.extend(programs);
                at = phrase.start;
                pieces.drain(phrase);
            }
            None => at += 1,
        }
    }
    ruled_out
}

fn name(piece: &Piece) -> &str {
    if piece.quoted { &piece.text } else { &piece.lower }
}

fn joined(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| piece.lower.as_str()).collect::<Vec<_>>().join(" ")
}

/// The programs in a list that starts at `start`, and the whole phrase, if it rules them out.
fn ruling(pieces: &[Piece], start: usize, host: &Host) -> Option<(Vec<String>, Range<usize>)> {
    let word = |at: usize| pieces.get(at).map_or("", name);
    let words_in = |text: &str| text.split_whitespace().count();
    let leading = joined(&pieces[start.saturating_sub(7)..start]);
    let before = pattern!(BEFORE).captures(&leading);
    let certain = before.as_ref().is_some_and(|before| before.get(1).is_some());
    let may_follow = pieces[start..]
        .iter()
        .take(12)
        .any(|piece| pattern!(r"^(isn|aren|not|ali|miss|una|off|forb|ban|bro|does)").is_match(&piece.lower));
    if before.is_none() && !may_follow {
        return None;
    }
    let is_listed = |at: usize| {
        if certain {
            is_program(word(at), host)
        } else {
            is_packaged(word(at)) && !VOCABULARY.is_ordinary_program(word(at))
                || VOCABULARY.is_tool(word(at))
                || before.is_none() && is_program(word(at), host) && !VOCABULARY.is_english(word(at))
        }
    };
    if !is_listed(start) {
        return None;
    }
    let ends_clause = |at: usize| {
        let mut following = pieces[at..].iter().map(|piece| piece.lower.as_str());
        following.next().is_none_or(|next| {
            matches!(next, "," | ";" | "-" | "—" | "or" | "and" | "nor" | "command" | "installed" | "available" | "to")
                || matches!(next, "here" | "on" | "since" | "because" | "as" | "allowed")
                || next == "in" && following.next() == Some("this")
                || VOCABULARY.is_filler(next) && !is_article(next)
        })
    };
    // In "with cp, rsync isn't there", cp is wanted.
    let is_wanted = before.is_none() && start > 0 && matches!(word(start - 1), "with" | "use" | "using" | "via");
    let mut programs = vec![word(start).to_owned()];
    let mut end = start + 1;
    loop {
        let separators = (end..).take_while(|at| matches!(word(*at), "," | "or" | "and" | "nor" | "/" | "no")).count();
        let next = end + separators;
        // In "without lsof, find the port", find is a verb.
        let closes = |at: usize| ends_clause(at) || pattern!(AFTER).is_match(&joined(&pieces[at..]));
        if separators == 0
            || is_wanted && word(end) == ","
            || !is_listed(next)
            || !(closes(next + 1) || matches!(word(next - 1), "or" | "nor"))
        {
            break;
        }
        programs.push(word(next).to_owned());
        end = next + 1;
    }
    let trailing = joined(&pieces[end..]);
    if let Some(after) = pattern!(AFTER).find(&trailing) {
        return Some((programs, start..end + words_in(after.as_str())));
    }
    let opening = start - words_in(&before?[0]);
    let names_a_file = host.resolve(word(start)).exists();
    let remark = pattern!(r"^(?:(?:command|installed|available|allowed)(?: here)?|in this (?:container|image|vm))")
        .find(&trailing);
    (certain || !names_a_file && (opening == 0 || ends_clause(end)))
        .then(|| (programs, opening..end + remark.map_or(0, |remark| words_in(remark.as_str()))))
}

/// The programs in "using awk", "use rsync to", "with jq" and a last ", cut only".
pub(super) fn asked_for(pieces: &[Piece], host: &Host) -> Vec<String> {
    let asks = |at: usize| {
        let program = name(&pieces[at]);
        let next = pieces.get(at + 1).map_or("", |piece| piece.lower.as_str());
        let closes = matches!(next, "" | "," | ";" | "to" | "command" | "please" | "only" | "instead");
        let is_cue = match pieces[at - 1].lower.as_str() {
            "use" | "using" | "via" => closes || at == 1,
            "with" => {
                (closes || at == 1)
                    && next != "to"
                    && pieces[at].text == program
                    && !pieces[..at]
                        .iter()
                        .any(|piece| ["replac", "start", "begin", "end"].iter().any(|it| piece.lower.starts_with(it)))
            }
            "," | ";" => next == "only" && at + 2 == pieces.len(),
            _ => false,
        };
        is_cue && !VOCABULARY.is_ordinary_program(program) && is_program(program, host)
    };
    (1..pieces.len()).filter(|at| asks(*at)).map(|at| name(&pieces[at]).to_owned()).collect()
}

//! The programs that a request rules out or asks for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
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
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| BUILTINS.split_whitespace().collect());
    ALL.contains(word)
}

pub fn is_program(word: &str, host: &Host) -> bool {
    is_packaged(word)
        || VOCABULARY.is_tool(word)
        || !word.contains('/') && !host.has_everything && host.installed(word).is_some()
}

/// Words before a list of programs. The first group leaves no doubt that programs follow.
const BEFORE: &str = concat!(
    r"(?:^| )(?:(?:but|and|,) )?(?:please )?(?:((?:without|w/o|not|avoid|no|refrain from) ",
    r"(?:using|calling|running|invoking|relying on|use of|parsing|piping (?:it )?(?:to|into|through))",
    r"|(?:i |we )?(?:do not|don'?t|never|can'?t|cannot|must not|may not) (?:want to )?",
    r"(?:use|have|run|call|rely on|stand|pipe (?:it )?(?:to|into|through)))",
    r"|without|w/o|(?:using |with )?(?:neither|(?:any|some)thing (?:but|except|besides|other than))|instead of|rather than",
    r"|(?:this|the|that) (?:machine|box|system|server|host|image|container|vm) (?:has no|lacks|does(?:n'?t| not) (?:have|allow|support))",
    r"|(?:i|we)(?: have|'ve)(?: got)? no|other than|no|not(?: with| via)?|avoid(?:ing)?|skip(?:ping)?|there(?:'?s| is) no|sans)",
    r"(?: the| any| either)?$",
);
/// Words after one.
const AFTER: &str = concat!(
    r"^(?:command |tool )?(?:(?:is|are) )?(?:(?:isn'?t|aren'?t|not) ",
    r"(?:installed|available|allowed|there|an option|present|usable|supported|a thing|to be used|here",
    r"|(?:on|in) (?:this|my) (?:machine|box|system|server|host|image|container|vm|laptop|path))",
    r"|(?:,|says) command not found|not found|aliased|unavailable|off limits|off the table|forbidden|banned",
    r"|(?:doesn'?t|does not) (?:exist|work)",
    // But not in "find broken links".
    r"|(?:is|are) (?:both )?(?:missing|broken|gone)|(?:missing|broken)(?: here)?(?: [,;]|$))",
);
/// What may close either phrase.
const REMARK: &str = concat!(
    r"^(?:(?:command|tool|builtin|installed|available|allowed)\b ?)?",
    r"(?:here\b|(?:on|in) this (?:machine|box|system|server|host|image|container|vm|laptop)\b)?",
);
/// Commands of git that do each other's jobs, and so are ruled out by their own names: "use switch, not checkout".
const RIVALS_IN_GIT: [&str; 4] = ["checkout", "switch", "restore", "reset"];

/// Takes the phrases that rule programs out from `pieces`, and returns those programs.
pub(super) fn take_ruled_out(pieces: &mut Vec<Piece>, host: &Host) -> Vec<String> {
    let mut ruled_out = Vec::new();
    let mut at = 0;
    while at < pieces.len() {
        match git_ruling(pieces, at).or_else(|| ruling(pieces, at, host)) {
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
    match &*piece.lower {
        _ if piece.quoted => &piece.text,
        "ripgrep" => "rg",
        word => word,
    }
}

fn joined(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| piece.lower.as_str()).collect::<Vec<_>>().join(" ")
}

/// As `ruling`, for one of `RIVALS_IN_GIT` at the end of a clause.
fn git_ruling(pieces: &[Piece], at: usize) -> Option<(Vec<String>, Range<usize>)> {
    let command = RIVALS_IN_GIT.into_iter().find(|it| *it == pieces[at].lower)?;
    pieces.get(at + 1).is_none_or(|next| matches!(&*next.lower, "," | ";" | "please")).then_some(())?;
    pieces.iter().any(|piece| matches!(&*piece.lower, "git" | "branch" | "checkout")).then_some(())?;
    let start = at - usize::from(at > 0 && pieces[at - 1].lower == "git");
    let before =
        pattern!(BEFORE).find(&joined(&pieces[start.saturating_sub(7)..start]))?.as_str().split_whitespace().count();
    // "Clone it with no checkout" asks for an option.
    let is_command = start < at || matches!(&*pieces[at - 1].lower, "not" | "of" | "than" | "using" | "use");
    is_command.then(|| (vec![format!("git {command}")], start - before..at + 1))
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
        .any(|piece| pattern!(r"^(isn|aren|not|ali|miss|una|off|forb|ban|bro|does|gone)").is_match(&piece.lower));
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
                || matches!(next, "here" | "on" | "tool" | "builtin" | "since" | "because" | "as" | "allowed")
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
    let past_remark =
        |at: usize| at + pattern!(REMARK).find(&joined(&pieces[at..])).map_or(0, |it| words_in(it.as_str()));
    if let Some(after) = pattern!(AFTER).find(&joined(&pieces[end..])) {
        let (complaint, end) = (end, past_remark(end + words_in(after.as_str())));
        // In "nginx is gone, start it", the program is what the request is about.
        let is_subject =
            pattern!(r"\b((re)?(start|install)|get|fix) it( again| back)?$").is_match(&joined(&pieces[end..]));
        return Some(if is_subject { (Vec::new(), complaint..end) } else { (programs, start..end) });
    }
    let opening = start - words_in(&before?[0]);
    let names_a_file = host.resolve(word(start)).exists();
    (certain || !names_a_file && (opening == 0 || ends_clause(end))).then(|| (programs, opening..past_remark(end)))
}

/// The programs in "using awk", "use rsync to", "with jq" and a last ", cut only".
pub(super) fn asked_for(pieces: &[Piece], host: &Host) -> Vec<String> {
    let asks = |at: usize| {
        let program = name(&pieces[at]);
        let next = pieces.get(at + 1).map_or("", |piece| piece.lower.as_str());
        let closes = matches!(next, "" | "," | ";" | "to" | "command" | "please" | "only" | "instead");
        let is_last = pieces.iter().skip(at + 2).all(|piece| VOCABULARY.is_filler(&piece.lower));
        let is_cue = match pieces[at - 1].lower.as_str() {
            "use" | "using" | "via" => closes || at == 1,
            "plain" => closes && VOCABULARY.is_tool(program) && program != "bash",
            "with" => {
                (closes || at == 1)
                    && next != "to"
                    && pieces[at].text == program
                    // "Users with sudo" have it.
                    && !(program == "sudo" && at > 1 && matches!(&*pieces[at - 2].lower, "users" | "accounts"))
                    && !pieces[..at]
                        .iter()
                        .any(|piece| ["replac", "start", "begin", "end"].iter().any(|it| piece.lower.starts_with(it)))
            }
            "," | ";" => is_last && (next == "only" || next == "please" && matches!(program, "awk" | "sed" | "perl")),
            _ => false,
        };
        is_cue && !VOCABULARY.is_ordinary_program(program) && is_program(program, host)
    };
    (1..pieces.len()).filter(|at| asks(*at)).map(|at| name(&pieces[at]).to_owned()).collect()
}

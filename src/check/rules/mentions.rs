//! The paths, names, kinds of file and quoted text of the request must be in the line.

use super::Case;
use crate::check::finding::{Finding, Weight};
use crate::request::{Class, Request, Shape, Token, VOCABULARY, Value};
use crate::text::pattern;

/// Kinds that a right line often selects in some other way than by their extension.
const LOOSE_KINDS: &[&str] =
    &["text", "temp", "temporary", "old", "out", "lock", "key", "bin", "swap", "object", "header", "so", "db"];

pub fn names(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    let said = Said::of(case);
    for (at, token) in request.tokens.iter().enumerate() {
        if is_demanded(request, at) && !said.has(token) {
            findings.push(Finding::new("missing-value", Weight::Incomplete, format!("it leaves out {}", token.text)));
        }
    }
}

/// Whether the token at `at` is a name of some sort that every right line has.
pub(super) fn is_demanded(request: &Request, at: usize) -> bool {
    let token = &request.tokens[at];
    let neighbour = |offset: isize| request.tokens.get(at.checked_add_signed(offset)?);
    let is_beside =
        |offset: isize, words: &[&str]| neighbour(offset).is_some_and(|other| !other.firm && other.is_any(words));
    let lower = token.text.to_lowercase();
    match token.values.first().map(Value::shape) {
        None | Some(Shape::Size | Shape::Span | Shape::Number | Shape::Date | Shape::Clock | Shape::Here) => false,
        Some(Shape::Kind) if token.firm => !LOOSE_KINDS.contains(&&*lower),
        _ if token.text == "$HOME" => true,
        _ if token.firm => {
            !matches!(&*token.text, "." | "./")
                && !token.text.starts_with('$')
                && token.text.contains(char::is_alphanumeric)
        }
        Some(Shape::Folder) if token.concept.is_none() => token.spelling(&token.values[0]) != "..",
        _ if token.class() != Some(Class::Plain) => false,
        _ => {
            let is_name = token.exists
                || VOCABULARY.is_likely_name(&lower) && !matches!(&*lower, "old" | "new" | "default" | "root");
            let is_odd = !VOCABULARY.is_english(&lower);
            let is_shouted =
                token.text.len() > 3 && token.text == token.text.to_uppercase() && VOCABULARY.is_likely_name(&lower);
            let is_place =
                is_beside(-1, &["in", "from", "into", "to"]) && (token.exists || is_name && is_beside(1, &["folder"]));
            is_beside(-1, &["called", "named"]) && (is_name || is_odd)
                || is_beside(-1, &["by", "to"])
                    && is_beside(-2, &["owned", "commits", "owner", "ownership"])
                    && (is_odd || lower == "root")
                || is_place
                || is_shouted
                || is_beside(-1, &["user", "branch", "container", "service", "group", "word", "string", "contain"])
                    && (is_odd || is_name && !lower.ends_with('s'))
                || is_beside(-1, &["not", "ignore", "but", "outside"])
                    && is_name
                    && !lower.starts_with("error")
                    && !lower.starts_with("warn")
                || is_beside(-1, &["in"]) && is_beside(-2, &["not"]) && is_name
        }
    }
}

/// The words of a line, as a request would spell them.
pub(super) struct Said<'a> {
    case: &'a Case<'a>,
    words: Vec<String>,
}

impl<'a> Said<'a> {
    fn of(case: &'a Case) -> Self {
        let inputs = case.line.calls.iter().filter_map(|call| call.input.clone());
        let words = case.line.words().map(|word| word.text.clone()).chain(inputs).chain([case.text.to_owned()]);
        Self { case, words: words.flat_map(spelled_out).map(|word| plain(&word, case)).collect() }
    }

    fn has(&self, token: &Token) -> bool {
        let text = plain(token.spelling(&token.values[0]), self.case);
        let parent_and_base = || {
            text.rsplit_once('/').is_some_and(|(parent, base)| {
                self.words.iter().any(|it| it == parent) && self.words.iter().any(|it| it == base)
            })
        };
        let host_and_user = || text.split_once('@').is_some_and(|(user, host)| self.shows(user) && self.shows(host));
        let host_and_port = || text.rsplit_once(':').is_some_and(|(host, port)| self.shows(host) && self.shows(port));
        match token.values.first() {
            Some(Value::Kind(_)) if token.firm => self.words.iter().any(|word| mentions(word, token, self.case)),
            _ if text == "~" => self.shows("~") || self.case.line.calls.iter().any(|call| call.is_form("cd $")),
            _ if text == "localhost" => {
                ["localhost", "127.0.0.1", "::1"].iter().any(|name| self.case.text.contains(name))
            }
            _ if text == "/" => {
                self.words.iter().any(|word| word == "/" || word.starts_with("/*"))
                    || self.case.line.runs("locate")
                    || self.case.line.runs("df")
            }
            Some(Value::Text(Shape::Url)) => self.shows(pattern!(r"^\w+://").replace(&text, "").as_ref()),
            Some(Value::Text(Shape::Glob)) => {
                text.split(['*', '?', '/']).all(|part| self.words.iter().any(|word| word.contains(part)))
            }
            _ if !token.firm => self.words.iter().any(|word| word.contains(text.strip_suffix('s').unwrap_or(&text))),
            _ => self.shows(&text) || parent_and_base() || host_and_user() || host_and_port() || self.is_cwd(token),
        }
    }

    fn shows(&self, text: &str) -> bool {
        self.words.iter().any(|word| contains_whole(word, text))
    }

    fn is_cwd(&self, token: &Token) -> bool {
        self.case.host.resolve(&token.text) == self.case.host.cwd
    }
}

/// `word`, and what its first `{a,b}`, `[ab]` or `{1..3}` stands for.
fn spelled_out(word: String) -> Vec<String> {
    let sets = pattern!(r"\{([^{} ]*,[^{} ]*)\}|\[(\w{2,4})\]|\{(\d{1,3})\.\.(\d{1,3})\}");
    let Some(found) = sets.captures(&word) else { return vec![word] };
    let (before, after) = (&word[..found.get_match().start()], &word[found.get_match().end()..]);
    let items: Vec<String> = match found.get(1) {
        Some(list) => list.as_str().split(',').map(str::to_owned).collect(),
        None if found.get(2).is_some() => found[2].chars().map(String::from).collect(),
        None => (found[3].parse().unwrap_or(0)..=found[4].parse().unwrap_or(0_u16)).map(|it| it.to_string()).collect(),
    };
    items.iter().map(|item| format!("{before}{item}{after}")).chain([word.clone()]).collect()
}

/// Whether the line's `word` holds `token`.
pub(super) fn mentions(word: &str, token: &Token, case: &Case) -> bool {
    let word = plain(word, case);
    match token.values.first() {
        Some(Value::Kind(extensions)) if token.firm => extensions.iter().any(|extension| {
            let is_set_off = |(at, _): (usize, &str)| {
                let (before, after) = (&word[..at], &word[at + extension.len()..]);
                let opens =
                    before.ends_with(['.', '(', '|', '{', ',', '[', '=', '/']) || before.is_empty() || before == "-t";
                opens && !after.starts_with(char::is_alphanumeric)
            };
            word.match_indices(extension.as_str()).any(is_set_off)
                || word == token.text.to_lowercase()
                || word.contains("jpe?g") && extension.starts_with("jp")
                || word.contains("ya?ml") && extension.ends_with("ml")
        }),
        _ => contains_whole(&word, plain(&token.text, case).trim_matches('*')),
    }
}

fn contains_whole(word: &str, text: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric();
    let is_option = |before: &str| before.len() == 2 && before.starts_with('-');
    word.match_indices(text).any(|(at, _)| {
        let starts_clean = !text.starts_with(is_inner) || !word[..at].ends_with(is_inner) || is_option(&word[..at]);
        starts_clean && (!text.ends_with(is_inner) || !word[at + text.len()..].starts_with(is_inner))
    })
}

/// `text` in lower case, without escapes or a needless `./`, and with the home folder as `~`.
fn plain(text: &str, case: &Case) -> String {
    let home = case.host.home().and_then(|home| home.to_str()).filter(|home| home.len() > 1).unwrap_or("$HOME");
    let text = text.replace("${HOME}", "~").replace("$HOME", "~").replace(home, "~");
    let text = pattern!(r"\\[b<>]|\\|\[(.)\]").replace_all(&text, "$1").to_lowercase();
    let text = text.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(&text);
    text.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(text).to_owned()
}

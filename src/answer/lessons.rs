//! Learning a request's command from the user, and recalling it for a like request with other values.

use anyhow::{Result, bail, ensure};

use super::Source;
use super::candidate::Candidate;
use crate::check::{Checker, Risk};
use crate::command::dialect::translate;
use crate::command::{Line, Quoting, quote_path};
use crate::host::{Host, Shell};
use crate::redact::Masked;
use crate::request::{Class, Request, Shape, Token, VOCABULARY};
use crate::store::{Lesson, Store};
use crate::text::pattern;

/// Values of one class may replace each other.
fn value_class(token: &Token) -> Option<Shape> {
    let lower = token.text.to_lowercase();
    let is_name =
        token.exists || token.is_branch || !VOCABULARY.is_english(&lower) || VOCABULARY.is_likely_name(&lower);
    match token.values.first()?.shape() {
        Shape::Here | Shape::Kind | Shape::Date | Shape::Clock => None,
        shape @ (Shape::Number | Shape::Size | Shape::Span | Shape::Url | Shape::Glob | Shape::Remote) => Some(shape),
        _ if token.firm || is_name && token.class().is_none_or(|class| class == Class::Plain) => Some(Shape::Name),
        _ => None,
    }
}

/// The text of a value as a command has it, and the unit that follows in the request: 30 and "days".
fn value_and_unit(token: &Token) -> (&str, &str) {
    let is_measure = matches!(value_class(token), Some(Shape::Size | Shape::Span));
    let digits = token.text.find(|c: char| !c.is_ascii_digit()).filter(|_| is_measure);
    token.text.split_at(digits.unwrap_or(token.text.len()))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Where `value` stands in `command`, and is not a part of a longer name, number or option.
fn places(command: &str, value: &str) -> Vec<usize> {
    let is_inner = |c: char| {
        if is_digits(value) { c.is_ascii_digit() || c == '.' } else { c.is_alphanumeric() || c == '_' || c == '-' }
    };
    let is_whole =
        |at: &usize| !command[..*at].ends_with(is_inner) && !command[at + value.len()..].starts_with(is_inner);
    command.match_indices(value).map(|(at, _)| at).filter(is_whole).collect()
}

/// Whether `token` can be replaced in `command` with no other part of it going stale.
fn is_slot(token: &Token, command: &str, line: &Line, request: &Request) -> bool {
    let value = value_and_unit(token).0;
    let count = places(command, value).len();
    let stem = std::path::Path::new(value).file_stem().unwrap_or_default().to_string_lossy();
    let is_unique = request.tokens.iter().filter(|other| value_and_unit(other).0.contains(value)).count() == 1;
    let is_program = line.calls.iter().any(|call| call.program == value || call.words[0].text.contains(value));
    let is_verb = !token.firm && request.tokens[0].span == token.span;
    value_class(token).is_some()
        && !is_verb
        && !value.is_empty()
        && count > 0
        && is_unique
        && !is_program
        && if is_digits(value) { count == 1 } else { stem.is_empty() || places(command, &stem).len() <= count }
}

/// The lesson that `command` answers `request`, and the words of it that are no slot.
pub fn lesson(request: &Request, command: &str, checker: &Checker) -> Result<(Lesson, String)> {
    let is_secret = |text: &str| Masked::new(text).has_secret() || pattern!(r"[A-Za-z0-9+_=]{32,}").is_match(text);
    ensure!(!is_secret(&request.text) && !is_secret(command), "it seems to hold a secret, and those are never stored");
    let review = Checker { request: None, ..*checker }.review(command);
    if let Some(fault) = review.findings.iter().find(|finding| finding.bars_line()) {
        bail!("{}", fault.message);
    }
    let line = Line::parse(command, checker.host).unwrap_or_default();
    let (mut slots, mut fixed): (Vec<&Token>, Vec<&Token>) = request
        .tokens
        .iter()
        .partition(|token| review.risk < Risk::Destructive && is_slot(token, command, &line, request));
    // With no telling word of its own it would answer anything.
    if !fixed.iter().any(|token| token.class().is_none_or(|class| class >= Class::Plain)) {
        fixed.append(&mut slots);
    }
    ensure!(fixed.iter().any(|token| token.text.contains(char::is_alphanumeric)), "the request has no telling word");
    let lesson = Lesson {
        id: 0,
        request: request.text.clone(),
        command: command.to_owned(),
        shell: checker.host.shell.name().to_owned(),
        slots: slots.iter().map(|token| value_and_unit(token).0.to_owned()).collect(),
    };
    Ok((lesson, fixed.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" ")))
}

/// `new` as it must be written in place of `old` at `at`. `None` where it might be read as more than text.
fn written(command: &str, at: usize, old: &str, new: &Token) -> Option<String> {
    let (before, after, value) = (&command[..at], &command[at + old.len()..], value_and_unit(new).0);
    let quoting = Quoting::after(before);
    let is_word = before.ends_with(' ') && (after.is_empty() || after.starts_with(' '));
    let opened = before.strip_suffix(['\'', '"']);
    let is_quotation = opened.is_some_and(|it| Quoting::after(it) == Quoting::None) && after.starts_with(['\'', '"']);
    match quoting {
        _ if pattern!(r"^\w[\w.-]*$").is_match(value) => Some(value.to_owned()),
        _ if new.has(Shape::Glob) => pattern!(r"^[\w*?.][\w*?./-]*$").is_match(value).then(|| value.to_owned()),
        // fish reads a backslash otherwise.
        _ if value.contains('\\') => None,
        Quoting::None if is_word => Some(quote_path(value)),
        _ if is_quotation && !value.starts_with(['-', '~']) && !before.contains(" -c ") => Some(quoting.escape(value)),
        _ => None,
    }
}

/// The lesson's command for `request`, if that differs from its own only in the values of slots.
fn adapt(lesson: &Lesson, request: &Request, host: &Host) -> Option<String> {
    let taught =
        Request::read(&lesson.request, host).ok().filter(|taught| taught.tokens.len() == request.tokens.len())?;
    let says_same = |program: &String| lesson.request.contains(program) == request.text.contains(program);
    taught.ruled_out.iter().chain(&request.ruled_out).all(says_same).then_some(())?;
    let mut edits = Vec::new();
    for (old, new) in taught.tokens.iter().zip(&request.tokens).filter(|(old, new)| old.text != new.text) {
        let (value, unit) = value_and_unit(old);
        if lesson.slots.iter().any(|slot| slot == value) {
            let is_alike = value_class(new).is_some()
                && value_class(new) == value_class(old).or(Some(Shape::Name))
                && value_and_unit(new).1.eq_ignore_ascii_case(unit);
            let is_spelled = value_class(new) != Some(Shape::Number) || is_digits(&new.text);
            let format = |token: &Token| VOCABULARY.extension_among(&token.text, "special");
            (is_alike && is_spelled && format(old) == format(new) && !value_and_unit(new).0.is_empty()).then_some(())?;
            for at in places(&lesson.command, value) {
                edits.push((at..at + value.len(), written(&lesson.command, at, value, new)?));
            }
        } else if old.firm || !old.text.eq_ignore_ascii_case(&new.text) || lesson.command.contains(&old.text) {
            return None;
        }
    }
    edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    edits.windows(2).all(|pair| pair[1].0.end <= pair[0].0.start).then_some(())?;
    let mut command = lesson.command.clone();
    edits.into_iter().for_each(|(place, text)| command.replace_range(place, &text));
    Some(command)
}

/// What the user has taught for `request`, checked anew. A database that cannot be read holds no answer up.
pub(super) fn recall(request: &Request, store: &Store, checker: &Checker) -> Option<Candidate> {
    let mut lessons = store.near(&request.text).ok()?;
    let said = request.text.to_lowercase();
    // Reading a request is slow beside this test of its longer words.
    let may_fit = |lesson: &Lesson| {
        let fixed =
            lesson.slots.iter().fold(lesson.request.clone(), |text, slot| text.replace(slot, " ")).to_lowercase();
        fixed.split(|c: char| !c.is_alphanumeric()).all(|word| said.contains(word) || VOCABULARY.is_listed(word))
    };
    lessons.retain(may_fit);
    lessons.sort_by_key(|lesson| lesson.request != request.text);
    lessons.iter().find_map(|lesson| {
        let command = adapt(lesson, request, checker.host)?;
        let is_fish = lesson.shell == Shell::Fish.name();
        let review = checker.review(&if is_fish { command.clone() } else { translate(&command, checker.host.shell) });
        let mut candidate = Candidate::certain(review, Source::Learned);
        candidate.review.trust_teacher();
        let is_safe = command == lesson.command || candidate.review.risk < Risk::Destructive && candidate.is_settled();
        (is_safe && candidate.withheld().is_none()).then_some(candidate)
    })
}

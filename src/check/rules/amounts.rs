//! The sizes, ages, counts and dates of the request must be in the line, in any equal form and the right direction.

use std::cmp::Ordering;

use super::Case;
use crate::check::finding::{Finding, Weight};
use crate::command::find::Expression;
use crate::request::value::{self, DAY, HOUR, MINUTE, Span};
use crate::request::{Class, Request, Shape, Token, Value};
use crate::text::pattern;

/// An amount in the line that is compared with, such as find's `-size +5M`.
struct Bound {
    amount: f64,
    /// How far it may be off, from the rounding of its unit.
    slack: f64,
    direction: Ordering,
}

enum Verdict {
    Present,
    Missing,
    Reversed,
}

pub fn all(case: &Case, findings: &mut Vec<Finding>) {
    let Some(request) = case.request else { return };
    for (at, token) in request.tokens.iter().enumerate().filter(|(_, token)| token.firm) {
        let verdict = match &token.values[0] {
            Value::Size(bytes) => size(*bytes as f64, direction(request, at), case),
            Value::Span(span) => age(*span, direction(request, at), case),
            Value::Spelled(Shape::Number, number) if !token.has(Shape::Quoted) => {
                present(has_count(number, request, at, case))
            }
            Value::Spelled(Shape::Date, date) => {
                present(case.text.contains(&date[..4]) || case.text.contains(&token.text))
            }
            _ => Verdict::Present,
        };
        findings.extend(match verdict {
            Verdict::Present => None,
            Verdict::Missing => {
                Some(Finding::new("missing-value", Weight::Incomplete, format!("it leaves out {}", token.text)))
            }
            Verdict::Reversed => {
                Some(Finding::wrong("reversed", format!("it compares with {} the wrong way round", token.text)))
            }
        });
    }
}

fn present(is_present: bool) -> Verdict {
    if is_present { Verdict::Present } else { Verdict::Missing }
}

/// Whether the request wants more or less than the amount at `at`. For an age, more is older.
fn direction(request: &Request, at: usize) -> Option<Ordering> {
    let says = |token: &Token| match () {
        () if token.is_any(&["over", "atleast", "older", "before", "larger", "bigger"]) => Some(Ordering::Greater),
        () if token.is_any(&["below", "atmost", "newer", "last", "since", "smaller"]) => Some(Ordering::Less),
        () => None,
    };
    let clause =
        || request.tokens[..at].iter().rev().take_while(|token| !token.firm && !token.is_any(&["and", "then"])).take(5);
    let after = request.tokens.get(at + 1).filter(|token| token.is_any(&["atleast", "atmost"])).and_then(says);
    let stated = after.or_else(|| clause().take(2).find_map(says));
    let is_negated = clause()
        .any(|token| token.class() == Some(Class::Negation) || token.is_any(&["untouched", "unmodified", "unchanged"]));
    match stated {
        // "Not touched in over a year" is still about old files.
        Some(Ordering::Greater)
            if is_negated && request.tokens[at].has(Shape::Span) && !clause().any(|it| it.is("older")) =>
        {
            stated
        }
        Some(stated) if is_negated => Some(stated.reverse()),
        None if is_negated
            && request.tokens[at].has(Shape::Span)
            && clause().next().is_some_and(|it| it.is_any(&["in", "for"])) =>
        {
            Some(Ordering::Greater)
        }
        _ => stated,
    }
}

/// find's tests among `names`, each with its unit and sign.
fn find_bounds(case: &Case, unit: impl Fn(&str, &str) -> Option<f64>) -> Vec<Bound> {
    let mut bounds = Vec::new();
    for call in case.calls_of(&["find"]) {
        let primaries = Expression::read(call.arguments()).primaries;
        for (at, primary) in primaries.iter().enumerate() {
            let found = primary.value.and_then(|word| pattern!(r"^([+-]?)([\d.]+)(\w*)$").captures(&word.text));
            let Some((unit, found)) = found.and_then(|found| Some((unit(primary.name(), &found[3])?, found))) else {
                continue;
            };
            let sign = (&found[1] == "+").cmp(&(&found[1] == "-"));
            let direction =
                if at > 0 && matches!(primaries[at - 1].name(), "!" | "-not") { sign.reverse() } else { sign };
            bounds.push(Bound { amount: found[2].parse().unwrap_or(0.0) * unit, slack: unit, direction });
        }
    }
    bounds
}

fn judge(bounds: &[Bound], is_equal: impl Fn(&Bound) -> bool, wanted: Option<Ordering>) -> Verdict {
    let equal = bounds.iter().filter(|bound| is_equal(bound));
    match equal.map(|bound| wanted.is_none_or(|wanted| wanted == bound.direction)).max() {
        None => Verdict::Missing,
        Some(true) => Verdict::Present,
        Some(false) => Verdict::Reversed,
    }
}

/// Each number in the line, with the letters that follow it.
fn numbers<'a>(case: &'a Case) -> impl Iterator<Item = (f64, String)> + 'a {
    let found = pattern!(r"(\d+(?:\.\d+)?)[ .]?([A-Za-z]*)").captures_iter(case.text);
    found.filter_map(|found| Some((found[1].parse().ok()?, found[2].to_lowercase())))
}

fn size(bytes: f64, wanted: Option<Ordering>, case: &Case) -> Verdict {
    // A megabyte may be a million bytes, or 1024 times 1024.
    let is_close = |amount: f64| (0.92..=1.001).contains(&(amount / bytes));
    let unit = |name: &str, unit: &str| match unit {
        _ if name != "-size" => None,
        "" | "b" => Some(512.0),
        "c" => Some(1.0),
        unit => value::size(1.0, &unit.to_lowercase()).map(|bytes| bytes as f64),
    };
    let bounds = find_bounds(case, unit);
    if !bounds.is_empty() {
        let is_equal = |bound: &Bound| {
            let is_off_by_one = bound.amount >= 4.0 * bound.slack && (bound.amount - bytes).abs() <= bound.slack;
            is_close(bound.amount) || is_off_by_one
        };
        return judge(&bounds, is_equal, wanted);
    }
    let has_size = numbers(case).any(|(amount, unit)| match value::size(amount, &unit) {
        Some(stated) if is_close(stated as f64) => true,
        Some(stated) => numbers(case).any(|(count, _)| case.line.runs("dd") && is_close(count * stated as f64)),
        // These read a bare number as bytes or lines.
        None if case
            .calls_of(&["split", "head", "tail", "truncate", "fallocate"])
            .any(|call| call.piped_from.is_none()) =>
        {
            is_close(amount) || case.text.contains("-c +") && is_close(amount - 1.0)
        }
        None => (0..4).any(|power| is_close(amount * 1024_f64.powi(power))),
    });
    present(has_size)
}

fn age(span: Span, wanted: Option<Ordering>, case: &Case) -> Verdict {
    let seconds = span.seconds as f64;
    let unit = |name: &str, _: &str| match name {
        "-mtime" | "-atime" | "-ctime" => Some(DAY as f64),
        "-mmin" | "-amin" | "-cmin" => Some(MINUTE as f64),
        _ => None,
    };
    let is_close = |amount: f64| {
        (amount - seconds).abs() <= if matches!(span.unit, "month" | "year") { 0.07 * seconds } else { 0.0 }
    };
    let mut bounds = find_bounds(case, unit);
    for bound in bounds.iter_mut().filter(|bound| bound.amount == 0.0 && bound.direction.is_eq()) {
        (bound.amount, bound.direction) = (bound.slack, Ordering::Less);
    }
    if !bounds.is_empty() {
        // `+29` is "30 days or more", and `-8` takes in the whole seventh day.
        let is_equal = |bound: &Bound| {
            is_close(bound.amount)
                || is_close(bound.amount + if bound.direction.is_gt() { bound.slack } else { -bound.slack })
        };
        return judge(&bounds, is_equal, wanted);
    }
    let has_amount = numbers(case).any(|(amount, unit)| match value::span(amount, &unit) {
        Some(stated) => is_close(stated.seconds as f64),
        None if case.calls_of(&["sleep", "timeout", "watch"]).next().is_some() && !case.text.contains("((") => {
            is_close(amount)
        }
        None => {
            [0.001, 1.0, MINUTE as f64, HOUR as f64, DAY as f64].iter().any(|unit| is_close(amount * unit))
                || amount == span.amount
        }
    });
    let has_word = span.amount == 1.0 && (case.text.contains(span.unit) || case.text.contains("* *"))
        || span.seconds == DAY && case.text.contains("yesterday");
    let is_recent = pattern!(r#"(! |-not )?(--since|--after|-newer[acm]t|--until|--before)"#)
        .captures_iter(case.text)
        .map(|found| found.get(1).is_none() != matches!(&found[2], "--until" | "--before"));
    let directions: Vec<Ordering> =
        is_recent.map(|is_recent| if is_recent { Ordering::Less } else { Ordering::Greater }).collect();
    match wanted {
        _ if !has_amount && !has_word => Verdict::Missing,
        Some(wanted) if !directions.is_empty() && !directions.contains(&wanted) => Verdict::Reversed,
        _ => Verdict::Present,
    }
}

fn has_count(number: &str, request: &Request, at: usize, case: &Case) -> bool {
    let Ok(count) = number.parse::<f64>() else { return true };
    let digits = pattern!(r"\d+(?:\.\d+)?|\d+")
        .find_iter(case.text)
        .flat_map(|found| found.as_str().split('.').chain([found.as_str()]));
    let stated: Vec<f64> = digits.filter_map(|digits| digits.parse().ok()).collect();
    let has = |wanted: f64| stated.contains(&wanted);
    let before = |offset: usize| request.tokens.get(at.checked_sub(offset)?);
    let is_after = |words: &[&str]| before(1).is_some_and(|token| token.is_any(words));
    let is_typed_as_word = !request.tokens[at].text.starts_with(char::is_numeric);
    let line = case.line;
    if has(count) {
        return true;
    } else if is_after(&["port"]) {
        let service = [
            (22.0, "ssh"),
            (22.0, "scp"),
            (80.0, "http"),
            (80.0, "curl "),
            (80.0, "wget "),
            (443.0, "https"),
            (8000.0, "http.server"),
            (53.0, "domain"),
        ];
        return service.iter().any(|(port, name)| *port == count && case.text.contains(name));
    }
    let names_column = is_after(&["column"]) || request.tokens[at..].iter().take(4).any(|token| token.is("column"));
    if names_column
        && count > 1.0
        && !case.text.contains("-f1-")
        && case.calls_of(&["cut"]).next().is_some()
        && !case.text.contains(['[', '$'])
    {
        return false;
    }
    // A header, a total or counting from 0 moves the number by one.
    let has_extra_line = line.calls.iter().any(|call| {
        call.is_any(&["ps", "du", "df", "top", "lsof", "docker"])
            || call.program == "ls" && call.args.has_any(&["-l"])
            || call.program == "wc"
    });
    let is_shifted = pattern!(r"\+\d|NR|\[\d|~\d|\^|\{\d|depth|[<>]|-[gl][te] |\dd\b|seq|\.csv").is_match(case.text);
    let others = request
        .tokens
        .iter()
        .filter_map(|token| token.value(Shape::Number).and_then(|value| token.spelling(value).parse::<f64>().ok()));
    let is_range_end =
        others.filter(|other| *other != count && has(*other)).any(|other| has((other - count).abs() + 1.0));
    let is_default = count == 10.0
        && line
            .calls
            .iter()
            .any(|call| call.is_any(&["head", "tail"]) && call.args.options.iter().all(|it| it.name == "-f"));
    let is_symbolic = case.calls_of(&["chmod"]).any(|call| call.argument_text().contains('='))
        || case.text.matches('^').count() as f64 == count
        || count == 9.0 && case.text.contains("KILL");
    let is_aside = count <= 1.0
        || is_typed_as_word
            && count <= 4.0
            && stated.is_empty()
            && !is_after(&["top", "first", "last"])
            && !request.tokens[at].text.ends_with(['d', 'h']);
    let is_scaled = request.tokens.get(at + 1).is_some_and(|next| next.is("percent")) && has(count / 100.0);
    has(count + 1.0) && (has_extra_line || is_shifted)
        || has(count - 1.0) && is_shifted
        || is_range_end
        || is_default
        || is_symbolic
        || is_aside
        || is_scaled
}

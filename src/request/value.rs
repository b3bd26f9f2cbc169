//! The typed values of a request, and how each is spelled.

use serde::Deserialize;

use super::split::Piece;
use super::vocabulary::VOCABULARY;
use crate::text::pattern;

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A value that is its own text.
    Text(Shape),
    /// A value with a standard spelling: `3` for "third", `~` for "home folder", an ISO date, `HH:MM`.
    Spelled(Shape, String),
    /// Extensions.
    Kind(Vec<String>),
    /// Bytes, in powers of 1024.
    Size(u64),
    Span(Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    File,
    Folder,
    /// A file or a folder: nothing tells which.
    Path,
    /// "here", "this folder".
    Here,
    Glob,
    Kind,
    Size,
    Span,
    Number,
    /// The position of a column that the request names by its header.
    Column,
    /// A key of the JSON file that the request names.
    Key,
    Date,
    Clock,
    Url,
    /// `host:path`.
    Remote,
    Host,
    Quoted,
    /// Not English, and none of the others: `v1.2`, `my_var`, `nginx:alpine`.
    Name,
    /// An ordinary word, which is a value only where its place says so.
    Word,
}

impl Shape {
    pub const COUNT: usize = Self::Word as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub amount: f64,
    pub unit: &'static str,
    pub seconds: u64,
}

impl Value {
    pub fn is_wider_kind_than(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Kind(own), Self::Kind(others))
            if own.len() > others.len() && others.iter().all(|extension| own.contains(extension)))
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Text(shape) | Self::Spelled(shape, _) => *shape,
            Self::Kind(_) => Shape::Kind,
            Self::Size(_) => Shape::Size,
            Self::Span(_) => Shape::Span,
        }
    }
}

const SIZE_UNITS: [(&str, u32); 5] = [
    ("b byte bytes", 0),
    ("k kb kib kbs kilobyte kilobytes kibibyte kibibytes", 1),
    ("m mb mib mbs meg megs megabyte megabytes mebibyte mebibytes", 2),
    ("g gb gib gbs gig gigs gigabyte gigabytes gibibyte gibibytes", 3),
    ("t tb tib terabyte terabytes", 4),
];
const SPAN_UNITS: [(&str, u64); 7] = [
    ("second seconds s sec secs", 1),
    ("minute minutes min mins m", MINUTE),
    ("hour hours h hr hrs", HOUR),
    ("day days d", DAY),
    ("week weeks w wk wks", 7 * DAY),
    ("month months mo", 30 * DAY),
    ("year years y yr yrs", 365 * DAY),
];
const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety hundred";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth \
    sixteenth seventeenth eighteenth nineteenth twentieth";
const MONTHS: &str = "january february march april may june july august september october november december";

fn position(list: &str, word: &str) -> Option<usize> {
    list.contains(word).then(|| list.split(' ').position(|listed| listed == word))?
}

fn is_numeral(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

pub fn number(word: &str) -> Option<f64> {
    if is_numeral(word) {
        let digits = pattern!(r"^(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(?:st|nd|rd|th)?$").captures(word)?;
        return digits[1].replace(',', "").parse().ok();
    }
    let tens = |word| position(TENS, word).map(|at| 20 + 10 * at);
    let compound = || word.split_once('-').and_then(|(ten, unit)| Some(tens(ten)? + position(NUMBER_WORDS, unit)?));
    let ordinal = || position(ORDINALS, word).map(|at| at + 1);
    let named = position(NUMBER_WORDS, word).or_else(|| tens(word)).or_else(compound).or_else(ordinal);
    named.or((word == "dozen").then_some(12)).or((word == "thousand").then_some(1000)).map(|number| number as f64)
}

pub fn size(amount: f64, unit: &str) -> Option<u64> {
    let (_, power) = SIZE_UNITS.iter().find(|(names, _)| position(names, unit).is_some())?;
    Some((amount * 1024_u64.pow(*power) as f64).round() as u64)
}

pub fn span(amount: f64, unit: &str) -> Option<Span> {
    let (names, seconds) = SPAN_UNITS.iter().find(|(names, _)| position(names, unit).is_some())?;
    Some(Span { amount, unit: names.split(' ').next()?, seconds: (amount * *seconds as f64).round() as u64 })
}

/// The size, span, date or time of day that `pieces` open with, and how many of them it takes.
pub(super) fn measure(pieces: &[Piece], previous: &str) -> Option<(Value, usize)> {
    let word = |at: usize| pieces.get(at).map_or("", |piece| piece.lower.as_str());
    let with_unit = |amount: f64, unit: &str| {
        let is_time = unit == "m" && (matches!(previous, "last" | "past" | "every" | "for") || word(1) == "ago");
        size(amount, unit).filter(|_| !is_time).map(Value::Size).or_else(|| span(amount, unit).map(Value::Span))
    };
    if let Some(found) = date(pieces).or_else(|| clock(word(0), word(1))) {
        return Some(found);
    }
    if is_numeral(word(0))
        && let Some(joined) = pattern!(r"^(\d+(?:\.\d+)?)-?([a-z]+)$").captures(word(0))
    {
        // "404s" are responses, and "4096-bit" is a number.
        if pattern!(r"^[45]0\ds$|-bit$").is_match(word(0)) && previous != "for" {
            return Some((Value::Spelled(Shape::Number, joined[1].to_owned()), 1));
        }
        return Some((with_unit(joined[1].parse().ok()?, &joined[2])?, 1));
    }
    let (amount, length) = match (word(0), word(1)) {
        ("half", "a" | "an") => (0.5, 2),
        ("a" | "an", unit) if unit.len() > 2 => (1.0, 1),
        ("quarter", "of") if matches!(word(2), "a" | "an") => (0.25, 3),
        ("quarter", "hour") => (0.25, 1),
        (whole, "and") if word(2) == "a" && word(3) == "half" => (number(whole)? + 0.5, 4),
        ("couple", "of") => (2.0, 2),
        // "last week" and "past hour" have no number.
        (unit, _) if matches!(previous, "last" | "past" | "this") && unit.len() > 2 && !unit.ends_with('s') => {
            if let Some(span) = span(1.0, unit).filter(|span| span.seconds > 1) {
                return Some((Value::Span(span), 1));
            }
            (number(unit)?, 1)
        }
        (first, _) if position(ORDINALS, first).is_none() => (number(first)?, 1),
        _ => return None,
    };
    let value = with_unit(amount, word(length)).filter(|value| *value != Value::Size(0))?;
    Some((value, length + 1))
}

fn date(pieces: &[Piece]) -> Option<(Value, usize)> {
    let spelled = |text: String, length| Some((Value::Spelled(Shape::Date, text), length));
    pieces.iter().take(5).any(|piece| is_numeral(&piece.text)).then_some(())?;
    if pattern!(r"^\d{4}[-/]\d\d[-/]\d\d$").is_match(&pieces[0].text) {
        return spelled(pieces[0].text.replace('/', "-"), 1);
    }
    let kept = pieces.iter().zip(1..).take(5).filter(|(piece, at)| *at == 1 || !matches!(&*piece.lower, "," | "of"));
    let words: Vec<(&str, usize)> = kept.map(|(piece, length)| (piece.lower.as_str(), length)).collect();
    let month = |word: &str| MONTHS.split(' ').position(|name| word.len() >= 3 && name.starts_with(word));
    let day = |word: &str| number(word).filter(|day| (1.0..=31.0).contains(day) && word.starts_with(char::is_numeric));
    let [(first, _), (second, length), rest @ ..] = words.as_slice() else { return None };
    let (month, day) = month(first).zip(day(second)).or_else(|| month(second).zip(day(first)))?;
    let year = rest.first().filter(|(year, _)| pattern!(r"^(19|20)\d\d$").is_match(year));
    let (year, length) =
        year.map_or_else(|| (jiff::ZonedDateTime::now().year().to_string(), *length), |it| (it.0.into(), it.1));
    spelled(format!("{year}-{:02}-{day:02}", month + 1), length)
}

fn clock(word: &str, next: &str) -> Option<(Value, usize)> {
    let spelled =
        |hour: u32, minute: &str, length| (Value::Spelled(Shape::Clock, format!("{hour:02}:{minute}")), length);
    match word {
        "midnight" => return Some(spelled(0, "00", 1)),
        "noon" | "midday" => return Some(spelled(12, "00", 1)),
        _ if !is_numeral(word) => return None,
        _ => {}
    }
    let found = pattern!(r"^([01]?\d|2[0-3])(?::([0-5]\d))?([ap]m)?$").captures(word)?;
    let separate = found.get(3).is_none() && matches!(next, "am" | "pm");
    let half = found.get(3).map(|half| half.as_str()).or(separate.then_some(next));
    let minute = found.get(2).map(|minute| minute.as_str()).or(half.and(Some("00")))?;
    let hour: u32 = found[1].parse().ok()?;
    let hour = half.map_or(hour, |half| hour % 12 + if half == "pm" { 12 } else { 0 });
    Some(spelled(hour, minute, 1 + usize::from(separate)))
}

/// What `text` is by its spelling alone. `None` for an ordinary word.
pub(super) fn by_spelling(text: &str) -> Option<Value> {
    if !text.is_empty() && text != "localhost" && text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let is = |regex: &regex::Regex| regex.is_match(text);
    let extension = text.strip_prefix("*.").filter(|rest| rest.chars().all(|c| c.is_alphanumeric() || c == '.'));
    let shape = if is(pattern!(r"^[a-z][a-z0-9+]*://")) {
        Shape::Url
    } else if is(pattern!(r"^(?:[\w.-]+@[\w.-]+:(?:$|\D)|[\w.-]+:[/~])")) {
        Shape::Remote
    } else if let Some(extension) = extension.filter(|extension| !extension.is_empty()) {
        return Some(Value::Kind(vec![extension.to_owned()]));
    } else if is(pattern!(r"^[\w.+-]+@[\w.-]+$|^\d{1,3}(?:\.\d{1,3}){3}(?:/\d\d?|:\d+)?$|^localhost(?::\d+)?$")) {
        Shape::Host
    } else if let Some(found) = pattern!(DOMAIN).captures(text) {
        if found.get(1).is_some() { Shape::Url } else { Shape::Host }
    } else if is(pattern!(r"^[^^$\\|(]*[*?]")) && text != "?" {
        Shape::Glob
    } else if is(pattern!(r"^(?:~|\.|\.\.|\$HOME)$|/\.{0,2}$")) {
        Shape::Folder
    } else if is(pattern!(r"^[^=:^$\\|]*[\w\])]\.(?:7z|[A-Za-z][A-Za-z0-9]{0,9}|[a-z]+\.\d)$"))
        && !is_abbreviation(text)
    {
        Shape::File
    } else if is(pattern!(r"^[^=:^\\|]*/|^\.[A-Za-z_]")) {
        Shape::Path
    } else if is(pattern!(r"^[\p{L}]+(?:['’-][\p{L}]+)*['’]?$|^[<>]=?$|^[&,;]$")) {
        return None;
    } else {
        Shape::Name
    };
    Some(Value::Text(shape))
}

const DOMAIN: &str = concat!(
    r"^(?:(?:[a-zA-Z0-9-]+\.)+(?:com|org|net|io|dev|edu|gov|co|ai|app|local|lan|internal|test|example|uk|de|eu|me|info)",
    r"|localhost|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(/\S*)?$",
);

fn is_abbreviation(text: &str) -> bool {
    matches!(text.to_lowercase().as_str(), "e.g" | "i.e" | "a.m" | "p.m" | "node.js")
}

/// The kind of file that an ordinary word or `.ext` names.
pub(super) fn kind(word: &str) -> Option<Value> {
    let extensions = match word.strip_prefix('.') {
        Some(extension) if extension.starts_with("env.") => None,
        Some(extension) => {
            VOCABULARY.kind(&extension.rsplit('.').next()?.to_lowercase()).map(|_| vec![extension.to_owned()])
        }
        None => VOCABULARY.kind(word).or_else(|| VOCABULARY.kind(word.strip_suffix('s')?)).map(<[String]>::to_vec),
    };
    extensions.map(Value::Kind)
}

//! Writing a slot's values into a command: the `|filters` of `docs/recipes.md`, and quoting.

use std::path::Path;

use anyhow::{Result, bail};

use super::fill::Item;
use super::format::SlotType;
use crate::command::{Quoting, quote_path};
use crate::host::Host;
use crate::request::table::Table;
use crate::request::value::{DAY, HOUR, MINUTE, Span};
use crate::request::{Shape, VOCABULARY, Value};
use crate::text::pattern;

/// How a value's text is to be quoted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Text,
    Path,
    /// A path whose wildcards the shell expands.
    Glob,
    /// Shell text already.
    Code,
    Blank,
}

struct Entry {
    text: String,
    value: Option<Value>,
    role: Role,
}

pub struct Values(Vec<Entry>);

#[derive(Debug)]
pub struct Filter {
    name: String,
    argument: String,
}

const NAMES: &str = "bytes iec below seconds minutes hours days short older newer cron hour minute plus stem base parent \
    bare slash ext anywhere subtree delimiter first_row text pattern literal sed sed_to string upper lower wrap join \
    each any";

impl Values {
    pub fn of(items: &[Item], rules: &SlotType) -> Self {
        let entries = items.iter().flat_map(|item| {
            let texts = match &item.value {
                Value::Kind(extensions) if rules.takes.as_ref().is_some_and(|takes| takes.contains(&Shape::Kind)) => {
                    // The shell fails on a pattern that matches nothing, so it gets only the usual extension.
                    extensions
                        .iter()
                        .take(if rules.path { 1 } else { usize::MAX })
                        .map(|it| format!("*.{it}"))
                        .collect()
                }
                Value::Size(bytes) => vec![whole_units(*bytes, ["c", "k", "M", "G"])],
                Value::Span(span) => {
                    vec![format!("{} {}{}", span.amount, span.unit, if span.amount == 1.0 { "" } else { "s" })]
                }
                _ => vec![item.text.clone()],
            };
            let role = match item.value.shape() {
                _ if rules.verbatim && !matches!(item.value.shape(), Shape::File | Shape::Path) => Role::Code,
                Shape::Glob | Shape::Kind if rules.path => Role::Glob,
                _ if rules.path || rules.verbatim => Role::Path,
                _ => Role::Text,
            };
            texts.into_iter().map(move |text| Entry { text, value: Some(item.value.clone()), role })
        });
        let mut entries: Vec<Entry> = entries.collect();
        for entry in entries.iter_mut().filter(|entry| matches!(entry.role, Role::Path | Role::Glob)) {
            entry.text = pattern!(r"^\$HOME(/|$)").replace(&entry.text, "~$1").into_owned();
        }
        // A script here is run by its path.
        for entry in
            entries.iter_mut().filter(|it| rules.verbatim && it.role == Role::Path && !it.text.contains(['/', ' ']))
        {
            entry.text.insert_str(0, "./");
        }
        entries
            .iter_mut()
            .filter(|it| rules.verbatim && it.text.contains(' '))
            .for_each(|entry| entry.role = Role::Code);
        Self(entries)
    }

    /// A template's own default.
    pub fn written(text: &str) -> Self {
        Self(vec![Entry { text: text.to_owned(), value: None, role: Role::Code }])
    }

    pub fn blank(marker: &str) -> Self {
        Self(vec![Entry { text: marker.to_owned(), value: None, role: Role::Blank }])
    }

    pub fn into_shell(self, quoting: Quoting) -> String {
        self.0.iter().map(|entry| entry.to_shell(quoting)).collect::<Vec<_>>().join(" ")
    }
}

impl Entry {
    fn to_shell(&self, quoting: Quoting) -> String {
        match (self.role, quoting) {
            (Role::Blank, _) | (Role::Code, Quoting::None) => self.text.clone(),
            (Role::Path, _) => quoting.escape_path(&self.text),
            (Role::Glob, Quoting::None) => quote_around_wildcards(&self.text),
            _ => quoting.escape(&self.text),
        }
    }

    /// Whether it comes from a word such as "photos", whose files may end in `.JPG`.
    fn is_recorded(&self) -> bool {
        matches!(&self.value, Some(Value::Kind(extensions)) if extensions.len() > 1)
            && VOCABULARY.extension_among(&self.text, "recorded").is_some()
    }

    fn span(&self) -> Option<Span> {
        if let Some(Value::Span(span)) = self.value { Some(span) } else { None }
    }

    fn bytes(&self) -> Option<u64> {
        if let Some(Value::Size(bytes)) = self.value { Some(bytes) } else { None }
    }
}

fn quote_around_wildcards(glob: &str) -> String {
    let mut copied = 0;
    let mut quoted = String::new();
    let literal = |text: &str, first: bool| match text {
        "" => String::new(),
        _ if first => quote_path(text),
        _ => Quoting::None.escape(text),
    };
    for wildcard in pattern!(r"[*?]+|\[[\w!-]+\]").find_iter(glob) {
        quoted += &(literal(&glob[copied..wildcard.start()], copied == 0) + wildcard.as_str());
        copied = wildcard.end();
    }
    quoted + &literal(&glob[copied..], copied == 0)
}

/// `bytes` in the largest of the four `units`, each 1024 times the last, that counts it exactly.
fn whole_units(bytes: u64, units: [&str; 4]) -> String {
    let power = (bytes.trailing_zeros() / 10).min(3) * u32::from(bytes > 0);
    format!("{}{}", bytes >> (10 * power), units[power as usize])
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, argument) = text.split_once(':').unwrap_or((text, ""));
        if !NAMES.split_whitespace().any(|known| known == name) {
            bail!("{name:?} is no known filter");
        }
        Ok(Self { name: name.to_owned(), argument: argument.to_owned() })
    }

    pub fn apply(&self, values: &mut Values, host: &Host) {
        let argument = self.argument.as_str();
        let prefixed = |values: &Values| -> Vec<String> {
            let prefix = |entry: &Entry| {
                if entry.is_recorded() { argument.replace("-name ", "-iname ") } else { argument.into() }
            };
            values.0.iter().map(|entry| prefix(entry) + &entry.to_shell(Quoting::None)).collect()
        };
        let joined = match self.name.as_str() {
            "join" => {
                let separator = if argument == "or" { "|" } else { argument };
                let text = values.0.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(separator);
                Entry {
                    text,
                    value: None,
                    role: if values.0[0].role == Role::Blank { Role::Blank } else { Role::Text },
                }
            }
            "any" if values.0.len() > 1 => code(format!(r"\( {} \)", prefixed(values).join(" -o "))),
            "each" | "any" => code(prefixed(values).join(" ")),
            _ => return values.0.iter_mut().for_each(|entry| self.apply_to(entry, host)),
        };
        values.0 = vec![joined];
    }

    fn apply_to(&self, entry: &mut Entry, host: &Host) {
        let table = || Table::of(&host.resolve(&entry.text));
        let (text, role) = match self.name.as_str() {
            "delimiter" => (table().delimiter.to_string().replace('\t', r"\t"), Role::Text),
            "first_row" => (if table().has_header { "2" } else { "1" }.to_owned(), Role::Text),
            "older" | "newer" => (self.age(entry), Role::Code),
            _ if entry.role == Role::Blank => return,
            "stem" | "base" | "parent" | "bare" | "slash" => (self.path(&entry.text), entry.role),
            _ => (self.measure(entry).unwrap_or_else(|| self.text(entry)), Role::Text),
        };
        (entry.text, entry.role) = (text, role);
    }

    /// find's test for an age. The argument is the time's letter: m, a or c.
    fn age(&self, entry: &Entry) -> String {
        let sign = if self.name == "older" { '+' } else { '-' };
        match entry.span().map(|span| span.seconds) {
            // `-mtime +1` means two days or more, which is too far from "a day".
            Some(seconds) if seconds % DAY != 0 || seconds == DAY && sign == '+' => {
                format!("-{}min {sign}{}", self.argument, seconds.div_ceil(MINUTE))
            }
            Some(seconds) => format!("-{}time {sign}{}", self.argument, seconds / DAY),
            None => format!("-{}time {sign}{}", self.argument, entry.text),
        }
    }

    fn path(&self, text: &str) -> String {
        let bare = Some(text.trim_end_matches('/')).filter(|bare| !bare.is_empty()).unwrap_or(text);
        match self.name.as_str() {
            "stem" => pattern!(r"([^/])(?:\.tar)?\.\w+$").replace(bare, "$1").into_owned(),
            "base" => bare.rsplit('/').next().unwrap_or(bare).to_owned(),
            "parent" => {
                Path::new(bare).parent().and_then(Path::to_str).filter(|it| !it.is_empty()).unwrap_or(".").into()
            }
            "slash" => format!("{}/", text.trim_end_matches('/')),
            _ => bare.strip_prefix("./").unwrap_or(bare).to_owned(),
        }
    }

    fn measure(&self, entry: &Entry) -> Option<String> {
        let in_units = |unit: u64| Some(entry.span()?.seconds.div_ceil(unit).to_string());
        let clock = |part: usize| Some(entry.text.split(':').nth(part)?.parse::<u32>().ok()?.to_string());
        match self.name.as_str() {
            "bytes" => Some(entry.bytes()?.to_string()),
            "iec" => Some(whole_units(entry.bytes()?, ["", "K", "M", "G"])),
            // find rounds sizes up to the unit, so that `-size -1M` matches only empty files.
            "below" => entry
                .bytes()
                .map(|bytes| if bytes % (1 << 20) == 0 { format!("{}k", bytes >> 10) } else { format!("{bytes}c") }),
            "seconds" => in_units(1),
            "minutes" => in_units(MINUTE),
            "hours" => in_units(HOUR),
            "days" => in_units(DAY),
            "short" => {
                let seconds = entry.span()?.seconds;
                let (unit, letter) =
                    [(HOUR, 'h'), (MINUTE, 'm'), (1, 's')].into_iter().find(|(unit, _)| seconds % unit == 0)?;
                Some(format!("{}{letter}", seconds / unit))
            }
            "cron" => Some(match entry.span()?.seconds {
                ..=MINUTE => "* * * * *".to_owned(),
                HOUR => "0 * * * *".to_owned(),
                DAY => "0 0 * * *".to_owned(),
                seconds @ ..HOUR => format!("*/{} * * * *", seconds / MINUTE),
                seconds @ ..DAY => format!("0 */{} * * *", seconds / HOUR),
                seconds => format!("0 0 */{} * *", seconds / DAY),
            }),
            "hour" => clock(0),
            "minute" => clock(1),
            "plus" => Some(entry.text.parse::<i64>().ok()?.checked_add(self.argument.parse().ok()?)?.to_string()),
            _ => None,
        }
    }

    fn text(&self, entry: &Entry) -> String {
        let text = entry.text.as_str();
        let escaped = |text: &str, special: &str| -> String {
            text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
        };
        let literal = || pattern!("^-").replace(&escaped(text, r"\.[*^$"), "[-]").into_owned();
        let is_regex = pattern!(r"^\^|[^\d\s]\$$|\.[*+]|\\[wsb.|]|\[\^?\w-\w|\[\[:").is_match(text);
        let separator = if self.argument.is_empty() { "/" } else { &self.argument };
        let folder = text.trim_start_matches("./").trim_end_matches('/');
        match self.name.as_str() {
            "ext" => text.rsplit('.').next().unwrap_or(text).to_owned(),
            "anywhere" if text.contains(['*', '?']) => text.to_owned(),
            "anywhere" => format!("*{text}*"),
            "subtree" if text.starts_with('/') => format!("{folder}/*"),
            "subtree" => format!("*/{folder}/*"),
            "pattern" if is_regex && self.argument == "e" => text.to_owned(),
            "pattern" if is_regex => basic_regex(text),
            "pattern" if self.argument == "e" => escaped(&literal(), "+?|(){}"),
            "pattern" | "literal" => literal(),
            "sed" if is_regex => escaped(text, separator),
            "sed" => escaped(&literal(), separator),
            "sed_to" => escaped(text, &format!("\\&{separator}")),
            "string" => escaped(text, "\\\""),
            "upper" => text.to_uppercase(),
            "lower" => text.to_lowercase(),
            "wrap" => self.argument.replacen('%', text, 1),
            _ => text.to_owned(),
        }
    }
}

/// People write extended regular expressions, and grep wants their operators escaped. A basic one stays as it is.
fn basic_regex(regex: &str) -> String {
    if pattern!(r"\\[+?|(){]").is_match(regex) {
        return regex.to_owned();
    }
    let escape = |found: &regex::Captures| format!("{}{}", if found[0].len() == 1 { "\\" } else { "" }, &found[0]);
    pattern!(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|[+?|(){}]").replace_all(regex, escape).into_owned()
}

fn code(text: String) -> Entry {
    Entry { text, value: None, role: Role::Code }
}

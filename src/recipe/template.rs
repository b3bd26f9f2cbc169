//! A recipe's command: POSIX shell text with `{slots}` and `{+holes}`.

use anyhow::{Context, Result, ensure};

use super::fill::Item;
use super::filter::{Filter, Values};
use super::slot::{Scope, Slot};
use crate::command::Quoting;
use crate::host::Host;
use crate::text::pattern;

/// Each may double a value's length.
const MAX_FILTERS: usize = 6;

#[derive(Debug)]
pub struct SlotPart {
    pub slot: Slot,
    /// Shell text for when the request has no value. `10/1` is 1 for a request in the singular.
    pub default: Option<String>,
    filters: Vec<Filter>,
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    Slot(SlotPart),
    /// A hole with a default takes one addition, in its place. One without takes any number.
    Hole {
        name: String,
        default: Option<String>,
    },
}

#[derive(Debug, Default)]
pub struct Template(pub Box<[Part]>);

/// What a request gives a template.
pub trait Supply {
    fn items(&self, slot: &str) -> Option<&[Item]>;
    /// Appends the additions to `hole`, and says whether there were any.
    fn write_hole(&self, hole: &str, output: &mut Output) -> bool;
}

/// A command being written.
pub struct Output<'a> {
    pub text: String,
    pub blanks: Vec<String>,
    pub host: &'a Host,
    pub singular: bool,
}

impl Template {
    /// Braces that name no slot, as in `{}` and `{print $1}`, are shell text.
    pub fn parse(text: &str, scope: &Scope) -> Result<Self> {
        let mut parts = Vec::new();
        let mut copied = 0;
        for found in pattern!(r"\{(\+)?([A-Za-z_]+\d*)(?:=([^{}|]*))?((?:\|[^{}|]+)*)\}").captures_iter(text) {
            let whole = found.get_match();
            // `${FILE}` is the shell's, and `%{NAME}` a program's.
            let is_meant = |name: &str| {
                (found.get(1).is_some() || scope.kind(name).is_some())
                    && !text[..whole.start()].ends_with(['$', '%', '{'])
            };
            let lower = found[2].to_lowercase();
            ensure!(
                lower == found[2] || !is_meant(&lower),
                "{} needs lower case, or a space after its brace if it is shell text",
                &found[0]
            );
            let default = found.get(3).map(|default| default.as_str().to_owned());
            let part = match scope.slot(&found[2]) {
                _ if found.get(1).is_some() => Part::Hole { name: found[2].to_owned(), default },
                Some(slot) => {
                    ensure!(found[4].matches('|').count() <= MAX_FILTERS, "a slot has over {MAX_FILTERS} filters");
                    let filters = found[4].split('|').skip(1).map(Filter::parse).collect::<Result<_>>();
                    Part::Slot(SlotPart { slot, default, filters: filters.with_context(|| format!("in {text:?}"))? })
                }
                None => continue,
            };
            parts.extend([Part::Text(text[copied..whole.start()].to_owned()), part]);
            copied = whole.end();
        }
        parts.push(Part::Text(text[copied..].to_owned()));
        Ok(Self(parts.into()))
    }

    pub fn slots(&self) -> impl Iterator<Item = &SlotPart> {
        self.0.iter().filter_map(|part| if let Part::Slot(slot) = part { Some(slot) } else { None })
    }

    /// Whether the template has the hole `name`, and if so whether it takes only one addition.
    pub fn hole(&self, name: &str) -> Option<bool> {
        self.0.iter().find_map(|part| match part {
            Part::Hole { name: own, default } if own == name => Some(default.is_some()),
            _ => None,
        })
    }

    /// The words of its own text, which include the programs that it runs.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let texts = self.0.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        texts.flat_map(|text| text.split([' ', '(', '|', ';'])).filter(|word| word.starts_with(char::is_alphabetic))
    }

    pub fn write(&self, supply: &dyn Supply, output: &mut Output) {
        let mut after_nothing = false;
        for part in &self.0 {
            let before = output.text.len();
            match part {
                // A slot or hole that gave nothing leaves no double space.
                Part::Text(text) if after_nothing && (output.text.is_empty() || output.text.ends_with(' ')) => {
                    output.text.push_str(text.strip_prefix(' ').unwrap_or(text));
                }
                Part::Text(text) => output.text.push_str(text),
                Part::Slot(slot) => slot.write(supply.items(&slot.slot.name), output),
                Part::Hole { name, default } => {
                    if !supply.write_hole(name, output) {
                        output.text.push_str(default.as_deref().unwrap_or_default());
                    }
                }
            }
            after_nothing = output.text.len() == before;
        }
    }
}

impl SlotPart {
    fn write(&self, items: Option<&[Item]>, output: &mut Output) {
        let quoting = Quoting::after(&output.text);
        let default = self.default.as_deref().map(|default| match pattern!(r"^(\d+)/(\d+)$").captures(default) {
            Some(both) => both.get(if output.singular { 2 } else { 1 }).map_or(default, |chosen| chosen.as_str()),
            None => default,
        });
        let mut values = match (items, default) {
            (Some(items), _) => Values::of(items, &self.slot.kind.rules),
            (None, Some(default)) if default.is_empty() || self.filters.is_empty() => {
                return output.text.push_str(default);
            }
            (None, Some(default)) => Values::written(default),
            (None, None) => {
                let blank = format!("{{{{{}}}}}", self.slot.name);
                let values = Values::blank(&blank);
                output.blanks.extend(Some(blank).filter(|blank| !output.blanks.contains(blank)));
                values
            }
        };
        self.filters.iter().for_each(|filter| filter.apply(&mut values, output.host));
        let text = values.into_shell(quoting);
        output.text.push_str(&text);
    }
}

//! The columns that a request names: by a table's header, or by its own remark, such as "price is column 5".

use std::ops::Range;

use super::table::{Table, forms};
use super::{Class, Shape, Token, Value};
use crate::host::Host;
use crate::text::pattern;

/// Before "(column 3)", these say what to do with it, and do not name it.
const OPERATIONS: &[&str] = &["sum", "total", "average", "count", "sort", "maximum", "minimum", "unique", "top"];

pub(super) fn mark(tokens: &mut Vec<Token>, text: &str, host: &Host) {
    mark_headers(tokens, host);
    while let Some(at) = (0..tokens.len()).rev().find(|at| is_remark(tokens, *at, text)) {
        apply_remark(tokens, at);
    }
}

fn mark_headers(tokens: &mut [Token], host: &Host) {
    let files = tokens.iter().filter(|token| token.exists && token.has(Shape::File));
    let Some(table) = files.map(|file| Table::of(&host.resolve(&file.text))).find(|table| !table.names.is_empty())
    else {
        return;
    };
    for token in tokens {
        let Some(column) = table.column(&token.text) else { continue };
        // In a request about /etc/passwd, "home directory" is no place.
        token.values.retain(|value| !matches!(value, Value::Spelled(Shape::Folder, _)));
        token.values.push(Value::Spelled(Shape::Column, column.to_string()));
    }
}

/// The number in "column 5" or "fifth column", if that follows the token `at`.
fn position_after(tokens: &[Token], at: usize) -> Option<&str> {
    let [first, second] = tokens.get(at + 1..)?.first_chunk()?;
    let number = [(first, second), (second, first)].into_iter().find(|(noun, _)| noun.is("column"))?.1;
    let is_single = [first, second].iter().all(|token| !token.text.ends_with('s'));
    number.value(Shape::Number).filter(|_| is_single).map(|value| number.spelling(value))
}

fn header_agrees(tokens: &[Token], at: usize) -> bool {
    tokens[at].value(Shape::Column).is_some_and(|it| Some(tokens[at].spelling(it)) == position_after(tokens, at))
}

/// Whether the token `at` is a name, and the two after it say which column that is.
fn is_remark(tokens: &[Token], at: usize, text: &str) -> bool {
    let name = &tokens[at];
    if name.firm || name.class() < Some(Class::Plain) || position_after(tokens, at).is_none() {
        return false;
    }
    let between = text.get(name.span.end..tokens[at + 1].span.start).unwrap_or_default();
    let is_closed = text[tokens[at + 2].span.end..].starts_with(')');
    let ends_clause = tokens.get(at + 3).is_none_or(|next| next.is_any(&["and", "then", "in", "of"]));
    // "Where price is column 4" compares two columns.
    let is_stated = pattern!(r"(?i)^ is (the )?$").is_match(between)
        && ends_clause
        && tokens[..at].last().is_none_or(|before| before.is_any(&["and", "then"]) || before.firm);
    let is_name = name.class() == Some(Class::Plain) && !name.is_order() && !name.is_any(OPERATIONS);
    header_agrees(tokens, at) || is_name && (is_stated || between == " (" && is_closed)
}

/// Takes out the remark that opens at `at`. Unless the header says the same, its column takes the place of the name.
fn apply_remark(tokens: &mut Vec<Token>, at: usize) {
    let names = forms(&tokens[at].text);
    let is_same = |token: &Token| !token.firm && forms(&token.text).iter().any(|form| names.contains(form));
    let mention = tokens.iter().position(is_same).unwrap_or(at);
    let is_aside =
        mention < at && tokens.get(at + 3).is_none_or(|next| next.is_any(&["and", "then"]) || next.has(Shape::Column));
    let (is_known, mut column) = (header_agrees(tokens, at), tokens[at + 1..at + 3].to_vec());
    let (name, remark): (usize, Range<usize>) = match is_aside {
        true if tokens[at - 1].is_any(&["and", "then"]) => (mention, at - 1..at + 3),
        true if tokens[at - 1].firm => (mention, at..at + 3),
        _ => (at, at + 1..at + 3),
    };
    tokens.drain(remark);
    if !is_known {
        column.iter_mut().for_each(|token| token.span = tokens[name].span.clone());
        tokens.splice(name..=name, column);
    }
}

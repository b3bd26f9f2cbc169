//! Cutting a request into pieces at spaces, with quotes kept whole.

use std::ops::Range;

use crate::text::pattern;

#[derive(Debug, Clone)]
pub(super) struct Piece {
    /// Without its quotes and the punctuation around it.
    pub text: String,
    pub lower: String,
    pub span: Range<usize>,
    pub quoted: bool,
}

impl Piece {
    pub fn new(text: &str, span: Range<usize>, quoted: bool) -> Self {
        let lower = if quoted { String::new() } else { text.to_lowercase().replace('’', "'") };
        Self { text: text.to_owned(), lower, span, quoted }
    }
}

pub(super) fn pieces(request: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut at = 0;
    while let Some(start) = request[at..].find(|c: char| !c.is_whitespace() && c != '(').map(|skipped| at + skipped) {
        let rest = &request[start..];
        let (inside, quoted_length) = quotation(rest).unwrap_or_default();
        let tail = &rest[quoted_length..][..unbroken_length(&rest[quoted_length..])];
        at = start + quoted_length + tail.len();
        // At the end of a request, the dot of `src/.` is a full stop.
        let is_last = request[at..].trim().is_empty() && tail.ends_with("/.") && tail != "./.";
        let kept = if is_last { &tail[..tail.len() - 1] } else { without_punctuation(tail, quoted_length > 0) };
        // The reader needs the possessive of a word, and a value is better off without it.
        let kept = kept
            .strip_suffix("'s")
            .filter(|it| it.contains(['.', '/']) || it.contains(char::is_numeric))
            .unwrap_or(kept);
        let end = start + quoted_length + kept.len();
        if quoted_length > 0 {
            pieces.push(Piece::new(&format!("{inside}{kept}"), start..end, true));
        } else if !kept.is_empty() {
            push_unquoted(&mut pieces, kept, start);
        }
        // A comma separates as "and" does; the end of a sentence as "then" does.
        match &tail[kept.len()..] {
            mark if mark.contains(',')
                || mark == ":"
                    && at < request.len()
                    && !pieces
                        .last()
                        .is_some_and(|last| matches!(&*last.lower, "message" | "text" | "string" | "containing")) =>
            {
                pieces.push(Piece::new(",", end..at, false))
            }
            mark if mark.contains([';', '.', '?', '!']) && at < request.len() => {
                pieces.push(Piece::new(";", end..at, false))
            }
            _ => {}
        }
    }
    pieces
}

/// The inside of the quotation that opens `text`, and its length with the quotes.
fn quotation(text: &str) -> Option<(&str, usize)> {
    let opening = text.chars().next()?;
    let closing = match opening {
        '"' | '\'' | '`' => opening,
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    let body = &text[opening.len_utf8()..];
    let ends = |at: &usize| !body[at + closing.len_utf8()..].starts_with(char::is_alphanumeric);
    // An old custom opens with a backtick and closes with an apostrophe.
    let closing = if opening == '`' && !body.contains('`') { '\'' } else { closing };
    let end = body.match_indices(closing).map(|(at, _)| at).find(ends)?;
    Some((&body[..end], opening.len_utf8() + end + closing.len_utf8()))
}

fn unbroken_length(text: &str) -> usize {
    let breaks = |(at, c): &(usize, char)| c.is_whitespace() && !text[..*at].ends_with('\\');
    text.char_indices().find(breaks).map_or(text.len(), |(at, _)| at)
}

fn without_punctuation(text: &str, after_quote: bool) -> &str {
    let unmatched_bracket = text.matches(')').count() > text.matches('(').count();
    let is_mark = |c: char| ",;?!".contains(c) || c == ')' && unmatched_bracket;
    let text = text.trim_end_matches(is_mark);
    let is_path = !after_quote && (text == "." || text == "..") || text.ends_with("/.") || text.ends_with("/..");
    let is_host = text.ends_with(':') && text.contains('@');
    if is_path || is_host { text } else { text.trim_end_matches(|c| is_mark(c) || ".:".contains(c)) }
}

/// Pushes a piece, or the several in `10-20`, `a,b`, `>5MB`, `90+`, `50%` and `:8080`.
fn push_unquoted(pieces: &mut Vec<Piece>, text: &str, start: usize) {
    let mut push = |text: &str, within: Range<usize>| {
        pieces.push(Piece::new(&text.replace("\\ ", " "), start + within.start..start + within.end, false));
    };
    let is_list = text.contains(',') && !pattern!(r"^\d{1,3}(,\d{3})+$|[{=\[]").is_match(text);
    if is_list {
        let mut at = 0;
        for item in text.split(',') {
            if at > 0 {
                push(",", at - 1..at);
            }
            if !item.is_empty() {
                push(item, at..at + item.len());
            }
            at += item.len() + 1;
        }
    } else if let Some(range) = pattern!(r"^(\d{1,5})(?:-|\.\.|–)(\d{1,5})$").captures(text) {
        let (first, last) = (range[1].len(), text.len() - range[2].len());
        push(&range[1], 0..first);
        push("to", first..last);
        push(&range[2], last..text.len());
    } else if let Some(found) = pattern!(r"^([<>]=?|:)\d").captures(text) {
        let sign = found[1].len();
        push(if &found[1] == ":" { "port" } else { &found[1] }, 0..sign);
        push(&text[sign..], sign..text.len());
    } else if let Some(number) = text.strip_suffix('%').filter(|number| number.parse::<f64>().is_ok()) {
        push(number, 0..number.len());
        push("percent", number.len()..text.len());
    } else if let Some(amount) = text.strip_suffix('+').filter(|it| pattern!(r"(?i)^\d+([kmgt]b?)?$").is_match(it)) {
        push("atleast", 0..0);
        push(amount, 0..text.len());
    } else {
        push(text, 0..text.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(request: &str) -> Vec<String> {
        pieces(request).into_iter().map(|piece| piece.text).collect()
    }

    #[test]
    fn quotes_hold_and_apostrophes_do_not() {
        assert_eq!(texts(r#"what's in "my dir"/*.log? 'it's'"#), ["what's", "in", "my dir/*.log", ";", "it's"]);
    }

    #[test]
    fn punctuation_is_not_part_of_a_value() {
        assert_eq!(texts("(a.txt), ../b. and ."), ["a.txt", ",", "../b", ";", "and", "."]);
        assert_eq!(texts("lines 5-9 of 1,000 >2MB"), ["lines", "5", "to", "9", "of", "1,000", ">", "2MB"]);
        assert_eq!(texts("c++ files 90+ days old"), ["c++", "files", "atleast", "90", "days", "old"]);
    }
}

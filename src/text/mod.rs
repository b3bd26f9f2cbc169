//! Text on its way to a terminal.

mod tables;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use tables::{Pattern, Test, built_in};
pub(crate) use tables::{built_in_regex, pattern};

/// Whether `c` can move the cursor, reorder text or hide in it.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` on one line, with every deceptive character spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_deceptive(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The same, with its line breaks and tabs kept.
pub fn visible_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).collect::<Vec<_>>().join("\t");
    text.replace("\r\n", "\n").split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// `text` with its middle left out where it is over `bytes` long.
pub fn abridged(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = (0..=bytes * 2 / 3).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
    let end = (text.len() - bytes / 3..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
    format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..])
}

/// `text` cut to `width` terminal columns.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used + 3 <= width
    };
    let kept: String = text.chars().take_while(fits).collect();
    format!("{}...", kept.trim_end())
}

/// "1 file", "14 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "212 MB", "1.1 GB".
pub fn byte_size(bytes: u64) -> String {
    let small = bytes < 10_000_000_000 && bytes.checked_ilog10().is_some_and(|digits| digits % 3 == 0);
    humansize::format_size(bytes, humansize::DECIMAL.decimal_places(usize::from(small)))
}

/// `text` with each `mark` replaced by what `with` makes of the result so far.
pub fn replace_each(text: &str, mark: &str, with: impl Fn(&str) -> String) -> String {
    let mut parts = text.split(mark);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, after| format!("{before}{}{after}", with(&before)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(visible("a\x1b[2J\u{202e}é\n"), "a\\u{1b}[2J\\u{202e}é\\n");
    }

    #[test]
    fn wide_characters_count_double() {
        assert_eq!(fit("日本語日本語", 9), "日本語...");
        assert_eq!(fit("short", 9), "short");
    }

    #[test]
    fn sizes_keep_two_or_three_digits() {
        assert_eq!([0, 212_400_000, 1_117_320_768].map(byte_size), ["0 B", "212 MB", "1.1 GB"]);
    }
}

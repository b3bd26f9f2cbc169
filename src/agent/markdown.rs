//! Light Markdown for a terminal, as it streams: headings, bullets, bold, code and fences.

use crate::text::pattern;

const RESET: &str = "\x1b[0m";

#[derive(Default)]
pub struct Styler {
    is_mid_line: bool,
    in_fence: bool,
    is_fence_mark: bool,
    is_heading: bool,
    is_bold: bool,
    is_code: bool,
}

impl Styler {
    /// The next `text`, which ends between words, with escape codes in place of its marks.
    pub fn style(&mut self, text: &str) -> String {
        text.split_inclusive('\n').map(|line| self.style_line(line)).collect()
    }

    fn style_line(&mut self, line: &str) -> String {
        let mut text = line.trim_end_matches('\n').to_owned();
        if !self.is_mid_line {
            self.is_fence_mark = text.trim_start().starts_with("```");
            self.in_fence ^= self.is_fence_mark;
            self.is_heading = !self.in_fence && pattern!("^#{1,6} ").is_match(&text);
            if !self.in_fence {
                text = pattern!(r"^( *)[-*] ").replace(&pattern!("^#{1,6} ").replace(&text, ""), "$1• ").into_owned();
            }
        }
        let (mut styled, mut done) = (self.codes(), 0);
        for mark in pattern!(r"`|\*\*").find_iter(if self.in_fence || self.is_fence_mark { "" } else { &text }) {
            let (before, after) = (&text[..mark.start()], &text[mark.end()..]);
            let opens = !before.ends_with(|c: char| !c.is_whitespace() && c != '(')
                && after.starts_with(|c: char| c.is_alphanumeric() || c == '`');
            match mark.as_str() {
                "`" => self.is_code ^= true,
                // Elsewhere they are part of a pattern or a power.
                _ if !self.is_code && (self.is_bold || opens) => self.is_bold ^= true,
                _ => continue,
            }
            styled = styled + &text[done..mark.start()] + &self.codes();
            done = mark.end();
        }
        self.is_mid_line = !line.ends_with('\n') && (self.is_mid_line || !text.trim().is_empty() || self.is_heading);
        if line.ends_with('\n') {
            *self = Self { in_fence: self.in_fence, ..Self::default() };
        }
        styled + &text[done..] + RESET + if line.ends_with('\n') { "\n" } else { "" }
    }

    fn codes(&self) -> String {
        let codes = [
            (self.is_fence_mark, "\x1b[2m"),
            (self.is_bold || self.is_heading, "\x1b[1m"),
            (self.is_code || self.in_fence && !self.is_fence_mark, "\x1b[36m"),
        ];
        [RESET].into_iter().chain(codes.into_iter().filter(|code| code.0).map(|code| code.1)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_become_styles_however_the_text_arrives() {
        let text = "## Plan\n- **do** `a**b`\n```sh\n# keep **this**\n```\nsrc/**/*.rs";
        for pieces in [vec![text], text.split_inclusive([' ', '\n']).collect()] {
            let mut styler = Styler::default();
            let styled: String = pieces.iter().map(|piece| styler.style(piece)).collect();
            assert!(
                ["\x1b[1mPlan", "\x1b[1mdo", "\x1b[36ma**b"].iter().all(|part| styled.contains(part)),
                "{styled:?}"
            );
            let plain = pattern!(r"\x1b\[\d+m").replace_all(&styled, "");
            assert_eq!(plain, "Plan\n• do a**b\n```sh\n# keep **this**\n```\nsrc/**/*.rs");
        }
    }
}

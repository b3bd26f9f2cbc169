//! What the checker has against a line.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// It may well be right, but nothing here shows that.
    Unconfirmed,
    /// It is right for some machine or user, but not as things are here.
    Unready,
    /// It lacks something of the request.
    Incomplete,
    Wrong,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub code: &'static str,
    pub weight: Weight,
    pub message: String,
    /// The one right mend, where there is just one.
    pub fix: Option<Edit>,
    /// A mend that is the user's to choose.
    pub offer: Option<Edit>,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
    /// What it does, for the user.
    pub summary: String,
}

impl Finding {
    pub fn new(code: &'static str, weight: Weight, message: impl Into<String>) -> Self {
        Self { code, weight, message: message.into(), fix: None, offer: None }
    }

    pub fn wrong(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(code, Weight::Wrong, message)
    }

    /// Whether the line must not be offered as an answer at all.
    pub fn bars_line(&self) -> bool {
        matches!(self.code, "refused" | "syntax" | "hidden-characters" | "changes-unasked" | "ruled-out")
    }

    /// Whether another line might do better.
    pub fn objects(&self) -> bool {
        matches!(self.weight, Weight::Incomplete | Weight::Wrong)
    }

    pub fn is_from_manual(&self) -> bool {
        matches!(self.code, "unknown-option" | "unknown-subcommand" | "lacks-value")
    }

    /// Whether the line does other than what the request says.
    pub fn misses_request(&self) -> bool {
        matches!(self.code, "inverted" | "reversed" | "wrong-end" | "contradiction")
    }

    /// With a fix that puts `text` at `span`. Words that come from a script or an alias have no span, and get none.
    pub fn fixed_by(self, span: Option<Range<usize>>, text: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { fix: span.map(|span| Edit { span, text: text.into(), summary: summary.into() }), ..self }
    }
}

impl Edit {
    pub fn apply(&self, line: &str) -> String {
        format!("{}{}{}", &line[..self.span.start], self.text, &line[self.span.end..])
    }
}

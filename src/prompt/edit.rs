//! What a widget is told to do.

/// Between the fields of an edit. No field can hold it, as it is a control character.
pub const SEPARATOR: &str = "\x1f";

#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    /// Do what the key does without sayso, on this line if there is one.
    Accept(Option<String>),
    Keep,
    Replace(String),
    /// Replace, in the same step of undo as the last replacement.
    Swap(String),
}

#[derive(Debug)]
pub struct Edit {
    pub action: Action,
    /// In characters; `None` for the end of a new line.
    pub cursor: Option<usize>,
    /// The length of the blank at the cursor, or 0.
    pub blank: usize,
    pub notes: String,
    /// After `Accept`, this is to be sent back if the line succeeds.
    pub state: String,
}

impl Edit {
    pub(super) fn of(action: Action) -> Self {
        Self { action, cursor: None, blank: 0, notes: String::new(), state: String::new() }
    }

    /// The fields that the widgets read: action, line, cursor, blank, notes and state, each followed by the separator.
    /// Keys that were typed during the wait come after them.
    pub fn encode(&self) -> String {
        let (action, line) = match &self.action {
            Action::Accept(line) => ("accept", line.as_deref().unwrap_or_default()),
            Action::Keep => ("keep", ""),
            Action::Replace(line) => ("replace", line.as_str()),
            Action::Swap(line) => ("swap", line.as_str()),
        };
        let cursor = self.cursor.map(|cursor| cursor.to_string()).unwrap_or_default();
        [action, line, &cursor, &self.blank.to_string(), &self.notes, &self.state, ""]
            .map(|field| field.replace(SEPARATOR, " "))
            .join(SEPARATOR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_separator_from_the_shell_makes_no_field() {
        let edit = Edit { state: "c\x1fd".into(), ..Edit::of(Action::Replace("a\x1fb".into())) };
        assert_eq!(edit.encode().split(SEPARATOR).collect::<Vec<_>>(), ["replace", "a b", "", "0", "", "c d", ""]);
    }
}

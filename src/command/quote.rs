//! Writing a value into a line so that it stays text.

use crate::host::Shell;

/// The kind of quotes that are open at some point of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    None,
    Single,
    Double,
}

impl Quoting {
    /// The quotes that are open at the end of the POSIX shell text `text`.
    pub fn after(text: &str) -> Self {
        let mut state = Self::None;
        // What was open outside each substitution that is still open.
        let mut outer = Vec::new();
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            state = match (state, c) {
                (Self::Single, '\'') | (Self::Double, '"') => Self::None,
                (Self::Single, _) => Self::Single,
                (_, '\\') => chars.next().map_or(state, |_| state),
                (Self::None, '\'') => Self::Single,
                (Self::None, '"') => Self::Double,
                (_, '$' | '(') if c == '(' && state == Self::None || c == '$' && chars.next_if_eq(&'(').is_some() => {
                    outer.push(state);
                    Self::None
                }
                (Self::None, ')') => outer.pop().unwrap_or_default(),
                _ => state,
            };
        }
        state
    }

    /// `value`, written for a place in a POSIX shell line where these quotes are open.
    pub fn escape(self, value: &str) -> String {
        match self {
            Self::None => quote(value, Shell::Bash),
            Self::Single => value.replace('\'', r"'\''"),
            Self::Double => value.chars().fold(String::new(), |mut escaped, c| {
                match c {
                    '"' | '\\' | '$' | '`' => escaped.extend(['\\', c]),
                    '!' => escaped.push_str("\"'!'\""),
                    _ => escaped.push(c),
                }
                escaped
            }),
        }
    }

    /// As `escape`, for a path: outside quotes it is written by `quote_path`.
    pub fn escape_path(self, path: &str) -> String {
        if self == Self::None { quote_path(path) } else { self.escape(path) }
    }
}

/// `value` as one word of `shell`.
pub fn quote(value: &str, shell: Shell) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+./:,@%=".contains(c);
    // zsh expands a leading `=`, and fish `%self`.
    if !value.is_empty() && value.chars().all(is_plain) && !value.starts_with(['=', '%']) {
        value.to_owned()
    } else if shell == Shell::Fish {
        format!("'{}'", value.replace('\\', r"\\").replace('\'', r"\'"))
    } else {
        format!("'{}'", Quoting::Single.escape(value))
    }
}

/// A path as one POSIX shell word: `~/` still expands, and a leading dash cannot be taken for an option.
pub fn quote_path(path: &str) -> String {
    match path.strip_prefix("~/") {
        _ if path == "~" || path == "~/" => path.to_owned(),
        Some(rest) => format!("~/{}", quote(rest, Shell::Bash)),
        None if path.starts_with('-') => quote(&format!("./{path}"), Shell::Bash),
        None => quote(path, Shell::Bash),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitutions_open_their_own_quotes() {
        assert_eq!(Quoting::after("echo \"$(cat "), Quoting::None);
        assert_eq!(Quoting::after("echo \"$(cat 'a') "), Quoting::Double);
        assert_eq!(Quoting::after(r#"awk \" '{print "#), Quoting::Single);
    }

    #[test]
    fn paths_keep_their_meaning() {
        assert_eq!(["~/my docs", "-rf", "a.txt"].map(quote_path), ["~/'my docs'", "./-rf", "a.txt"]);
    }
}

//! Why an answer is not sure.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Words of the request that nothing explains.
    LeftOut(Vec<String>),
    /// Any other reason, as a sentence for the user.
    Guess(String),
}

impl Doubt {
    pub fn guess(reason: impl Into<String>) -> Self {
        Self::Guess(reason.into())
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeftOut(words) => write!(out, "left out \"{}\"", words.join("\", \"")),
            Self::Guess(reason) => out.write_str(reason),
        }
    }
}

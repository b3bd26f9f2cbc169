//! The shell's functions. fish takes long to list them, so it says only which of some names are functions. Any other name
//! that an answer turns on is taken to be none, and fish is told to check that.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::text::is_deceptive;

type Names = BTreeSet<String>;

#[derive(Clone, Debug, Default)]
pub struct Functions {
    known: Names,
    /// The names that the shell has looked up, unless `known` is all that it has.
    looked_up: Option<Names>,
    assumed_none: Arc<Mutex<Names>>,
}

impl Functions {
    /// Each list is of names with white space between them.
    pub fn new(known: &str, looked_up: Option<&str>) -> Self {
        let names = |list: &str| list.split_whitespace().map(str::to_owned).collect();
        Self { known: names(known), looked_up: looked_up.map(names), ..Self::default() }
    }

    pub fn known(&self) -> impl Iterator<Item = &String> {
        self.known.iter()
    }

    /// Ask this last, where it decides something: each name that is assumed to be none costs the shell a lookup.
    pub fn has(&self, name: &str) -> bool {
        let is_known = self.known.contains(name);
        let is_open = !is_known && self.looked_up.as_ref().is_some_and(|names| !names.contains(name));
        if is_open && !name.contains(|c: char| c == '/' || c.is_whitespace() || is_deceptive(c)) {
            self.assumed_none.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        }
        is_known
    }

    /// The list of any names that `has` denied without knowing.
    pub fn assumed_none(&self) -> Option<String> {
        self.assumed_none.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().reduce(|a, b| a + " " + &b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_shell_has_not_said_is_assumed() {
        for (looked_up, assumed) in [(None, None), (Some("gco main"), Some("nvm z"))] {
            let functions = Functions::new("gco", looked_up);
            let names = ["gco", "main", "z", "nvm", "../x", "a b", "a\x1fb"];
            assert_eq!(Vec::from_iter(names.into_iter().filter(|name| functions.clone().has(name))), ["gco"]);
            assert_eq!(functions.assumed_none().as_deref(), assumed);
        }
    }
}

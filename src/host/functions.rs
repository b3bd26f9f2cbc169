//! The shell's functions. fish takes long to list them, so at first it says only which of some names are functions. The
//! reply tells it what else was needed, and if that makes a difference, it asks again with them all.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::text::is_deceptive;

/// Among the names that were needed, this stands for the whole list.
const ALL: &str = "*";

type Names = BTreeSet<String>;

#[derive(Clone, Debug, Default)]
pub struct Functions {
    known: Names,
    /// The names that the shell has looked up, unless `known` is all that it has.
    looked_up: Option<Names>,
    needed: Arc<Mutex<Names>>,
}

impl Functions {
    /// Each list is of names with white space between them.
    pub fn new(known: &str, looked_up: Option<&str>) -> Self {
        let names = |list: &str| list.split_whitespace().map(str::to_owned).collect();
        Self { known: names(known), looked_up: looked_up.map(names), ..Self::default() }
    }

    /// `None` if the shell has not listed them. It will then ask again, so this answer counts for nothing.
    pub fn all(&self) -> Option<&Names> {
        self.looked_up.iter().for_each(|_| self.need(ALL));
        self.looked_up.is_none().then_some(&self.known)
    }

    /// Ask this last, where it decides something: each name that is taken to be none costs the shell a lookup.
    pub fn has(&self, name: &str) -> bool {
        let is_open = self.looked_up.as_ref().is_some_and(|names| !names.contains(name));
        if is_open && !name.contains(|c: char| c == '/' || c.is_whitespace() || is_deceptive(c)) {
            self.need(name);
        }
        self.known.contains(name)
    }

    fn need(&self, name: &str) {
        self.needed.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
    }

    /// The list of any names that were asked after, and that the shell has not looked up.
    pub fn needed(&self) -> Option<String> {
        self.needed.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().reduce(|a, b| a + " " + &b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_shell_has_not_said_is_needed() {
        for (looked_up, needed) in [(None, None), (Some("gco main"), Some("* nvm z"))] {
            let functions = Functions::new("gco", looked_up);
            let names = ["gco", "main", "z", "nvm", "../x", "a b", "a\x1fb"];
            assert_eq!(Vec::from_iter(names.into_iter().filter(|name| functions.clone().has(name))), ["gco"]);
            assert_eq!(functions.all().is_some(), looked_up.is_none());
            assert_eq!(functions.needed().as_deref(), needed);
        }
    }
}

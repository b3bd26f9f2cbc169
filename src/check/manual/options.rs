//! Looking one option, or a cluster of them, up in a call's pages.

use super::{Manual, Status};
use crate::check::facts::FACTS;
use crate::command::{Syntax, Word};
use crate::index::man::Arity;
use crate::text::pattern;

const SIGNAL: &str = r"(?i)^-(?:sig)?(?:hup|int|quit|abrt|kill|usr[12]|pipe|alrm|term|chld|cont|stop|tstp|winch|segv)$";

impl<'a> Manual<'a> {
    /// Reads the option or cluster `text`, and says whether the next word is its value.
    pub(super) fn read_option(&mut self, text: &str, word: &'a Word, is_old_style: bool) -> bool {
        let name = text.split('=').next().unwrap_or(text);
        let is_signal = FACTS.signalling.has(&self.call.program) && pattern!(SIGNAL).is_match(text);
        if is_signal
            || pattern!(r"^-\d+\w?$").is_match(text) && self.look_up(text).is_none()
            || word.expands && name.contains(['$', '`', '('])
        {
            return false;
        }
        let is_single = name.starts_with("--")
            || self.syntaxes().any(|syntax| syntax.single_dash && !self.call.is_any(&["pkill", "killall", "ip"]));
        let is_defined = self.pages.iter().any(|page| page.entry(name).is_some()) || self.is_accepted(name);
        if is_single || is_defined || name.len() > 2 && self.facts.iter().any(|facts| facts.abbreviates) {
            let (arity, status) = self.look_up(name).unwrap_or_else(|| (self.listed_arity(name), self.undocumented()));
            self.push(name, word, status);
            return arity == Arity::Required && name.len() == text.len() && !matches!(name, "-h" | "--help");
        }
        let first = self.parts.len();
        for (at, letter) in text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let Some((arity, status)) =
                self.look_up(&name).or(letter.is_ascii_digit().then_some((Arity::Bare, Status::Known(None))))
            else {
                // wget's `-np` is one option even at the end of a cluster.
                let rest = format!("-{}", &text[at..]);
                let is_shown = self.pages.iter().any(|page| page.mentions(text) || page.entry(&rest).is_some())
                    || self.examples.iter().any(|page| page.shows(text));
                let (name, status) =
                    if is_shown { (text, Status::Known(None)) } else { (name.as_str(), self.undocumented()) };
                self.parts.truncate(if is_shown { first } else { self.parts.len() });
                self.push(name, word, status);
                return self.listed_arity(name) == Arity::Required && at + letter.len_utf8() == text.len();
            };
            self.push(&name, word, status);
            if arity != Arity::Bare
                && !is_old_style
                && (arity == Arity::Required || !self.is_cluster(&text[at + letter.len_utf8()..]))
            {
                return arity == Arity::Required && at + letter.len_utf8() == text.len();
            }
        }
        false
    }

    /// Whether `letters` are all options that take no value.
    fn is_cluster(&self, letters: &str) -> bool {
        letters.len() <= 3
            && letters
                .chars()
                .all(|letter| self.look_up(&format!("-{letter}")).is_some_and(|(arity, _)| arity == Arity::Bare))
    }

    fn syntaxes(&self) -> impl Iterator<Item = &'static Syntax> {
        [Syntax::of(&self.call.program), Syntax::of(&self.command)].into_iter().flatten()
    }

    fn listed_arity(&self, name: &str) -> Arity {
        let own = Syntax::of(&self.command).filter(|_| self.facts.iter().any(|facts| facts.own_options));
        let is_listed = |syntax: &Syntax| syntax.values.iter().any(|value| value == name);
        let takes_value = if self.facts.iter().any(|facts| facts.own_options) {
            own.is_some_and(is_listed)
        } else {
            self.syntaxes().any(is_listed)
        };
        if takes_value { Arity::Required } else { Arity::Optional }
    }

    fn is_accepted(&self, name: &str) -> bool {
        self.facts.iter().any(|facts| facts.accepts.as_ref().is_some_and(|accepts| accepts.is_match(name)))
    }

    pub(super) fn look_up(&self, name: &str) -> Option<(Arity, Status)> {
        if let Some(entry) = self.pages.iter().find_map(|page| page.entry(name)) {
            let is_listed = entry.arity == Arity::Bare && self.listed_arity(name) == Arity::Required;
            let is_optional = self.facts.iter().any(|facts| facts.optional.has(name));
            let arity = if is_listed || is_optional { Arity::Optional } else { entry.arity };
            return Some((arity, Status::Known(Some(entry.text.clone()).filter(|text| !text.is_empty()))));
        }
        let is_shown = |name: &str| self.pages.iter().any(|page| page.entry(name).is_some() || page.mentions(name));
        let is_toggled = name
            .strip_prefix("--no-")
            .map_or_else(|| is_shown(&name.replacen("--", "--no-", 1)), |on| is_shown(&format!("--{on}")));
        let may_abbreviate = name.len() > 3 && name.starts_with("--")
            || name.len() > 2 && self.facts.iter().any(|facts| facts.abbreviates);
        let is_abbreviation = may_abbreviate
            && self.pages.iter().any(|page| {
                page.options().filter(|it| it.name.starts_with(name)).count() == 1
                    || !name.starts_with("--") && page.options().any(|it| it.name.starts_with(name))
            });
        // An example for another system's form of the program says nothing against this one's man page.
        let is_in_examples =
            (self.pages.is_empty() || name.len() > 2) && self.examples.iter().any(|page| page.shows(name));
        let is_known = matches!(name, "--help" | "--version")
            || self.is_accepted(name)
            || is_shown(name)
            || is_toggled
            || is_abbreviation
            || is_in_examples;
        let arity = if self.pages.is_empty() && self.listed_arity(name) == Arity::Optional {
            Arity::Bare
        } else {
            self.listed_arity(name)
        };
        is_known.then_some((arity, Status::Known(None)))
    }

    pub(super) fn undocumented(&self) -> Status {
        let is_partial = self.facts.iter().any(|facts| facts.partial);
        if !is_partial && self.pages.iter().any(|page| page.options().next().is_some()) {
            Status::Unknown
        } else {
            Status::Unconfirmed
        }
    }
}

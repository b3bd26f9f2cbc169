//! All that the agent shows. Each text is masked, and cannot move the cursor. Only answers go to standard output.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use super::conversation::Function;
use super::markdown::Styler;
use super::spans::Outcome;
use crate::host::Host;
use crate::prompt::display::Style;
use crate::redact::Vault;
use crate::text::{counted, fit, visible, visible_lines};

const DIM: &str = "2";
const BOLD: &str = "1";
const YELLOW: &str = "33";

pub struct Screen {
    vault: RefCell<Vault>,
    warned: RefCell<BTreeSet<String>>,
}

/// It turns until it is dropped, and is hidden where standard error is no terminal.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn new(label: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg} {elapsed} (Ctrl-C cancels)").expect("a valid template");
        let bar = ProgressBar::new_spinner().with_style(style.tick_chars(r"|/-\ ")).with_message(label);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn print_progress(colour: &str, text: &str) {
    let painted =
        if Style::of(&io::stderr()).colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() };
    let _ = io::stderr().write_all(painted.as_bytes());
}

impl Screen {
    pub fn new(host: &Host) -> Self {
        let mut vault = Vault::default();
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        inherited.chain(host.variables.clone()).for_each(|(name, value)| vault.note_variable(&name, &value));
        Self { vault: vault.into(), warned: RefCell::default() }
    }

    pub fn vault(&self) -> RefMut<'_, Vault> {
        self.vault.borrow_mut()
    }

    pub fn mask(&self, text: &str) -> String {
        self.vault().mask(text)
    }

    /// `value` with each string masked.
    pub fn mask_json(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.mask(text).into(),
            Value::Array(items) => items.iter().map(|item| self.mask_json(item)).collect(),
            Value::Object(fields) => {
                let masked = |(name, field): (&String, &Value)| {
                    field.as_str().inspect(|text| self.vault().note_variable(&name.to_uppercase(), text));
                    (self.mask(name), self.mask_json(field))
                };
                fields.iter().map(masked).collect()
            }
            other => other.clone(),
        }
    }

    pub fn safe(&self, text: &str) -> String {
        visible_lines(&self.mask(text))
    }

    pub fn note(&self, text: &str) {
        print_progress(DIM, &(self.safe(text) + "\n"));
    }

    pub fn warn(&self, text: &str) {
        print_progress(YELLOW, &format!("sayso: {}\n", visible(&self.mask(text))));
    }

    pub fn warn_once(&self, text: &str) {
        if self.warned.borrow_mut().insert(text.to_owned()) {
            self.warn(text);
        }
    }

    pub fn trace(&self, mark: &str, value: &Value) {
        print_progress(DIM, &format!("{mark} {}\n", visible(&self.mask_json(value).to_string())));
    }

    /// One row of progress, indented for a sub-agent.
    fn step(&self, colour: &str, text: &str, depth: usize) {
        let width = Some(Style::of(&io::stderr()).width).filter(|width| *width > 0).unwrap_or(400);
        print_progress(colour, &(fit(&format!("{}{}", "    ".repeat(depth), visible(text)), width - 1) + "\n"));
    }

    /// `call` is masked.
    pub fn call(&self, call: &Function, depth: usize) {
        self.step(BOLD, &format!("* {} {}", call.name, super::tools::subject(call)), depth);
    }

    /// `text` is masked.
    pub fn result(&self, outcome: Outcome, text: &str, depth: usize) {
        let more =
            Some(text.lines().count()).filter(|count| *count > 1).map(|count| format!("({}) ", counted(count, "line")));
        let row = format!("  {}{}", more.unwrap_or_default(), text.lines().next().unwrap_or_default());
        self.step(if outcome == Outcome::Ok { DIM } else { YELLOW }, &row, depth);
    }

    pub fn stream(&self, shows_reasoning: bool, shows_text: bool) -> Stream<'_> {
        Stream {
            screen: self,
            spinner: Some(Spinner::new("thinking")),
            reasoning: shows_reasoning.then(Flow::default),
            text: shows_text.then(Flow::default),
            styler: Style::of(&io::stdout()).colour.then(Styler::default),
        }
    }
}

/// A growing text, let through word by word as far as no secret can be cut in two.
#[derive(Default)]
struct Flow {
    /// The bytes that have gone through.
    passed: usize,
    /// The bytes of the line in hand that have been shown.
    shown: usize,
    has_ended: bool,
}

impl Flow {
    fn next(&mut self, text: &str, is_last: bool, screen: &Screen) -> String {
        let rest = text.get(self.passed..).filter(|_| !self.has_ended).unwrap_or_default();
        let lines = if is_last { rest } else { &rest[..rest.rfind('\n').map_or(0, |at| at + 1)] };
        let words = &rest[lines.len()..];
        let words = if Vault::may_hold_secret(words) { "" } else { &words[..words.rfind(' ').map_or(0, |at| at + 1)] };
        let (lines_shown, words) = (screen.safe(lines), screen.safe(words));
        let all = lines_shown.clone() + &words;
        let mut fresh: String = all.char_indices().filter(|(at, _)| *at >= self.shown).map(|(_, c)| c).collect();
        self.shown = if lines.is_empty() { self.shown.max(words.len()) } else { words.len() };
        self.passed += lines.len();
        self.has_ended |= is_last;
        fresh.extend((is_last && !lines.is_empty() && !lines_shown.ends_with('\n')).then_some('\n'));
        fresh
    }
}

/// A reply on its way: a spinner, until there is something to show.
pub struct Stream<'a> {
    screen: &'a Screen,
    spinner: Option<Spinner>,
    reasoning: Option<Flow>,
    text: Option<Flow>,
    styler: Option<Styler>,
}

impl Stream<'_> {
    pub fn show(&mut self, (reasoning, text): (&str, &str), is_last: bool) {
        let next = |flow: &mut Option<Flow>, all: &str, is_last| {
            flow.as_mut().map(|flow| flow.next(all, is_last, self.screen)).unwrap_or_default()
        };
        let (reasoning, text) =
            (next(&mut self.reasoning, reasoning, is_last || !text.is_empty()), next(&mut self.text, text, is_last));
        if is_last || !reasoning.is_empty() || !text.is_empty() {
            self.spinner = None;
        }
        if !reasoning.is_empty() {
            print_progress(DIM, &reasoning);
        }
        let styled = self.styler.as_mut().map(|styler| styler.style(&text)).unwrap_or(text);
        let _ = io::stdout().write_all(styled.as_bytes()).and_then(|()| io::stdout().flush());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_it_is_split() {
        let text = "Sure é.\nUse ghp_0123456789abcdefghij or \x1b[2J the token: \"open sesame\" now\n\
            MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\nDone here";
        let screen = Screen::new(&Host::default());
        for step in 1..20 {
            let mut flow = Flow::default();
            let ends = (0..text.len()).step_by(step).filter(|end| text.is_char_boundary(*end));
            let shown: String = ends.map(|end| flow.next(&text[..end], false, &screen)).collect();
            assert!(shown.starts_with("Sure é.\nUse SECRET_"));
            assert_eq!(shown + &flow.next(text, true, &screen), screen.safe(text) + "\n");
        }
    }
}

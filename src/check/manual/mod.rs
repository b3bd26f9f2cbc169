//! A call read against its documentation: its subcommands and options, and what the pages say of each.

mod options;

use std::path::PathBuf;
use std::sync::Arc;

use super::facts::{FACTS, Program};
use crate::command::find::Expression;
use crate::command::{Call, Word};
use crate::host::Host;
use crate::index::{Docs, man, tldr};
use crate::request::programs::is_builtin;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Status {
    /// Documented, with its description if the page has one.
    Known(Option<String>),
    Unknown,
    /// There is no man page to ask.
    Unconfirmed,
    LacksValue,
}

/// A subcommand or an option of a call.
#[derive(Debug)]
pub struct Part<'a> {
    pub name: String,
    pub word: &'a Word,
    /// The command that it belongs to: "git stash".
    pub of: String,
    pub status: Status,
}

pub struct Manual<'a> {
    pub call: &'a Call,
    pub summary: Option<String>,
    pub parts: Vec<Part<'a>>,
    /// Whether the page is that of a GNU program, where there is a page.
    pub is_gnu: Option<bool>,
    /// The pages that describe the options of the innermost subcommand.
    pages: Vec<Arc<man::Page>>,
    examples: Vec<tldr::Page>,
    command: String,
    facts: Vec<&'static Program>,
    file: Option<PathBuf>,
    docs: &'a Docs,
    host: &'a Host,
}

impl<'a> Manual<'a> {
    pub fn read(call: &'a Call, docs: &'a Docs, host: &'a Host) -> Self {
        let file = host.installed(&call.words[0].text);
        let (summary, parts, pages, examples, facts) = Default::default();
        let command = call.program.clone();
        let mut manual = Self { call, summary, parts, is_gnu: None, pages, examples, command, facts, file, docs, host };
        let is_local_script = call.words[0].text.starts_with('.') && call.words[0].text.contains('/');
        if call.words[0].expands || is_local_script {
            return manual;
        }
        manual.summary = manual.open();
        manual.is_gnu =
            manual.pages.first().map(|page| page.entry("--version").is_some() || page.mentions("--version"));
        if call.program == "find" {
            manual.read_find();
        } else {
            manual.read_words();
        }
        manual
    }

    /// Adds the pages of `self.command`, and returns its summary.
    fn open(&mut self) -> Option<String> {
        let name = self.command.replace(' ', "-");
        let facts = FACTS.program.get(&self.command);
        // A builtin is not the program of the same name.
        let has_page = self.file.is_some() && (!is_builtin(&name) || FACTS.unchecked.has(&name) || name == "pwd");
        let page = |name: &str| has_page.then(|| self.docs.man(name, self.file.as_deref(), self.host)).flatten();
        let own = page(&name);
        let others = facts.iter().flat_map(|facts| &facts.see).filter_map(|name| page(name));
        let pages: Vec<_> = own.iter().cloned().chain(others).collect();
        if self.facts.last().is_some_and(|outer| outer.own_options) {
            self.pages.clear();
        }
        self.pages.splice(..0, pages);
        self.facts.extend(facts);
        let tldr = self.docs.tldr(&name);
        let from_tldr = tldr.as_ref().map(|page| lower_first(&page.summary));
        self.examples.extend(tldr);
        own.map(|page| page.summary.clone()).filter(|summary| !summary.is_empty()).or(from_tldr)
    }

    fn push(&mut self, name: &str, word: &'a Word, status: Status) {
        self.parts.push(Part { name: name.to_owned(), word, of: self.command.clone(), status });
    }

    fn read_find(&mut self) {
        let expression = Expression::read(self.call.arguments());
        let leading = expression.leading.iter().map(|word| (*word, false));
        for (word, incomplete) in leading.chain(expression.primaries.iter().map(|it| (it.word, it.incomplete))) {
            if word.text.starts_with('-') && !word.text.starts_with("-O") {
                let status = self.look_up(&word.text).map_or_else(|| self.undocumented(), |(_, status)| status);
                self.push(
                    &word.text,
                    word,
                    if incomplete && status != Status::Unknown { Status::LacksValue } else { status },
                );
            }
        }
    }

    fn read_words(&mut self) {
        let program = self.call.program.as_str();
        let checks_options = !FACTS.unchecked.has(program) && !is_builtin(program);
        let mut expects_subcommand = self.facts.last().is_some_and(|facts| facts.subcommands.is_some());
        let mut words = self.call.arguments().iter().enumerate();
        while let Some((position, word)) = words.next().filter(|(_, word)| word.text != "--") {
            let is_old_style = position == 0 && program == "tar" && !word.expands && !word.text.starts_with('-');
            if word.text.len() > 1 && word.text.starts_with('-') && !word.text.contains(' ')
                || is_old_style
                || word.raw.starts_with('-') && word.text.len() > 1
            {
                let text = if is_old_style { format!("-{}", word.text) } else { word.text.clone() };
                let needs_value = checks_options && self.read_option(&text, word, is_old_style);
                // What follows `python -m MODULE` is the module's.
                if FACTS.stop_at_operand.has(program) && matches!(&*text, "-m" | "-c") && program.starts_with("python")
                {
                    break;
                }
                if needs_value
                    && words.next().is_none()
                    && !self.call.fed
                    && !self.call.wraps
                    && let Some(part) = self.parts.last_mut().filter(|part| matches!(part.status, Status::Known(_)))
                {
                    part.status = Status::LacksValue;
                }
            } else if std::mem::take(&mut expects_subcommand) && !word.expands {
                expects_subcommand = self.read_subcommand(word);
                let runs_another = matches!(&*word.text, "run" | "exec" | "foreach")
                    || self.parts.last().is_some_and(|it| it.status == Status::Unknown);
                if runs_another || program == "ip" {
                    break;
                }
            } else if self.facts.iter().any(|facts| facts.nested) {
                self.read_nested(word);
            } else if FACTS.stop_at_operand.has(program) {
                break;
            }
        }
    }

    /// Reads an operand as a subcommand if it has a page such as `gcloud_compute_disks`.
    fn read_nested(&mut self, word: &'a Word) {
        let command = format!("{} {}", self.command, word.text);
        if let Some(page) = self.docs.man(&command.replace(' ', "_"), self.file.as_deref(), self.host) {
            self.push(&word.text, word, Status::Known(Some(page.summary.clone())));
            self.pages.insert(0, page);
            self.command = command;
        }
    }

    /// Reads a subcommand, and says whether another follows.
    fn read_subcommand(&mut self, word: &'a Word) -> bool {
        let Some(facts) = FACTS.program.get(&self.command) else { return false };
        let name = &word.text;
        let mut listed = facts.subcommands.iter().flat_map(|words| words.iter());
        let is_listed = listed.any(|known| known == name || facts.abbreviates && known.starts_with(name.as_str()));
        let defined = self.pages.iter().find_map(|page| page.entry(name)).map(|entry| entry.text.clone());
        let (outer, had_page) = (self.command.clone(), !self.pages.is_empty());
        let joined = format!("{}-{name}", outer.replace(' ', "-"));
        let has_own =
            self.docs.man(&joined, self.file.as_deref(), self.host).is_some() || self.host.which(&joined).is_some();
        let is_added =
            facts.open && (has_own || defined.is_some() && !facts.own_options || is_git_alias(&outer, name, self.host));
        self.command = format!("{outer} {name}");
        let summary = self.open();
        let status = match (is_listed || is_added, had_page || !facts.open) {
            (true, _) => Status::Known(defined.filter(|_| !has_own).or(summary)),
            (false, true) => Status::Unknown,
            (false, false) if summary.is_some() => Status::Known(summary),
            (false, false) => Status::Unconfirmed,
        };
        self.parts.push(Part { name: name.clone(), word, of: outer, status });
        FACTS.program.get(&self.command).is_some_and(|facts| facts.subcommands.is_some())
    }

    pub fn defines(&self, option: &str) -> bool {
        self.pages.iter().any(|page| page.entry(option).is_some())
    }

    /// The documented option or subcommand that `name` is closest to.
    pub fn nearest(&self, part: &Part) -> Option<String> {
        let options = self.pages.iter().flat_map(|page| page.options()).map(|entry| entry.name.as_str());
        let subcommands =
            FACTS.program.get(&part.of).into_iter().flat_map(|facts| &facts.subcommands).flat_map(|words| words.iter());
        let distances = options.chain(subcommands).map(|known| (strsim::osa_distance(known, &part.name), known));
        distances
            .min()
            .filter(|(distance, _)| *distance <= (part.name.trim_start_matches('-').len() + 1) / 4)
            .map(|(_, known)| known.to_owned())
    }
}

fn lower_first(text: &str) -> String {
    let is_capitalised = text.chars().nth(1).is_some_and(|second| second.is_lowercase() || second == ' ');
    if is_capitalised && text.is_char_boundary(1) { text[..1].to_lowercase() + &text[1..] } else { text.to_owned() }
}

fn is_git_alias(command: &str, name: &str, host: &Host) -> bool {
    let defines = |config: String| {
        let mut aliases = config.split('[').filter(|section| section.starts_with("alias]")).flat_map(str::lines);
        aliases.any(|line| line.split_once('=').is_some_and(|(alias, _)| alias.trim() == name))
    };
    let files = ["~/.gitconfig", "~/.config/git/config", ".git/config"].map(|file| host.resolve(file));
    command == "git"
        && files.iter().filter(|file| file.is_file()).filter_map(|file| std::fs::read_to_string(file).ok()).any(defines)
}

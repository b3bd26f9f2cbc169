//! A list that the same key steps through: alternatives, suggestions, a question's choices, or names for a blank.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ask::ONE_ANSWER;
use super::display::{Row, Tone};
use super::{Edit, Prompt, State};
use crate::answer::{Answer, Answerer, Options, Source, names};
use crate::check::Checked;
use crate::command::Quoting;
use crate::host::Host;
use crate::recipe::Question;
use crate::settings;
use crate::text::replace_each;

const MAX_COMMANDS: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Pick {
    Command(Checked, Option<Source>),
    Request(String),
    /// A line that is yet to be checked.
    Line(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Menu {
    question: Option<String>,
    /// Each with its label.
    items: Vec<(Pick, String)>,
    /// The one on the line.
    at: Option<usize>,
    /// The request may be half typed, so nothing is learned from a pick.
    pub is_guessing: bool,
}

impl Menu {
    pub fn of_commands(first: &Checked, source: Option<Source>, others: &[Checked]) -> Self {
        let item =
            |(checked, source): (&Checked, _)| (Pick::Command(checked.to_keep(), source), checked.command().to_owned());
        let items = [(first, source)].into_iter().chain(others.iter().map(|other| (other, None))).map(item);
        Self { items: items.collect(), at: Some(0), ..Self::default() }
    }

    pub fn of_choices(question: Question) -> Self {
        let items = question.choices.into_iter().map(|choice| (Pick::Request(choice.clone()), choice)).collect();
        Self { question: Some(question.text), items, ..Self::default() }
    }

    pub fn of_names(blank: &str, line: &str, host: &Host) -> Self {
        let with = |value: &str| replace_each(line, blank, |before| Quoting::after(before).escape_path(value));
        // fish reads a backslash otherwise.
        let names = names::for_blank(blank, line, host).into_iter().filter(|(value, _)| !value.contains('\\'));
        Self {
            items: names.map(|(value, label)| (Pick::Line(with(&value)), label)).collect(),
            is_guessing: true,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn rows(&self, host: &Host) -> Vec<Row> {
        let key = if settings::is_on(host, "key") { settings::text(host, "key") } else { "Enter" };
        let how = if self.at.is_none() { format!(" ({key} steps through these)") } else { String::new() };
        let question = self.question.iter().map(|text| Row::new("sayso", &format!("{text}{how}"), Tone::Doubt));
        let item = |(at, (_, label)): (usize, &(Pick, String))| {
            Row::new(&format!("{} {}", if self.at == Some(at) { '>' } else { ' ' }, at + 1), label, Tone::Item)
        };
        question.chain(self.items.iter().enumerate().map(item)).collect()
    }
}

impl Prompt<'_> {
    pub(super) fn next_in_menu(&self, mut menu: Menu, answerer: &Answerer) -> Result<Edit> {
        let at = menu.at.map_or(0, |at| at.wrapping_add(1) % menu.items.len());
        menu.at = Some(at);
        let command = |checked, source| Answer::Command { checked, source, alternatives: Vec::new() };
        let (answer, request) = match &menu.items[at].0 {
            Pick::Command(checked, source) => {
                (command(answerer.checker(None).with_previews(checked), *source), self.state.request.clone())
            }
            Pick::Request(choice) => (answerer.answer(choice, ONE_ANSWER)?, Some(choice.clone())),
            Pick::Line(line) => (command(answerer.checker(None).explain(line), None), None),
        };
        Ok(match answer {
            Answer::Nothing(reason) => {
                let rows = [menu.rows(self.host), vec![Row::new("sayso", &reason, Tone::Doubt)]].concat();
                self.edit(super::Action::Keep, &rows, State { menu, ..self.state.clone() })
            }
            answer => self.offer(answer, State { menu, request, ..State::default() }),
        })
    }

    /// Finds the recipes' other answers to the request, and goes on to the first.
    pub(super) fn next_alternative(&self, answerer: &Answerer) -> Result<Edit> {
        let options = Options { recipes: true, model: false, commands: MAX_COMMANDS };
        let answer = self.state.request.as_ref().map(|request| answerer.answer(request, options)).transpose()?;
        let mut commands = match answer {
            Some(Answer::Command { checked, alternatives, .. }) => [vec![checked], alternatives].concat(),
            _ => Vec::new(),
        };
        commands.retain(|other| other.command() != self.event.line);
        match &self.state.answer {
            Some((first, source)) if !commands.is_empty() => {
                self.next_in_menu(Menu::of_commands(first, *source, &commands), answerer)
            }
            _ => Ok(self.unchanged(&[Row::new(
                "sayso",
                "there is no other answer; add `# a change` to revise this one",
                Tone::Plain,
            )])),
        }
    }

    pub(super) fn suggest(&self, answerer: &Answerer) -> Result<Edit> {
        let item = |(checked, purpose): (Checked, String)| {
            let label = format!("{purpose}: {}", checked.command());
            (Pick::Command(checked.to_keep(), None), label)
        };
        let items: Vec<_> = answerer.suggest(self.words(), MAX_COMMANDS)?.into_iter().map(item).collect();
        anyhow::ensure!(!items.is_empty(), "no suggestion yet");
        self.next_in_menu(Menu { items, is_guessing: true, ..Menu::default() }, answerer)
    }
}

//! The key, which does what the line calls for.

use anyhow::Result;

use super::blanks::{Blank, Filled};
use super::display::{self, Row, Tone};
use super::guard::confirmation;
use super::menu::Menu;
use super::{Action, Edit, Key, Prompt, State};
use crate::answer::{Answer, Answerer, Options, names};
use crate::check::{Checked, Risk, is_command};
use crate::command::Quoting;
use crate::host::Shell;
use crate::text::visible;

pub(super) const ONE_ANSWER: Options = Options { recipes: true, model: true, commands: 1 };
/// How many ` # ` are tried for one outside quotes. Each costs a pass over the line.
const MAX_MARKS: usize = 32;

impl Prompt<'_> {
    /// The edit for an event that `guard` has not settled.
    pub fn react(&self, answerer: &Answerer) -> Edit {
        self.choose(answerer).unwrap_or_else(|error| self.fail(&format!("{error:#}")))
    }

    /// The line without any trigger.
    pub(super) fn words(&self) -> &str {
        let line = self.event.line.trim();
        line.strip_prefix(self.event.trigger.trim()).unwrap_or(line).trim_start_matches('#').trim_start()
    }

    fn choose(&self, answerer: &Answerer) -> Result<Edit> {
        let (line, words, filled) = (self.event.line.trim(), self.words(), self.filled());
        let is_bare = line == words;
        match self.event.key {
            Key::Hint => Ok(self.hint(answerer)),
            Key::Tab if !is_bare => self.suggest(answerer),
            Key::Ask if !filled.open.is_empty() || filled.typed_to.is_some() => self.next_blank(&filled, answerer),
            _ if self.is_untouched() && !self.state.menu.is_empty() => {
                self.next_in_menu(self.state.menu.clone(), answerer)
            }
            Key::Tab => Ok(Edit::of(Action::Accept(None))),
            // People park a command in their history behind `#`.
            Key::Enter if is_command(words, self.host) => Ok(Edit::of(Action::Accept(None))),
            Key::Ask if self.is_still_ours() && self.state.request.is_some() => self.next_alternative(answerer),
            Key::Ask if line.is_empty() => Ok(self.offer(answerer.fix(&self.event.failed), State::default())),
            Key::Ask if is_bare && self.revision().is_some() => {
                let (command, change) = self.revision().unwrap_or_default();
                let asked = self.state.request.as_deref().filter(|_| self.state.line == command);
                let request = asked.map(|asked| format!("{asked}, {change}"));
                Ok(self.offer(answerer.revise(command, change, asked)?, State { request, ..State::default() }))
            }
            Key::Ask if is_bare && is_command(line, self.host) => Ok(self.unchanged(&self.explanation(line, answerer))),
            _ => Ok(self.offer(
                answerer.answer(words, ONE_ANSWER)?,
                State { request: Some(words.to_owned()), ..State::default() },
            )),
        }
    }

    /// The two parts of `command # change this`.
    pub(super) fn revision(&self) -> Option<(&str, &str)> {
        let line = self.event.line.trim();
        let (at, _) =
            line.match_indices(" # ").take(MAX_MARKS).find(|(at, _)| Quoting::after(&line[..*at]) == Quoting::None)?;
        let command = line[..at].trim_end();
        (command == self.state.line || is_command(command, self.host)).then(|| (command, line[at + 3..].trim()))
    }

    fn explanation(&self, command: &str, answerer: &Answerer) -> Vec<Row> {
        let checked = answerer.checker(None).explain(command);
        let rows = self.named(&checked, display::checked_rows(&checked, usize::MAX));
        if rows.is_empty() { vec![Row::new("risk", checked.risk.name(), Tone::Plain)] } else { rows }
    }

    /// Only zsh takes notes away when the line is edited, so elsewhere a preview says which line it is of.
    fn named(&self, checked: &Checked, rows: Vec<Row>) -> Vec<Row> {
        let has_preview = !checked.warnings.is_empty() || checked.notes.iter().any(|note| note.part == "preview");
        let name =
            (has_preview && self.host.shell != Shell::Zsh).then(|| Row::new("for", checked.command(), Tone::Plain));
        name.into_iter().chain(rows).collect()
    }

    fn next_blank(&self, filled: &Filled, answerer: &Answerer) -> Result<Edit> {
        let cursor = self.event.line.char_indices().nth(self.event.cursor).map_or(self.event.line.len(), |(at, _)| at);
        let Some(place) = filled.next(filled.typed_to.unwrap_or(cursor + 1)) else {
            return Ok(self.replace(&filled.line, &self.explanation(&filled.line, answerer), State::default()));
        };
        let (blank, state) = (&filled.line[place.clone()], self.state.clone());
        if filled.typed_to.is_none()
            && filled.open.iter().all(|other| filled.line[other.clone()] == *blank)
            && filled.open.iter().any(|it| it.start == cursor)
        {
            let menu = Menu::of_names(blank, &filled.line, self.host);
            if !menu.is_empty() {
                return self.next_in_menu(menu, answerer);
            }
            if filled.open.len() == 1 && self.is_untouched() {
                return if state.menu.is_empty() {
                    self.next_alternative(answerer)
                } else {
                    self.next_in_menu(state.menu, answerer)
                };
            }
        }
        let rows: Vec<Row> =
            [Row::new("fill in", blank, Tone::Doubt)].into_iter().chain(self.names_row(blank, &filled.line)).collect();
        let edit =
            if filled.typed_to.is_some() { self.replace(&filled.line, &rows, state) } else { self.unchanged(&rows) };
        Ok(edit.at_blank(&filled.line, Some(place)))
    }

    fn names_row(&self, blank: &str, line: &str) -> Option<Row> {
        let labels: Vec<String> =
            names::for_blank(blank, line, self.host).into_iter().map(|(_, label)| label).collect();
        (!labels.is_empty()).then(|| Row::new("such as", &labels.join(", "), Tone::Note))
    }

    /// Puts `answer` on the line, if it is a command that may go there. `state` says what it answers.
    pub(super) fn offer(&self, answer: Answer, mut state: State) -> Edit {
        let (checked, source) = match answer {
            Answer::Command { checked, source, alternatives } => {
                state.menu = if alternatives.is_empty() {
                    state.menu
                } else {
                    Menu::of_commands(&checked, source, &alternatives)
                };
                (checked, source)
            }
            Answer::Question(question) => {
                let menu = Menu::of_choices(question);
                let is_ours = self.is_still_ours();
                return self.edit(
                    Action::Keep,
                    &menu.rows(self.host),
                    State { line: self.event.line.clone(), is_ours, menu, ..State::default() },
                );
            }
            Answer::Nothing(reason) => return self.fail(&reason),
        };
        let rows = [state.menu.rows(self.host), display::command_rows(&checked, source, self.notes_wanted())].concat();
        if checked.risk == Risk::Critical {
            let kept = rows.into_iter().filter(|row| row.tone != Tone::Note);
            let rows: Vec<Row> = [Row::new("critical", checked.command(), Tone::Danger)]
                .into_iter()
                .chain(kept)
                .chain([confirmation()])
                .collect();
            return self.replace(
                "",
                &rows,
                State { withheld: Some((checked, self.event.line.clone())), ..State::default() },
            );
        }
        let is_private = if self.is_still_ours() { !self.state.may_learn } else { self.event.line.starts_with(' ') };
        let may_learn = checked.blanks.is_empty() && !is_private && !state.menu.is_guessing;
        self.put(&checked, rows, State { answer: Some((checked.to_keep(), source)), may_learn, ..state })
    }

    pub(super) fn put(&self, checked: &Checked, mut rows: Vec<Row>, state: State) -> Edit {
        let line = checked.command();
        let first = checked
            .blanks
            .iter()
            .filter_map(|blank| line.find(blank).map(|at| at..at + blank.len()))
            .min_by_key(|place| place.start);
        rows.extend(first.clone().and_then(|place| self.names_row(&line[place], line)));
        self.replace(line, &self.named(checked, rows), State { blanks: Blank::all_of(checked), ..state })
            .at_blank(line, first)
    }

    /// The best recipe for a request that is still being typed, as the edit's notes.
    fn hint(&self, answerer: &Answerer) -> Edit {
        let is_request = !self.words().is_empty() && !is_command(self.words(), self.host);
        let best = is_request.then(|| answerer.suggest(self.words(), 1).ok()?.pop()).flatten();
        Edit {
            notes: best.map(|(checked, _)| visible(checked.command())).unwrap_or_default(),
            ..Edit::of(Action::Keep)
        }
    }
}

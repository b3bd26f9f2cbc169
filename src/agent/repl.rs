//! The conversation at a terminal: line editing, history and slash commands.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use super::conversation::Conversation;
use super::instructions::Persona;
use super::{Agent, interrupt, task, tools};
use crate::prompt::display::{self, Row, Style, Tone};
use crate::text::{counted, pattern};

const HISTORY_LINES: usize = 1000;
const COMMANDS: [(&str, &str); 6] = [
    ("/status", "the model, the context in use, what is granted, and the todo list"),
    ("/plan [JOB]", "turn planning on or off; while it is on, nothing is changed"),
    ("/compact", "replace the conversation so far with a summary"),
    ("/persona [NAME]", "list the personas, or take one"),
    ("/help", "this list"),
    ("/exit", "leave, as does Ctrl-D; Ctrl-C stops a turn"),
];

impl Agent {
    pub fn converse(&self) -> Result<()> {
        let mut conversation = self.conversation()?;
        let mut editor = DefaultEditor::with_config(Config::builder().max_history_size(HISTORY_LINES)?.build())?;
        let history = self.paths.agent("history");
        let _ = editor.load_history(&history);
        let earlier = Some(conversation.messages.len()).filter(|count| *count > 0);
        let earlier = earlier.map(|count| format!(", going on from {}", counted(count, "message"))).unwrap_or_default();
        self.screen.note(&format!(
            "{} at {}{earlier}. /help lists the commands.",
            self.endpoint.model(),
            self.endpoint.url()
        ));
        while !interrupt::is_ending() {
            let line = match editor.readline(if self.approver.is_planning.get() { "plan> " } else { "agent> " }) {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => break,
                line => line?,
            };
            let line = line.trim();
            if line.split(' ').next() == Some("/exit") {
                break;
            } else if line.is_empty() {
                continue;
            }
            editor.add_history_entry(self.screen.vault().mask_typed(line))?;
            let _ = self.paths.create_private(&self.paths.agent("")).map(|()| editor.append_history(&history));
            // A path may open a request.
            let outcome = match pattern!(r"^(/[a-z]+)(?:\s+((?s).*))?$")
                .captures(line)
                .filter(|it| !Path::new(&it[1]).exists())
            {
                Some(command) => self.slash(&mut conversation, &command[1], command.get(2).map(|rest| rest.as_str())),
                None => self.answer(&mut conversation, line).map(drop),
            };
            let _ = outcome.map_err(|error| self.screen.warn(&format!("{error:#}")));
        }
        if !conversation.messages.is_empty() {
            self.screen.note(&format!("To go on: sayso agent --resume {}", conversation.id));
        }
        Ok(())
    }

    fn slash(&self, conversation: &mut Conversation, command: &str, rest: Option<&str>) -> Result<()> {
        let rows: Vec<(&str, String)> = match (command, rest) {
            ("/help", _) => COMMANDS.map(|(name, text)| (name, text.to_owned())).into(),
            ("/status", _) => self.status(conversation),
            ("/compact", _) => return interrupt::during(|| self.compact(conversation, None)),
            ("/plan", Some(job)) => {
                self.approver.is_planning.set(true);
                return self.answer(conversation, job).map(drop);
            }
            ("/plan", None) => {
                self.approver.is_planning.update(|is_on| !is_on);
                let state = if self.approver.is_planning.get() { "on: nothing is changed" } else { "off" };
                [("planning", state.to_owned())].into_iter().chain(todo_rows(conversation)).collect()
            }
            ("/persona", name) => {
                name.map(|name| Persona::named(name, &self.paths).map(|persona| self.persona.replace(persona)))
                    .transpose()?;
                vec![("persona", self.persona.borrow().name.clone()), ("choices", Persona::names(&self.paths))]
            }
            _ => bail!("there is no command {command}: /help lists them"),
        };
        let rows: Vec<Row> =
            rows.iter().map(|(label, text)| Row::new(label, &self.screen.mask(text), Tone::Plain)).collect();
        Ok(writeln!(io::stdout(), "{}", display::draw(&rows, Style::of(&io::stdout())))?)
    }

    fn status(&self, conversation: &Conversation) -> Vec<(&'static str, String)> {
        let tools = interrupt::during(|| tools::definitions(self, conversation));
        let (used, spent) = (self.context_used(conversation, &tools), self.spent.get());
        let mut rows = vec![
            ("model", format!("{} at {}", self.endpoint.model(), self.endpoint.url())),
            ("folder", self.host.cwd.display().to_string()),
            ("conversation", format!("{}, {}", conversation.id, counted(conversation.messages.len(), "message"))),
            ("context", format!("about {used} of {} tokens", self.context_tokens)),
            ("spent", format!("{} tokens in, {} out", spent.read, spent.written)),
            ("persona", self.persona.borrow().name.clone()),
            ("tools", tools.len().to_string()),
            ("granted", self.approver.granted()),
        ];
        rows.extend(
            task::all(&self.paths).iter().filter(|task| task.is_running()).map(|task| ("task", task.summary())),
        );
        rows.into_iter().chain(todo_rows(conversation)).collect()
    }
}

fn todo_rows(conversation: &Conversation) -> impl Iterator<Item = (&'static str, String)> {
    conversation.todo.iter().map(|item| ("todo", item.clone()))
}

//! The part of `sayso recipes` that is about what the user has taught.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::output::login_shell;
use super::{complain, say};
use crate::answer::lessons::lesson;
use crate::check::Checker;
use crate::config::{Paths, read_text};
use crate::host::{Host, Shell};
use crate::index::Docs;
use crate::request::Request;
use crate::store::{Lesson, Stance, Store};
use crate::text::{counted, pattern, visible};

#[derive(clap::Subcommand)]
pub enum Learned {
    /// Show what sayso has learned from you, and your preferences
    Show,
    /// Teach the command for a request
    Add {
        #[arg(allow_hyphen_values = true)]
        request: String,
        command: String,
    },
    /// Pick this program wherever there is a choice
    Prefer { program: String },
    /// Keep this program out of every answer, unless a request asks for it
    Never { program: String },
    /// Forget a learned recipe or a preference
    Forget {
        /// Its number or request, or the program
        #[arg(required_unless_present = "all")]
        what: Option<String>,
        /// Forget them all
        #[arg(long, conflicts_with = "what")]
        all: bool,
    },
    /// Print the learned recipes and preferences, as a file for `import`
    Export,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Exported {
    prefer: Vec<String>,
    never: Vec<String>,
    learned: Vec<Pair>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    request: String,
    command: String,
    shell: Option<String>,
}

impl Learned {
    pub fn run(self, paths: &Paths) -> Result<()> {
        let store = Store::new(paths);
        match self {
            Self::Show => show(&store),
            Self::Add { request, command } => {
                let taught = Pair { request, command, shell: None }.lesson(&Docs::new(paths.index()))?;
                store.add(std::slice::from_ref(&taught))?;
                say(visible(&format!("Learned: {}", described(&taught.0))))
            }
            Self::Prefer { program } => set_preference(&store, &program, Stance::Prefer),
            Self::Never { program } => set_preference(&store, &program, Stance::Never),
            Self::Forget { what, all } => {
                let count = store.forget(what.as_deref())?;
                ensure!(count > 0 || all, "nothing by that name is learned: see `sayso recipes show`");
                say(format_args!("Forgot {count}."))
            }
            Self::Export => {
                let preferences = store.preferences()?;
                let programs = |stance| preferences.iter().filter(|it| it.1 == stance).map(|it| it.0.clone()).collect();
                let pair = |Lesson { request, command, shell, .. }| Pair { request, command, shell: Some(shell) };
                let learned = store.lessons()?.into_iter().map(pair).collect();
                say(toml::to_string(&Exported {
                    prefer: programs(Stance::Prefer),
                    never: programs(Stance::Never),
                    learned,
                })?
                .trim_end())
            }
        }
    }
}

impl Pair {
    fn lesson(&self, docs: &Docs) -> Result<(Lesson, String)> {
        let host = Host::current(self.shell.as_deref().and_then(Shell::named).unwrap_or_else(login_shell));
        ensure!(!self.command.trim().is_empty(), "the command is empty");
        lesson(
            &Request::read(self.request.trim(), &host)?,
            self.command.trim(),
            &Checker { docs, host: &host, request: None },
        )
    }
}

fn described(lesson: &Lesson) -> String {
    let slots =
        Some(lesson.slots.join(", ")).filter(|slots| !slots.is_empty()).map(|slots| format!("  (may change: {slots})"));
    format!("{}  ->  {}{}", lesson.request, lesson.command, slots.unwrap_or_default())
}

fn show(store: &Store) -> Result<()> {
    let preference =
        |(program, stance)| format!("{} {program}", if stance == Stance::Never { "never" } else { "prefer" });
    let lessons = store.lessons()?.into_iter().map(|lesson| format!("{:<4} {}", lesson.id, described(&lesson)));
    let lines: Vec<String> = store.preferences()?.into_iter().map(preference).chain(lessons).collect();
    if lines.is_empty() { say("Nothing is learned yet.") } else { lines.iter().try_for_each(|line| say(visible(line))) }
}

fn set_preference(store: &Store, program: &str, stance: Stance) -> Result<()> {
    ensure!(pattern!(r"^\w[\w.+-]*$").is_match(program), "{program:?} is not the name of a program");
    store.set_preference(program, stance)?;
    say(format_args!("Answers {} {program} from now on.", if stance == Stance::Never { "leave out" } else { "prefer" }))
}

/// Takes in a file that `export` wrote.
pub fn import(file: &Path, paths: &Paths) -> Result<()> {
    let exported = toml::from_str::<Exported>(&read_text(file)?)
        .with_context(|| format!("{} is not what `sayso recipes export` writes", file.display()))?;
    let (store, docs) = (Store::new(paths), Docs::new(paths.index()));
    let lesson = |pair: &Pair| {
        pair.lesson(&docs).inspect_err(|error| complain(&format!("skipped {:?}: {error:#}", pair.request))).ok()
    };
    let lessons: Vec<_> = exported.learned.iter().filter_map(lesson).collect();
    store.add(&lessons)?;
    exported.prefer.iter().try_for_each(|program| set_preference(&store, program, Stance::Prefer))?;
    exported.never.iter().try_for_each(|program| set_preference(&store, program, Stance::Never))?;
    say(format_args!("Imported {}.", counted(lessons.len(), "learned recipe")))
}

//! The user's say-so: a flag given beforehand, or a yes typed at the terminal after the question was shown.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::ValueEnum;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{FlushArg, tcflush};

use super::Refused;
use crate::agent::interrupt;
use crate::agent::screen::Screen;
use crate::host::terminal;
use crate::prompt::display::{self, Row, Style, Tone};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Permit {
    /// Commands that the checker does not find destructive
    Commands,
    /// With `commands`: those that it does
    Destructive,
    /// With `commands`: those that use sudo
    Sudo,
    /// Writing files, and storing preferences
    Writes,
    /// Fetching and searching the web
    Network,
    /// Calling the tools of MCP servers
    Mcp,
    /// File tools outside the working directory
    Outside,
    /// Reading credential files, and using masked secrets
    Credentials,
    /// All of these. Critical commands are still refused
    All,
}

fn names<'a>(permits: impl IntoIterator<Item = &'a Permit>) -> String {
    let values = permits.into_iter().filter_map(Permit::to_possible_value);
    values.map(|value| value.get_name().to_owned()).collect::<Vec<_>>().join(",")
}

/// What a call needs, and what the user sees before deciding.
#[derive(Default)]
pub struct Ask {
    pub needs: BTreeSet<Permit>,
    /// What is to be done, in full: "run", "git push".
    pub verb: &'static str,
    pub subject: String,
    /// A diff or the like.
    pub preview: String,
    pub rows: Vec<Row>,
    /// It is known to change nothing, whatever it needs.
    pub only_reads: bool,
}

impl Ask {
    pub fn new(verb: &'static str, subject: impl Into<String>) -> Self {
        Self { verb, subject: subject.into(), ..Self::default() }
    }

    pub fn needing(mut self, permit: Permit) -> Self {
        self.needs.insert(permit);
        self
    }

    /// Needs `permit`, for a reason that the user is shown.
    pub fn warn(&mut self, permit: Permit, warning: &str) {
        self.needs.insert(permit);
        self.rows.push(Row::new("warning", warning, Tone::Danger));
    }

    pub(super) fn may_change(&self) -> bool {
        [Permit::Commands, Permit::Writes, Permit::Mcp].iter().any(|permit| self.needs.contains(permit))
    }
}

pub struct Approver {
    granted: BTreeSet<Permit>,
    /// What the user has said "always" to, until the agent ends.
    standing: RefCell<BTreeSet<(&'static str, String)>>,
    pub is_planning: Cell<bool>,
    waited: Cell<Duration>,
}

impl Approver {
    pub fn new(granted: &[Permit]) -> Self {
        let granted = if granted.contains(&Permit::All) { Permit::value_variants() } else { granted };
        let granted = granted.iter().copied().filter(|permit| *permit != Permit::All).collect();
        Self { granted, standing: RefCell::default(), is_planning: Cell::default(), waited: Cell::default() }
    }

    pub fn granted(&self) -> String {
        Some(names(&self.granted)).filter(|names| !names.is_empty()).unwrap_or_else(|| "nothing".to_owned())
    }

    /// All the time that the user has taken to decide.
    pub fn waited(&self) -> Duration {
        self.waited.get()
    }

    pub(super) fn approve(&self, ask: &Ask, screen: &Screen) -> Result<()> {
        if self.is_planning.get() && ask.may_change() && !ask.only_reads {
            bail!(Refused("nothing is changed while planning; the user ends that with /plan".to_owned()));
        }
        let missing: Vec<&Permit> = ask.needs.difference(&self.granted).collect();
        let key = (ask.verb, ask.subject.clone());
        // What these put at stake differs from one time to the next.
        let may_stand =
            [Permit::Destructive, Permit::Sudo, Permit::Credentials].iter().all(|it| !missing.contains(&it));
        if missing.is_empty() || may_stand && self.standing.borrow().contains(&key) {
            return Ok(());
        }
        let Some(mut terminal) = terminal() else {
            bail!(Refused(format!(
                "it needs approval, and there is no terminal; the flag --allow {} grants it",
                names(missing)
            )));
        };
        let parts = [
            screen.safe(&ask.preview),
            screen.safe(&format!("  {}  {}", ask.verb, ask.subject)),
            screen.mask(&display::draw(&ask.rows, Style::of(&terminal))),
        ];
        parts.iter().filter(|part| !part.is_empty()).try_for_each(|part| writeln!(terminal, "{}", part.trim_end()))?;
        // Keys typed ahead were not meant for this question.
        tcflush(&terminal, FlushArg::TCIFLUSH)?;
        write!(terminal, "Allow? [y]es, [N]o{}, or what to do instead: ", if may_stand { ", [a]lways" } else { "" })?;
        let started = Instant::now();
        let reply = read_line(&mut terminal).inspect_err(|_| drop(writeln!(terminal)));
        self.waited.update(|waited| waited + started.elapsed());
        let reply = reply?;
        match reply.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            "a" | "always" if may_stand => {
                self.standing.borrow_mut().insert(key);
                Ok(())
            }
            "" | "n" | "no" | "a" | "always" => bail!(Refused("the user said no".to_owned())),
            _ => bail!(Refused(format!("the user said no, and added: {}", screen.vault().mask_typed(reply.trim())))),
        }
    }
}

fn read_line(terminal: &mut File) -> Result<String> {
    // macOS cannot poll /dev/tty and says so at once. The read then waits, and Ctrl-C counts after Enter.
    while !matches!(poll(&mut [PollFd::new(terminal.as_fd(), PollFlags::POLLIN)], 100_u8), Ok(1)) {
        interrupt::check()?;
    }
    let mut line = [0; 4096];
    let count = terminal.read(&mut line)?;
    interrupt::check()?;
    Ok(String::from_utf8_lossy(&line[..count]).into_owned())
}

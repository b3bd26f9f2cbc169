//! Carries a widget's event to the helper, for the shells that cannot open a socket, and minds the terminal meanwhile.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use anyhow::{Context, Result, ensure};
use nix::sys::termios::{LocalFlags, SetArg, SpecialCharacterIndices, Termios, tcgetattr, tcsetattr};

use crate::answer::outcome::Outcome;
use crate::check::Checker;
use crate::config::Paths;
use crate::helper::client::{self, Waiter};
use crate::helper::message::Message;
use crate::index::Docs;
use crate::model::Wanted;
use crate::prompt::{Prompt, SEPARATOR};
use crate::settings;
use crate::store::Store;
use crate::text::{is_deceptive, pattern};

const CTRL_C: u8 = 3;
const SPINNER: [char; 4] = ['|', '/', '-', '\\'];
const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";

pub fn run() -> Result<()> {
    let request = Message::read(&mut io::stdin().lock())?;
    if request.text("key") == Some("ran") {
        return learn(&request).context("the command was not learned");
    }
    io::stdout().write_all(edit(request, Paths::from_env, &|| true)?.as_bytes())?;
    Ok(io::stdout().flush()?)
}

/// The encoded edit for a key, what was typed while it was awaited, and what the helper needed of fish's functions.
pub(super) fn edit(request: Message, paths: impl FnOnce() -> Result<Paths>, wanted: Wanted) -> Result<String> {
    let mut terminal = Terminal::open(wanted);
    let request = request.with("waiting", terminal.as_ref().map_or(0, Terminal::waiting).to_string());
    let mut needed = String::new();
    let ask = || -> Result<String> {
        let waiter: &mut dyn Waiter = if let Some(terminal) = &mut terminal { terminal } else { &mut () };
        let reply = client::call(&paths()?, request.clone(), waiter)?;
        needed.extend(reply.text("needed").into_iter().flat_map(|names| [SEPARATOR, names]));
        Ok(reply.text("edit").context("the helper's reply is empty")?.to_owned())
    };
    // Enter must work without the helper. Other keys go straight to it.
    let guarded =
        if request.text("key") == Some("enter") { with_prompt(&request, |prompt| prompt.guard())? } else { None };
    let edit = match guarded.map_or_else(ask, |edit| Ok(edit.encode())) {
        Ok(edit) => edit,
        Err(error) => with_prompt(&request, |prompt| prompt.fail(&format!("{error:#}")))?.encode(),
    };
    let typed =
        terminal.filter(|it| !it.typed.is_empty()).map(|terminal| typed_text(&terminal.typed)).unwrap_or_default();
    Ok(edit + &typed + &needed)
}

fn with_prompt<T>(request: &Message, decide: impl FnOnce(Prompt) -> T) -> Result<T> {
    Ok(decide(Prompt::new(&request.event()?, &request.host(), &[])))
}

/// A line that followed an answer has succeeded.
fn learn(request: &Message) -> Result<()> {
    let (paths, mut host) = (Paths::from_env()?, request.host());
    settings::apply(&paths, &mut host);
    // Under `sudo -E` the home is another user's, and not ours to write to.
    if !settings::is_on(&host, "learn") || paths.check_owner().is_err() {
        return Ok(());
    }
    let outcome: Outcome = serde_json::from_str(request.text("state").unwrap_or_default())?;
    outcome.learn(&Store::new(&paths), &Checker { docs: &Docs::default(), host: &host, request: None })
}

/// The user's terminal, with each key coming to us as it is typed.
struct Terminal<'a> {
    /// Whether the shell still waits, and so leaves the keys to us.
    wanted: Wanted<'a>,
    device: File,
    original: Termios,
    typed: Vec<u8>,
    /// How many times progress has been drawn.
    frames: usize,
}

impl<'a> Terminal<'a> {
    fn open(wanted: Wanted<'a>) -> Option<Self> {
        let device = crate::host::terminal()?;
        let original = tcgetattr(&device).ok()?;
        let mut raw = original.clone();
        raw.local_flags.remove(LocalFlags::ICANON | LocalFlags::ECHO | LocalFlags::ISIG);
        raw.control_chars[SpecialCharacterIndices::VMIN as usize] = 1;
        tcsetattr(&device, SetArg::TCSANOW, &raw).ok()?;
        Some(Self { wanted, device, original, typed: Vec::new(), frames: 0 })
    }

    fn waiting(&self) -> usize {
        let mut bytes: nix::libc::c_int = 0;
        // SAFETY: FIONREAD writes one integer.
        unsafe { nix::libc::ioctl(self.device.as_raw_fd(), nix::libc::FIONREAD, &raw mut bytes) };
        usize::try_from(bytes).unwrap_or(0)
    }

    /// Writes `text` on the row under the cursor, which stays where it is.
    fn show_below(&mut self, text: &str) {
        // Down and up again first, so that any scrolling is done before the cursor is saved.
        let _ = write!(self.device, "\x1bD\x1bM{SAVE_CURSOR}\x1bD\r\x1b[K{text}{RESTORE_CURSOR}");
    }
}

impl Waiter for Terminal<'_> {
    /// A quick answer leaves the keys to the shell.
    fn input(&self) -> Option<BorrowedFd<'_>> {
        (self.frames > 0).then(|| self.device.as_fd())
    }

    fn on_input(&mut self) -> Result<()> {
        let mut keys = [0; 1024];
        let count = self.device.read(&mut keys)?;
        self.typed.extend(&keys[..count]);
        ensure!(count > 0 && !keys.contains(&CTRL_C), "cancelled");
        Ok(())
    }

    fn on_working(&mut self) -> Result<()> {
        ensure!((self.wanted)(), "cancelled");
        self.show_below(&format!("  {} thinking (Ctrl-C cancels)", SPINNER[self.frames % SPINNER.len()]));
        self.frames += 1;
        Ok(())
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if self.frames > 0 {
            self.show_below("");
        }
        let _ = tcsetattr(&self.device, SetArg::TCSANOW, &self.original);
    }
}

/// The text that `keys` type. Enter and the other control keys are dropped, and Backspace erases.
fn typed_text(keys: &[u8]) -> String {
    let keys = String::from_utf8_lossy(keys);
    pattern!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O?.)").replace_all(&keys, "").chars().fold(String::new(), |mut text, key| {
        match key {
            '\x7f' | '\x08' => drop(text.pop()),
            _ if is_deceptive(key) => {}
            _ => text.push(key),
        }
        text
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_text_is_kept() {
        assert_eq!(super::typed_text(" | wx\x7fc\r\x1b[A é\n".as_bytes()), " | wc é");
    }
}

//! A real shell on a pseudo-terminal, with the widget loaded.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use sayso::host::Shell;

/// Typed right behind a key. The shell draws it once it has dealt with that key.
const MARK: &str = "§";
pub const KEY: char = '\x07';
pub const TAB: char = '\t';
const PATIENCE_MS: u16 = 60_000;
/// Longer than the pauses between the frames of a wait.
const QUIET_MS: u16 = 300;

/// The options that start `shell` without the user's files, and the line that loads the widget.
pub fn invocation(shell: Shell) -> (&'static [&'static str], &'static str) {
    match shell {
        Shell::Zsh => (&["-f", "-i"], r#"eval "$(sayso init zsh)""#),
        Shell::Bash => (&["--norc", "-i"], r#"eval "$(sayso init bash)""#),
        Shell::Fish => (&["--no-config", "--private", "-i"], "sayso init fish | source"),
    }
}

pub struct Prompt {
    terminal: File,
    shell: Child,
}

impl Prompt {
    /// `command` is the shell's program, with its environment set.
    pub fn open(shell: Shell, mut command: Command) -> Result<Self> {
        let (flags, init) = invocation(shell);
        let tidy = match shell {
            // Each line that is only erased stays in fish's undo, and slows every later key. Running `true` ends that.
            Shell::Fish => r"function fish_prompt; echo '> '; end; bind \cu 'commandline true; commandline -f execute'",
            _ => "unset HISTFILE",
        };
        let pty = openpty(&Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }, None)?;
        command.args(flags).env("TERM", "xterm").env("LANG", "C.UTF-8");
        command.stdin(pty.slave.try_clone()?).stdout(pty.slave.try_clone()?).stderr(pty.slave);
        // SAFETY: both calls are safe between fork and exec. They make the terminal the shell's own.
        unsafe {
            command.pre_exec(|| {
                nix::unistd::setsid()?;
                nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let mut prompt = Self { terminal: pty.master.into(), shell: command.spawn()? };
        prompt.drain(500)?;
        prompt.run(&format!("{tidy}; {init}"))?;
        Ok(prompt)
    }

    pub fn run(&mut self, line: &str) -> Result<()> {
        write!(self.terminal, "{line}\r")?;
        self.drain(QUIET_MS)
    }

    /// What the shell draws next, or nothing after `wait_ms`.
    fn read(&mut self, wait_ms: u16) -> Result<Vec<u8>> {
        let mut drawn = vec![0; 1 << 16];
        let is_ready = poll(&mut [PollFd::new(self.terminal.as_fd(), PollFlags::POLLIN)], wait_ms)? > 0;
        let count = if is_ready { self.terminal.read(&mut drawn)? } else { 0 };
        drawn.truncate(count);
        // fish 4 waits for the terminal to say what it is.
        if drawn.windows(4).any(|bytes| bytes == b"\x1b[0c") {
            self.terminal.write_all(b"\x1b[?62c")?;
        }
        Ok(drawn)
    }

    fn drain(&mut self, quiet_ms: u16) -> Result<()> {
        while !self.read(quiet_ms)?.is_empty() {}
        Ok(())
    }

    /// The time from `key` on `request` until the answer is on the line. Nothing is run.
    pub fn time(&mut self, request: &str, key: char) -> Result<Duration> {
        self.terminal.write_all(request.as_bytes())?;
        self.drain(60)?;
        let pressed = Instant::now();
        self.terminal.write_all(format!("{key}{MARK}").as_bytes())?;
        let mut drawn = Vec::new();
        while !String::from_utf8_lossy(&drawn).contains(MARK) {
            let more = self.read(PATIENCE_MS)?;
            ensure!(!more.is_empty(), "no answer to {request:?}");
            drawn.extend(more);
        }
        let elapsed = pressed.elapsed();
        self.clear().map(|()| elapsed)
    }

    /// The same for Enter on a `#` line. A key behind it would make it a paste, so the time runs to the last thing drawn.
    pub fn time_enter(&mut self, line: &str) -> Result<Duration> {
        self.terminal.write_all(line.as_bytes())?;
        self.drain(120)?;
        let (pressed, mut elapsed) = (Instant::now(), Duration::ZERO);
        self.terminal.write_all(b"\r")?;
        while !self.read(QUIET_MS)?.is_empty() {
            elapsed = pressed.elapsed();
        }
        self.clear().map(|()| elapsed)
    }

    fn clear(&mut self) -> Result<()> {
        self.terminal.write_all(b"\x05\x15")?;
        self.drain(40)
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

//! Running a program within limits of time and output, and ending all that it started.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::interrupt;
use crate::text::pattern;

pub const MAX_OUTPUT_BYTES: usize = 4 << 20;
const POLL_MS: u8 = 50;
/// Time for a daemon to leave the process group, and for a program to clean up after SIGTERM.
const GRACE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
    Stopped,
    TooMuchOutput,
}

impl End {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl std::fmt::Display for End {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(status) => match status.code() {
                Some(code) => write!(out, "exit status {code}"),
                None => write!(out, "ended by signal {}", status.signal().unwrap_or_default()),
            },
            Self::TimedOut(limit) => write!(out, "ended at the time limit of {} s", limit.as_secs()),
            Self::Stopped => write!(out, "stopped"),
            Self::TooMuchOutput => write!(out, "ended at the output limit of {} MB", MAX_OUTPUT_BYTES >> 20),
        }
    }
}

pub struct Process {
    pub command: Command,
    pub input: String,
    pub limit: Duration,
    /// sudo knows its user by the terminal, so such a command keeps it. No other can read or write there.
    pub uses_sudo: bool,
}

/// Has `command` start in a session of its own, without a terminal.
pub fn detach(command: &mut Command) -> &mut Command {
    // SAFETY: setsid is safe to call between fork and exec.
    unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) }
}

/// A program's output without its colours, which would also hide a secret's form.
pub fn plain_text(output: &[u8]) -> String {
    pattern!(r"\x1b\[[0-?]*[ -/]*[@-~]").replace_all(&String::from_utf8_lossy(output), "").into_owned()
}

impl Process {
    pub fn new(command: Command, limit: Duration) -> Self {
        Self { command, input: String::new(), limit, uses_sudo: false }
    }

    /// All that it prints on both streams, and how it ends.
    pub fn output(self) -> Result<(String, End)> {
        let mut output = Vec::new();
        let end = self.run(|bytes| {
            output.extend(bytes);
            output.len() < MAX_OUTPUT_BYTES
        })?;
        Ok((plain_text(&output), end))
    }

    /// Runs it while `on_output` returns true.
    pub fn run(self, mut on_output: impl FnMut(&[u8]) -> bool) -> Result<End> {
        let Self { mut command, input, limit, uses_sudo } = self;
        let (mut output, writer) = io::pipe()?;
        if uses_sudo {
            command.process_group(0)
        } else {
            detach(&mut command)
        };
        command.env_remove("SAYSO_ENDPOINT_KEY").stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() }).spawn()?;
        // It holds the pipe's other end.
        drop(command);
        child.stdin.take().map(|mut stdin| std::thread::spawn(move || stdin.write_all(input.as_bytes())));
        let (started, mut exited, mut buffer) = (Instant::now(), None, vec![0; 1 << 16]);
        let end = loop {
            let is_readable = poll(&mut [PollFd::new(output.as_fd(), PollFlags::POLLIN)], POLL_MS) == Ok(1);
            let count = if is_readable { output.read(&mut buffer).unwrap_or(0) } else { 0 };
            if count > 0 && !on_output(&buffer[..count]) {
                break End::TooMuchOutput;
            }
            match exited {
                Some(status) if count == 0 => break End::Exited(status),
                _ if interrupt::is_raised() => break End::Stopped,
                _ if started.elapsed() > limit => break End::TimedOut(limit),
                _ => exited = child.try_wait()?,
            }
            if is_readable && count == 0 && exited.is_none() {
                std::thread::sleep((started.elapsed() / 8).min(Duration::from_millis(POLL_MS.into())));
            }
        };
        end_group(&mut child, matches!(end, End::Exited(_)), uses_sudo);
        Ok(end)
    }
}

/// Ends what is left of `child`'s process group, gently first.
fn end_group(child: &mut Child, has_exited: bool, uses_sudo: bool) {
    let group = Pid::from_raw(child.id().cast_signed());
    let mut ends_after = |signal: Option<Signal>| {
        let (_, deadline) = (killpg(group, signal), Instant::now() + GRACE);
        while child.try_wait().is_ok_and(|status| status.is_none()) || killpg(group, None).is_ok() {
            if Instant::now() > deadline {
                return false;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        true
    };
    if uses_sudo && !has_exited {
        // Only root may signal root's processes.
        let _ = Command::new("sudo").args(["-n", "kill", "--", &format!("-{group}")]).output();
    }
    let _ = has_exited && ends_after(None) || ends_after(Some(Signal::SIGTERM)) || ends_after(Some(Signal::SIGKILL));
}

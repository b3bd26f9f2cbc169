//! A `sayso widget` that stays for the later keys of one bash or fish, which then start no process.
//!
//! The shell opens its two pipes through `/proc`. Unlike a named pipe's, that never waits, and a read ends when the relay
//! does. Whenever it gives no edit, the shell runs `sayso widget`, so ending is how it deals with anything unusual.

use std::fs::File;
use std::io::{self, BufReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

use anyhow::{Result, ensure};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{ForkResult, Pid, dup2_stderr, dup2_stdin, dup2_stdout, dup3, fork, getpgid, setpgid};

use super::widget;
use crate::config::{Paths, Stamp};
use crate::helper::close_inherited;
use crate::helper::message::Message;

const IDLE_LIMIT: Duration = Duration::from_secs(3600);
/// A shell that cannot reach its relay starts another at each key.
const FIRST_KEY_LIMIT: Duration = Duration::from_secs(5);
const SELF: Pid = Pid::from_raw(0);

/// Starts the relay for the process `shell`, and prints the folder that holds its pipes.
pub fn start(shell: i32) -> Result<()> {
    close_inherited();
    let (pipes, paths, shell) = (Pipes::open()?, Paths::from_env()?, Pid::from_raw(shell));
    std::env::set_current_dir("/proc")?;
    // SAFETY: no other thread has started.
    match unsafe { fork() }? {
        // Should another process get its number, the way through the working directory leads nowhere.
        ForkResult::Parent { child } => super::say(format!("/proc/{child}/cwd/{child}/fd")),
        ForkResult::Child => {
            let nothing = File::options().read(true).write(true).open("/dev/null")?;
            dup2_stdin(&nothing).and(dup2_stdout(&nothing)).and(dup2_stderr(&nothing))?;
            serve(pipes, &paths, shell)
        }
    }
}

fn serve(mut pipes: Pipes, paths: &Paths, shell: Pid) -> Result<()> {
    let (program, shells_end) = (std::env::current_exe()?, end_of(shell));
    let mut first = None;
    // The shell would wait for a relay that the terminal has stopped.
    SigSet::from_iter([Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU]).thread_block()?;
    loop {
        // Between keys it is in the background, out of reach of the terminal's signals.
        setpgid(SELF, SELF)?;
        pipes.wait(shells_end.as_ref(), if first.is_some() { IDLE_LIMIT } else { FIRST_KEY_LIMIT })?;
        let (event, mut reply) = pipes.take()?;
        // bash would wait for ever to write the rest of a refused event.
        let request =
            Message::read(&mut BufReader::new(&event)).inspect_err(|_| _ = io::copy(&mut &event, &mut io::sink()))?;
        setpgid(SELF, getpgid(Some(shell))?)?;
        // Our environment is that of the first key, which later ones must not start a helper with.
        ensure!(first.is_none() || paths.socket().exists(), "the helper has ended");
        // An upgrade replaces our file, or points the name at another.
        let programs = [Some(program.clone()), request.environment().which("sayso")].map(|file| Stamp::of(&file?));
        let setting = (request.text("caller").map(str::to_owned), programs);
        ensure!(*first.get_or_insert_with(|| setting.clone()) == setting, "the program or installation is another");
        let edit = widget::edit(request, || Ok(paths.clone()), &|| has_reader(&reply))? + "\0";
        // A helper that we started needs a parent that will wait for it.
        if waitpid(None, Some(WaitPidFlag::WNOHANG)) != Err(Errno::ECHILD) {
            drop(pipes);
            return Ok(reply.write_all(edit.as_bytes())?);
        }
        reply.write_all(edit.as_bytes())?;
    }
}

/// Becomes readable when `process` ends. `None` before Linux 5.3.
fn end_of(process: Pid) -> Option<OwnedFd> {
    // SAFETY: the call takes two numbers.
    let opened = unsafe { nix::libc::syscall(nix::libc::SYS_pidfd_open, process.as_raw(), 0) };
    // SAFETY: the descriptor is new.
    Some(unsafe { OwnedFd::from_raw_fd(Errno::result(opened).ok()?.try_into().ok()?) })
}

fn has_reader(pipe: &File) -> bool {
    poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::empty())], PollTimeout::ZERO) == Ok(0)
}

/// The shell writes its event to descriptor 3, and reads the edit from 4. Each key has new pipes under those numbers,
/// so that it finds nothing that an interrupted one left.
struct Pipes {
    event: OwnedFd,
    edit: OwnedFd,
    /// Without a writer, `event` would be at its end already.
    _writer: PipeWriter,
}

impl Pipes {
    fn open() -> Result<Self> {
        let (event, edit) = (File::open("/dev/null")?.into(), File::open("/dev/null")?.into());
        let mut pipes = Self { event, edit, _writer: io::pipe()?.1 };
        ensure!([&pipes.event, &pipes.edit].map(AsRawFd::as_raw_fd) == [3, 4], "a standard stream is closed");
        pipes.take()?;
        Ok(pipes)
    }

    /// Fails if no event comes.
    fn wait(&self, shells_end: Option<&OwnedFd>, limit: Duration) -> Result<()> {
        let watched = [&self.event].into_iter().chain(shells_end);
        let mut watched: Vec<PollFd> = watched.map(|fd| PollFd::new(fd.as_fd(), PollFlags::POLLIN)).collect();
        poll(&mut watched, PollTimeout::try_from(limit)?)?;
        ensure!(watched[0].any() == Some(true), "the shell has ended, or is idle");
        Ok(())
    }

    /// The event's and the edit's, with new ones put in their place.
    fn take(&mut self) -> Result<(File, File)> {
        let taken = (self.event.try_clone()?.into(), self.edit.try_clone()?.into());
        let ((event, writer), (_, edit)) = (io::pipe()?, io::pipe()?);
        dup3(event, &mut self.event, OFlag::O_CLOEXEC)?;
        dup3(edit, &mut self.edit, OFlag::O_CLOEXEC)?;
        self._writer = writer;
        Ok(taken)
    }
}

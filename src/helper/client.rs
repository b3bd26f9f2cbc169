//! Reaching the helper, and starting it when it is not there.

use std::io::{self, BufReader, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::check_peer;
use super::memory::TUNABLES;
use super::message::Message;
use crate::config::{Paths, Stamp};
use crate::host::Host;

/// A helper that is at work says so four times a second. One that is silent for this long hangs.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(4);
const START_LIMIT: Duration = Duration::from_secs(10);
const RESTART_PAUSE: Duration = Duration::from_millis(30);
/// An upgrade takes one further try, and so does a crash. More would be a loop.
const ATTEMPTS: usize = 3;
const HANGS: &str = "the helper does not answer: `sayso stop` ends it";

/// What a caller does while it waits.
pub trait Waiter {
    /// Something else to watch.
    fn input(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// `input` is readable. An error cancels the request.
    fn on_input(&mut self) -> Result<()> {
        Ok(())
    }

    /// The helper has said that the answer will take a while. An error cancels the request.
    fn on_working(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Waiter for () {}

/// The helper's reply to `request`. Every request only reads, so one that is cut off is safe to send again.
pub fn call(paths: &Paths, request: Message, waiter: &mut dyn Waiter) -> Result<Message> {
    let program = std::env::current_exe().ok().as_deref().and_then(Stamp::of);
    let request = request.with("built", program.map_or(0, |stamp| stamp.modified_ns).to_string());
    for _ in 0..ATTEMPTS {
        let stream = connect(paths).or_else(|_| start(paths))?;
        match exchange(stream, &request, waiter)? {
            // A dying helper's socket outlasts its connections, and would use up the next try too.
            None => std::thread::sleep(RESTART_PAUSE),
            Some(reply) if reply.text("outdated").is_some() => {}
            Some(reply) => {
                return reply.text("error").map_or(Ok(()), |reason| Err(anyhow!("{reason}"))).map(|()| reply);
            }
        }
    }
    bail!("the helper keeps ending before it answers: run `sayso doctor`")
}

/// The reply of a helper that is already running.
pub fn call_running(paths: &Paths, request: &Message) -> Result<Message> {
    exchange(connect(paths)?, request, &mut ())?.context("the helper ended")
}

fn connect(paths: &Paths) -> Result<UnixStream> {
    paths.check_runtime()?;
    let stream = UnixStream::connect(paths.socket())?;
    check_peer(&stream)?;
    Ok(stream)
}

/// `None` if the helper went away.
fn exchange(stream: UnixStream, request: &Message, waiter: &mut dyn Waiter) -> Result<Option<Message>> {
    stream.set_write_timeout(Some(SILENCE_LIMIT))?;
    stream.set_read_timeout(Some(SILENCE_LIMIT))?;
    match request.write(&stream) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => bail!(HANGS),
        // It may have refused the request before reading it all, and said why.
        _ => {}
    }
    let mut replies = BufReader::new(&stream);
    let mut deadline = Instant::now() + SILENCE_LIMIT;
    loop {
        let (has_reply, has_input) =
            if replies.buffer().is_empty() { wait(stream.as_fd(), waiter.input(), deadline)? } else { (true, false) };
        if has_input {
            waiter.on_input()?;
        }
        if !has_reply {
            ensure!(Instant::now() < deadline, HANGS);
            continue;
        }
        match Message::read(&mut replies) {
            Ok(reply) if reply.text("working").is_some() => waiter.on_working()?,
            reply => return Ok(reply.ok()),
        }
        deadline = Instant::now() + SILENCE_LIMIT;
    }
}

fn wait(socket: BorrowedFd, input: Option<BorrowedFd>, deadline: Instant) -> Result<(bool, bool)> {
    let mut watched: Vec<PollFd> =
        [socket].into_iter().chain(input).map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let timeout = PollTimeout::try_from(deadline.saturating_duration_since(Instant::now()) + Duration::from_millis(1))?;
    // A signal only cuts the wait short.
    let _ = poll(&mut watched, timeout);
    let is_ready = |at: usize| watched.get(at).is_some_and(|fd| fd.any() == Some(true));
    Ok((is_ready(0), is_ready(1)))
}

/// Starts a helper and connects. Several callers may do so at once: all but one of their helpers end straight away.
fn start(paths: &Paths) -> Result<UnixStream> {
    paths.create_runtime()?;
    let deadline = Instant::now() + START_LIMIT;
    let (mut helper, mut started) = (spawn(paths)?, Instant::now());
    loop {
        if let Ok(stream) = connect(paths) {
            return Ok(stream);
        }
        ensure!(Instant::now() < deadline, "the helper does not start: run `sayso stop` and try again");
        match helper.try_wait()? {
            Some(status) if status.code() == Some(1) => {
                let complaint = helper.stderr.take().map(io::read_to_string).transpose()?.unwrap_or_default();
                bail!("the helper cannot start: {}", complaint.trim().trim_start_matches("sayso: "));
            }
            // The lock was held, perhaps by a helper that was just ending.
            Some(_) if started.elapsed() > RESTART_PAUSE => (helper, started) = (spawn(paths)?, Instant::now()),
            _ => std::thread::sleep(Duration::from_micros(500)),
        }
    }
}

fn spawn(paths: &Paths) -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("helper").args([&paths.config, &paths.data, &paths.runtime]).current_dir("/");
    // These come with each request, so that no shell's are applied to another.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(Host::travels)) {
        command.env_remove(name);
    }
    command.envs(Some(TUNABLES).filter(|(name, _)| std::env::var_os(name).is_none()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().context("the helper cannot start")
}

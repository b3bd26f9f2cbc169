//! The helper's process: a thread for each open connection, and one request on each.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Scope;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use nix::sys::socket::{MsgFlags, recv};
use nix::unistd::{gethostname, setsid};

use super::client::SILENCE_LIMIT;
use super::heartbeat::Heartbeat;
use super::lock::Lock;
use super::message::Message;
use super::service::Service;
use super::watch::until_cut_off;
use super::{check_peer, close_inherited, memory};
use crate::config::{Paths, Stamp};

const MAX_CONNECTIONS: usize = 256;
const LASTING_THREADS: usize = 2;
/// Room for the parsers' recursion at their limits.
const STACK_BYTES: usize = 16 << 20;

struct Server {
    service: Service,
    heartbeat: Heartbeat,
    lock: Lock,
    program: PathBuf,
    built: Option<Stamp>,
    connections: AtomicUsize,
    /// The threads that wait for a connection.
    waiting: AtomicUsize,
    started: AtomicUsize,
}

/// Serves until the helper is stopped, replaced or cut off. Returns at once if another one is running.
pub fn serve(paths: &Paths) -> Result<()> {
    let name = gethostname();
    let _ = setsid();
    close_inherited();
    memory::arrange();
    let Some(lock) = Lock::take(paths)? else { return Ok(()) };
    // With the lock held, any socket here is a dead helper's.
    let _ = fs::remove_file(paths.socket());
    let listener =
        UnixListener::bind(paths.socket()).with_context(|| format!("cannot listen on {}", paths.socket().display()))?;
    nix::unistd::dup2_stderr(File::options().write(true).open("/dev/null")?)?;
    let program = std::env::current_exe()?;
    let service = Service::new(paths, program.clone());
    let server = &Server {
        service,
        heartbeat: Heartbeat::default(),
        lock,
        built: Stamp::of(&program),
        program,
        connections: 0.into(),
        waiting: 0.into(),
        started: 0.into(),
    };
    std::thread::scope(|scope| {
        server.add_worker(scope, &listener);
        scope.spawn(|| server.heartbeat.run());
        // Under a new host name, callers look for another socket.
        until_cut_off(&paths.runtime, || server.lock.is_in_place() && paths.socket().exists() && gethostname() == name);
        server.retire(None)
    })
}

/// A socket that gives up once the whole request has taken too long, however slowly it trickles.
struct Deadline<'a>(&'a UnixStream, Instant);

impl Read for Deadline<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.set_read_timeout(Some(
            self.1.checked_duration_since(Instant::now()).ok_or(std::io::ErrorKind::TimedOut)?,
        ))?;
        self.0.read(buffer)
    }
}

impl Server {
    fn add_worker<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, listener: &'scope UnixListener) {
        let _ =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || self.work(scope, listener));
    }

    /// Takes connections, and sees to it that another thread does while it is busy. The first threads stay and the others
    /// go, because each new one fills the regular expressions' caches anew.
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, listener: &'scope UnixListener) {
        let stays = self.started.fetch_add(1, Ordering::Relaxed) < LASTING_THREADS;
        while self.waiting.fetch_add(1, Ordering::SeqCst) == 0 || stays {
            let accepted = listener.accept();
            if self.waiting.fetch_sub(1, Ordering::SeqCst) == 1 {
                self.add_worker(scope, listener);
            }
            let Ok(stream) = accepted.map(|(stream, _)| Arc::new(stream)) else { continue };
            let reply = if self.connections.fetch_add(1, Ordering::Relaxed) < MAX_CONNECTIONS {
                catch_unwind(AssertUnwindSafe(|| self.reply(&stream)))
                    .unwrap_or_else(|_| Err(anyhow!("internal error")))
            } else {
                Err(anyhow!("the helper has too many connections"))
            };
            let _ = reply.unwrap_or_else(|error| Message::of("error", format!("{error:#}"))).write(&*stream);
            drop(stream);
            self.connections.fetch_sub(1, Ordering::Relaxed);
            self.service.tidy();
        }
        // The others may all have taken a connection meanwhile, counting on this thread.
        if self.waiting.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.add_worker(scope, listener);
        }
    }

    fn reply(&self, stream: &Arc<UnixStream>) -> Result<Message> {
        check_peer(stream)?;
        stream.set_write_timeout(Some(SILENCE_LIMIT))?;
        let request = Message::read(&mut BufReader::new(Deadline(stream, Instant::now() + SILENCE_LIMIT)))?;
        // Only a newer program displaces this one, so that two installations do not evict each other in turn.
        let callers: Option<i128> = request.text("built").and_then(|built| built.parse().ok());
        if Stamp::of(&self.program) != self.built || callers > self.built.map(|own| own.modified_ns) {
            self.retire(Some(stream));
        }
        let wanted = || {
            recv(stream.as_raw_fd(), &mut [0], MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT) == Err(nix::Error::EAGAIN)
        };
        let _beating = self.heartbeat.start(stream);
        self.service.reply(&request, &wanted)
    }

    /// Ends the process, after telling `caller` to start a new one. Other callers see their connection close, and do too.
    fn retire(&self, caller: Option<&UnixStream>) -> ! {
        self.lock.clear();
        let _ = caller.map(|stream| Message::of("outdated", "").write(stream));
        std::process::exit(0)
    }
}

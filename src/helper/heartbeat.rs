//! Telling callers that their answer is still being worked on. One thread does it for all, and sleeps when there are none.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::socket::{MsgFlags, send};

use super::message::Message;

/// An answer that takes longer than this shows progress.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(250);
/// After so much work the helper falls silent, and its caller gives up.
const LIMIT: Duration = Duration::from_secs(120);

struct Caller {
    stream: Arc<UnixStream>,
    since: Instant,
    due: Instant,
}

#[derive(Default)]
pub(super) struct Heartbeat {
    callers: Mutex<Vec<Caller>>,
    arrival: Condvar,
}

/// Its caller gets heartbeats until it is dropped, and none after that.
pub(super) struct Beating<'a>(&'a Heartbeat, &'a Arc<UnixStream>);

impl Heartbeat {
    fn callers(&self) -> MutexGuard<'_, Vec<Caller>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start<'a>(&'a self, stream: &'a Arc<UnixStream>) -> Beating<'a> {
        let since = Instant::now();
        self.callers().push(Caller { stream: Arc::clone(stream), since, due: since + FIRST_PAUSE });
        self.arrival.notify_one();
        Beating(self, stream)
    }

    pub fn run(&self) -> ! {
        let (beat, mut callers) = (Message::of("working", "").encode(), self.callers());
        loop {
            let now = Instant::now();
            callers.retain(|caller| now - caller.since < LIMIT);
            for caller in callers.iter_mut().filter(|caller| caller.due <= now) {
                // One caller that does not read must not hold up the others.
                let _ = send(caller.stream.as_raw_fd(), &beat, MsgFlags::MSG_DONTWAIT);
                caller.due = now + PAUSE;
            }
            callers = match callers.iter().map(|caller| caller.due).min() {
                Some(due) => self.arrival.wait_timeout(callers, due - now).unwrap_or_else(PoisonError::into_inner).0,
                None => self.arrival.wait(callers).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

impl Drop for Beating<'_> {
    fn drop(&mut self) {
        self.0.callers().retain(|caller| !Arc::ptr_eq(&caller.stream, self.1));
    }
}

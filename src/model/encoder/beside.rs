//! A thread that works beside its caller, and so has to start on another core.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};

use placement::Thread;

type Job = Box<dyn FnOnce() + Send>;

/// The thread ends with this value.
pub(super) struct Beside {
    jobs: Sender<Job>,
    thread: Thread,
}

impl Beside {
    /// `None` where there is one core only.
    pub fn start() -> Option<Self> {
        (std::thread::available_parallelism().ok()?.get() > 1).then_some(())?;
        let ((jobs, queue), (introduce, introduced)) = (mpsc::channel::<Job>(), mpsc::channel());
        let serve = move || {
            let _ = introduce.send(Thread::current());
            queue.into_iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(job)));
        };
        std::thread::Builder::new().spawn(serve).ok()?;
        Some(Self { jobs, thread: introduced.recv().ok()? })
    }

    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        let release = self.thread.keep_off_this_core();
        let _ = self.jobs.send(Box::new(move || {
            release();
            job();
        }));
    }
}

/// In a virtual machine, Linux may wake a thread on its waker's core while another is idle.
#[cfg(target_os = "linux")]
mod placement {
    use nix::sched::{sched_getaffinity, sched_getcpu, sched_setaffinity};
    use nix::unistd::{Pid, gettid};

    pub struct Thread(Pid);

    impl Thread {
        pub fn current() -> Self {
            Self(gettid())
        }

        /// Returns what gives it all of the caller's cores again.
        pub fn keep_off_this_core(&self) -> impl FnOnce() + Send + use<> {
            let (thread, all) = (self.0, sched_getaffinity(gettid()));
            let _ = all.and_then(|mut others| {
                others.unset(sched_getcpu()?)?;
                sched_setaffinity(thread, &others)
            });
            move || _ = all.and_then(|all| sched_setaffinity(thread, &all))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod placement {
    pub struct Thread;

    impl Thread {
        pub fn current() -> Self {
            Self
        }

        pub fn keep_off_this_core(&self) -> impl FnOnce() + Send + use<> {
            || {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_has_every_core_and_one_that_panics_stops_no_other() {
        let cores = || std::thread::available_parallelism().unwrap().get();
        let Some(beside) = Beside::start() else { return assert_eq!(cores(), 1) };
        let (tell, told) = mpsc::channel();
        beside.run(|| panic!("on purpose"));
        beside.run(move || tell.send(cores()).unwrap());
        assert_eq!(told.recv().unwrap(), cores());
    }
}

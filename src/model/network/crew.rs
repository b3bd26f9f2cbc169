//! Threads that stay awake through a pass. It has hundreds of short parallel steps, and waking a thread for each would
//! take a fifth of its time.

use std::sync::{Barrier, Mutex, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

pub struct Crew(ThreadPool);

impl Crew {
    pub fn new(threads: usize) -> anyhow::Result<Self> {
        Ok(Self(ThreadPoolBuilder::new().num_threads(threads).build()?))
    }

    /// One thread does `work`, and the others take on its parallel parts until it lets go of the lock.
    pub fn run(&self, work: impl FnOnce() + Send) {
        let (work, all_here) = (Mutex::new(Some(work)), Barrier::new(self.0.current_num_threads()));
        self.0.broadcast(|_| {
            // A thread that came later might do so from within a part, and so wait for itself.
            all_here.wait();
            loop {
                match work.try_lock() {
                    Ok(mut work) => return work.take().map_or((), |work| work()),
                    Err(TryLockError::Poisoned(_)) => return,
                    Err(TryLockError::WouldBlock) if rayon::yield_now() == Some(Yield::Idle) => {
                        std::thread::yield_now()
                    }
                    Err(TryLockError::WouldBlock) => {}
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use rayon::prelude::*;

    #[test]
    fn work_is_done_once_and_a_panic_leaves_no_thread_waiting() {
        let (crew, mut total) = (super::Crew::new(3).unwrap(), 0);
        assert!(catch_unwind(AssertUnwindSafe(|| crew.run(|| panic!("on purpose")))).is_err());
        for _ in 0..50 {
            crew.run(|| total += (0..100).into_par_iter().with_max_len(1).sum::<i32>());
        }
        assert_eq!(total, 50 * 4950);
    }
}

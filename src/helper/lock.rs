//! The kernel lock that makes a helper the only one. The kernel also names its holder, so no pid file can go stale.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::config::Paths;

const STOP_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Lock {
    file: File,
    paths: Paths,
}

fn whole_file() -> libc::flock {
    // SAFETY: the struct is plain integers, for which zeros mean "from the start to the end".
    libc::flock { l_type: libc::F_WRLCK as _, ..unsafe { std::mem::zeroed() } }
}

fn is_at(file: &File, path: &Path) -> bool {
    file.metadata().ok().zip(path.metadata().ok()).is_some_and(|(open, named)| open.ino() == named.ino())
}

impl Lock {
    /// `None` while another process holds it.
    pub fn take(paths: &Paths) -> Result<Option<Self>> {
        paths.create_runtime()?;
        let file = File::options().create(true).append(true).open(paths.lock())?;
        let lock = fcntl(&file, FcntlArg::F_SETLK(&whole_file())).is_ok().then(|| Self { file, paths: paths.clone() });
        // The last holder may have removed the file between our opening and locking it.
        Ok(lock.filter(Self::is_in_place))
    }

    pub fn is_in_place(&self) -> bool {
        is_at(&self.file, &self.paths.lock())
    }

    /// Removes the socket, the lock and their folder, unless another helper's have taken their place.
    pub fn clear(&self) {
        if self.is_in_place() {
            let _ = fs::remove_file(self.paths.socket());
            let _ = fs::remove_file(self.paths.lock());
            let _ = fs::remove_dir(&self.paths.runtime);
        }
    }
}

/// The running helper's process id.
pub fn pid(paths: &Paths) -> Option<u32> {
    paths.check_runtime().ok()?;
    let mut held = whole_file();
    fcntl(&File::open(paths.lock()).ok()?, FcntlArg::F_GETLK(&mut held)).ok()?;
    u32::try_from(held.l_pid).ok().filter(|pid| *pid > 0 && held.l_type != libc::F_UNLCK as libc::c_short)
}

/// Ends the helper, of whatever version and even if it hangs. It keeps nothing that a signal could lose.
pub fn stop(paths: &Paths) -> Result<bool> {
    let running = pid(paths);
    if let Some(running) = running {
        kill(Pid::from_raw(running.cast_signed()), Signal::SIGKILL)?;
        let deadline = Instant::now() + STOP_TIMEOUT;
        while pid(paths) == Some(running) {
            ensure!(Instant::now() < deadline, "the helper (process {running}) does not end");
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    if paths.runtime.exists() {
        Lock::take(paths)?.inspect(Lock::clear);
    }
    Ok(running.is_some())
}

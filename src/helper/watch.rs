//! Noticing that callers can no longer find the helper.

use std::path::Path;
use std::time::Duration;

/// How often the helper looks, where the system cannot tell it.
const PAUSE: Duration = Duration::from_secs(2);

/// Returns once `is_reachable` no longer holds. It depends on the files in `folder` and on the host's name.
pub(super) fn until_cut_off(folder: &Path, is_reachable: impl Fn() -> bool) {
    let changes = Changes::watch(folder);
    while is_reachable() {
        if changes.as_ref().and_then(Changes::wait).is_none() {
            std::thread::sleep(PAUSE);
        }
    }
}

#[cfg(target_os = "linux")]
struct Changes {
    files: nix::sys::inotify::Inotify,
    /// The kernel flags it for `poll` whenever the name is set.
    host_name: std::fs::File,
}

#[cfg(target_os = "linux")]
impl Changes {
    fn watch(folder: &Path) -> Option<Self> {
        use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify};
        let files = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok()?;
        files
            .add_watch(folder, Flags::IN_DELETE | Flags::IN_MOVE | Flags::IN_DELETE_SELF | Flags::IN_MOVE_SELF)
            .ok()?;
        Some(Self { files, host_name: std::fs::File::open("/proc/sys/kernel/hostname").ok()? })
    }

    fn wait(&self) -> Option<()> {
        use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
        use std::os::fd::AsFd;
        let mut watched = [
            PollFd::new(self.files.as_fd(), PollFlags::POLLIN),
            PollFd::new(self.host_name.as_fd(), PollFlags::POLLPRI),
        ];
        poll(&mut watched, PollTimeout::NONE).ok()?;
        let _ = self.files.read_events();
        Some(())
    }
}

#[cfg(not(target_os = "linux"))]
struct Changes;

#[cfg(not(target_os = "linux"))]
impl Changes {
    fn watch(_: &Path) -> Option<Self> {
        None
    }

    fn wait(&self) -> Option<()> {
        None
    }
}

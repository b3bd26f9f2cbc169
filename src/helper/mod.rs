//! The resident helper: its socket, its life cycle and its protocol.

pub mod client;
mod heartbeat;
mod lock;
mod memory;
pub mod message;
pub mod server;
mod service;
mod watch;

use std::os::unix::net::UnixStream;

use anyhow::{Result, ensure};
pub use lock::{pid, stop};
pub use service::Status;

/// Refuses a connection whose other end is another user's.
fn check_peer(stream: &UnixStream) -> Result<()> {
    #[cfg(target_os = "linux")]
    let peer = nix::sys::socket::getsockopt(stream, nix::sys::socket::sockopt::PeerCredentials)?.uid();
    #[cfg(not(target_os = "linux"))]
    let peer = nix::unistd::getpeereid(stream)?.0.as_raw();
    ensure!(peer == nix::unistd::geteuid().as_raw(), "the helper's socket belongs to another user");
    Ok(())
}

/// Closes whatever descriptors the caller's shell had open, for a process that will outlast its command.
pub fn close_inherited() {
    let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<i32> =
        open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|fd| *fd > 2).collect();
    for fd in inherited {
        // SAFETY: nothing in this process owns a descriptor yet.
        unsafe { nix::libc::close(fd) };
    }
}

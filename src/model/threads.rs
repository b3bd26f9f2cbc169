//! How many threads a model gets. llama.cpp's wait for each other by spinning, a thousand times a pass, so two that
//! must share a core take twenty times as long as one alone.

use std::time::Duration;

use nix::unistd::{SysconfVar, sysconf};

/// Decoding is bound by memory, so more threads only take cores from the user.
const MAX_DEFAULT_THREADS: usize = 8;
/// A core counts as free if it is so at one of these looks. The shell and the helper are busy for a moment only.
const LOOKS: usize = 20;
const PAUSE: Duration = Duration::from_micros(500);

/// One for each CPU that the affinity mask and the quota allow.
pub fn default_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_THREADS)
}

/// The default, or fewer where other programs keep cores busy now. Only Linux tells.
pub(super) fn for_free_cores() -> usize {
    let (most, mut best) = (default_threads(), 1);
    let cpus = sysconf(SysconfVar::_NPROCESSORS_ONLN).ok().flatten().map_or(most, |cpus| cpus as usize);
    for _ in 0..LOOKS {
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        best = best.max(fitting(most, cpus, &load));
        if best == most {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    best
}

/// `most`, halved until it fits: each change of number costs the model its cache. The reader of `load` counts in it.
fn fitting(most: usize, cpus: usize, load: &str) -> usize {
    let running = load.split([' ', '/']).nth(3).and_then(|count| count.parse().ok()).unwrap_or(0_usize);
    let free = (cpus + 1).saturating_sub(running);
    (0..most.ilog2()).map(|halvings| most >> halvings).find(|threads| *threads <= free).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn threads_are_halved_until_each_has_a_core() {
        let cases = [(2, 2, 1, 2), (2, 2, 2, 1), (2, 2, 9, 1), (8, 16, 9, 8), (8, 8, 2, 4), (6, 6, 4, 3), (1, 1, 1, 1)];
        for (most, cpus, running, threads) in cases {
            assert_eq!(super::fitting(most, cpus, &format!("0.50 0.41 0.30 {running}/412 9921\n")), threads);
        }
        assert_eq!(super::fitting(4, 4, ""), 4);
    }
}

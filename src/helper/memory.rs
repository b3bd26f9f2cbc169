//! How the helper has glibc's allocator behave. Other allocators are left as they are.

/// With this in its environment, the heaps lie on huge pages. That spares a tenth of each answer's time, and some of the model's.
pub const TUNABLES: (&str, &str) = ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");

/// To be called before there are threads.
pub fn arrange() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use nix::libc::{M_ARENA_MAX, M_MMAP_THRESHOLD, M_MXFAST, M_TOP_PAD, mallopt};
        const HUGE_PAGE: i32 = 2 << 20;
        for (parameter, value) in [
            // Each arena keeps its own free memory, and with only one the recipes take twice as long to load.
            (M_ARENA_MAX, 2),
            // The second heap grows by small pages beyond its first padding. Padding takes no memory until it is used.
            (M_TOP_PAD, 16 * HUGE_PAGE),
            // The heaps hold the encoder's weights too.
            (M_MMAP_THRESHOLD, 2 * HUGE_PAGE),
            // Small free blocks would pile up, to be merged under a lock that the encoder waits for.
            (M_MXFAST, 0),
        ] {
            // SAFETY: it only sets limits.
            unsafe { mallopt(parameter, value) };
        }
    }
}

/// Hands free pages back to the system, which splits the huge ones around them.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no memory in use is touched.
    unsafe {
        nix::libc::malloc_trim(0)
    };
}

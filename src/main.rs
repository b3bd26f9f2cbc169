use std::process::ExitCode;

fn main() -> ExitCode {
    run()
}

fn run() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    use_own_name_services();
    sayso::cli::run()
}

/// A key press in bash and fish waits for `sayso widget` or `sayso relay`. So they run ahead of the constructors that build
/// llama.cpp's tables, and right after the one that gives Rust its arguments, whose number is 99.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[used]
#[unsafe(link_section = ".init_array.00100")]
static WIDGET_FIRST: extern "C" fn() = {
    extern "C" fn widget_first() {
        if sayso::cli::is_widget() {
            // SAFETY: its output is flushed, and no constructor has run whose destructor is needed.
            unsafe { nix::libc::_exit(i32::from(run() != ExitCode::SUCCESS)) }
        }
    }
    widget_first
};

/// A static glibc would load the modules that `/etc/nsswitch.conf` names, and those of another glibc can crash it.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
fn use_own_name_services() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files"), (c"group", c"files")] {
        // SAFETY: both are C strings, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

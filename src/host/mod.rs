//! The caller's machine: everything that recipes and the checker know about it.

mod functions;
mod listing;

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::Deserialize;

pub use functions::Functions;
use listing::Listing;
pub use listing::Listings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    Zsh,
    #[default]
    Bash,
    Fish,
}

impl Shell {
    pub const ALL: [Self; 3] = [Self::Zsh, Self::Bash, Self::Fish];

    pub fn name(self) -> &'static str {
        match self {
            Self::Zsh => "zsh",
            Self::Bash => "bash",
            Self::Fish => "fish",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|shell| shell.name().eq_ignore_ascii_case(name))
    }
}

/// Whose forms of the classic tools the system has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Userland {
    #[serde(alias = "GNU", alias = "Gnu")]
    Gnu,
    #[serde(alias = "BSD", alias = "Bsd")]
    Bsd,
}

impl Default for Userland {
    fn default() -> Self {
        if cfg!(target_os = "linux") { Self::Gnu } else { Self::Bsd }
    }
}

/// Folders of administrators' programs, which an ordinary user's `PATH` leaves out but sudo searches.
const ADMIN_PATH: [&str; 3] = ["/usr/local/sbin", "/usr/sbin", "/sbin"];

type Programs = HashMap<String, Option<PathBuf>>;

/// One shell's view of its machine. It travels with each request.
#[derive(Clone, Debug, Default)]
pub struct Host {
    pub shell: Shell,
    pub userland: Userland,
    pub cwd: PathBuf,
    pub is_root: bool,
    /// No program counts as missing, and none as known only for being installed, so that a recipe's examples hold on any machine.
    pub has_everything: bool,
    /// Terminal columns; 0 where the output is no terminal.
    pub width: usize,
    pub aliases: BTreeMap<String, String>,
    pub functions: Functions,
    /// The variables for which `Host::travels` holds.
    pub variables: BTreeMap<String, String>,
    /// What `list_programs` found in each of the `program_folders`, in their order.
    pub listings: Vec<Option<Arc<Listing>>>,
    /// What `installed` has found since `list_programs`.
    pub found: Option<Arc<Mutex<Programs>>>,
}

impl Host {
    /// Whether a request carries the environment variable `name`.
    pub fn travels(name: &str) -> bool {
        name.starts_with("SAYSO_") || matches!(name, "PATH" | "HOME" | "MANPATH" | "NO_COLOR")
    }

    /// The host as this process sees it.
    pub fn current(shell: Shell) -> Self {
        let variables = env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .filter(|(name, _)| Self::travels(name))
            .collect();
        let cwd = env::current_dir().unwrap_or_default();
        Self { shell, cwd, is_root: nix::unistd::geteuid().is_root(), variables, ..Self::default() }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn home(&self) -> Option<&Path> {
        self.variable("HOME").map(Path::new)
    }

    /// The absolute folders of a list variable such as `PATH`.
    pub fn folders(&self, variable: &str) -> impl Iterator<Item = &Path> {
        self.variable(variable).unwrap_or_default().split(':').map(Path::new).filter(|folder| folder.is_absolute())
    }

    /// Where `path` leads from the working directory, with a leading `~` expanded.
    pub fn resolve(&self, path: &str) -> PathBuf {
        match (path.strip_prefix('~'), self.home()) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                home.join(rest.trim_start_matches('/'))
            }
            _ => self.cwd.join(path),
        }
    }

    /// The folders of `PATH`, and then those where sudo would look too.
    fn program_folders(&self) -> impl Iterator<Item = &Path> {
        let system = self.folders("PATH").any(|folder| folder == Path::new("/usr/bin"));
        self.folders("PATH").chain(ADMIN_PATH.iter().filter(move |_| system).map(Path::new))
    }

    /// Makes looking for programs quick, for a value that lasts one request: it will not see those installed later.
    pub fn list_programs(&mut self, known: &Listings) {
        let now = SystemTime::now();
        self.listings = self.program_folders().map(|folder| known.of(folder, now)).collect();
        self.found = Some(Arc::default());
    }

    /// `folders` are the first of the `program_folders`.
    fn find_program<'a>(&self, program: &str, folders: impl Iterator<Item = &'a Path>) -> Option<PathBuf> {
        if program.contains('/') {
            return Some(self.resolve(program)).filter(|path| is_executable(path));
        }
        let may_hold = |at: usize| self.listings.get(at).and_then(Option::as_ref).is_none_or(|it| it.may_hold(program));
        let hopeful = folders.enumerate().filter(|(at, _)| may_hold(*at));
        hopeful.map(|(_, folder)| folder.join(program)).find(|path| is_executable(path))
    }

    /// The file that the shell would run for `program`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        self.find_program(program, self.folders("PATH"))
    }

    /// Like `which`, but also where sudo would look.
    pub fn installed(&self, program: &str) -> Option<PathBuf> {
        let find = || self.find_program(program, self.program_folders());
        let Some(found) = self.found.as_ref().filter(|_| !program.contains('/')) else { return find() };
        found.lock().unwrap_or_else(PoisonError::into_inner).entry(program.to_owned()).or_insert_with(find).clone()
    }

    pub fn lacks(&self, program: &str) -> bool {
        !self.has_everything && self.installed(program).is_none()
    }

    /// What the shell's own parser says of `line`, which it does not run. `None` where that shell is not installed.
    pub fn parse_with_shell(&self, line: &str) -> Option<Result<(), String>> {
        let flags: &[&str] = match self.shell {
            Shell::Zsh => &["-f", "-n"],
            Shell::Bash => &["--norc", "--noprofile", "-O", "extglob", "-n"],
            Shell::Fish => &["--no-config", "-n"],
        };
        let mut shell = Command::new(self.which(self.shell.name())?);
        shell.args(flags).env_clear().env("LC_ALL", "C.UTF-8").current_dir("/");
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().ok()?;
        let mut stdin = child.stdin.take()?;
        let output = std::thread::scope(|scope| {
            // The shell stops reading at its first error, so a failed write says nothing new.
            scope.spawn(move || writeln!(stdin, "{line}"));
            child.wait_with_output()
        })
        .ok()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first = complaint.lines().find(|text| !text.contains("setlocale")).unwrap_or_default();
        let reason = first.rsplit_once(": ").map_or(first, |(_, reason)| reason);
        Some(if output.status.success() { Ok(()) } else { Err(reason.to_owned()) })
    }
}

/// The controlling terminal, whatever the standard streams are.
pub fn terminal() -> Option<File> {
    File::options().read(true).write(true).open("/dev/tty").ok()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

pub mod endpoint;
pub mod script;
pub mod terminal;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use sayso::config::Paths;
use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sayso");
const PATIENCE: Duration = Duration::from_secs(30);

/// A throwaway home with its own installation and helper.
pub struct Home {
    folder: tempfile::TempDir,
    pub variables: Vec<(String, OsString)>,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for name in ["bin", "work"] {
            std::fs::create_dir(root.join(name)).unwrap();
        }
        std::os::unix::fs::symlink(PROGRAM, root.join("bin/sayso")).unwrap();
        let variables = [
            ("HOME", root.into()),
            ("SAYSO_HOME", root.join("sayso").into()),
            ("PATH", format!("{}/bin:/usr/bin:/bin", root.display()).into()),
            ("LANG", "C.UTF-8".into()),
            ("HF_ENDPOINT", "no hub".into()),
        ];
        Self { variables: variables.map(|(name, value)| (name.to_owned(), value)).into(), folder }
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.to_owned(), value.into()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(self.variables.iter().cloned()).current_dir(self.path("work")).stdin(Stdio::null());
        command
    }

    /// `program`, with no terminal that it could ask.
    pub fn detached(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.command(program);
        // SAFETY: setsid is safe to call between fork and exec.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, || Ok(nix::unistd::setsid().map(drop)?)) };
        command
    }

    pub fn sayso(&self, arguments: &[&str]) -> Command {
        let mut command = self.detached(self.path("bin/sayso"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.sayso(arguments).output().unwrap().into()
    }

    pub fn ask(&self, request: &str) -> Value {
        self.run(&["ask", "--json", "--", request]).json()
    }

    pub fn status(&self) -> Value {
        self.run(&["status", "--json"]).json()
    }

    pub fn paths(&self) -> Paths {
        let runtime = Path::new(self.status()["socket"].as_str().unwrap()).parent().unwrap().into();
        Paths { config: self.path("sayso/config"), data: self.path("sayso/data"), runtime }
    }

    /// Runs `sayso setup` with one tldr page, for `zorp`, and no man pages.
    pub fn set_up_tldr(&mut self) -> Run {
        let mut archive = zip::ZipWriter::new(std::fs::File::create(self.path("work/tldr.zip")).unwrap());
        archive.start_file("common/zorp.md", zip::write::SimpleFileOptions::default()).unwrap();
        let page = "# zorp\n\n> Polish gems.\n\n- List gems:\n\n`zorp ls`\n\n- [e]ngrave a file:\n\n`zorp {{[-e|--engrave]}} {{path/to/file}}`\n";
        std::io::Write::write_all(&mut archive, page.as_bytes()).unwrap();
        archive.finish().unwrap();
        self.set("PATH", "");
        self.run(&["setup", "--no-model", "--tldr", "tldr.zip"])
    }

    pub fn has_tldr(&self) -> bool {
        self.ask("engrave a.stl with zorp")["command"] == "zorp -e a.stl"
    }

    pub fn signal_helper(&self, signal: nix::sys::signal::Signal) {
        self::signal(self.status()["pid"].as_u64().expect("the helper is running"), signal);
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = self.sayso(&["stop"]).output();
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }
}

pub fn write_program(home: &Home, name: &str, script: &str) {
    // Copied by another process, so that no forked child of ours holds the file open for writing.
    let source = home.write(&format!("{name}.source~"), format!("#!/bin/sh\n{script}\n"));
    assert!(home.command("cp").arg(source).arg(home.path(name)).status().unwrap().success());
    std::fs::set_permissions(home.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

pub fn signal(pid: u64, signal: nix::sys::signal::Signal) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), signal).unwrap();
}

pub fn is_alive(pid: u64) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Polls until `holds`, and says whether it ever did.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

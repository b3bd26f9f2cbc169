//! The user's programs in `hooks/pre-tool/` and `hooks/post-tool/`. Each gets the masked call as JSON on standard input.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Refused;
use crate::agent::conversation::Function;
use crate::agent::process::Process;
use crate::agent::spans::Outcome;
use crate::config::{Paths, read_text};
use crate::text::fit;

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// They are found once, at the start, so that none can be added later.
pub struct Hooks {
    before: Vec<PathBuf>,
    after: Vec<PathBuf>,
}

/// The file `path`, or those in that folder, without notes and editors' leftovers.
fn programs(path: &Path) -> Result<Vec<PathBuf>> {
    let is_leftover = |name: &str| name.starts_with(['.', '#']) || name.ends_with('~');
    // A script that lacks its mode still counts, and so blocks.
    let is_program = |file: &Path| {
        file.metadata().is_ok_and(|it| it.mode() & 0o111 != 0)
            || read_text(file).map_or(true, |text| text.starts_with("#!"))
    };
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path)
        .max_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter(|_| path.is_symlink() || path.exists())
    {
        let file = entry?.into_path();
        found.extend(Some(file).filter(|file| {
            !file.is_dir() && is_program(file) && !is_leftover(&file.file_name().unwrap_or_default().to_string_lossy())
        }));
    }
    Ok(found)
}

fn event(call: &Function) -> Value {
    json!({"tool": call.name, "arguments": serde_json::from_str::<Value>(&call.arguments).unwrap_or_default()})
}

fn run(program: &Path, event: &Value) -> Result<()> {
    let process = Process { input: format!("{event}\n"), ..Process::new(Command::new(program), TIME_LIMIT) };
    let (output, end) =
        process.output().context("it cannot run: it must be executable, with a #! line and Unix line ends")?;
    ensure!(end.is_success(), "{} ({end})", fit(output.trim(), 500));
    Ok(())
}

impl Hooks {
    pub fn find(paths: &Paths) -> Result<Self> {
        let folder = paths.config.join("hooks");
        Ok(Self { before: programs(&folder.join("pre-tool"))?, after: programs(&folder.join("post-tool"))? })
    }

    /// A hook that fails in any way blocks the call.
    pub fn before(&self, call: &Function) -> Result<(), Refused> {
        self.before.iter().try_for_each(|hook| {
            run(hook, &event(call))
                .map_err(|error| Refused(format!("the hook {} blocks it: {error:#}", hook.display())))
        })
    }

    /// Returns their faults, which change nothing.
    pub(in crate::agent) fn after(&self, call: &Function, outcome: Outcome, result: &str) -> Vec<String> {
        let mut event = event(call);
        (event["outcome"], event["result"]) = (json!(outcome), json!(result));
        let fault =
            |hook: &PathBuf| Some(format!("the hook {} failed: {:#}", hook.display(), run(hook, &event).err()?));
        self.after.iter().filter_map(fault).collect()
    }
}

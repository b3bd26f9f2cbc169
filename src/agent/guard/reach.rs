//! Where a path really leads, and what it takes to go there.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::{Ask, Permit, Refused};
use crate::config::Paths;
use crate::host::Host;
use crate::text::{Pattern, built_in};

#[derive(Deserialize)]
struct Table {
    start_up: Pattern,
    credential: Vec<Credential>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(test), expect(dead_code, reason = "the examples are for the tests"))]
struct Credential {
    path: Pattern,
    unless: Option<Pattern>,
    examples: Vec<String>,
    near_misses: Vec<String>,
}

static SENSITIVE: LazyLock<Table> = LazyLock::new(|| built_in(include_str!("../../../index/agent/sensitive.toml")));

fn is_credential_name(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let path = [".bak", ".old", ".orig", "~"].iter().find_map(|copy| path.strip_suffix(copy)).unwrap_or(&path);
    let holds = |rule: &Credential| {
        rule.path.is_match(path) && rule.unless.as_ref().is_none_or(|unless| !unless.is_match(path))
    };
    SENSITIVE.credential.iter().any(holds)
}

/// `path` with every link resolved. Its last parts need not exist.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    if path.symlink_metadata().is_ok() {
        return path.canonicalize().with_context(|| format!("{} is a link that leads nowhere", path.display()));
    }
    let (parent, name) =
        path.parent().zip(path.file_name()).with_context(|| format!("there is no {}", path.display()))?;
    Ok(real_path(parent)?.join(name))
}

pub struct Reach {
    host: Host,
    /// The working directory, with its links resolved like all paths here.
    pub root: PathBuf,
    /// sayso's program and folders.
    own: Vec<PathBuf>,
    /// Those of sayso's files that may hold keys.
    own_credentials: Vec<PathBuf>,
    /// The files that this agent's long results went to.
    pub spilled: RefCell<Vec<PathBuf>>,
}

impl Reach {
    pub fn new(paths: &Paths, host: &Host) -> Result<Self> {
        let real = |path: PathBuf| real_path(&path).unwrap_or(path);
        // A dotfile manager links settings to files elsewhere.
        let entries = walkdir::WalkDir::new(&paths.config).follow_links(true).into_iter().flatten();
        let linked = entries.filter(walkdir::DirEntry::path_is_symlink).map(walkdir::DirEntry::into_path);
        let own = [std::env::current_exe()?, paths.config.clone(), paths.data.clone(), paths.runtime.clone()];
        Ok(Self {
            host: host.clone(),
            root: host.cwd.canonicalize().context("the working directory is gone")?,
            own: own.into_iter().chain(host.which("sayso")).chain(linked).map(real).collect(),
            own_credentials: [paths.settings(), paths.config.join("mcp.json"), paths.runtime.clone()].map(real).into(),
            spilled: RefCell::default(),
        })
    }

    pub fn locate(&self, path: &str) -> Result<PathBuf> {
        ensure!(path.len() <= 4096, "the path is too long");
        real_path(&self.host.resolve(path))
    }

    pub fn is_inside(&self, real: &Path) -> bool {
        real.starts_with(&self.root)
    }

    /// A project's `.sayso` holds settings too.
    pub fn is_own(&self, real: &Path) -> bool {
        self.own.iter().any(|own| real.starts_with(own)) || real.iter().any(|part| part.eq_ignore_ascii_case(".sayso"))
    }

    /// Whether the folder `real` has any of sayso's own files in it.
    pub fn holds_own(&self, real: &Path) -> bool {
        self.own.iter().any(|own| own.starts_with(real) && own.exists())
    }

    pub fn is_credential(&self, real: &Path) -> bool {
        is_credential_name(real) || self.own_credentials.iter().any(|own| real.starts_with(own))
    }

    /// By the name that it is given, or by that of the file that it links to.
    pub fn names_credential(&self, path: &str) -> bool {
        is_credential_name(&self.host.resolve(path)) || self.locate(path).is_ok_and(|real| self.is_credential(&real))
    }

    /// `real` as short as it can be given.
    pub fn shown(&self, real: &Path) -> String {
        let short = real.strip_prefix(&self.root).unwrap_or(real).display().to_string();
        if short.is_empty() { ".".to_owned() } else { short }
    }

    /// Where `path` leads, and what reading there needs.
    pub fn to_read(&self, verb: &'static str, path: &str) -> Result<(PathBuf, Ask)> {
        let real = self.locate(path)?;
        let mut ask = Ask::new(verb, self.shown(&real));
        if !self.is_inside(&real) && !self.spilled.borrow().contains(&real) {
            ask.warn(Permit::Outside, "it is outside the working directory");
        }
        if self.names_credential(path) {
            ask.warn(Permit::Credentials, "it may hold credentials");
        }
        Ok((real, ask))
    }

    pub fn to_write(&self, verb: &'static str, path: &str) -> Result<(PathBuf, Ask)> {
        let (real, mut ask) = self.to_read(verb, path)?;
        if self.is_own(&real) {
            bail!(Refused(format!("{path} is sayso's own, which the agent may not change")));
        }
        if SENSITIVE.start_up.is_match(&real.to_string_lossy().to_lowercase()) {
            ask.warn(Permit::Commands, "what it holds is run by git or your shell");
        }
        Ok((real, ask.needing(Permit::Writes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credential_rules_hold_for_their_examples() {
        for rule in &SENSITIVE.credential {
            let is = |name: &String| is_credential_name(&Path::new("/home/u").join(name));
            assert_eq!(rule.examples.iter().find(|name| !is(name)), None);
            assert_eq!(rule.near_misses.iter().find(|name| is(name)), None);
        }
    }
}

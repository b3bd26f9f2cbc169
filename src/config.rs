//! Where an installation keeps its files.

use std::env;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::{geteuid, gethostname};

/// The largest file of the user's that sayso reads.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// The folders of one installation: XDG's, or those under `SAYSO_HOME`.
#[derive(Clone, Debug)]
pub struct Paths {
    pub config: PathBuf,
    pub data: PathBuf,
    /// Holds the helper's socket and lock.
    pub runtime: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self> {
        let (config, data) = match path_variable("SAYSO_HOME") {
            Some(home) => {
                let home = std::path::absolute(home)?;
                (home.join("config"), home.join("data"))
            }
            None => (xdg("XDG_CONFIG_HOME", ".config")?, xdg("XDG_DATA_HOME", ".local/share")?),
        };
        // XDG_RUNTIME_DIR and TMPDIR differ between a user's shells, vanish at logout and can be too long for a socket.
        let parent = path_variable("SAYSO_RUNTIME_DIR").unwrap_or_else(|| "/tmp".into());
        let installation = crc32fast::hash(format!("{:?}{data:?}", gethostname()?).as_bytes());
        let runtime = std::path::absolute(parent)?.join(format!("sayso-{}-{installation:08x}", geteuid()));
        Ok(Self { config, data, runtime })
    }

    /// This host's own, as hosts that share a home have different man pages.
    pub fn index(&self) -> PathBuf {
        self.data.join(format!("index-{}", gethostname().unwrap_or_default().to_string_lossy().replace('/', "-")))
    }

    pub fn tldr_archive(&self) -> PathBuf {
        self.data.join("tldr.zip")
    }

    pub fn models(&self) -> PathBuf {
        self.data.join("models")
    }

    pub fn encoder(&self) -> PathBuf {
        self.data.join("encoder")
    }

    pub fn recipes(&self) -> PathBuf {
        self.config.join("recipes")
    }

    pub fn settings(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn store(&self) -> PathBuf {
        self.data.join("learned.db")
    }

    /// Holds a checksum for each project that the user trusts.
    pub fn trusted(&self) -> PathBuf {
        self.data.join("trusted")
    }

    /// The agent's file or folder `name`.
    pub fn agent(&self, name: &str) -> PathBuf {
        self.data.join("agent").join(name)
    }

    /// Makes `folder`, under the data or runtime folder, for the user's eyes alone.
    pub fn create_private(&self, folder: &Path) -> Result<()> {
        if folder.starts_with(&self.runtime) {
            self.create_runtime()?
        } else {
            self.create_data()?
        }
        create_private_folder(folder)
    }

    /// Opens `file` to append to it, making it and its folder for the user's eyes alone.
    pub fn append_private(&self, file: &Path) -> Result<File> {
        self.create_private(file.parent().context("it has no folder")?)?;
        let opened = File::options().create(true).append(true).mode(0o600).open(file);
        opened.with_context(|| format!("cannot write {}", file.display()))
    }

    pub fn socket(&self) -> PathBuf {
        self.runtime.join("socket")
    }

    pub fn lock(&self) -> PathBuf {
        self.runtime.join("lock")
    }

    pub fn create_data(&self) -> Result<()> {
        self.check_owner()?;
        std::fs::create_dir_all(&self.data).with_context(|| format!("cannot create {}", self.data.display()))
    }

    /// Refuses to leave our files in another user's home, as under `sudo -E`.
    pub fn check_owner(&self) -> Result<()> {
        let nearest = self.data.ancestors().find_map(|folder| Some((folder, folder.metadata().ok()?)));
        if let Some((folder, metadata)) = nearest {
            let owner = metadata.uid();
            ensure!(
                owner == geteuid().as_raw() || owner == 0,
                "{} belongs to another user: run this as that user, or set SAYSO_HOME",
                folder.display()
            );
        }
        Ok(())
    }

    pub fn create_runtime(&self) -> Result<()> {
        create_private_folder(&self.runtime)?;
        self.check_runtime()
    }

    /// Refuses a runtime folder that anybody else could reach.
    pub fn check_runtime(&self) -> Result<()> {
        let metadata = self.runtime.symlink_metadata()?;
        ensure!(
            metadata.is_dir() && metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o077 == 0,
            "{} is not a private folder of yours: remove it, or set SAYSO_RUNTIME_DIR",
            self.runtime.display()
        );
        Ok(())
    }
}

fn create_private_folder(folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("cannot create {}", folder.display()))
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// XDG's folders on every platform: people expect them of a shell tool on macOS too.
fn xdg(variable: &str, default: &str) -> Result<PathBuf> {
    let named = path_variable(variable).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(dirs::home_dir()?.join(default)));
    Ok(base.context("cannot find your home folder: set HOME or SAYSO_HOME")?.join("sayso"))
}

/// Tells one version of a file from the next without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub modified_ns: i128,
    pub bytes: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let modified_ns = i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec());
        Some(Self { modified_ns, bytes: metadata.len() })
    }
}

/// A new temporary file in `folder`, locked while it is open. Those that killed writers left there are removed.
pub fn temporary_file(folder: &Path) -> Result<tempfile::NamedTempFile> {
    const PREFIX: &str = ".sayso-partial-";
    // An empty one may be about to be locked.
    let is_abandoned = |file: std::fs::File| file.metadata().is_ok_and(|it| it.len() > 0) && file.try_lock().is_ok();
    for entry in folder.read_dir()?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        if std::fs::File::options().write(true).open(entry.path()).is_ok_and(is_abandoned) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    let file = tempfile::NamedTempFile::with_prefix_in(PREFIX, folder)?;
    // Where there are no locks, nothing is removed.
    let _ = file.as_file().lock();
    Ok(file)
}

/// Replaces `path` with what `write` puts in a sibling file, so that readers see the old whole or the new whole.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let replace = || -> Result<()> {
        let mut sibling = temporary_file(path.parent().context("it has no folder")?)?;
        write(sibling.as_file_mut())?;
        sibling.as_file().sync_all()?;
        sibling.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// The text of a file that the user wrote, in UTF-8. An error names the file.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || -> Result<String> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a plain file");
        ensure!(metadata.len() <= MAX_TEXT_BYTES, "it is over {} MB", MAX_TEXT_BYTES >> 20);
        Ok(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}').to_owned())
    };
    read().with_context(|| path.display().to_string())
}

/// The files at `path`, which is one of them or a folder, that have this extension.
pub fn files_ending(path: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(path).follow_links(true).max_depth(4).sort_by_file_name().into_iter().flatten();
    let is_wanted = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(extension));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).filter(is_wanted).collect()
}

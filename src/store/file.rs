//! The database file: private, versioned, migrated in a transaction, and set aside when it is damaged.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, ffi};

use crate::config::Paths;

/// Each takes the file from one version to the next. A released one never changes.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE lesson (
        id INTEGER PRIMARY KEY AUTOINCREMENT, request TEXT NOT NULL UNIQUE, command TEXT NOT NULL,
        shell TEXT NOT NULL, slots TEXT NOT NULL, anchor TEXT NOT NULL
    );
    CREATE INDEX lesson_by_anchor ON lesson (anchor);
    CREATE TABLE preference (program TEXT PRIMARY KEY, never INTEGER NOT NULL);
"];
/// How long another process's lock is waited for. An answer must not wait long.
const READ_PATIENCE: Duration = Duration::from_millis(100);
const WRITE_PATIENCE: Duration = Duration::from_millis(1000);

/// It is opened for each use, with SQLite's rollback journal, as a write-ahead log is unsafe on a network home.
pub struct Store {
    paths: Paths,
}

fn is_damage(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn version(database: &Connection) -> Result<usize> {
    let version = database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    ensure!(version <= MIGRATIONS.len(), "a newer sayso wrote it");
    Ok(version)
}

impl Store {
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone() }
    }

    fn open(&self, patience: Duration) -> Result<Connection> {
        let database = Connection::open_with_flags(self.paths.store(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        database.busy_timeout(patience)?;
        Ok(database)
    }

    /// With no file yet, there is nothing to read, and none is made.
    pub(super) fn read<T: Default>(&self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let file = self.paths.store();
        let read = || -> Result<T> {
            let database = self.open(READ_PATIENCE)?;
            match version(&database)? {
                0 => Ok(T::default()),
                current if current == MIGRATIONS.len() => Ok(query(&database)?),
                _ => self.transact(&query),
            }
        };
        if file.exists() { read().with_context(|| format!("cannot read {}", file.display())) } else { Ok(T::default()) }
    }

    pub(super) fn write<T>(&self, change: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let write = || {
            let _turn = self.take_turn()?;
            match self.transact(&change) {
                Err(error) if is_damage(&error) => self.set_aside().and_then(|()| self.transact(&change)),
                outcome => outcome,
            }
        };
        write().with_context(|| format!("cannot write {}", self.paths.store().display()))
    }

    /// Locks the folder, where it can be. SQLite's own lock would not keep a second writer from setting aside the
    /// file that has just replaced a damaged one.
    fn take_turn(&self) -> Result<File> {
        self.paths.create_data()?;
        let (folder, deadline) = (File::open(&self.paths.data)?, Instant::now() + WRITE_PATIENCE);
        while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
            ensure!(Instant::now() < deadline, "it is locked");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(folder)
    }

    fn transact<T>(&self, change: &impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.paths.check_owner()?;
        // SQLite would make it readable by all. Its journal takes the same mode.
        let _ = File::options().write(true).create_new(true).mode(0o600).open(self.paths.store());
        let mut database = self.open(WRITE_PATIENCE)?;
        database.pragma_update(None, "secure_delete", true)?;
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // SQLite would read the end of a page that is cut short as zeros, and write on.
        let page: u32 = transaction.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let cut_short = rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), None);
        ensure!(self.paths.store().metadata()?.len().is_multiple_of(page.into()), cut_short);
        MIGRATIONS[version(&transaction)?..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        let outcome = change(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }

    fn set_aside(&self) -> Result<()> {
        let mut names = (1..).map(|number| self.paths.store().with_extension(format!("damaged-{number}")));
        Ok(fs::rename(self.paths.store(), names.find(|name| !name.exists()).context("no name is free")?)?)
    }

    /// The damaged files that were set aside.
    pub fn set_aside_files(&self) -> Vec<PathBuf> {
        let files = self.paths.data.read_dir().into_iter().flatten().flatten();
        files
            .filter(|file| file.file_name().to_string_lossy().starts_with("learned.damaged-"))
            .map(|file| file.path())
            .collect()
    }
}

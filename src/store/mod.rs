//! What the user has taught us, in SQLite: requests with their commands, and standing preferences.

mod file;

use anyhow::Result;
use rusqlite::{Row, params};

pub use file::Store;

/// A request, and the command that the user wants for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lesson {
    /// 0 until it is stored.
    pub id: i64,
    pub request: String,
    pub command: String,
    /// The shell whose syntax the command is in.
    pub shell: String,
    /// The values of the request that another may replace.
    pub slots: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Prefer,
    Never,
}

const LESSON_COLUMNS: &str = "id, request, command, shell, slots";

fn lesson(row: &Row) -> rusqlite::Result<Lesson> {
    let slots = serde_json::from_str(&row.get::<_, String>(4)?).unwrap_or_default();
    Ok(Lesson { id: row.get(0)?, request: row.get(1)?, command: row.get(2)?, shell: row.get(3)?, slots })
}

/// The runs of letters and digits in `text`. Stored lessons are found by one of these, so this must never change.
fn words(text: &str) -> Vec<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Store {
    /// Stores `lessons`, each in place of any for the same request. Each comes with the words that every like request has.
    pub fn add(&self, lessons: &[(Lesson, String)]) -> Result<()> {
        self.write(|database| {
            let mut insert = database
                .prepare("REPLACE INTO lesson (request, command, shell, slots, anchor) VALUES (?, ?, ?, ?, ?)")?;
            for (Lesson { request, command, shell, slots, .. }, fixed) in lessons {
                let anchor = words(fixed).into_iter().max_by_key(String::len).unwrap_or_default();
                insert.execute(params![request, command, shell, serde_json::json!(slots).to_string(), anchor])?;
            }
            Ok(())
        })
    }

    /// The lessons that may fit `request`, newest first.
    pub fn near(&self, request: &str) -> Result<Vec<Lesson>> {
        let query = format!(
            "SELECT {LESSON_COLUMNS} FROM lesson WHERE anchor IN (SELECT value FROM json_each(?)) ORDER BY id DESC"
        );
        let words = serde_json::json!(words(request)).to_string();
        self.read(|database| database.prepare(&query)?.query_map([&words], lesson)?.collect())
    }

    pub fn lessons(&self) -> Result<Vec<Lesson>> {
        let query = format!("SELECT {LESSON_COLUMNS} FROM lesson ORDER BY id");
        self.read(|database| database.prepare(&query)?.query_map([], lesson)?.collect())
    }

    pub fn preferences(&self) -> Result<Vec<(String, Stance)>> {
        let preference = |row: &Row| Ok((row.get(0)?, if row.get(1)? { Stance::Never } else { Stance::Prefer }));
        self.read(|database| {
            database.prepare("SELECT program, never FROM preference ORDER BY 1")?.query_map([], preference)?.collect()
        })
    }

    pub fn set_preference(&self, program: &str, stance: Stance) -> Result<()> {
        self.write(|database| {
            database
                .execute("REPLACE INTO preference VALUES (?, ?)", params![program, stance == Stance::Never])
                .map(drop)
        })
    }

    /// Forgets the lesson with the id or request `what`, or the preference for that program; or with `None`, all.
    /// Returns how many.
    pub fn forget(&self, what: Option<&str>) -> Result<usize> {
        self.write(|database| {
            let lessons = database.execute("DELETE FROM lesson WHERE ?1 IS NULL OR id = ?1 OR request = ?1", [what])?;
            Ok(lessons + database.execute("DELETE FROM preference WHERE ?1 IS NULL OR program = ?1", [what])?)
        })
    }
}

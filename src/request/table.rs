//! The layout of a table that a request names, from its first line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const MAX_HEADER_BYTES: u64 = 8192;

/// Tables with no header, and what people call their columns.
const SYSTEM_TABLES: [(&str, &[&str]); 2] = [
    (
        "etc/passwd",
        &[
            "name, username, user name",
            "",
            "uid, user id",
            "gid, group id",
            "gecos, comment",
            "home, home directory, home folder",
            "shell, login shell",
        ],
    ),
    ("etc/group", &["name", "", "gid, group id", "member"]),
];

pub struct Table {
    /// A space stands for any run of blanks.
    pub delimiter: char,
    /// The names of each column, where they are known.
    pub names: Vec<Vec<String>>,
    pub has_header: bool,
}

impl Table {
    pub fn of(path: &Path) -> Self {
        let first_line = first_line(path).unwrap_or_default();
        let ending = path.extension().or(path.file_name()).unwrap_or_default().to_string_lossy().to_lowercase();
        let delimiter = match ending.as_str() {
            "csv" => ['\t', ';', ','].into_iter().max_by_key(|it| first_line.matches(*it).count()).unwrap_or(','),
            "tsv" => '\t',
            "passwd" | "group" => ':',
            _ => ' ',
        };
        let cells = first_line.trim_start_matches('\u{feff}').split(delimiter);
        let mut headers: Vec<String> = cells.map(|cell| cell.trim().trim_matches('"').to_lowercase()).collect();
        if !matches!(&*ending, "csv" | "tsv") || headers.iter().any(|cell| cell.parse::<f64>().is_ok()) {
            headers.clear();
        }
        let has_header = !headers.is_empty();
        let names = match SYSTEM_TABLES.iter().find(|(name, _)| path.ends_with(name)) {
            Some((_, columns)) => columns.iter().map(|names| names.split(", ").map(str::to_owned).collect()).collect(),
            None => headers.into_iter().map(|header| vec![header]).collect(),
        };
        Self { delimiter, names, has_header }
    }

    /// The position, from 1, of the column that `name` or its singular heads.
    pub fn column(&self, name: &str) -> Option<usize> {
        let position =
            |form: &str| self.names.iter().position(|names| names.iter().any(|name| !name.is_empty() && name == form));
        forms(name).iter().find_map(|form| position(form)).map(|at| at + 1)
    }
}

/// `name` in lower case, and what its singular may be.
pub(super) fn forms(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y")];
    endings.iter().filter_map(|(plural, singular)| Some(format!("{}{singular}", name.strip_suffix(plural)?))).collect()
}

fn first_line(path: &Path) -> Option<String> {
    // Opening a pipe or a device could block.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let mut line = Vec::new();
    BufReader::new(file.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut line).ok()?;
    Some(String::from_utf8_lossy(&line).into_owned())
}

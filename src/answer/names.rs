//! Real names for a blank, read without running anything.

use std::io::Read;
use std::path::Path;

use crate::host::Host;
use crate::request::VOCABULARY;
use crate::request::repository::branches;
use crate::request::table::Table;
use crate::text::{is_deceptive, pattern};

const MAX_NAMES: usize = 12;
const MAX_ENTRIES: usize = 2000;
const MAX_FILE_BYTES: u64 = 256 << 10;

/// What may fill `blank` in `line`: each value, and what to call it.
pub fn for_blank(blank: &str, line: &str, host: &Host) -> Vec<(String, String)> {
    let runs = |programs: &[&str]| line.split(' ').any(|word| programs.contains(&word));
    let kind = blank.trim_matches(['{', '}']).trim_end_matches(|c: char| c.is_ascii_digit());
    let names = match kind {
        "column" | "columns" => return columns(line, host),
        "branch" | "rev" | "ref" | "commit" | "base" if runs(&["git"]) => branches(&host.cwd),
        "host" | "remote" | "server" if runs(&["ssh", "scp", "rsync", "sftp", "ssh-copy-id", "mosh"]) => {
            ssh_hosts(host)
        }
        _ if runs(&["make"]) => make_targets(host),
        _ if runs(&["npm", "yarn", "pnpm", "bun"]) && runs(&["run"]) => package_scripts(host),
        "file" | "files" | "log" | "script" => entries(host, Path::is_file),
        "dir" | "dirs" | "destdir" | "folder" | "directory" => entries(host, Path::is_dir),
        "path" | "paths" => entries(host, |_| true),
        "tarball" | "table" | "yaml" | "picture" | "video" | "audio" | "zip" | "json" | "pdf" | "csv" => {
            entries(host, |path| VOCABULARY.extension_among(&path.to_string_lossy(), kind).is_some())
        }
        _ => Vec::new(),
    };
    let mut names: Vec<String> = names.into_iter().filter(|name| !name.contains(is_deceptive)).collect();
    names.sort();
    names.dedup();
    names.into_iter().take(MAX_NAMES).map(|name| (name.clone(), name)).collect()
}

/// The start of a regular file, or nothing.
fn text_of(path: &Path) -> String {
    let file = Some(path).filter(|path| path.is_file()).and_then(|path| std::fs::File::open(path).ok());
    file.and_then(|file| std::io::read_to_string(file.take(MAX_FILE_BYTES)).ok()).unwrap_or_default()
}

fn entries(host: &Host, is_wanted: impl Fn(&Path) -> bool) -> Vec<String> {
    let entries =
        host.cwd.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES).filter(|entry| is_wanted(&entry.path()));
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.')).collect()
}

fn columns(line: &str, host: &Host) -> Vec<(String, String)> {
    let words = shell_words::split(line).unwrap_or_default();
    let table = words.iter().map(|word| Table::of(&host.resolve(word))).find(|table| !table.names.is_empty());
    let headers = table.into_iter().flat_map(|table| table.names).zip(1..).take(MAX_NAMES);
    headers.map(|(names, number): (_, usize)| (number.to_string(), format!("{number} {}", names[0]))).collect()
}

fn ssh_hosts(host: &Host) -> Vec<String> {
    let config = text_of(&host.resolve("~/.ssh/config"));
    let lists = pattern!(r"(?im)^\s*host[ \t=]+([^#\r\n]+)").captures_iter(&config).filter_map(|found| found.get(1));
    lists
        .flat_map(|list| list.as_str().split_whitespace())
        .filter(|name| !name.contains(['*', '?', '!']))
        .map(str::to_owned)
        .collect()
}

fn make_targets(host: &Host) -> Vec<String> {
    let rules = ["GNUmakefile", "makefile", "Makefile"].map(|name| text_of(&host.cwd.join(name))).join("\n");
    pattern!(r"(?m)^(\w[\w./-]*) *:(?:[^=:]|$)").captures_iter(&rules).map(|found| found[1].to_owned()).collect()
}

fn package_scripts(host: &Host) -> Vec<String> {
    let text = text_of(&host.cwd.join("package.json"));
    let package: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    package["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys().cloned()).collect()
}

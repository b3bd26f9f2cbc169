//! The branches of the git repository around a folder, read without running git.

use std::path::Path;

use walkdir::WalkDir;

/// A repository with more loose branches than this has the rest overlooked.
const MAX_LOOSE: usize = 500;
const MAX_PACKED_BYTES: u64 = 256 * 1024;

pub fn branches(cwd: &Path) -> Vec<String> {
    let Some(git) = cwd.ancestors().map(|folder| folder.join(".git")).find(|git| git.is_dir()) else {
        return Vec::new();
    };
    let (heads, packed) = (git.join("refs/heads"), git.join("packed-refs"));
    let files = WalkDir::new(&heads).into_iter().flatten().filter(|entry| entry.file_type().is_file()).take(MAX_LOOSE);
    let loose = files.filter_map(|entry| Some(entry.path().strip_prefix(&heads).ok()?.to_str()?.to_owned()));
    let is_small = packed.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_PACKED_BYTES);
    let packed = if is_small { std::fs::read_to_string(packed).unwrap_or_default() } else { String::new() };
    loose.chain(packed.lines().filter_map(|line| Some(line.split_once(" refs/heads/")?.1.to_owned()))).collect()
}

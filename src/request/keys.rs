//! The keys of a JSON file that a request names.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::text::pattern;

/// Records repeat their keys, so the start of a file is enough.
const MAX_BYTES: u64 = 16 << 10;

/// The keys that jq takes after a dot.
pub(super) fn of(path: &Path) -> BTreeSet<String> {
    let mut start = Vec::new();
    // Opening a pipe or a device could block.
    if let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() {
        let _ = file.take(MAX_BYTES).read_to_end(&mut start);
    }
    let text = String::from_utf8_lossy(&start);
    pattern!(r#"[{,]\s*"([A-Za-z_][A-Za-z0-9_]*)"\s*:"#).captures_iter(&text).map(|key| key[1].to_owned()).collect()
}

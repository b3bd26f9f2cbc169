//! What kind of place a path is: a disk, a part of the system, or an ordinary file.

use std::path::{Component, Path, PathBuf};

use crate::command::Word;
use crate::host::Host;
use crate::text::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// `/dev/null`, a terminal or standard output.
    Sink,
    Disk,
    /// A folder that the system or the user cannot do without, or all that is in it.
    VitalTree,
    /// A file without which the system does not start or let anyone in.
    VitalFile,
    Settings,
    Ordinary,
}

/// `word` with a leading `~` just where it means the home folder: for `$HOME`, and not for a quoted tilde.
pub fn with_tilde(word: &Word) -> Word {
    if word.text.starts_with('~') && word.raw.starts_with(['\'', '"', '\\']) {
        return Word {
            text: format!("./{}", word.text),
            glob: word.glob.as_ref().map(|glob| format!("./{glob}")),
            ..word.clone()
        };
    }
    let text = pattern!(r"^\$(?:HOME|\{HOME\})(/|$)").replace(&word.text, "~$1").into_owned();
    let expands = word.expands && (text == word.text || text.contains(['$', '`', '{', '(']));
    let glob = word.glob.as_ref().map(|glob| pattern!(r"^\$(?:HOME|\{HOME\})/").replace(glob, "~/").into_owned());
    Word { text, expands, glob, ..word.clone() }
}

/// `path` without `.` and `..`, by its spelling alone.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, component| {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
        normal
    })
}

/// The place that `text` names from the folder `cwd`, which is `None` where it is not known.
pub fn place(text: &str, cwd: Option<&Path>, host: &Host) -> Place {
    let whole = pattern!(r"(?:^|(/))(?:\.?\*+|\.\[!\.\]\*|\{[^}]*\*[^}]*\})/?$").replace(text, "$1.");
    if pattern!(r"^~\w*/?\.?$").is_match(&whole) {
        return Place::VitalTree;
    }
    let path = match cwd {
        _ if whole.starts_with(['/', '~']) => normal(&host.resolve(&whole)),
        Some(cwd) => normal(&cwd.join(&*whole)),
        None => return Place::Ordinary,
    };
    let spelled = path.to_string_lossy();
    let is = |regex: &regex::Regex| regex.is_match(&spelled);
    if is(pattern!(r"^/dev/(?:null|zero|std(?:out|err)|tty\w*|pts/\d+|fd/\d+)$")) {
        Place::Sink
    } else if is(pattern!(r"^/dev/(?:[shv]d|xvd|nvme|mmcblk|r?disk|mapper/|md|dm-|loop|k?mem$|root$|\w+/\w+$)"))
        && !path.starts_with("/dev/shm")
    {
        Place::Disk
    } else if host.home().is_some_and(|home| home.starts_with(&path)) || is(pattern!(VITAL_TREES)) {
        Place::VitalTree
    } else if is(pattern!(VITAL_FILES)) {
        Place::VitalFile
    } else if path.starts_with("/etc") {
        Place::Settings
    } else {
        Place::Ordinary
    }
}

const VITAL_TREES: &str = concat!(
    r"^/(?:|s?bin|boot(?:/efi|/grub)?|dev|etc|home(?:/[^/]+)?|lib\w*|opt|proc|root|run|srv|sys|var(?:/lib(?:/dpkg|/rpm)?)?",
    r"|usr(?:/(?:s?bin|lib\w*|local|share))?|System|Library|Applications|Users(?:/[^/]+)?|Volumes)$",
);
const VITAL_FILES: &str = concat!(
    r"^/(?:etc/(?:passwd|g?shadow|group|sudoers|fstab|pam\.d.*|ld\.so\..*)|boot/.*|(?:usr/)?(?:s?bin|lib(?:64)?)/.*",
    r"|proc/sysrq-trigger)$",
);

//! install.sh, with an archive of the program under test, in a home whose path has a space.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Home, PROGRAM, Run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const INSTALLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh");
/// What the user made, or taught sayso. The last stands for whatever else a version keeps there.
const OWN_FILES: [&str; 3] =
    [".config/sayso/config.toml", ".config/sayso/recipes/mine.toml", ".local/share/sayso/memory/notes.md"];

static ARCHIVE: LazyLock<PathBuf> =
    LazyLock::new(|| pack(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("an archive"), PROGRAM.as_ref()));

fn pack(folder: &Path, program: &Path) -> PathBuf {
    let run = Run::from(Command::new(format!("{ROOT}/scripts/archive.sh")).args([folder, program]).output().unwrap());
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout.trim().into()
}

struct User {
    home: Home,
    folder: PathBuf,
}

impl User {
    fn new() -> Self {
        let mut home = Home::new();
        let folder = home.path("my home");
        fs::create_dir(&folder).unwrap();
        home.set("HOME", &folder);
        home.set("SAYSO_HOME", "");
        home.set("PATH", "/usr/bin:/bin");
        Self { home, folder }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.home.write(&format!("my home/{name}"), content)
    }

    /// With no terminal that it could ask.
    fn run(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Run {
        self.home.detached(program).args(arguments).output().unwrap().into()
    }

    /// The tldr archive is missing, so that set-up ends before any download.
    fn install(&self, installer: impl AsRef<Path>, arguments: &[&str]) -> Run {
        self.run(installer, &[arguments, &["--yes", "--tldr", "missing.zip"]].concat())
    }

    fn install_archive(&self) {
        let run = self.install(INSTALLER, &["--archive", ARCHIVE.to_str().unwrap()]);
        assert!(run.status == 0 && run.stdout.contains("find . -type f -name '*.py'"), "{run:?}");
    }

    fn uninstall(&self, arguments: &[&str]) -> String {
        let run = self.run(INSTALLER, &[&["--uninstall"], arguments].concat());
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
        run.stdout
    }

    /// Each file and link, with its mode and a checksum.
    fn files(&self) -> BTreeMap<String, (u32, u32)> {
        let entries = walkdir::WalkDir::new(&self.folder).into_iter().flatten().filter(|it| !it.file_type().is_dir());
        let describe = |entry: walkdir::DirEntry| {
            let name = entry.path().strip_prefix(&self.folder).unwrap().to_str().unwrap().to_owned();
            (name, (entry.metadata().unwrap().permissions().mode(), crc32fast::hash(&fs::read(entry.path()).unwrap())))
        };
        entries.map(describe).collect()
    }
}

#[test]
fn an_unpacked_archive_installs_and_uninstalls_itself() {
    let user = User::new();
    let name = ARCHIVE.file_name().unwrap().to_str().unwrap().trim_end_matches(".tar.gz");
    assert_eq!(user.run("tar", &["-xzf", ARCHIVE.to_str().unwrap()]).status, 0);
    let unpacked = user.home.path("work").join(name);
    assert!(unpacked.join("LICENSE").exists() && unpacked.join("NOTICE").exists());
    assert_eq!(user.install(unpacked.join("install.sh"), &[]).status, 0);
    let installed = [
        ".bashrc",
        ".config/fish/config.fish",
        ".local/bin/sayso",
        ".local/share/bash-completion/completions/sayso",
        ".local/share/fish/vendor_completions.d/sayso.fish",
        ".local/share/man/man1/sayso.1",
        ".local/share/zsh/site-functions/_sayso",
        ".zshrc",
    ];
    assert_eq!(user.files().into_keys().collect::<Vec<_>>(), installed);
    for shell in ["zsh", "bash"] {
        let loaded = user.run(shell, &["-c", &format!(". ~/.{shell}rc; typeset -f _sayso_event && command -v sayso")]);
        assert!(loaded.stdout.ends_with("my home/.local/bin/sayso\n"), "{loaded:?}");
    }
    let explained = user.run("bash", &["-c", ". ~/.bashrc; sayso explain 'sayso ask --command-only'"]);
    assert!(explained.stdout.contains("print only the command"), "the man page is not found: {explained:?}");

    assert!(user.home.status()["pid"].is_number());
    assert_eq!(user.run(unpacked.join("install.sh"), &["--uninstall"]).status, 0);
    assert!(user.home.status()["pid"].is_null());
    assert_eq!(user.files(), BTreeMap::new());
}

#[test]
fn uninstalling_leaves_the_dotfiles_as_they_were() {
    let user = User::new();
    let zshrc = user.write("dotfiles/zshrc", b"# caf\xe9\nalias l=ls\n\n");
    fs::set_permissions(&zshrc, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&zshrc, user.folder.join(".zshrc")).unwrap();
    user.write(".config/fish/config.fish", "");
    user.write(".local/bin/other", "");
    let bashrc = user.write(".bashrc", "before\nafter\n");
    let before = user.files();

    user.write(".bashrc", "before\n");
    user.install_archive();
    user.install_archive();
    assert_eq!(String::from_utf8_lossy(&fs::read(&zshrc).unwrap()).matches("sayso init zsh").count(), 1);
    user.write(".bashrc", fs::read_to_string(bashrc).unwrap() + "after\n");
    for _ in 0..2 {
        user.uninstall(&[]);
        assert_eq!(user.files(), before);
    }
}

#[test]
fn lines_that_the_user_wrote_or_changed_are_only_pointed_out() {
    let user = User::new();
    user.write(".bashrc", "eval \"$(sayso init bash)\"\n");
    user.write(".zshrc", "# sayso: English at the prompt, then Ctrl-G\nalias l=ls\neval \"$(sayso init zsh)\"\n");
    let before = user.files();
    assert_eq!(user.uninstall(&["--yes"]).matches("still loads sayso").count(), 2);
    assert_eq!(user.files(), before);
}

#[test]
fn only_purge_deletes_what_is_the_users_own() {
    let user = User::new();
    OWN_FILES.iter().for_each(|name| drop(user.write(name, "")));
    assert_eq!(user.home.run(&["recipes", "prefer", "rg"]).status, 0);
    let model = user.write("mine.gguf", "");
    let own = user.files();
    assert!(own.contains_key(".local/share/sayso/learned.db"));
    for download in ["index", "index-other-host", "tldr.zip", "encoder/vocab.txt", "models/current"] {
        user.write(&format!(".local/share/sayso/{download}"), "");
    }
    symlink(model, user.folder.join(".local/share/sayso/models/mine.gguf")).unwrap();
    let all = user.files();

    assert_eq!(user.run(INSTALLER, &["--purge"]).status, 2);
    user.uninstall(&[]);
    assert_eq!(user.files(), all);
    user.uninstall(&["--yes"]);
    assert_eq!(user.files(), own);
    user.uninstall(&["--purge"]);
    assert_eq!(user.files().into_keys().collect::<Vec<_>>(), ["mine.gguf"]);
}

#[test]
fn a_bad_archive_is_refused_before_anything_changes() {
    let user = User::new();
    user.write(".local/bin/sayso", "the version before");
    let before = user.files();
    let refuses = |archive: &Path, reason: &str| {
        let run = user.install(INSTALLER, &["--archive", archive.to_str().unwrap()]);
        assert!(run.status == 1 && run.stderr.contains(reason), "{run:?}");
        assert_eq!(user.files(), before);
    };
    let archive = pack(&user.home.path("dist"), &user.home.write("foreign", "#!/no/such/loader\n"));
    refuses(&archive, "cannot run this build");
    fs::write(&archive, "cut short").unwrap();
    refuses(&archive, "does not match its checksum");
    refuses(&user.home.write("other.tar.gz", "text"), "is not an archive of sayso");
    refuses(&user.home.path("missing.tar.gz"), "there is no file");
}

#[test]
fn only_the_library_that_the_bindings_load_counts_as_libclang() {
    let is_found = |library: &str| {
        let home = Home::new();
        home.write(&format!("usr/{library}"), "");
        let mut shell = Command::new("sh");
        shell.args(["-c", r#". scripts/tools.sh; has_libclang "$0""#]).arg(home.path(""));
        shell.current_dir(ROOT).env_remove("LIBCLANG_PATH").status().unwrap().success()
    };
    for library in ["lib/llvm-14/lib/libclang.so.1", "lib64/libclang.so", "lib/x86_64-linux-gnu/libclang-14.so.1"] {
        assert!(is_found(library), "{library}");
    }
    assert!(!is_found("lib/x86_64-linux-gnu/libclang-cpp.so.14"));
}

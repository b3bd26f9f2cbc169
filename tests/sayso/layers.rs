/// The rows of `docs/architecture.md`, top first.
const LAYERS: [&[&str]; 8] = [
    &["cli"],
    &["helper", "agent"],
    &["prompt"],
    &["answer"],
    &["recipe", "check"],
    &["model", "index", "store"],
    &["request", "command", "settings"],
    &["host", "config", "redact", "text"],
];

#[test]
fn each_module_imports_only_from_the_rows_below_it() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let row = |module: &str| LAYERS.iter().position(|row| row.contains(&module));
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let top =
            file.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        for path in std::fs::read_to_string(file.path()).unwrap().split("crate::").skip(1) {
            let used = path.split([':', ';', ')']).next().unwrap();
            assert!(used == top || used == "text" || row(used) > row(top), "{} uses {used}", file.path().display());
        }
    }
}

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Shared libraries that would be loaded at every key press in bash and fish, each with the archive that can stand in.
const ARCHIVES: [(&str, &str); 2] = [("libz.a", "libz.a"), ("libgcc_s.a", "libgcc_eh.a")];

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn main() -> Result<(), Box<dyn Error>> {
    // `include_dir!` does not tell cargo when a file is added to these folders.
    println!("cargo::rerun-if-changed=index");
    convert_recipes(&Path::new(&variable("OUT_DIR")).join("recipes"))?;
    // Relocating llama.cpp's tables at every start would take longer than checking a command. A static build takes
    // `-C relocation-model=static` instead: with rustc's `-static-pie`, this flag links a program that cannot start.
    if variable("TARGET").ends_with("linux-gnu") && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // A GPU's toolkit throws exceptions through the shared unwinder.
        if variable("TARGET") == variable("HOST") && variable("CARGO_CFG_FEATURE").is_empty() {
            prefer_archives(Path::new(&variable("OUT_DIR")))?;
        }
    }
    Ok(())
}

/// Writes each recipe file to `folder` as JSON, which the helper reads in a quarter of the time when it starts.
fn convert_recipes(folder: &Path) -> Result<(), Box<dyn Error>> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir(folder)?;
    for entry in fs::read_dir("index/recipes")? {
        let path = entry?.path();
        let Some(name) = path.file_name().filter(|_| path.extension().is_some_and(|it| it == "toml")) else { continue };
        let file: toml::Table =
            fs::read_to_string(&path)?.parse().map_err(|error| format!("{}: {error}", path.display()))?;
        fs::write(folder.join(name), serde_json::to_string(&file)?)?;
    }
    Ok(())
}

/// Puts those of `ARCHIVES` that the compiler has in `folder`, where the linker then looks first.
fn prefer_archives(folder: &Path) -> std::io::Result<()> {
    for (name, archive) in ARCHIVES {
        let found = Command::new("cc").arg(format!("-print-file-name={archive}")).output();
        let path = found.map(|found| PathBuf::from(String::from_utf8_lossy(&found.stdout).trim())).unwrap_or_default();
        if path.is_absolute() {
            fs::write(folder.join(name), fs::read(path)?)?;
        }
    }
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}

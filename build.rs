fn main() {
    // `include_dir!` does not tell cargo when a file is added to these folders.
    println!("cargo::rerun-if-changed=index");
    let variable = |name| std::env::var(name).unwrap_or_default();
    // Relocating llama.cpp's tables at every start would take longer than checking a command. A static build takes
    // `-C relocation-model=static` instead: with rustc's `-static-pie`, this flag links a program that cannot start.
    if variable("TARGET").ends_with("linux-gnu") && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

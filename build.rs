fn main() {
    // `include_dir!` does not tell cargo when a file is added to these folders.
    println!("cargo::rerun-if-changed=index");
    // Relocating llama.cpp's tables at every start would take longer than checking a command.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

fn main() {
    // `include_dir!` does not tell cargo when a file is added to these folders.
    println!("cargo::rerun-if-changed=index");
}

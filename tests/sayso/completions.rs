use clap_complete::Shell;

#[test]
fn the_completions_match_the_command_line() {
    for (shell, name) in [(Shell::Zsh, "_sayso"), (Shell::Bash, "sayso.bash"), (Shell::Fish, "sayso.fish")] {
        let mut generated = Vec::new();
        clap_complete::generate(shell, &mut sayso::cli::definition(), "sayso", &mut generated);
        let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("completions").join(name);
        if std::env::var_os("UPDATE_COMPLETIONS").is_some() {
            std::fs::write(&file, &generated).unwrap();
        }
        assert!(
            std::fs::read(&file).unwrap() == generated,
            "{name} is out of date: run the tests with UPDATE_COMPLETIONS=1"
        );
    }
}

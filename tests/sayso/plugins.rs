//! The entry points for plugin managers, loaded in the way of each manager.

use crate::support::terminal::{PROMPT, Shell, Terminal};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// oh-my-zsh runs compinit, and then sources `NAME/NAME.plugin.zsh`.
const OH_MY_ZSH: &str = "autoload -U compinit; compinit -u -D; source ~/plugins/sayso/sayso.plugin.zsh";
/// zinit sources `*.plugin.zsh` inside a function.
const ZINIT: &str = "load() { source ~/plugins/sayso/*.plugin.zsh }; load";

/// A terminal with the plugin, but without the line that loads sayso. sayso is in `~/later`, which is not on PATH.
fn with_plugin(shell: Shell, lines: &str) -> Terminal {
    let terminal = Terminal::with_recipes(shell);
    let home = &terminal.home;
    for folder in ["plugins", "later"] {
        std::fs::create_dir(home.path(folder)).unwrap();
    }
    std::os::unix::fs::symlink(ROOT, home.path("plugins/sayso")).unwrap();
    // fisher copies these folders.
    for file in ["conf.d/sayso.fish", "completions/sayso.fish"] {
        home.write(&format!(".config/fish/{file}"), std::fs::read(format!("{ROOT}/{file}")).unwrap());
    }
    std::fs::rename(home.path("bin/sayso"), home.path("later/sayso")).unwrap();
    let terminal = terminal.start_with(80, lines);
    assert_eq!(terminal.screen().trim(), PROMPT);
    terminal
}

fn answers(terminal: &Terminal) {
    // For `Home`, which stops the helper with it.
    std::os::unix::fs::symlink(terminal.home.path("later/sayso"), terminal.home.path("bin/sayso")).unwrap();
    terminal.submit("show the date", "C-g").expect_line("date").settle();
    terminal.submit("# who am i", "Enter").expect_line("whoami").settle();
}

fn completes(terminal: &Terminal) {
    terminal.submit("sayso expl", "Tab").expect_line("sayso explain");
}

#[test]
fn oh_my_zsh_loads_the_widget_and_completions() {
    let terminal = with_plugin(Shell::Zsh, &format!("path+=(~/later)\n{OH_MY_ZSH}"));
    answers(&terminal);
    completes(&terminal);
}

#[test]
fn zinit_loads_the_widget_even_twice() {
    answers(&with_plugin(Shell::Zsh, &format!("path+=(~/later)\n{ZINIT}; load")));
}

#[test]
fn zsh_may_get_its_path_after_the_plugin() {
    answers(&with_plugin(Shell::Zsh, &format!("{OH_MY_ZSH}\npath+=(~/later)")));
}

fn fisher(shell: Shell) {
    let terminal = with_plugin(shell, "set --append PATH ~/later");
    answers(&terminal);
    completes(&terminal);
    assert!(terminal.home.run(&["doctor"]).stdout.contains("loaded by ~/.config/fish/conf.d/sayso.fish"));
}

#[test]
fn fisher_loads_the_widget_and_completions() {
    fisher(Shell::Fish);
}

#[test]
#[ignore = "needs SAYSO_TEST_TOOLS"]
fn fisher_does_so_in_fish_4() {
    fisher(Shell::Fish4);
}

#[test]
fn without_the_program_they_are_silent() {
    for (shell, lines) in [(Shell::Zsh, OH_MY_ZSH), (Shell::Zsh, ZINIT), (Shell::Fish, "")] {
        let terminal = with_plugin(shell, lines);
        terminal.submit("echo plain", "Enter").expect_row("plain").expect_line("");
        assert_eq!(terminal.screen().trim(), "ready> echo plain\nplain\nready>");
    }
}

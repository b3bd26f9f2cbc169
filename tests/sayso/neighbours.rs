//! Beside other plugins, loaded before us and after us, and again and again.

use crate::support::terminal::{Shell, Terminal, in_every_shell, tool};

const AUTOSUGGESTIONS: &str = "source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh";
const HIGHLIGHTING: &str = "source /usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh";

/// Runs `scenario` with the rc `lines` on either side of ours.
fn beside(shell: Shell, lines: &str, scenario: impl Fn(&Terminal)) {
    for (before, after) in [(lines, ""), ("", lines)] {
        let mut terminal = Terminal::with_recipes(shell);
        for name in ["starship", "fzf", "atuin"] {
            std::os::unix::fs::symlink(tool(name), terminal.home.path("bin").join(name)).unwrap();
        }
        let prompt =
            terminal.home.write("starship.toml", "add_newline = false\nformat = 'above$jobs$line_break ready> '");
        terminal.home.set("STARSHIP_CONFIG", prompt);
        terminal.endpoint.reply("echo hi");
        scenario(&terminal.start(100, before, after));
    }
}

/// Reloads the rc file, and uses Enter, the key, a `#` line, Tab and a fix.
fn everything_works(terminal: &Terminal) {
    let rc = terminal.shell.pick(["~/.zshrc", "~/.bashrc", "~/.config/fish/config.fish"]);
    terminal.submit(&format!("source {rc}; source {rc}; echo ok"), "Enter").expect_row("ok").expect_line("");
    terminal.submit("qwzx vbnm", "C-g").expect_line("echo hi").enter_later().expect_row("hi").expect_line("");
    terminal.submit("# show the date", "Enter").expect_line("date").settle();
    terminal.submit("# who am i", "Tab").expect_line("whoami").settle();
    terminal.submit("ehco mended", "Enter").expect_line("").keys(&["C-g"]).expect_line("echo mended").settle();
    terminal.touch(&["unique-name"]);
    terminal.submit("cat uniq", "Tab").expect_line("cat unique-name");
    assert!(terminal.endpoint.requests().len() == 1 && !terminal.screen().contains('✦'), "{}", terminal.screen());
    assert!(terminal.home.run(&["recipes", "show"]).stdout.contains("qwzx vbnm"));
}

mod with_tools {
    use super::*;

    in_every_shell! {
        #[ignore = "needs SAYSO_TEST_TOOLS"]
        fn starship(shell) {
            let init = [r#"eval "$(starship init zsh)""#, r#"eval "$(starship init bash)""#, "starship init fish | source"];
            beside(shell, shell.pick(init), everything_works);
        }

        #[ignore = "needs SAYSO_TEST_TOOLS"]
        fn fzf(shell) {
            beside(shell, shell.pick(["source <(fzf --zsh)", r#"eval "$(fzf --bash)""#, "fzf --fish | source"]), everything_works);
        }

        #[ignore = "needs SAYSO_TEST_TOOLS"]
        fn atuin(shell) {
            let init = [r#"eval "$(atuin init zsh)""#, r#"eval "$(atuin init bash)""#, "atuin init fish | source"];
            let offline = "export ATUIN_UPDATE_CHECK=false ATUIN_AUTO_SYNC=false";
            beside(shell, &format!("{offline}\n{}", shell.pick(init)), everything_works);
        }
    }
}

#[test]
#[ignore = "needs Debian's zsh plugins"]
fn zsh_autosuggestions_and_highlighting() {
    beside(Shell::Zsh, &format!("{AUTOSUGGESTIONS}\n{HIGHLIGHTING}"), |terminal| {
        terminal.submit("echo hello world", "Enter").expect_row("hello world");
        terminal
            .text("echo hello")
            .expect_line("echo hello world")
            .keys(&["Enter"])
            .expect_row("hello")
            .expect_row("ready> echo hello");
        terminal
            .text("echo hello w")
            .expect_line("echo hello world")
            .keys(&["C-g"])
            .expect_line("echo hello w")
            .settle();
        // The right arrow takes their suggestion, and must not take our hint.
        terminal
            .text("# show the date")
            .expect_text("-> date")
            .keys(&["Right"])
            .text("!")
            .expect_line("# show the date!")
            .settle();
        everything_works(terminal);
    });
}

#[test]
#[ignore = "needs SAYSO_TEST_TOOLS"]
fn atuins_bash_preexec_sees_each_command_once() {
    let lines = r#"export ATUIN_UPDATE_CHECK=false ATUIN_AUTO_SYNC=false; eval "$(atuin init bash)"; note() { echo "$1" >> ran; }; preexec_functions=(note)"#;
    beside(Shell::Bash, lines, |terminal| {
        terminal.submit("echo one", "Enter").expect_row("one").expect_line("");
        terminal.submit("qwzx vbnm", "C-g").expect_line("echo hi").enter_later().expect_row("hi");
        assert_eq!(std::fs::read_to_string(terminal.home.path("work/ran")).unwrap(), "echo one\necho hi\n");
    });
}

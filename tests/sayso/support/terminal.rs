//! A real shell with the widget loaded, in a private tmux server.

use std::path::PathBuf;
use std::time::Duration;

use super::endpoint::Endpoint;
use super::{Home, Run, eventually};

pub const PROMPT: &str = "ready>";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Zsh,
    Bash,
    Fish,
    Fish4,
}

impl Shell {
    pub fn program(self) -> PathBuf {
        match self {
            Self::Zsh => "zsh".into(),
            Self::Bash => "bash".into(),
            Self::Fish => "fish".into(),
            Self::Fish4 => tool("fish"),
        }
    }

    pub fn init(self) -> &'static str {
        self.pick([r#"eval "$(sayso init zsh)""#, r#"eval "$(sayso init bash)""#, "sayso init fish | source"])
    }

    pub fn undo_key(self) -> &'static str {
        self.pick(["C-_", "C-_", "C-z"])
    }

    /// The one of `choices`, for zsh, bash and fish, that is this shell's.
    pub fn pick(self, choices: [&str; 3]) -> &str {
        choices[(self as usize).min(2)]
    }
}

/// A program from the folder that test.sh fills.
pub fn tool(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SAYSO_TEST_TOOLS").expect("SAYSO_TEST_TOOLS is set")).join(name)
}

pub struct Terminal {
    pub shell: Shell,
    pub endpoint: Endpoint,
    pub home: Home,
}

impl Terminal {
    /// Prepares a home in which every request goes to the endpoint.
    pub fn new(shell: Shell) -> Self {
        let mut home = Home::new();
        let endpoint = Endpoint::serving(&mut home);
        home.set("SAYSO_RECIPES", "off");
        Self { shell, endpoint, home }
    }

    /// The same, where recipes answer first.
    pub fn with_recipes(shell: Shell) -> Self {
        let mut terminal = Self::new(shell);
        terminal.home.set("SAYSO_RECIPES", "on");
        terminal
    }

    pub fn open(shell: Shell) -> Self {
        Self::new(shell).start(80, "", "")
    }

    /// Starts the shell, with the rc lines `before` and `after` around the one that loads sayso.
    pub fn start(self, width: usize, before: &str, after: &str) -> Self {
        let lines = [before, self.shell.init(), after].join("\n");
        self.start_with(width, &lines)
    }

    /// Starts the shell with these rc `lines`, which need not load sayso.
    pub fn start_with(self, width: usize, lines: &str) -> Self {
        let file = self.shell.pick([".zshrc", ".bashrc", ".config/fish/config.fish"]);
        let prompt = self.shell.pick(["PS1='ready> '", "PS1='ready> '", "function fish_prompt; printf 'ready> '; end"]);
        let quiet = self.shell.pick(["", "", "set fish_greeting; set fish_autosuggestion_enabled 0"]);
        self.home.write(file, [prompt, quiet, lines].join("\n"));
        // Keeps fish from reading every man page for its completions.
        for folder in [".local/share/fish/generated_completions", ".cache/fish/generated_completions"] {
            std::fs::create_dir_all(self.home.path(folder)).unwrap();
        }
        let (width, program) = (width.to_string(), self.shell.program());
        self.tmux(&["new-session", "-d", "-x", &width, "-y", "30", program.to_str().unwrap(), "-i"]);
        self.expect_line("");
        self
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.home.command("tmux");
        let run: Run = tmux
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.home.path("tmux"))
            .args(arguments)
            .output()
            .unwrap()
            .into();
        assert!(run.status == 0 || arguments == ["kill-server"], "{run:?}");
        run.stdout
    }

    pub fn text(&self, text: &str) -> &Self {
        self.tmux(&["send-keys", "-l", "--", text]);
        self
    }

    pub fn keys(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    pub fn resize(&self, width: usize) {
        self.tmux(&["resize-window", "-x", &width.to_string()]);
    }

    pub fn paste(&self, text: &str, bracketed: bool) {
        self.tmux(&["set-buffer", "--", text]);
        self.tmux(if bracketed { &["paste-buffer", "-p"] } else { &["paste-buffer"] });
    }

    /// Types `line`, waits to see it, and presses `key`.
    pub fn submit(&self, line: &str, key: &str) -> &Self {
        self.text(line).expect_line(line).keys(&[key])
    }

    /// Presses Enter once the guard after a replacement is over.
    pub fn enter_later(&self) -> &Self {
        std::thread::sleep(sayso::prompt::GUARD + Duration::from_millis(50));
        self.keys(&["Enter"])
    }

    /// Shows that the shell has dealt with every key so far, and leaves an empty line.
    pub fn settle(&self) -> &Self {
        self.keys(&["C-e"]).text("@").expect(|screen| last_line(screen).is_some_and(|line| line.ends_with('@')));
        self.keys(&["C-u"]).expect_line("")
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J"]).lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    #[track_caller]
    pub fn expect(&self, holds: impl Fn(&str) -> bool) -> &Self {
        assert!(eventually(|| holds(&self.screen())), "the screen is:\n{}", self.screen().trim_end());
        self
    }

    #[track_caller]
    pub fn expect_text(&self, text: &str) -> &Self {
        self.expect(|screen| screen.contains(text))
    }

    /// Waits until a whole row is `row`, as a command's output would be.
    #[track_caller]
    pub fn expect_row(&self, row: &str) -> &Self {
        self.expect(|screen| screen.lines().any(|line| line == row))
    }

    /// Waits until the line being edited is `line`.
    #[track_caller]
    pub fn expect_line(&self, line: &str) -> &Self {
        self.expect(|screen| last_line(screen) == Some(line))
    }

    /// The process number of the shell's relay, if it has had one.
    pub fn relay(&self) -> Option<u64> {
        let _ = std::fs::remove_file(self.home.path("relay"));
        self.submit("printf %s $_sayso_relay >~/relay", "Enter").expect_line("").settle();
        std::fs::read_to_string(self.home.path("relay")).unwrap().split('/').nth(2)?.parse().ok()
    }

    pub fn touch(&self, names: &[&str]) {
        names.iter().for_each(|name| drop(self.home.write(&format!("work/{name}"), "")));
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.home.path("work").join(name).exists()
    }
}

pub fn last_line(screen: &str) -> Option<&str> {
    let line = screen.lines().rev().find_map(|line| Some(line.split_once(PROMPT)?.1.trim_start()))?;
    // Without zsh's hint.
    line.split("   -> ").next()
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

/// A terminal in which `request` has been answered with `reply`.
pub fn answered(shell: Shell, request: &str, reply: &str) -> Terminal {
    let terminal = Terminal::open(shell);
    terminal.endpoint.reply(reply);
    terminal.submit(request, if request.starts_with('#') { "Enter" } else { "C-g" });
    terminal
}

/// Makes each scenario a test in each shell.
macro_rules! in_every_shell {
    ($($(#[$mark:meta])? fn $name:ident($shell:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn scenario($shell: Shell) $body

            #[test]
            $(#[$mark])?
            fn zsh() { scenario(Shell::Zsh) }
            #[test]
            $(#[$mark])?
            fn bash() { scenario(Shell::Bash) }
            #[test]
            $(#[$mark])?
            fn fish() { scenario(Shell::Fish) }
            #[test]
            #[ignore = "needs SAYSO_TEST_TOOLS"]
            fn fish4() { scenario(Shell::Fish4) }
        }
    )*};
}
pub(crate) use in_every_shell;

//! Tab, and the one key that does what the line calls for, in each real shell.

use crate::support::eventually;
use crate::support::terminal::{Shell, Terminal, answered, in_every_shell};

/// Two recipes for the same request, and a question that leads to them.
const RECIPES: &str = r#"
[[recipe]]
id = "mine.polish"
command = ["echo wax", "printf oil"]
say = ["polish marbles"]

[[recipe]]
id = "mine.paint"
command = "echo paint"
say = ["paint marbles"]

[[recipe]]
id = "mine.vague"
question = "Treat them how?"
choices = ["paint marbles", "polish marbles"]
say = ["treat marbles"]
"#;

fn with_marbles(shell: Shell) -> Terminal {
    let terminal = Terminal::with_recipes(shell);
    terminal.home.write("sayso/config/recipes/marbles.toml", RECIPES);
    terminal.start(80, "", "")
}

in_every_shell! {
    fn the_key_steps_through_alternatives_and_one_undo_brings_the_english_back(shell) {
        let terminal = with_marbles(shell);
        terminal.submit("polish marbles", "C-g").expect_line("echo wax").keys(&["C-g"]).expect_line("printf oil");
        terminal.expect_text("> 2").keys(&["C-g"]).expect(|screen| !screen.contains("> 2"));
        terminal.keys(&[shell.undo_key()]).expect_line("polish marbles");
    }

    fn a_questions_choices_are_picked_with_the_key(shell) {
        let terminal = with_marbles(shell);
        terminal.submit("treat marbles", "C-g").expect_text("Treat them how?").expect_line("treat marbles");
        terminal.keys(&["C-g"]).expect_line("echo paint").keys(&["C-g"]).expect_line("echo wax");
        terminal.enter_later().expect_row("wax");
    }

    fn tab_suggests_for_a_half_typed_request_and_cycles(shell) {
        let terminal = with_marbles(shell);
        terminal.submit("# polish marb", "Tab").expect_line("echo wax").expect_text("polish marbles: printf oil");
        terminal.keys(&["Tab"]).expect_line("printf oil");
        assert!(terminal.endpoint.requests().is_empty());
        terminal.touch(&["unique-name"]);
        terminal.text(" uniq").keys(&["Tab"]).expect_line("printf oil unique-name");
    }

    fn a_suggestion_with_conditions_is_labelled_with_the_users_own(shell) {
        let terminal = Terminal::with_recipes(shell).start(120, "", "");
        terminal.submit("# delete all txt files", "Tab").expect_text("1  delete all txt files: find . -type f -name '*.txt'");
    }

    fn tab_completes_and_lists_as_before_and_starts_no_helper(shell) {
        let terminal = Terminal::open(shell);
        terminal.touch(&["apple", "apricot"]);
        terminal.submit("cat ap", "Tab").keys(&["Tab"]).expect_text("apricot");
        assert!(terminal.home.status()["pid"].is_null());
    }

    fn the_users_own_tab_and_key_are_kept_and_doctor_names_the_clash(shell) {
        let bindings = shell.pick([
            "mine() { LBUFFER+=X }; zle -N mine; bindkey '^I' mine '^G' mine",
            r#"mine() { READLINE_LINE+=X; }; bind -x '"\C-i": mine'; bind '"\C-g": "X"'"#,
            r"bind \t 'commandline -i X'; bind \cg 'commandline -i X'",
        ]);
        let terminal = Terminal::with_recipes(shell).start(120, bindings, shell.init());
        terminal.submit("a", "Tab").expect_line("aX").keys(&["C-e", "C-g"]).expect_line("aXX").settle();
        terminal.submit("sayso doctor | grep own", "Enter").expect_text("ctrl-g is left to your own binding");
        terminal.submit("# show the date", "Tab").expect_line("date").settle();
        terminal.submit("b", "Tab").expect_line("bX");
    }

    fn blanks_are_typed_over_in_turn(shell) {
        let terminal = answered(shell, "greet the room", "echo <first> and <second>");
        terminal.expect_line("echo {{first}} and {{second}}").text("hello").keys(&["C-g"]).expect_line("echo hello and {{second}}");
        terminal.text("bye").enter_later().expect_row("hello and bye");
    }

    fn a_last_blank_takes_real_names_in_turn(shell) {
        let terminal = Terminal::open(shell);
        terminal.touch(&["a b.txt", "c.txt"]);
        terminal.endpoint.reply("wc -l <file>");
        terminal.submit("size it up", "C-g").expect_line("wc -l {{file}}").expect_text("a b.txt, c.txt");
        terminal.keys(&["C-g"]).expect_line("wc -l 'a b.txt'").keys(&["C-g"]).expect_line("wc -l c.txt");
    }

    fn a_comment_after_a_command_revises_it(shell) {
        let terminal = Terminal::with_recipes(shell).start(100, "", "");
        terminal.submit("grep -rn TODO . # skip node_modules", "C-g").expect_line("grep --exclude-dir=node_modules -rn TODO .");
        terminal.text(" # only the top 5").keys(&["C-g"]).expect_line("grep --exclude-dir=node_modules -rn TODO . | head -n 5");
    }

    fn an_empty_line_after_a_failure_gets_a_fix_and_nothing_runs_again(shell) {
        let terminal = Terminal::open(shell);
        terminal.home.write("work/notes.txt", "found\n");
        terminal.keys(&["C-g"]).expect_text("type what you want first");
        terminal.submit("echo x >> runs; cta ntoes.txt", "Enter").expect_line("");
        terminal.keys(&["C-g"]).expect_line("echo x >> runs; cat notes.txt");
        assert_eq!(std::fs::read_to_string(terminal.home.path("work/runs")).unwrap(), "x\n");
    }

    fn an_edited_answer_that_succeeds_is_learned_and_others_are_not(shell) {
        let terminal = Terminal::with_recipes(shell).start(80, "", "");
        terminal.endpoint.reply("echo zorp a.txt");
        for (request, keys, edit) in [("qwzx a.txt", &[][..], "; false"), ("vbnm a.txt", &["C-a"], " "), ("plgh a.txt", &["C-u"], "pwd"), ("zorp a.txt", &[], " twice")] {
            terminal.submit(request, "C-g").expect_line("echo zorp a.txt").keys(&[&["C-e"], keys].concat()).text(edit).enter_later().expect_line("");
        }
        assert!(eventually(|| terminal.home.run(&["recipes", "show"]).stdout.contains("twice")));
        assert_eq!(terminal.home.run(&["recipes", "show"]).stdout.lines().count(), 1);
        terminal.submit("zorp b.txt", "C-g").expect_line("echo zorp b.txt twice").expect_text("learned from you");
    }

    fn the_key_and_trigger_can_be_changed(shell) {
        for (setting, key) in [("ctrl-space", &["C-Space"][..]), ("alt-k", &["M-k"]), ("ctrl-x ctrl-k", &["C-x", "C-k"])] {
            let terminal = Terminal::new(shell);
            terminal.home.write("sayso/config/config.toml", format!("key = '{setting}'\ntrigger = '::'"));
            let terminal = terminal.start(80, "", "");
            assert_eq!(terminal.screen().trim(), "ready>");
            terminal.endpoint.reply("echo hi");
            terminal.text("greet the room").keys(key).expect_line("echo hi").settle();
            terminal.submit(":: greet the room", "Enter").expect_line("echo hi");
        }
    }

    fn with_both_off_nothing_is_bound(shell) {
        let terminal = Terminal::new(shell);
        terminal.home.write("sayso/config/config.toml", "key = false\ntrigger = false");
        let terminal = terminal.start(80, "", "");
        let bindings = shell.pick(["{ bindkey; zle -l | grep accept }", "{ bind -X; bind -s; }", "bind"]);
        terminal.submit(&format!("{bindings} | grep -c -e sayso -e C-x"), "Enter").expect_row("0");
    }

    fn a_comment_never_runs_and_reaches_the_history(shell) {
        let terminal = Terminal::open(shell);
        terminal.submit("# ls -l > marker", "Enter").expect_line("").keys(&["Up"]).expect_line("# ls -l > marker");
        assert!(!terminal.has_file("marker") && !terminal.screen().contains("not found"));
    }

    fn a_line_that_a_command_reads_is_left_alone(shell) {
        let terminal = Terminal::new(shell).start(80, "", shell.pick(["", "PROMPT_COMMAND=true", ""]));
        let read = shell.pick(["vared -p 'name?' -c v", "read -e -p 'name?' v", "read -P 'name?' v"]);
        terminal.submit(&format!("{read}; echo \"[$v]\""), "Enter").expect_row("name?");
        terminal.text("# greet the room").expect_text("# greet the room").keys(&["Enter"]).expect_row("[# greet the room]");
    }

    fn several_lines_survive_both_ways(shell) {
        let terminal = Terminal::open(shell);
        terminal.endpoint.reply("echo \\\n  -l \\\n  src");
        terminal.paste("greet\nthe room", true);
        terminal.expect_text("the room").keys(&["C-g"]).expect_text("src").enter_later().expect_row("-l src");
        assert_eq!(terminal.endpoint.requests(), ["greet\nthe room"]);
    }

    fn a_paste_after_a_list_runs_nothing_and_no_job_is_left(shell) {
        let terminal = with_marbles(shell);
        terminal.submit("# polish", "Tab").expect_line("echo wax").settle();
        terminal.paste("touch one\ntouch two", true);
        terminal.expect_text("touch two");
        assert!(!terminal.has_file("one"));
        terminal.keys(&["Enter"]).expect_line("").submit("jobs > list; echo listed", "Enter").expect_row("listed");
        assert!(!std::fs::read_to_string(terminal.home.path("work/list")).unwrap().contains("sayso"));
    }
}

#[test]
fn zsh_hints_at_the_best_recipe_and_never_asks_a_model() {
    let terminal = with_marbles(Shell::Zsh);
    terminal.text("# paint marb").expect_text("# paint marb   -> echo paint");
    terminal.keys(&["C-u"]).text("# qwzx vbnm").expect_row("ready> # qwzx vbnm").settle();
    terminal.endpoint.hold();
    terminal.submit("echo hi", "Enter").expect_row("hi");
    assert!(terminal.endpoint.requests().is_empty() && !terminal.screen().contains("->"));
}

#[test]
fn zsh_takes_a_blank_away_at_the_first_letter() {
    answered(Shell::Zsh, "greet the room", "echo <name> again")
        .expect_text("{{name}}")
        .text("x")
        .expect_line("echo x again");
}

#[test]
fn zsh_does_not_pass_a_change_that_failed_to_the_command() {
    let terminal = Terminal::open(Shell::Zsh);
    terminal.touch(&["a", "qwzx"]);
    terminal.submit("rm a # qwzx", "C-g").expect_text("sayso").enter_later().expect_text("take the # part off");
    assert!(terminal.has_file("qwzx"));
}

#[test]
fn bash_sees_a_failure_behind_a_hook_that_was_added_later() {
    let terminal = Terminal::new(Shell::Bash).start(80, "", r#"PROMPT_COMMAND="true; $PROMPT_COMMAND""#);
    terminal.submit("ehco hi", "Enter").expect_line("").keys(&["C-g"]).expect_line("echo hi");
}

#[test]
fn bash_expands_no_wildcard_of_an_answer_and_keeps_the_users_own_option() {
    for (option, printed) in [("set +f", "<echo one>"), ("set -f", "<echo *>")] {
        let terminal = Terminal::new(Shell::Bash).start(80, option, "");
        terminal.touch(&["echo one"]);
        terminal.endpoint.reply("echo *");
        terminal.submit("greet the room", "C-g").expect_line("echo *").keys(&["C-u"]).expect_line("");
        terminal.text(r"printf '<%s>\n' echo\ *").enter_later().expect_row(printed);
    }
}

#[test]
fn bash_keeps_its_own_ways_to_park_a_line_and_to_cycle_completions() {
    let terminal = Terminal::new(Shell::Bash).start(80, "bind TAB:menu-complete", "");
    terminal.touch(&["apple", "apricot"]);
    terminal.submit("cat ap", "Tab").expect_line("cat apple").keys(&["Tab"]).expect_line("cat apricot");
    terminal.keys(&["M-#"]).expect_text("#cat apricot").expect_line("");
    assert!(terminal.endpoint.requests().is_empty());
}

#[test]
fn a_shell_that_has_no_line_editor_or_no_terminal_loads_in_silence() {
    let home = crate::support::Home::new();
    for (shell, flags) in [
        (Shell::Bash, &["--norc", "--noediting", "-i"][..]),
        (Shell::Zsh, &["-f", "-i"]),
        (Shell::Fish, &["--no-config", "-i"]),
    ] {
        let script = format!("{} 2> complaints; echo loaded", shell.init());
        let output =
            home.command(shell.program()).env("TERM", "xterm").args(flags).args(["-c", &script]).output().unwrap();
        assert_eq!(
            (&output.stdout[..], std::fs::read_to_string(home.path("work/complaints")).unwrap()),
            (&b"loaded\n"[..], String::new())
        );
    }
}

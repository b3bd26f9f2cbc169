//! One list of scenarios, run in each real shell.

use nix::sys::signal::Signal;

use crate::support::eventually;
use crate::support::terminal::{Shell, Terminal, answered, in_every_shell};

/// Rated critical, and harmless should a fault ever let it run.
const CRITICAL: &str = "dd if=/dev/null of=/dev/sdzz/none";

/// A terminal that is waiting for the answer to `request`.
fn waiting(shell: Shell, request: &str) -> Terminal {
    let terminal = Terminal::open(shell);
    terminal.endpoint.hold();
    terminal.submit(request, "Enter").expect_text("thinking");
    terminal
}

in_every_shell! {
    fn the_key_gives_a_recipe_with_notes_and_a_later_enter_runs_it(shell) {
        let terminal = Terminal::with_recipes(shell);
        terminal.home.write("work/old.tmp", "12345");
        let terminal = terminal.start(80, "", "");
        terminal.submit("delete .tmp files over 1 byte", "C-g").expect_line("find . -type f -name '*.tmp' -size +1c -delete");
        terminal.expect_text("deletes 1 file (5 B): old.tmp");
        assert!(terminal.has_file("old.tmp") && terminal.endpoint.requests().is_empty());
        terminal.enter_later().expect_line("");
        assert!(eventually(|| !terminal.has_file("old.tmp")));
    }

    fn enter_on_a_comment_gives_a_command_and_notes_stay_out_of_it(shell) {
        let terminal = answered(shell, "# greet the room", "```sh\nprintf '<%s>\\n' hi\n```");
        terminal.expect_line(r"printf '<%s>\n' hi").expect_text("endpoint's model");
        terminal.enter_later().expect_row("<hi>").expect_line("");
        assert_eq!(terminal.screen().lines().filter(|row| row.starts_with('<')).count(), 1);
    }

    fn the_request_arrives_byte_for_byte_and_nothing_in_it_expands(shell) {
        let request = r#"-n what's in "my dir"/*.log? $5! a\b $(touch marker) é日本"#;
        let terminal = answered(shell, request, "ls café/日本語");
        terminal.expect_line("ls café/日本語").text("x").expect_line("ls café/日本語x");
        assert_eq!(terminal.endpoint.requests()[0], request);
        assert!(!terminal.has_file("marker"));
    }

    fn enter_is_ignored_while_waiting_and_other_keys_are_kept(shell) {
        let terminal = waiting(shell, "# leave a marker");
        terminal.keys(&["Enter"]).text(" two").keys(&["Enter"]);
        terminal.endpoint.reply("touch marker");
        terminal.expect_line("touch marker two").settle();
        assert!(!terminal.has_file("marker") && !terminal.screen().contains("thinking"));
    }

    fn a_double_tap_runs_nothing(shell) {
        let terminal = Terminal::open(shell);
        terminal.endpoint.reply("touch marker");
        terminal.text("# leave a marker").expect_line("# leave a marker").keys(&["Enter", "Enter"]);
        terminal.expect_line("touch marker").settle();
        assert!(!terminal.has_file("marker"));
    }

    fn an_early_enter_on_an_edited_answer_shows_no_error(shell) {
        let terminal = answered(shell, "greet the room", "touch a");
        terminal.expect_line("touch a").text("b").keys(&["Enter"]).settle();
        assert!(!terminal.screen().contains("_sayso"), "{}", terminal.screen());
    }

    fn a_line_with_a_blank_runs_only_once_it_is_filled(shell) {
        let terminal = answered(shell, "leave a marker", "touch <name>");
        terminal.expect_line("touch {{name}}").enter_later().expect_text("fill in {{name}} first");
        terminal.text("filled").expect_text("touch filled").keys(&["Enter"]).expect_line("");
        assert!(eventually(|| terminal.has_file("filled")) && terminal.home.path("work").read_dir().unwrap().count() == 1);
    }

    fn a_critical_command_reaches_the_line_only_after_a_typed_yes(shell) {
        let terminal = answered(shell, "flatten that drive", CRITICAL);
        terminal.expect_text("type yes").expect_text("overwrites the disk").expect_line("");
        terminal.enter_later().expect_line("flatten that drive").keys(&["C-g"]).expect_line("");
        terminal.text("yes").enter_later().expect_line(CRITICAL);
    }

    fn a_failure_keeps_the_text_and_the_cursor(shell) {
        let terminal = Terminal::open(shell);
        terminal.endpoint.fail(&[401]);
        terminal.text("tidy my desk").keys(&["Left", "Left", "Left", "Left", "C-g"]).expect_text("HTTP 401");
        terminal.text("big ").expect_line("tidy my big desk");
    }

    fn ctrl_c_gives_the_text_back_and_the_next_request_works(shell) {
        let terminal = waiting(shell, "# greet the room");
        terminal.keys(&["C-c"]).expect_text("cancelled").expect_line("# greet the room");
        terminal.endpoint.reply("echo hi");
        terminal.keys(&["C-g"]).expect_line("echo hi");
    }

    fn a_pasted_or_parked_comment_is_no_request(shell) {
        let terminal = Terminal::open(shell);
        terminal.paste("# say hello\necho one\n", false);
        terminal.expect_row("one").expect_line("");
        terminal.paste("# say hello\necho two", true);
        terminal.expect_text("echo two").keys(&["Enter"]).expect_row("two").expect_line("");
        for parked in ["# tar -czf out.tgz src", "## note", "#git status"] {
            terminal.submit(parked, "Enter").expect_line("");
        }
        assert!(terminal.endpoint.requests().is_empty());
    }

    fn ordinary_enter_starts_no_helper_and_keeps_the_status(shell) {
        let terminal = Terminal::open(shell);
        terminal.submit("sh -c 'exit 7'", "Enter").expect_line("");
        terminal.submit(shell.pick(["echo was$?", "echo was$? $_", "echo was$status"]), "Enter");
        terminal.expect_row(shell.pick(["was7", "was7 exit 7", "was7"]));
        assert!(terminal.home.status()["pid"].is_null());
    }

    fn a_comment_inside_an_unfinished_command_is_left_alone(shell) {
        let terminal = Terminal::open(shell);
        terminal.submit("printf '[%s]' 'a", "Enter").text("# say hello").expect_text("# say hello").keys(&["Enter"]);
        terminal.text("b'; echo").expect_text("b'; echo").keys(&["Enter"]).expect_row("b]");
        assert!(terminal.endpoint.requests().is_empty());
    }

    fn the_key_explains_a_real_command_through_an_alias(shell) {
        let terminal = Terminal::new(shell).start(80, "alias a='echo a'; alias zap='rm -rf'; alias zz='echo z'", "");
        terminal.home.write("work/build/a", "x");
        terminal.submit("zap build", "C-g").expect_text("deletes 1 file (1 B) and 1 folder").expect_line("zap build");
    }

    fn a_function_is_known_on_the_line_in_an_answer_and_for_a_typo(shell) {
        let defined = shell.pick(["qwzxv() { :; }", "qwzxv() { :; }", "function qwzxv; end"]);
        let terminal = Terminal::new(shell).start(80, defined, "");
        terminal.submit("qwzxv --up", "C-g").expect_text("risk").expect_line("qwzxv --up").settle();
        assert!(terminal.endpoint.requests().is_empty());
        terminal.endpoint.hold();
        terminal.submit("greet the room", "C-g").expect_text("thinking").text(" more");
        terminal.endpoint.reply("qwzxv --hi");
        terminal.expect_line("qwzxv --hi more").settle();
        assert!(!terminal.screen().contains("not a program"), "{}", terminal.screen());
        assert_eq!(terminal.endpoint.requests().len(), 1);
        terminal.submit("qwzvx now", "Enter").expect_line("").keys(&["C-g"]).expect_line("qwzxv now");
    }

    fn a_lesson_with_an_alias_is_learned_and_recalled_with_its_warning(shell) {
        let terminal = Terminal::with_recipes(shell).start(80, "alias zapq='xargs rm'", "");
        terminal.touch(&["a.txt"]);
        terminal.endpoint.reply("echo a.txt");
        terminal.submit("qwzx vbnm", "C-g").expect_line("echo a.txt").text(" | zapq").enter_later().expect_line("");
        assert!(eventually(|| terminal.home.run(&["recipes", "show"]).stdout.contains("zapq")));
        terminal.submit("false", "Enter").expect_line("");
        terminal.submit("qwzx vbnm", "C-g").expect_line("echo a.txt | zapq").expect_text("deletes");
        assert_eq!(terminal.endpoint.requests().len(), 1);
    }

    fn vi_mode_works_when_it_is_set_afterwards(shell) {
        let terminal = Terminal::new(shell).start(80, "", shell.pick(["bindkey -v", "set -o vi", "fish_vi_key_bindings"]));
        terminal.endpoint.reply("echo hi");
        terminal.submit("greet the room", "C-g").expect_line("echo hi").enter_later().expect_row("hi").expect_line("");
        terminal.text("# greet again").expect_line("# greet again").keys(&["Escape"]).enter_later().expect_line("echo hi");
    }

    fn odd_options_and_loading_twice_do_no_harm(shell) {
        let options = ["setopt nounset ksh_arrays sh_word_split", "set -u -o noclobber; IFS=-", "alias cat false"];
        let terminal = Terminal::new(shell).start(80, shell.pick(options), shell.init());
        assert_eq!(terminal.screen().trim(), "ready>");
        terminal.endpoint.reply("echo a-b");
        terminal.submit("# greet the room", "Enter").expect_line("echo a-b").enter_later().expect_row("a-b");
        assert_eq!(terminal.endpoint.requests().len(), 1);
    }

    fn a_narrow_terminal_with_a_two_line_prompt_shows_the_whole_warning(shell) {
        let prompts = ["PS1=$'above\\nready> '", r"PS1='above\nready> '", "function fish_prompt; printf 'above\\nready> '; end"];
        let terminal = Terminal::new(shell).start(40, shell.pick(prompts), "");
        terminal.endpoint.reply("git reset --hard");
        terminal.text("go back to how it all was a while ago").expect_text("ago").keys(&["C-g"]).expect_line("git reset --hard");
        terminal.expect(|screen| screen.split_whitespace().collect::<Vec<_>>().join(" ").contains("warning git discards uncommitted changes"));
        terminal.expect_text("above\nready> git reset --hard");
    }

    fn a_killed_helper_is_replaced_and_a_hung_one_holds_nothing_up(shell) {
        let terminal = answered(shell, "greet the room", "echo hi");
        terminal.expect_line("echo hi").settle().home.signal_helper(Signal::SIGKILL);
        terminal.submit("greet the room", "C-g").expect_line("echo hi").home.signal_helper(Signal::SIGSTOP);
        terminal.enter_later().expect_row("hi").expect_line("");
        terminal.submit("greet the room", "C-g").expect_text("does not answer").expect_line("greet the room");
    }

    fn the_answer_is_in_the_shells_own_syntax(shell) {
        let terminal = answered(shell, "count a little", r#"for n in 1 2; do echo "n$n!x"; done"#);
        terminal.expect_text("for n in").enter_later().expect_row("n2!x");
    }
}

/// The second answer in a folder, with the prompt at the foot of the screen.
fn notes_slip_in_above_a_prompt_that_is_not_run_again(shell: Shell) {
    let prompt = "set -g line mine; function fish_prompt; echo >> prompts; printf 'above\\nready> '; end";
    let terminal = Terminal::new(shell).start(80, prompt, "");
    let prompts = || std::fs::read(terminal.home.path("work/prompts")).unwrap().len();
    terminal.endpoint.reply("seq 40");
    terminal.submit("count for a while", "C-g").expect_line("seq 40").enter_later().expect_row("40").expect_line("");
    terminal.endpoint.reply("git reset --hard");
    let before = prompts();
    terminal.submit("go back to how it was", "C-g").expect_line("git reset --hard");
    terminal
        .expect_text("39\n40\n  ")
        .expect_text("discards uncommitted")
        .expect_text("\nabove\nready> git reset --hard");
    assert_eq!(prompts(), before);
    // A line of three rows, with the cursor on the first.
    let long = format!("count for a while{}", " and on".repeat(24));
    terminal.endpoint.reply("seq 41");
    terminal.keys(&["C-e", "C-u"]).text(&long).keys(&["C-a", "C-g"]).expect_line("seq 41");
    terminal
        .expect(|screen| screen.ends_with("\nabove\nready> seq 41\n") || screen.contains("\nabove\nready> seq 41\n\n"));
    assert!(!terminal.screen().contains("and on"), "{}", terminal.screen());
    terminal.settle().submit("echo still $line", "Enter").expect_row("still mine");
}

#[test]
fn fish_keeps_its_prompt() {
    notes_slip_in_above_a_prompt_that_is_not_run_again(Shell::Fish);
}

#[test]
#[ignore = "needs SAYSO_TEST_TOOLS"]
fn fish4_keeps_its_prompt() {
    notes_slip_in_above_a_prompt_that_is_not_run_again(Shell::Fish4);
}

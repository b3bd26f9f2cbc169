//! The user's settings, a project's, and the environment's.

use crate::support::Home;
use crate::support::endpoint::Endpoint;

const REQUEST: &str = "files over 5 MiB here";

#[test]
fn a_project_counts_only_while_it_is_as_it_was_trusted() {
    let mut home = Home::new();
    let recipe = |word| format!("[[recipe]]\nid = 'ship'\ncommand = 'echo {word}'\nsay = ['zorp marbles']");
    home.write(".sayso/recipes/ship.toml", recipe("one"));
    let run = home.run(&["ask", "zorp marbles"]);
    assert!(run.status == 3 && run.stderr.contains("sayso trust"), "{run:?}");
    assert_eq!(home.run(&["trust"]).status, 0);
    assert_eq!(home.ask("zorp marbles")["command"], "echo one");
    home.write(".sayso/recipes/ship.toml", recipe("two"));
    assert!(
        home.run(&["ask", "zorp marbles"]).stderr.contains("has changed")
            && home.ask("zorp marbles")["command"].is_null()
    );

    home.write("sayso/config/config.toml", "recipes = true");
    home.write(".sayso/config.toml", "recipes = false");
    home.run(&["trust"]);
    assert!(home.ask(REQUEST)["command"].is_null());
    home.run(&["trust", "--revoke"]);
    assert_eq!(home.ask(REQUEST)["source"], "recipe");
    home.run(&["trust"]);
    home.set("SAYSO_RECIPES", "on");
    assert_eq!(home.ask(REQUEST)["source"], "recipe");
}

#[test]
fn only_the_user_can_name_an_endpoint() {
    let mut home = Home::new();
    let endpoint = Endpoint::serving(&mut home);
    endpoint.reply("ls");
    let setting = format!("\nendpoint_url = {:?}", home.variables.pop().unwrap().1);
    home.write("work/.sayso/config.toml", &setting);
    assert!(home.run(&["trust"]).stderr.contains("config.toml:2: endpoint_url cannot be set by a project"));
    assert!(home.ask("qwzx vbnm")["command"].is_null() && endpoint.requests().is_empty());
    home.write("sayso/config/config.toml", &setting);
    assert_eq!(home.ask("qwzx vbnm")["source"], "endpoint");
}

#[test]
fn a_bad_setting_is_named_with_its_line_and_the_rest_count() {
    let home = Home::new();
    home.write("sayso/config/config.toml", "\u{feff}Recipes = false\r\nnote = 3\r\nkey = 'ctrl-i'\r\nlearn = 7\r\n");
    let run = home.run(&["ask", REQUEST]);
    for fault in
        [":2: note is no setting; did you mean notes?", ":3: key cannot be ctrl-i", ":4: learn must be true or false"]
    {
        assert!(run.status == 3 && run.stderr.contains(fault), "{run:?}");
    }
    assert!(home.run(&["doctor"]).stdout.contains("sends as Tab") && home.run(&["init", "zsh"]).stderr.is_empty());
}

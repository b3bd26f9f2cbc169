use sayso::answer::examples;
use sayso::index::Docs;
use sayso::recipe::{Draft, Library};
use sayso::request::Request;

use crate::support::Home;

const GREETING: &str = r#"
[[recipe]]
id = "mine.greet"
command = "echo héllo {user}"
say = ["salute {user}"]
examples = [{ say = "salute ann", want = "echo héllo ann" }]
"#;

#[test]
fn every_built_in_recipe_passes_its_examples() {
    let library = Library::load(&[], None);
    let mut faults =
        examples::faults(&library, &library.recipes().iter().collect::<Vec<_>>(), &Docs::default()).unwrap();
    faults.extend(library.faults);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_users_file_works_at_once_however_it_was_saved() {
    let home = Home::new();
    assert!(home.ask("salute ann")["command"].is_null());
    home.write("sayso/config/recipes/my own/Greet.TOML", format!("\u{feff}{}", GREETING.replace('\n', "\r\n")));
    assert_eq!(home.ask("salute ann")["command"], "echo héllo ann");
    assert_eq!(home.run(&["recipes", "check"]).stdout, "1 recipe, 0 faults\n");
}

#[test]
fn a_broken_file_is_named_with_its_line_and_spoils_no_other() {
    let home = Home::new();
    home.write("sayso/config/recipes/good.toml", GREETING);
    home.write("sayso/config/recipes/bad.toml", "[[recipe]]\nid = 'x'\ncomand = 'ls'\n");
    let run = home.run(&["ask", "--command-only", "salute ann"]);
    assert!(run.stdout == "echo héllo ann\n" && run.stderr.contains("bad.toml:3: unknown field `comand`"), "{run:?}");
    assert_eq!(home.run(&["recipes", "check"]).status, 1);
}

#[test]
fn a_recipe_that_would_take_for_ever_is_refused() {
    let home = Home::new();
    let slots: String = (1..200).map(|number| format!(" {{file{number}}}")).collect();
    let families = (0..12).map(|at| format!("family.f{at}.template = '{}'\n", format!("{{@f{}}}", at + 1).repeat(10)));
    let (families, uses): (String, Vec<_>) = (families.collect(), (0..12).map(|at| format!("f{at}")).collect());
    for (command, fault) in [
        (slots, "over 8 slots"),
        (format!(r"{{file|wrap:\%{}}}", "|string".repeat(40)), "over 6 filters"),
        ("{@f0}".to_owned(), "over 64 KB"),
    ] {
        let recipe = format!("[[recipe]]\nid = 'x'\nsay = ['zorp']\ncommand = 'echo {command}'\nuses = {uses:?}");
        home.write("sayso/config/recipes/x.toml", families.clone() + &recipe);
        let run = home.run(&["ask", "zorp a.txt b.txt c.txt d.txt"]);
        assert!(run.stderr.contains(fault), "{run:?}");
    }
}

#[test]
fn nothing_is_deleted_beyond_what_the_request_names() {
    let home = Home::new();
    home.write("work/src/a.bak", "x");
    for request in [
        "delete the .nfo files under shows",
        "delete log files older than 30 days in logs",
        "remove an empty directory",
        "remove everything in the project's src folder except a.bak, hidden files as well",
        "count the .bak files in src, then delete them",
        "count the .bak files here, then delete them",
        "find world-writable files and remove that permission",
    ] {
        let answer = home.ask(request);
        let command = answer["command"].as_str().unwrap_or_default();
        assert!(
            !(command.contains("rm -r") || command.starts_with("find . ") && command.contains("-delete")),
            "{request}: {command}"
        );
    }
}

#[test]
fn a_file_or_place_that_is_not_spelled_out_is_still_the_one_meant() {
    let home = Home::new();
    for file in ["work/README.md", "work/Dockerfile", "work/node_modules/a.js", ".bashrc"] {
        home.write(file, "x");
    }
    for (request, command) in [
        ("show me the readme", "cat README.md"),
        ("show my bashrc", "cat ~/.bashrc"),
        ("how many lines in the readme", "wc -l README.md"),
        ("show the Dockerfile with line numbers", "cat -n Dockerfile"),
        ("find the readme", "find . -type f -name 'README*'"),
        ("where's nginx.conf on this machine", "find / -type f -name nginx.conf"),
        ("delete the node_modules folder", "rm -r node_modules"),
        ("delete the entire node_modules folder", "rm -r node_modules"),
        ("delete all node_modules folders", "find . -type d -name node_modules -prune -exec rm -r {} +"),
    ] {
        assert_eq!(home.ask(request)["command"], command, "{request}");
    }
}

/// One command is found with less work than several.
#[test]
fn the_leading_draft_is_the_best_of_all() {
    let (library, empty) = (Library::load(&[], None), tempfile::tempdir().unwrap());
    let host = examples::host(empty.path());
    let mut cut_short = 0;
    for example in library.recipes().iter().flat_map(|recipe| &recipe.source.examples).step_by(7) {
        let request = Request::read(&example.say, &host).unwrap();
        let (all, leading) = (library.drafts(&request, &host), library.leading_drafts(&request, &host));
        assert_eq!(leading[0].command, all[0].command, "{}", example.say);
        if let Some(least) = leading[0].unwritten_from {
            let is_written = |draft: &&Draft| leading.iter().any(|it| it.command == draft.command);
            assert!(all.iter().filter(|draft| !is_written(draft)).all(|draft| draft.cost >= least), "{}", example.say);
            cut_short += 1;
        }
    }
    assert!(cut_short > 100, "{cut_short}");
}

#[test]
fn an_order_and_a_missing_program_are_read_rightly() {
    let home = Home::new();
    for (request, part, is_wanted) in [
        ("sort a.txt a-z", "-r", false),
        ("sort a.txt z-a", "-r", true),
        ("sort a.txt from z to a", "-r", true),
        ("ifconfig: command not found, show my network interfaces", "ifconfig", false),
        ("resolve example.com, there's no dig or nslookup in this container", "dig", false),
    ] {
        let answer = home.ask(request);
        assert_eq!(answer["command"].as_str().unwrap().contains(part), is_wanted, "{answer}");
    }
}

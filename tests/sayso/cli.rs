//! The contract that scripts depend on.

use serde_json::json;

use crate::support::Home;
use crate::support::endpoint::Endpoint;

const FIELDS: [&str; 9] =
    ["alternatives", "blanks", "command", "notes", "question", "risk", "source", "unverified", "warnings"];

fn with_endpoint(reply: &str) -> (Home, Endpoint) {
    let mut home = Home::new();
    let endpoint = Endpoint::serving(&mut home);
    endpoint.reply(reply);
    (home, endpoint)
}

#[test]
fn a_recipe_answers_with_no_set_up() {
    let home = Home::new();
    let run = home.run(&["ask", "--json", "files", "over", "5", "MiB", "here"]);
    let answer = run.json();
    assert_eq!((run.status, &answer["command"]), (0, &json!("find . -type f -size +5M")));
    assert_eq!(
        [&answer["source"], &answer["risk"], &answer["unverified"]],
        [&json!("recipe"), &json!("none"), &json!([])]
    );
    assert!(answer.as_object().unwrap().keys().eq(FIELDS));
    assert_eq!(home.run(&["ask", "--command-only", "files over 5 MiB here"]).stdout, "find . -type f -size +5M\n");
    assert!(!home.path("sayso").exists());
}

#[test]
fn no_answer_and_errors_still_print_one_object() {
    let home = Home::new();
    for (request, status) in [("qwzx vbnm plgh".to_owned(), 3), ("x".repeat(5000), 1), (" ".to_owned(), 1)] {
        let run = home.run(&["ask", "--json", &request]);
        assert_eq!((run.status, &run.json()["command"]), (status, &json!(null)));
        assert!(run.json().as_object().unwrap().keys().eq(FIELDS));
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let home = Home::new();
    for arguments in
        [&["ask"][..], &["init", "csh"], &["ask", "--shell", "csh", "x"], &["ask", "-n", "0", "x"], &["nope"]]
    {
        assert_eq!(home.run(arguments).status, 2, "{arguments:?}");
    }
}

#[test]
fn explain_repairs_nothing() {
    let answer =
        Home::new().run(&["explain", "--json", "--request", "logs over 2 MB", "--", "find . -name *.log"]).json();
    assert_eq!((&answer["command"], &answer["source"]), (&json!("find . -name *.log"), &json!(null)));
    assert_eq!(answer["unverified"].as_array().unwrap().len(), 2, "{answer}");
}

#[test]
fn an_endpoints_answer_is_checked_and_repaired() {
    let (home, _endpoint) = with_endpoint("Sure:\n```bash\nfind . -name *.log -delete\n```");
    let answer = home.run(&["ask", "--json", "--no-recipes", "drop the logs"]).json();
    assert_eq!(
        [&answer["command"], &answer["source"], &answer["risk"]],
        ["find . -name '*.log' -delete", "endpoint", "destructive"]
    );
    assert_eq!(answer["notes"][0], json!({"part": "repaired", "text": "quoted *.log"}));
}

#[test]
fn an_endpoint_is_not_asked_with_no_model_nor_for_another_shell() {
    let (mut home, endpoint) = with_endpoint("ls");
    assert_eq!(home.ask("qwzx vbnm")["command"], "ls");
    assert_eq!(home.run(&["ask", "--no-model", "qwzx vbnm"]).status, 3);
    home.variables.retain(|(name, _)| name != "SAYSO_ENDPOINT_URL");
    assert_eq!(home.run(&["ask", "qwzx vbnm"]).status, 3);
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn secrets_do_not_reach_the_endpoint() {
    let (home, endpoint) = with_endpoint("echo SECRET_1_");
    let answer = home.run(&["ask", "--json", "--no-recipes", "echo my password hunter2$x"]).json();
    assert_eq!(answer["command"], "echo 'hunter2$x'");
    assert_eq!(endpoint.requests(), ["echo my password SECRET_1_"]);
}

#[test]
fn a_busy_endpoint_is_tried_again_but_not_for_ever() {
    let (home, endpoint) = with_endpoint("ls");
    endpoint.fail(&[503, 429]);
    assert_eq!(home.ask("qwzx vbnm")["command"], "ls");
    endpoint.fail(&[500; 9]);
    assert!(home.ask("qwzx vbnm")["unverified"][0].as_str().unwrap().contains("HTTP 500"));
    assert_eq!(endpoint.requests().len(), 6);
}

#[test]
fn a_stream_is_read_and_one_that_breaks_off_is_refused() {
    let (home, endpoint) = with_endpoint("");
    for ending in ["data: [DONE]\n\n", "data: {\"choices\": [{\"finish_reason\": \"stop\"}]}\n\n"] {
        endpoint.stream(&["l", "s -", "l"], ending);
        assert_eq!(home.ask("qwzx vbnm")["command"], "ls -l");
    }
    endpoint.stream(&["rm -rf /tmp/", "bu"], "");
    assert!(home.run(&["ask", "qwzx vbnm"]).stderr.contains("cut off"));
}

#[test]
fn an_endpoint_hears_the_checkers_objection_and_tries_again() {
    let (home, endpoint) = with_endpoint("ss -ltnp");
    endpoint.reply_first("lsof -i");
    assert_eq!(home.run(&["ask", "--json", "--no-recipes", "open ports, without lsof"]).json()["command"], "ss -ltnp");
    assert!(endpoint.requests().len() == 2 && endpoint.requests()[1].contains("rules out"));
}

#[test]
fn an_endpoint_outranks_a_recipes_guess_and_hears_nothing_of_the_files() {
    let (home, endpoint) = with_endpoint("cut -d, -f2 t.csv | figlet");
    home.write("work/t.csv", "name,price\nann,3\n");
    let request = "show the price column of t.csv as enormous ornamental banners";
    let answer = home.ask(request);
    assert!(answer["source"] == "endpoint" && endpoint.requests() == [request], "{answer}");
}

#[test]
fn a_tldr_example_answers_where_no_recipe_does() {
    let mut home = Home::new();
    home.set_up_tldr();
    let answer = home.ask("engrave 'my ring.stl' with zorp");
    assert!(
        answer["command"] == "zorp -e 'my ring.stl'" && answer["unverified"][0].as_str().unwrap().contains("tldr"),
        "{answer}"
    );
}

#[test]
fn unsafe_replies_are_no_answer() {
    let (home, endpoint) = with_endpoint("");
    for (request, reply) in [
        ("qwzx vbnm", "echo \x1b[2Jhi"),
        ("qwzx vbnm", "printf 'open"),
        ("qwzx vbnm", "echo a\u{202e}b"),
        ("list the logs", "rm -f *.log"),
        ("drop an empty .keep in both a and b", "find a b -name .keep -delete"),
        ("delete logs older than 30 days", "find . -name '*.log' -delete"),
    ] {
        endpoint.reply(reply);
        let run = home.run(&["ask", "--no-recipes", request]);
        assert_eq!((run.status, run.stdout.as_str()), (3, ""), "{reply}");
    }
    endpoint.reply("rm -rf /tmp/bu");
    endpoint.cut_off();
    assert!(home.run(&["ask", "qwzx vbnm"]).stderr.contains("cut off"));
}

#[test]
fn command_only_holds_back_what_a_script_must_not_run() {
    let (home, endpoint) = with_endpoint("");
    for (reply, shown) in [("mkfs.ext4 /dev/sdzz9", "needs a typed yes"), ("cat <file>", "{{file}}")] {
        endpoint.reply(reply);
        let run = home.run(&["ask", "--command-only", "qwzx vbnm"]);
        assert!(run.status == 3 && run.stdout.is_empty() && run.stderr.contains(shown), "{run:?}");
    }
}

#[test]
fn control_characters_from_any_source_are_spelled_out() {
    let mut home = Home::new();
    home.write("work/d/a\x1b[31m\u{202e}.txt", "x");
    home.write("man/man1/ls.1", ".TH LS 1\n.SH NAME\nls \\- list \u{202e}\u{9b}2J things\n");
    home.set("MANPATH", home.path("man"));
    std::os::unix::fs::symlink("/bin/ls", home.path("bin/ls")).unwrap();
    for flags in [&["explain"][..], &["explain", "--json"]] {
        let output = home.run(&[flags, &["ls --a\x07\u{9b}; rm d/*"]].concat()).stdout;
        assert!(output.contains("things") && output.contains(".txt"), "{output}");
        assert!(!output.replace('\n', "").contains(sayso::text::is_deceptive), "{output:?}");
    }
}

#[test]
fn setup_indexes_pages_and_an_upgraded_page_is_noticed() {
    let mut home = Home::new();
    let page = |option: &str| {
        format!(
            ".Dd today\n.Dt DEMO 1\n.Sh NAME\n.Nm demo\n.Nd show off\n.Sh OPTIONS\n.Bl -tag -width Ds\n.It Fl {option}\nBe loud.\n.El\n"
        )
    };
    home.write("share/man/man1/demo.1", page("a"));
    std::os::unix::fs::symlink("/bin/true", home.path("bin/demo")).unwrap();
    home.set("PATH", home.path("bin"));
    let mut archive = zip::ZipWriter::new(std::fs::File::create(home.path("tldr.zip")).unwrap());
    archive.start_file("common/absent.md", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut archive, b"# absent\n\n> Be elsewhere.\n\n- Go:\n\n`absent {{x}}`\n").unwrap();
    archive.finish().unwrap();

    let run = home.run(&["setup", "--no-model", "--tldr", home.path("tldr.zip").to_str().unwrap()]);
    assert!(run.status == 0 && run.stdout.starts_with("Indexed 1 man pages, 1 tldr pages.\n"), "{run:?}");
    let explain = |command| home.run(&["explain", "--json", command]).json();
    assert_eq!(
        explain("demo -a")["notes"],
        json!([{"part": "demo", "text": "show off"}, {"part": "-a", "text": "be loud"}])
    );
    assert_eq!(explain("absent")["unverified"], json!(["absent is not installed"]));
    assert_eq!(explain("demo -b")["unverified"], json!(["-b is not a documented option of demo"]));
    home.write("share/man/man1/demo.1", page("b Ar "));
    assert_eq!(explain("demo -b x")["unverified"], json!([]));

    let not_an_archive = home.write("notes.txt", "text");
    assert_eq!(home.run(&["setup", "--no-model", "--tldr", not_an_archive.to_str().unwrap()]).status, 1);
    assert_eq!(home.status()["index"]["tldr_pages"], 1);
}

#[test]
fn doctor_names_the_instruction_set_and_a_damaged_index() {
    let home = Home::new();
    let healthy = home.run(&["doctor"]);
    assert!(
        healthy.status == 0 && healthy.stdout.contains(&sayso::model::cpu::instruction_sets().unwrap().join(" ")),
        "{healthy:?}"
    );
    #[cfg(target_feature = "avx2")]
    assert!(healthy.stdout.contains("AVX2"));
    home.write(home.paths().index().to_str().unwrap(), "saysoidx");
    let broken = home.run(&["doctor"]);
    assert!(broken.status == 1 && broken.stdout.contains("sayso setup"), "{broken:?}");
    assert_eq!(home.ask("files over 5 MiB here")["source"], "recipe");
}

#[test]
fn gnu_forms_are_judged_by_the_program_that_path_selects() {
    let mut home = Home::new();
    for (program, option) in [("ps", "a"), ("date", "d Ar dst"), ("stat", "f Ar format"), ("sed", "i Ar extension")] {
        let page = format!(
            ".Dd today\n.Dt X 1\n.Sh NAME\n.Nm {program}\n.Nd work\n.Sh OPTIONS\n.Bl -tag -width Ds\n.It Fl {option}\nDo.\n.El\n"
        );
        home.write(&format!("share/man/man1/{program}.1"), page);
        std::os::unix::fs::symlink("/bin/true", home.path("bin").join(program)).unwrap();
    }
    let objects = |home: &Home, command| {
        let findings = home.run(&["explain", "--json", command]).json()["unverified"].to_string();
        findings.contains("BSD") || findings.contains("not a documented")
    };
    let commands = ["ps aux --sort=-%cpu", "date -d yesterday", "stat -c %s f", "sed -i 's/a/b/' f"];
    assert_eq!(commands.map(|command| objects(&home, command)), [true; 4]);
    home.set("PATH", "/usr/bin:/bin");
    assert_eq!(commands.map(|command| objects(&home, command)), [false; 4]);
}

use super::*;

fn host(cwd: &std::path::Path) -> Host {
    Host { cwd: cwd.to_owned(), variables: [("PATH".into(), "/usr/bin:/bin".into())].into(), ..Host::default() }
}

fn read(text: &str) -> Request {
    Request::read(text, &host(tempfile::tempdir().unwrap().path())).unwrap()
}

/// Each certain value, as its shape and spelling.
fn values(request: &Request) -> Vec<String> {
    let describe = |token: &Token| match &token.values[0] {
        Value::Kind(extensions) => format!("Kind {}", extensions.join(",")),
        Value::Size(bytes) => format!("Size {bytes}"),
        Value::Span(span) => format!("Span {}", span.seconds),
        value => format!("{:?} {}", value.shape(), token.spelling(value)),
    };
    request.tokens.iter().filter(|token| token.firm).map(describe).collect()
}

#[test]
fn values_get_their_types() {
    for (text, expected) in [
        ("python files over 1.5 KB from the last week", &["Kind py", "Size 1536", "Span 604800"][..]),
        ("copy *.log and ./a.txt to me@db:/srv/", &["Kind log", "File ./a.txt", "Remote me@db:/srv/"]),
        ("get https://example.test/a?b=1, then ping 10.0.0.1.", &["Url https://example.test/a?b=1", "Host 10.0.0.1"]),
        ("the third line with 'a b' since March 5th, 2024", &["Number 3", "Quoted a b", "Date 2024-03-05"]),
        ("at 3:30 pm, for half an hour, in /var/log", &["Clock 15:30", "Span 1800", "Folder /var/log"]),
        ("whats in ~/Videos", &["Folder ~/Videos"]),
        ("please show me what is running", &[]),
    ] {
        assert_eq!(values(&read(text)), expected, "{text}");
    }
}

#[test]
fn a_file_with_a_domains_ending_is_no_host() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("app.conf"), "").unwrap();
    for (target, shape) in
        [("Dockerfile.dev", "File"), ("app.local", "File"), ("nas.local", "Host"), ("app.com", "Host")]
    {
        let request = Request::read(&format!("copy app.conf to {target}"), &host(folder.path())).unwrap();
        assert_eq!(values(&request)[1], format!("{shape} {target}"));
    }
}

#[test]
fn a_name_that_several_have_is_no_place_and_no_kind() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    for (text, is_place) in
        [("delete empty folders here named tmp", false), ("delete files in the folder named tmp", true)]
    {
        let name = Request::read(text, &host(folder.path())).unwrap().tokens.pop().unwrap();
        assert_eq!((name.has(Shape::Folder), name.has(Shape::Kind)), (is_place, false), "{text}");
    }
}

#[test]
fn real_names_need_no_quotes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Q3 sales.csv"), "\u{feff}Region,Amount\r\nEU,5\r\n").unwrap();
    let request = Request::read("sum the amounts in Q3 sales.csv", &host(folder.path())).unwrap();
    assert_eq!(values(&request), ["File Q3 sales.csv"]);
    assert_eq!(request.tokens[1].value(Shape::Column), Some(&Value::Spelled(Shape::Column, "2".into())));
}

#[test]
fn keys_are_spelled_as_in_the_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), "\u{feff}[{\"id\": 1,\r\n \"shipDate\": \"x\"}]").unwrap();
    let request = Request::read("shipdates in a.json", &host(folder.path())).unwrap();
    assert_eq!(request.tokens[0].value(Shape::Key), Some(&Value::Spelled(Shape::Key, "shipDate".into())));
}

#[test]
fn programs_are_ruled_out() {
    for (text, expected) in [
        ("who has port 80, without lsof", &["lsof"][..]),
        ("don't use sudo, list ports", &["sudo"]),
        ("download it with wget instead of curl", &["curl"]),
        ("netstat isn't installed, show ports", &["netstat"]),
        ("count lines without using wc, awk or sed", &["wc", "awk", "sed"]),
        ("without lsof, find the port", &["lsof"]),
        ("list old logs without deleting", &[]),
        ("lines without ssh in auth.log", &[]),
        ("folders with no file", &[]),
        ("find broken symlinks", &[]),
        ("curl is broken, fetch it", &["curl"]),
        ("copy it with cp, rsync isnt available", &["rsync"]),
        ("curl, wget aren't installed", &["curl", "wget"]),
        ("fetch it, this container has no wget", &["wget"]),
        ("unzip is not on this server, open a.zip", &["unzip"]),
        ("first line of a.txt without piping to head", &["head"]),
        ("search for it, ripgrep isn't on this box", &["rg"]),
        ("curl is gone, install it again", &[]),
        ("go to the next branch with checkout, not switch", &["git switch"]),
        ("unstage a.txt without git reset", &["git reset"]),
        ("git clone it without checkout", &[]),
    ] {
        assert_eq!(read(text).ruled_out, expected, "{text}");
    }
    assert_eq!(read("download it with wget instead of curl").asked_for, ["wget"]);
    assert_eq!(read("third column of a.tsv, cut only").asked_for, ["cut"]);
}

#[test]
fn every_contraction_of_not_is_a_negation() {
    let verbs = "do does did is are was were have has had wo would ca could should must need";
    for word in verbs.split(' ').flat_map(|verb| ["n't", "nt", "n’t"].map(|ending| format!("{verb}{ending}"))) {
        assert_eq!(read(&format!("a.sh {word} be writable")).tokens[1].class(), Some(Class::Negation), "{word}");
    }
}

#[test]
fn looking_is_told_from_changing() {
    for text in ["show deleted files", "which logs would be removed", "list old logs without deleting them"] {
        assert!(read(text).only_looks, "{text}");
    }
    for text in ["find old logs and delete them", "how do I remove a branch", "get rid of it"] {
        assert!(!read(text).only_looks, "{text}");
    }
}

#[test]
fn excess_is_refused() {
    assert!(Request::read(&"x".repeat(MAX_BYTES + 1), &Host::default()).is_err());
    assert!(Request::read(&"x ".repeat(MAX_TOKENS + 1), &Host::default()).is_err());
}

#[test]
fn a_port_is_parted_from_its_protocol() {
    let request = read("allow 53/udp");
    assert_eq!(values(&request), ["Number 53"]);
    assert!(request.tokens[2].is("udp"));
}

#[test]
fn capitals_lose_their_plural_only_where_sought() {
    for (text, expected) in [("find HACKs", "HACK"), ("find the word HACKs", "HACKs"), ("create RFCs", "RFCs")] {
        let token = read(text).tokens.pop().unwrap();
        assert_eq!(token.spelling(token.value(Shape::Word).unwrap()), expected, "{text}");
    }
}

#[test]
fn a_word_in_the_place_of_a_folder_is_the_folder_of_that_name() {
    for (text, name) in [("copy it into archive", "archive"), ("newest file in reports", "reports")] {
        let folder = tempfile::tempdir().unwrap();
        let certain = || values(&Request::read(text, &host(folder.path())).unwrap());
        assert!(certain().is_empty());
        std::fs::create_dir(folder.path().join(name)).unwrap();
        assert_eq!(certain(), [format!("Folder {name}")]);
    }
}

#[test]
fn a_remark_on_a_column_is_no_condition() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), "shop,item,cost\n").unwrap();
    for (text, expected) in [
        ("mean cost per shop in a.csv (shop col 1, cost col 3)", "mean cost per shop in a.csv"),
        ("sum costs in a.csv, cost is the third column", "sum costs in a.csv"),
        ("sum cost (column 3) in a.csv", "sum cost in a.csv"),
        ("sum cost (column 2) in a.csv", "sum column 2 in a.csv"),
        ("mean rent in b.tsv, rent is field 4", "mean field 4 in b.tsv"),
        ("sum (column 4) in b.tsv", "sum column 4 in b.tsv"),
        ("rows of b.tsv where rent is column 4", "rows of b.tsv where rent column 4"),
    ] {
        let tokens = Request::read(text, &host(folder.path())).unwrap().tokens;
        assert_eq!(tokens.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" "), expected);
    }
}

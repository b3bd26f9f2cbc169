//! Getting a model, from a mirror on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sayso::model::catalogue::{self, Entry};
use sayso::model::download::Pin;
use sayso::model::installed::Installed;
use sha2::{Digest, Sha256};

use crate::support::{Home, eventually};
use crate::{model, stress};

const QWEN: &str = "/Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/resolve/f86cb2c1fa58255f8052cc32aeede1b7482d4361/\
    qwen2.5-coder-1.5b-instruct-q4_k_m.gguf";

/// What the mirror does with one request.
enum Reply {
    Status(u16),
    /// Sends the file from the offset asked for, and hangs up after this many bytes.
    File(usize),
    /// The same, but it waits for the client to hang up.
    Stall(usize),
    IgnoringRange,
    HangUp,
    /// Sends these headers and this body.
    Raw(String, &'static str),
}

/// The path and offset of each request.
type Log = Arc<Mutex<Vec<(String, usize)>>>;

fn mirror(file: Vec<u8>, script: Vec<Reply>) -> (String, Log) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, log) = (format!("http://{}", listener.local_addr().unwrap()), Log::default());
    let seen = Arc::clone(&log);
    std::thread::spawn(move || {
        for (reply, mut stream) in script.into_iter().zip(listener.incoming().flatten()) {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let range = head
                .iter()
                .find_map(|line| line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok());
            seen.lock().unwrap().push((head[0].split(' ').nth(1).unwrap().to_owned(), range.unwrap_or(0)));
            let (status, body, sent) = match reply {
                Reply::Status(status) => (status, &file[..0], 0),
                Reply::File(sent) | Reply::Stall(sent) => {
                    (if range.is_some() { 206 } else { 200 }, &file[range.unwrap_or(0)..], sent)
                }
                Reply::IgnoringRange => (200, &file[..], usize::MAX),
                Reply::HangUp => continue,
                Reply::Raw(head, body) => {
                    write!(stream, "HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
                    continue;
                }
            };
            write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            let _ = stream.write_all(&body[..sent.min(body.len())]);
            if matches!(reply, Reply::Stall(_)) {
                let _ = stream.peek(&mut [0]);
            }
        }
    });
    (url, log)
}

/// The catalogue's first entry, pinned to `file` in place of the model that cannot be had for a test.
fn first_entry_pinned_to(file: &[u8]) -> Entry {
    let mut entry = catalogue::entries().remove(0);
    entry.files =
        vec![Pin { bytes: file.len() as u64, sha256: hex::encode(Sha256::digest(file)), ..entry.files.remove(0) }];
    entry
}

/// What the hub says of a file.
fn stated(checksum: &str, bytes: usize) -> Reply {
    Reply::Raw(
        format!("302 Found\r\nx-linked-etag: \"{checksum}\"\r\nx-linked-size: {bytes}\r\nx-repo-commit: abc"),
        "",
    )
}

fn setup(script: Vec<Reply>, arguments: &[&str]) -> (crate::support::Run, Vec<(String, usize)>) {
    let mut home = Home::new();
    // The first request is for the tldr pages, and the second for the encoder.
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("common/a.md", zip::write::SimpleFileOptions::default()).unwrap();
    let (url, log) = mirror(
        archive.finish().unwrap().into_inner(),
        [Reply::File(usize::MAX), Reply::Status(403)].into_iter().chain(script).collect(),
    );
    home.set("HF_ENDPOINT", &url);
    home.set("PATH", "");
    let run = home.run(&[&["setup", "--tldr", &format!("{url}/tldr.zip")], arguments].concat());
    assert!(run.stdout.contains("1 tldr pages") && run.stderr.contains("cannot install the encoder"), "{run:?}");
    let requests = log.lock().unwrap()[2..].to_vec();
    (run, requests)
}

#[test]
fn a_gguf_download_resumes_is_verified_and_answers() {
    let file = std::fs::read(&*model::FILE).unwrap();
    let entry = first_entry_pinned_to(&file);
    let (url, log) =
        mirror(file, vec![Reply::File(1000), Reply::HangUp, Reply::File(3 << 20), Reply::File(usize::MAX)]);
    let mut home = Home::new();
    let models = home.path("sayso/data/models");
    assert!(entry.install(&url, &models).is_err() && Installed::current(&models).is_none());
    entry.install(&url, &models).unwrap().select().unwrap();
    assert_eq!(*log.lock().unwrap(), [0, 1000, 1000, 1000 + (3 << 20)].map(|offset| (QWEN.to_owned(), offset)));

    home.set("SAYSO_THREADS", "1");
    assert_eq!(home.run(&["ask", "--json", "--no-recipes", model::EASY_REQUEST]).json()["source"], "model");
    assert_eq!(home.status()["model"], "qwen2.5-coder-1.5b");
}

#[test]
fn a_server_that_cannot_resume_starts_again() {
    let file: Vec<u8> = (0..=255).collect();
    let (url, _) = mirror(file.clone(), vec![Reply::File(100), Reply::IgnoringRange]);
    let models = tempfile::tempdir().unwrap();
    let installed = first_entry_pinned_to(&file).install(&url, models.path()).unwrap();
    assert_eq!(std::fs::read(installed.file).unwrap(), file);
}

#[test]
fn a_file_with_another_checksum_is_discarded() {
    let (url, _) = mirror(b"evil".to_vec(), vec![Reply::File(usize::MAX)]);
    let models = tempfile::tempdir().unwrap();
    let error = first_entry_pinned_to(b"good").install(&url, models.path()).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
    assert_eq!(models.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_refusal_moves_on_to_the_next_model() {
    let (run, requests) = setup(vec![Reply::Status(403), Reply::Status(404)], &["--yes"]);
    assert!(
        run.status == 1 && run.stdout.contains("a download of 1.1 GB") && run.stdout.contains("a download of 3.4 GB"),
        "{run:?}"
    );
    assert!(requests[0].0 == QWEN && requests[1].0.starts_with("/HuggingFaceTB/SmolLM2-1.7B-Instruct/resolve/"));
}

#[test]
fn a_failure_that_is_no_refusal_does_not_move_on() {
    for failure in [Reply::Status(503), Reply::HangUp] {
        let (run, requests) = setup(vec![failure, Reply::Status(404)], &["--yes"]);
        assert!(run.status == 1 && !run.stdout.contains("smollm2") && requests.len() == 1, "{run:?}");
    }
}

#[test]
fn no_language_model_is_downloaded_without_a_yes() {
    let (run, requests) = setup(vec![Reply::Status(404)], &[]);
    assert!(run.status == 0 && run.stdout.contains("1.1 GB") && requests.is_empty(), "{run:?}");
}

#[test]
fn a_hub_reference_is_verified_against_the_hubs_checksum() {
    let file = std::fs::read(&*model::FILE).unwrap();
    let checksum = hex::encode(Sha256::digest(&file));
    let stated = |checksum: &str| stated(checksum, file.len());
    let listing = Reply::Raw("200 OK".into(), r#"[{"path": "m-IQ4_0.gguf"}, {"path": "m-Q4_0.gguf"}]"#);
    let script =
        vec![stated(&"0".repeat(64)), Reply::File(usize::MAX), listing, stated(&checksum), Reply::File(usize::MAX)];
    let (url, log) = mirror(file.clone(), script);
    let mut home = Home::new();
    home.set("HF_ENDPOINT", url);
    let run = home.run(&["model", "use", "--yes", "owner/repo/m-Q4_0.gguf"]);
    assert!(run.status == 1 && run.stderr.contains("checksum") && home.status()["model"].is_null(), "{run:?}");
    let run = home.run(&["model", "use", "--yes", "owner/repo:q4_0"]);
    assert!(run.status == 0 && home.status()["model"] == format!("m-q4_0-{}", &checksum[..6]), "{run:?}");
    assert_eq!(log.lock().unwrap()[4].0, "/owner/repo/resolve/abc/m-Q4_0.gguf");
}

#[test]
fn a_download_that_is_killed_goes_on_from_where_it_was() {
    let (file, kills) = (std::fs::read(&*model::FILE).unwrap(), stress::count(3, 30));
    let (checksum, mut random) = (hex::encode(Sha256::digest(&file)), fastrand::Rng::with_seed(1));
    let bodies = (0..kills).map(|_| Reply::Stall(random.usize(3 << 19..5 << 19))).chain([Reply::File(usize::MAX)]);
    let (url, log) = mirror(file.clone(), bodies.flat_map(|body| [stated(&checksum, file.len()), body]).collect());
    let mut home = Home::new();
    home.set("HF_ENDPOINT", url);
    let arguments = ["model", "use", "--yes", "owner/repo/m.gguf"];
    for round in 1..=kills {
        let mut download = home.sayso(&arguments).stdout(Stdio::null()).spawn().unwrap();
        assert!(eventually(|| log.lock().unwrap().len() == 2 * round));
        stress::pause(&mut random, Duration::from_millis(50));
        download.kill().and_then(|()| download.wait()).unwrap();
        assert!(home.status()["model"].is_null());
    }
    assert_eq!(home.run(&arguments).status, 0);
    assert!(std::fs::read(home.status()["model_file"].as_str().unwrap()).unwrap() == file);
    assert!(log.lock().unwrap().iter().skip(1).step_by(2).map(|(_, offset)| offset).is_sorted());
    assert_eq!(home.path("sayso/data/models").read_dir().unwrap().count(), 2, "the model, and `current`");
}

//! A real index with some bytes changed and its checksum made right, read in every way.
#![no_main]

use std::io::Write;
use std::sync::LazyLock;

use sayso::host::Host;
use sayso::index::{Docs, build};
use sayso::recipe::Library;
use sayso_fuzz::{FOLDER, ask, with_answerer, write};

const CHECKED_FROM: usize = 16;
const MAN: &str =
    ".TH ZORP 1\n.SH NAME\nzorp \\- polish gems\n.SH OPTIONS\n.TP\n.B \\-e FILE\nengrave\n.TP\n.B \\-\\-all\nall\n";
const TLDR: &str =
    "> Polish gems.\n- List gems:\n`zorp ls`\n- [e]ngrave a file:\n`zorp {{[-e|--engrave]}} {{path/to/file}}`";

static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::load_part("stages", &[], None));
static WHOLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    write("man/man1/zorp.1", MAN);
    let (index, tldr) = (FOLDER.join("index"), FOLDER.join("tldr.zip"));
    let mut archive = zip::ZipWriter::new(std::fs::File::create(&tldr).unwrap());
    archive.start_file("common/zorp.md", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(TLDR.as_bytes()).unwrap();
    archive.finish().unwrap();
    let counts = build::build_for(&host(), &index, &tldr, |_| indicatif::ProgressBar::hidden()).unwrap();
    assert_eq!((counts.man_pages, counts.tldr_pages), (1, 1));
    std::fs::read(index).unwrap()
});

fn host() -> Host {
    Host { variables: [("MANPATH".into(), FOLDER.join("man").display().to_string())].into(), ..sayso_fuzz::host() }
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, u8)>)| {
    let ((cut, changes), mut bytes) = (input, WHOLE.clone());
    for (at, byte) in changes {
        bytes[CHECKED_FROM + usize::from(at) % (WHOLE.len() - CHECKED_FROM)] = byte;
    }
    bytes.truncate(WHOLE.len() - usize::from(cut));
    let checksum = crc32fast::hash(&bytes[CHECKED_FROM..]);
    bytes[CHECKED_FROM - 4..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
    let index = write("index", bytes);
    Docs::counts(&index).expect("the checksum is right");
    let docs = Docs::new(index);
    ask(&LIBRARY, &docs, &host(), "engrave a.txt with zorp");
    with_answerer(&LIBRARY, &docs, &host(), |answerer| answerer.checker(None).explain("zorp ls -e a --al"));
});

//! What the fuzz targets share: a small folder to ask in, and no model, endpoint or shell.

use std::path::PathBuf;
use std::sync::LazyLock;

use sayso::answer::{Answer, Answerer, Options};
use sayso::config::Paths;
use sayso::host::Host;
use sayso::index::Docs;
use sayso::model::local::LocalModel;
use sayso::recipe::Library;
use sayso::store::Store;
use sayso::text::is_deceptive;

pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());
pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::load(&[], None));

pub fn write(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = FOLDER.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // A new file, as the old one may still be mapped.
    let _ = std::fs::remove_file(&path);
    std::fs::write(&path, content).unwrap();
    path
}

pub fn host() -> Host {
    static WORK: LazyLock<PathBuf> = LazyLock::new(|| {
        for (name, content) in [("t.csv", "name,price\né,3\n"), ("p.json", r#"{"a": [{"b": 1}]}"#), ("src/a.txt", "")]
        {
            write(&format!("work/{name}"), content);
        }
        FOLDER.join("work")
    });
    Host { cwd: WORK.clone(), has_everything: true, ..Host::default() }
}

pub fn with_answerer<T>(library: &Library, docs: &Docs, host: &Host, act: impl FnOnce(&Answerer) -> T) -> T {
    let paths = Paths { config: FOLDER.clone(), data: FOLDER.clone(), runtime: FOLDER.clone() };
    let (model, store) = (&LocalModel::new(paths.models(), PathBuf::new()), &Store::new(&paths));
    act(&Answerer { library, docs, model, store, host, wanted: &|| true })
}

/// Answers `request`. No command may hold a character that could deceive a terminal's reader.
pub fn ask(library: &Library, docs: &Docs, host: &Host, request: &str) {
    let options = Options { recipes: true, model: false, commands: 2 };
    let answer = with_answerer(library, docs, host, |answerer| answerer.answer(request, options));
    if let Ok(Answer::Command { checked, alternatives, .. }) = answer {
        let is_hidden = |c: char| is_deceptive(c) && c != '\n' && c != '\t';
        assert!([checked].iter().chain(&alternatives).all(|it| !it.command().contains(is_hidden)));
    }
}

/// Loads `file` beside the shared families alone, and asks its recipes' first examples and phrasings.
pub fn try_recipes(file: PathBuf) {
    let library = Library::load_part("stages", &[file], None);
    for recipe in library.recipes().iter().filter(|recipe| recipe.topic.is_users).take(3) {
        let examples = recipe.source.examples.iter().take(2).map(|example| example.say.clone());
        for request in examples.chain([format!("{} a.txt 5", recipe.purpose())]) {
            ask(&library, &Docs::default(), &host(), &request);
        }
    }
}

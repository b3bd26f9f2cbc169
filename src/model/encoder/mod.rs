//! The sentence encoder: which recipe a request means, and what each of its words does. `docs/encoder.md` has the method.

mod bert;
mod beside;
mod heads;
mod linear;
mod merge;
mod pieces;
mod products;

use std::collections::HashMap;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use safetensors::SafeTensors;

use bert::Bert;
use beside::Beside;
use heads::HEADS;
pub use heads::Roles;
pub use merge::{is_downloaded, prepare};

/// One request's steps come again and again while its splits are tried.
const MAX_RECENT: usize = 32;
const WIDTH: usize = 384;
type Vector = [f32; WIDTH];

/// Our adapter and heads, as `models/encoder/train.py` writes them.
static TRAINED_FILE: &[u8] = include_bytes!("../../../models/encoder/weights.safetensors");
static TRAINED: LazyLock<SafeTensors> =
    LazyLock::new(|| SafeTensors::deserialize(TRAINED_FILE).expect("the built-in weights are tested"));

pub struct Encoder {
    /// It loads in the background, and is `None` if that fails.
    bert: Arc<OnceLock<Option<Bert>>>,
    recent: Mutex<HashMap<Vec<String>, Arc<Reading>>>,
    beside: Option<Beside>,
}

/// Whichever thread comes first works it out.
type Reading = LazyLock<Option<Arc<Meaning>>, Box<dyn FnOnce() -> Option<Arc<Meaning>> + Send>>;

pub struct Meaning {
    /// For each recipe of `recipe_ids`, the chance that it is meant. What they lack of 1 is for "none of these".
    pub beliefs: Vec<f32>,
    /// The state of each word, as far as the encoder reads.
    words: Vec<Vector>,
}

/// The recipes that the encoder was trained on.
pub fn recipe_ids() -> impl Iterator<Item = &'static str> {
    HEADS.ids.split(' ')
}

impl Encoder {
    /// `None` unless `sayso setup` has put the base model in `folder`.
    pub fn open(folder: &Path) -> Option<Self> {
        let folder: PathBuf = is_downloaded(folder).then(|| folder.into())?;
        let encoder = Self { bert: Arc::default(), recent: Mutex::default(), beside: Beside::start() };
        let bert = Arc::clone(&encoder.bert);
        std::thread::spawn(move || {
            // Readers wait for it, so even a panic must end in a value.
            bert.get_or_init(|| catch_unwind(|| Bert::load(&folder).ok()).ok().flatten());
            LazyLock::force(&HEADS);
        });
        Some(encoder)
    }

    /// `None` where the model cannot be used. `sayso doctor` says why.
    pub fn read(&self, words: Vec<String>) -> Option<Arc<Meaning>> {
        LazyLock::force(&self.reading(words)).clone()
    }

    /// Has another core start on what `read` may be asked.
    pub fn read_ahead(&self, words: Vec<String>) {
        if let Some(beside) = &self.beside {
            let reading = self.reading(words);
            beside.run(move || _ = LazyLock::force(&reading));
        }
    }

    fn reading(&self, words: Vec<String>) -> Arc<Reading> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if recent.len() >= MAX_RECENT && !recent.contains_key(&words) {
            recent.clear();
        }
        let bert = Arc::clone(&self.bert);
        let reading = recent.entry(words.clone()).or_insert_with(|| {
            Arc::new(LazyLock::new(Box::new(move || {
                let (request, states) = bert.wait().as_ref()?.read(&words).ok()?;
                Some(Arc::new(Meaning { beliefs: HEADS.beliefs(&request), words: states }))
            })))
        });
        Arc::clone(reading)
    }
}

impl Meaning {
    /// What the word at `position` does, if the request means the `recipe` with this number among `recipe_ids`.
    pub fn roles(&self, position: usize, recipe: usize) -> Option<Roles> {
        Some(HEADS.roles(self.words.get(position)?, recipe))
    }
}

//! The sentence encoder: which recipe a request means, and what each of its words does. `docs/encoder.md` has the method.

mod bert;
mod heads;
mod merge;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, mpsc};

use safetensors::SafeTensors;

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

type Order = (Vec<String>, mpsc::Sender<Arc<Meaning>>);

/// A handle on the thread that holds the model. It starts loading at once, and ends with the handle.
pub struct Encoder {
    orders: mpsc::Sender<Order>,
}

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
    /// `None` unless `sayso setup` has put the base model in `folder`, and this CPU can run it.
    pub fn open(folder: &Path) -> Option<Self> {
        let folder: PathBuf = (is_downloaded(folder) && super::cpu::check().is_ok()).then(|| folder.into())?;
        let (orders, received) = mpsc::channel::<Order>();
        std::thread::spawn(move || -> anyhow::Result<()> {
            // In a pool of its own, as every thread of the shared one may be waiting for a reply.
            let file = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| prepare(&folder))?;
            let model = bert::load(&file)?;
            let mut bert = bert::Bert::new(&model)?;
            let mut recent: HashMap<Vec<String>, Arc<Meaning>> = HashMap::new();
            for (words, reply) in received {
                if !recent.contains_key(&words) {
                    let (request, states) = bert.read(&words)?;
                    if recent.len() >= MAX_RECENT {
                        recent.clear();
                    }
                    recent.insert(words.clone(), Arc::new(Meaning { beliefs: HEADS.beliefs(&request), words: states }));
                }
                let _ = reply.send(Arc::clone(&recent[&words]));
            }
            Ok(())
        });
        Some(Self { orders })
    }

    /// `None` where the model cannot be used. `sayso doctor` says why.
    pub fn read(&self, words: Vec<String>) -> Option<Arc<Meaning>> {
        let (reply, meaning) = mpsc::channel();
        self.orders.send((words, reply)).ok()?;
        meaning.recv().ok()
    }
}

impl Meaning {
    /// What the word at `position` does, if the request means the `recipe` with this number among `recipe_ids`.
    pub fn roles(&self, position: usize, recipe: usize) -> Option<Roles> {
        Some(HEADS.roles(self.words.get(position)?, recipe))
    }
}

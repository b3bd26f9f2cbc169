//! Loading recipe files: the built-in ones, then the user's.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use include_dir::{Dir, include_dir};
use rayon::prelude::*;

use super::compiled::{Compiled, Family, Recipe, Topic};
use super::format;
use super::lexicon::Lexicon;
use super::meaning::Interpreter;
use super::shortlist::Postings;
use super::slot::Scope;
use crate::config::{Paths, files_ending, read_text};
use crate::model::encoder::Encoder;
use crate::request::{Class, Concept, VOCABULARY};
use crate::settings::project::Project;

/// The files of `index/recipes/`, which `build.rs` has turned into JSON.
static BUILT_IN: Dir = include_dir!("$OUT_DIR/recipes");

/// Files that are read together share the work of learning their words.
const FILES_TOGETHER: usize = 8;

#[derive(Default)]
pub struct Library {
    pub(super) recipes: Vec<Recipe>,
    families: HashMap<String, Family>,
    pub(super) lexicon: Lexicon,
    pub(super) postings: Postings,
    pub(super) interpreter: Option<Interpreter>,
    /// The files and recipes that were skipped, and why.
    pub faults: Vec<String>,
}

/// Some files, read. Each recipe and family comes with all the words that it knows.
#[derive(Default)]
struct Loaded {
    recipes: Vec<(Recipe, Vec<Concept>)>,
    families: Vec<(String, Family, Vec<Concept>)>,
    lexicon: Lexicon,
    faults: Vec<String>,
}

/// The recipe files at `path`, which is one of them or a folder.
pub fn recipe_files(path: &Path) -> Vec<PathBuf> {
    files_ending(path, "toml")
}

/// The user's own, and those of the `project` that they trust.
pub fn users_recipe_files(paths: &Paths, project: Option<&Project>) -> Vec<PathBuf> {
    [paths.recipes()]
        .into_iter()
        .chain(project.map(Project::recipes))
        .flat_map(|folder| recipe_files(&folder))
        .collect()
}

impl Library {
    /// The built-in recipes and those in `user_files`, which replace any of the same id. Without an `encoder`,
    /// they match by their words alone.
    pub fn load(user_files: &[PathBuf], encoder: Option<Encoder>) -> Self {
        Self::load_part("", user_files, encoder)
    }

    /// The same, with only those built-in files whose names start with `prefix`.
    pub fn load_part(prefix: &str, user_files: &[PathBuf], encoder: Option<Encoder>) -> Self {
        let built_in: Vec<_> =
            BUILT_IN.files().filter(|file| file.path().to_string_lossy().starts_with(prefix)).collect();
        let ours = built_in.par_iter().map(|file| {
            let name = file.path().display().to_string();
            (serde_json::from_str(file.contents_utf8().unwrap_or_default()).context(name.clone()), name, false)
        });
        let theirs = user_files.par_iter().map(|path| (parse(path), path.display().to_string(), true));
        let add = |mut loaded: Loaded, (file, name, is_users): (Result<format::File>, String, bool)| {
            let fault = file.and_then(|file| loaded.add(&name, file, is_users)).err();
            loaded.faults.extend(fault.map(|error| format!("{error:#}")));
            loaded
        };
        let mut library = Self::default();
        let (mut recipes, mut family_numbers) = (Vec::new(), HashMap::new());
        for loaded in ours.chain(theirs).with_min_len(FILES_TOGETHER).fold(Loaded::default, add).collect::<Vec<_>>() {
            for (name, family, words) in loaded.families {
                family_numbers.insert(name.clone(), library.postings.add_family(&words));
                let topic = Arc::clone(&family.topic);
                if let Some(other) = library.families.insert(name.clone(), family).filter(|_| !topic.is_users) {
                    library.faults.push(format!("{}: {} has a family {name} too", topic.file, other.topic.file));
                }
            }
            recipes.push(loaded.recipes);
            library.lexicon.merge(loaded.lexicon);
            library.faults.extend(loaded.faults);
        }
        let users = recipes.iter().flatten().filter(|(recipe, ..)| recipe.topic.is_users);
        let replaced: BTreeSet<String> = users.map(|(recipe, ..)| recipe.source.id.clone()).collect();
        library.recipes.reserve(recipes.iter().map(Vec::len).sum());
        let is_kept = |recipe: &Recipe| recipe.topic.is_users || !replaced.contains(&recipe.source.id);
        for (recipe, words) in recipes.into_iter().flatten().filter(|(recipe, _)| is_kept(recipe)) {
            let families = recipe.families().filter_map(|name| family_numbers.get(name).copied()).collect();
            library.postings.add_recipe(&recipe, &words, families);
            library.recipes.push(recipe);
        }
        let broken = library
            .recipes
            .iter()
            .filter(|recipe| recipe.topic.is_users)
            .filter_map(|recipe| library.compile(recipe).err());
        let broken: Vec<String> = broken.map(|error| format!("{error:#}")).collect();
        library.faults.extend(broken);
        library.interpreter = encoder.map(|encoder| Interpreter::new(encoder, &library.recipes));
        library
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    /// What the recipe `id`, or each of its steps, is for.
    pub fn purpose(&self, id: &str) -> String {
        let purpose = |id: &str| Some(self.recipes.iter().find(|recipe| recipe.source.id == id)?.purpose());
        id.split(" + ").filter_map(purpose).collect::<Vec<_>>().join(", then ")
    }

    /// Up to `count` words that the half-typed `start` may become, the likeliest after the words `before` first.
    pub fn endings(&self, before: &str, start: &str, count: usize) -> Vec<&str> {
        let before: Vec<Concept> =
            VOCABULARY.concepts(before).into_iter().filter(|word| word.class() >= Class::Plain).collect();
        let mut words = self.lexicon.endings(&start.to_lowercase());
        let company =
            |word: &&str| before.iter().map(|other| self.postings.together(Concept::of(word), *other)).sum::<usize>();
        words.sort_by_cached_key(|word| std::cmp::Reverse(company(word)));
        words.into_iter().take(count).collect()
    }

    /// Compiles now what would otherwise be compiled when a request first comes near it.
    pub fn warm_up(&self) {
        for compiled in self.recipes.iter().filter_map(|recipe| self.compile(recipe).ok()) {
            compiled.slots.iter().for_each(|known| _ = known.slot.kind.pattern());
        }
    }

    pub fn compile<'a>(&self, recipe: &'a Recipe) -> Result<&'a Compiled> {
        let compile = || Compiled::new(recipe, |name| self.families.get(name)).map_err(|error| format!("{error:#}"));
        let compiled = recipe.compiled.get_or_init(compile).as_ref();
        compiled.map_err(|fault| anyhow!("{}: recipe {}: {fault}", recipe.topic.file, recipe.source.id))
    }
}

fn parse(path: &Path) -> Result<format::File> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("{}:{line}: {}", path.display(), error.message())
    })
}

impl Loaded {
    fn add(&mut self, name: &str, file: format::File, is_users: bool) -> Result<()> {
        let (scope, mut context) = (Scope::new(&file.slot).with_context(|| name.to_owned())?, Vec::new());
        // Only recipes take the context, so without any its words are not the file's.
        if !file.recipe.is_empty() {
            self.lexicon.read_loosely(&file.context, &mut context);
        }
        let topic = Arc::new(Topic { file: name.to_owned(), is_users, context, scope });
        for source in file.recipe {
            let id = source.id.clone();
            match Recipe::new(source, Arc::clone(&topic), &mut self.lexicon) {
                Ok(recipe) => {
                    let mut words = recipe.words.clone();
                    modifier_words(&recipe.source.modifiers, &topic.scope, &mut self.lexicon, &mut words);
                    for variant in recipe.source.command.iter() {
                        slot_words(variant.template(), &topic.scope, &mut words);
                    }
                    self.recipes.push((recipe, distinct(words)));
                }
                Err(error) => self.faults.push(format!("{name}: recipe {id}: {error:#}")),
            }
        }
        for (name, source) in file.family {
            let mut words = Vec::new();
            modifier_words(&source.modifiers, &topic.scope, &mut self.lexicon, &mut words);
            let family = Family { source, topic: Arc::clone(&topic), modifiers: OnceLock::new() };
            self.families.push((name, family, distinct(words)));
        }
        for text in file.slot.values().flat_map(|slot| slot.choices.keys().chain(&slot.nouns)) {
            self.lexicon.read_loosely(text, &mut Vec::new());
        }
        self.lexicon.end_file(!is_users);
        Ok(())
    }
}

fn modifier_words(modifiers: &[format::Modifier], scope: &Scope, lexicon: &mut Lexicon, words: &mut Vec<Concept>) {
    for text in modifiers.iter().flat_map(|modifier| modifier.say.iter()) {
        lexicon.read_loosely(text, words);
        slot_words(text, scope, words);
    }
}

/// Adds the nouns and choices of the slots in `text`.
fn slot_words(text: &str, scope: &Scope, words: &mut Vec<Concept>) {
    let names = text.split('{').skip(1).filter_map(|rest| rest.split(['}', '=', '|']).next());
    for kind in names.filter_map(|name| scope.kind(name)) {
        words.extend(kind.nouns.iter().chain(kind.choices.iter().flat_map(|(concepts, _)| concepts)));
    }
}

fn distinct(mut words: Vec<Concept>) -> Vec<Concept> {
    words.sort_unstable();
    words.dedup();
    words
}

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
use super::outline::Outline;
use super::shortlist::Postings;
use super::slot::Scope;
use crate::config::{Paths, files_ending, read_text};
use crate::model::encoder::Encoder;
use crate::request::{Class, Concept, VOCABULARY};
use crate::settings::project::Project;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/index/recipes");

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

/// One file, read. Each recipe and family comes with all the words that it knows.
#[derive(Default)]
struct Loaded {
    recipes: Vec<(Recipe, Outline, Vec<Concept>)>,
    families: Vec<(String, Family, Vec<Concept>)>,
    lexicon: Lexicon,
    is_users: bool,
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
        let ours = built_in
            .par_iter()
            .map(|file| load(&file.path().to_string_lossy(), file.contents_utf8().unwrap_or_default(), false));
        let theirs = user_files.par_iter().map(|path| {
            let name = path.display().to_string();
            load(&name, &read_text(path)?, true)
        });
        let mut library = Self::default();
        let (mut recipes, mut family_numbers) = (Vec::new(), HashMap::new());
        for loaded in ours.chain(theirs).collect::<Vec<_>>() {
            let loaded =
                loaded.unwrap_or_else(|error| Loaded { faults: vec![format!("{error:#}")], ..Loaded::default() });
            for (name, family, words) in loaded.families {
                family_numbers.insert(name.clone(), library.postings.add_family(&words));
                let file = family.topic.file.clone();
                if let Some(other) = library.families.insert(name.clone(), family).filter(|_| !loaded.is_users) {
                    library.faults.push(format!("{file}: {} has a family {name} too", other.topic.file));
                }
            }
            recipes.extend(loaded.recipes);
            library.lexicon.merge(loaded.lexicon, !loaded.is_users);
            library.faults.extend(loaded.faults);
        }
        let users = recipes.iter().filter(|(recipe, ..)| recipe.topic.is_users);
        let replaced: BTreeSet<String> = users.map(|(recipe, ..)| recipe.source.id.clone()).collect();
        recipes.retain(|(recipe, ..)| recipe.topic.is_users || !replaced.contains(&recipe.source.id));
        for (recipe, outline, words) in recipes {
            let families = recipe.families().filter_map(|name| family_numbers.get(name).copied()).collect();
            library.postings.add_recipe(&recipe, outline, &words, families);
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

fn load(name: &str, text: &str, is_users: bool) -> Result<Loaded> {
    let file: format::File = toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("{name}:{line}: {}", error.message())
    })?;
    let scope = Scope::new(&file.slot).with_context(|| name.to_owned())?;
    let topic = Arc::new(Topic { file: name.to_owned(), is_users, context: file.context, scope });
    let mut loaded = Loaded { is_users, ..Loaded::default() };
    for source in file.recipe {
        let id = source.id.clone();
        match Recipe::new(source, Arc::clone(&topic), &mut loaded.lexicon) {
            Ok(recipe) => {
                let mut words = recipe.words.clone();
                modifier_words(&recipe.source.modifiers, &topic.scope, &mut loaded.lexicon, &mut words);
                recipe
                    .source
                    .command
                    .iter()
                    .for_each(|variant| slot_words(variant.template(), &topic.scope, &mut words));
                let outline = Outline::of(&recipe.phrasings);
                loaded.recipes.push((recipe, outline, distinct(words)));
            }
            Err(error) => loaded.faults.push(format!("{name}: recipe {id}: {error:#}")),
        }
    }
    for (name, source) in file.family {
        let mut words = Vec::new();
        modifier_words(&source.modifiers, &topic.scope, &mut loaded.lexicon, &mut words);
        loaded.families.push((
            name,
            Family { source, topic: Arc::clone(&topic), modifiers: OnceLock::new() },
            distinct(words),
        ));
    }
    for text in file.slot.values().flat_map(|slot| slot.choices.keys().chain(&slot.nouns)) {
        loaded.lexicon.read_loosely(text, &mut Vec::new());
    }
    Ok(loaded)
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

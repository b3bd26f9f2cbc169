//! Loading recipe files: the built-in ones, then the user's.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use rayon::prelude::*;

use super::compiled::{Compiled, Family, Recipe, Topic, leading_program};
use super::format;
use super::lexicon::{Gathered, Lexicon};
use super::slot::Scope;
use crate::request::{Concept, VOCABULARY};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/index/recipes");

const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Library {
    pub(super) recipes: Vec<Recipe>,
    pub(super) families: HashMap<String, Family>,
    pub(super) lexicon: Lexicon,
    /// The recipes that are tried on every request.
    pub(super) general: Vec<usize>,
    /// The user's files and recipes that were skipped, and why.
    pub faults: Vec<String>,
}

/// One file, read.
struct Loaded {
    recipes: Vec<(Recipe, BTreeSet<Concept>)>,
    families: Vec<(String, Family)>,
    spellings: BTreeSet<String>,
}

/// The recipe files at `path`, which is one of them or a folder.
pub fn recipe_files(path: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(path).follow_links(true).max_depth(4).sort_by_file_name().into_iter().flatten();
    let is_toml = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).filter(is_toml).collect()
}

impl Library {
    /// The built-in recipes and those in `user_files`, which replace any of the same id.
    pub fn load(user_files: &[PathBuf]) -> Self {
        let built_in: Vec<_> = BUILT_IN.files().collect();
        let ours = built_in
            .par_iter()
            .map(|file| load(&file.path().to_string_lossy(), file.contents_utf8().unwrap_or_default(), false));
        let theirs = user_files.par_iter().map(|path| {
            let name = path.display().to_string();
            load(&name, &read(path).with_context(|| name.clone())?, true)
        });
        let mut library = Self::default();
        let mut recipes = Vec::new();
        for loaded in ours.chain(theirs).collect::<Vec<_>>() {
            match loaded {
                Ok(loaded) => {
                    recipes.extend(loaded.recipes);
                    library.families.extend(loaded.families);
                    library.lexicon.add_words(loaded.spellings);
                }
                Err(error) => library.faults.push(format!("{error:#}")),
            }
        }
        library.lexicon.add_words(VOCABULARY.words().map(str::to_owned));
        let users = recipes.iter().filter(|(recipe, _)| recipe.topic.is_users);
        let replaced: BTreeSet<String> = users.map(|(recipe, _)| recipe.source.id.clone()).collect();
        for (recipe, concepts) in
            recipes.into_iter().filter(|(it, _)| it.topic.is_users || !replaced.contains(&it.source.id))
        {
            library.general.extend(recipe.source.always.then_some(library.recipes.len()));
            library.lexicon.add_recipe(&concepts);
            library.recipes.push(recipe);
        }
        let broken = library
            .recipes
            .iter()
            .filter(|recipe| recipe.topic.is_users)
            .filter_map(|recipe| library.compile(recipe).err());
        let broken: Vec<String> = broken.map(|error| format!("{error:#}")).collect();
        library.faults.extend(broken);
        library
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    pub fn compile<'a>(&self, recipe: &'a Recipe) -> Result<&'a Compiled> {
        let compile = || Compiled::new(recipe, |name| self.families.get(name)).map_err(|error| format!("{error:#}"));
        let compiled = recipe.compiled.get_or_init(compile).as_ref();
        compiled.map_err(|fault| anyhow!("{}: recipe {}: {fault}", recipe.topic.file, recipe.source.id))
    }
}

fn read(path: &Path) -> Result<String> {
    ensure!(path.metadata()?.len() <= MAX_FILE_BYTES, "it is over {} MB", MAX_FILE_BYTES >> 20);
    Ok(std::fs::read_to_string(path)?)
}

fn load(name: &str, text: &str, is_users: bool) -> Result<Loaded> {
    let file: format::File = toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("{name}:{line}: {}", error.message())
    })?;
    let scope = Scope::new(&file.slot).with_context(|| name.to_owned())?;
    let topic = Arc::new(Topic { file: name.to_owned(), is_users, context: file.context, scope });
    let mut gathered = Gathered::default();
    let modifier_words =
        |modifiers: &[format::Modifier]| modifiers.iter().flat_map(|it| it.say.iter().cloned()).collect::<Vec<_>>();
    let choices =
        file.slot.values().flat_map(|slot| slot.choices.keys().chain(&slot.nouns)).map(|words| words.replace(',', " "));
    for text in file.family.values().flat_map(|family| modifier_words(&family.modifiers)).chain(choices) {
        gathered.concepts(&text);
    }
    let recipe = |source: format::Recipe| {
        let programs = source.command.iter().filter_map(|variant| leading_program(variant.template()));
        let texts = source.say.iter().chain([&source.also, &topic.context]).map(String::as_str).chain(programs);
        let text = texts.map(str::to_owned).chain(modifier_words(&source.modifiers)).collect::<Vec<_>>().join("\n");
        let concepts = gathered.concepts(&text);
        (Recipe { source, topic: Arc::clone(&topic), compiled: OnceLock::new() }, concepts)
    };
    let recipes = file.recipe.into_iter().map(recipe).collect();
    let family = |(name, source)| (name, Family { source, topic: Arc::clone(&topic), modifiers: OnceLock::new() });
    Ok(Loaded { recipes, families: file.family.into_iter().map(family).collect(), spellings: gathered.spellings })
}

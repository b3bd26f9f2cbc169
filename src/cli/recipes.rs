use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::learned::{self, Learned};
use super::{complain, say};
use crate::answer::examples;
use crate::config::{Paths, replace_file};
use crate::host::{Host, Shell};
use crate::index::Docs;
use crate::model::encoder::Encoder;
use crate::recipe::ndf::Import;
use crate::recipe::{Library, recipe_files, users_recipe_files};
use crate::request::Request;
use crate::settings;
use crate::text::{counted, pattern, visible};

#[derive(clap::Subcommand)]
pub enum Recipes {
    /// Print each recipe's id and command
    List,
    /// Show the recipes nearest to a request, with their cost and what they leave out
    Search {
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Run the examples and near misses of recipe files
    Check {
        /// Files or folders [default: your own recipes]
        paths: Vec<PathBuf>,
    },
    /// Take in a file from `export`, or turn a folder in TERMy's NDF 0.0 into a recipe file of your own
    Import { path: PathBuf },
    #[command(flatten)]
    Learned(Learned),
}

impl Recipes {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        let mut host = Host::current(Shell::Bash);
        let mut files = users_recipe_files(&paths, settings::apply(&paths, &mut host).project.as_ref());
        match self {
            Self::List => {
                for recipe in Library::load(&files, None).recipes().iter().map(|recipe| &recipe.source) {
                    let command =
                        recipe.command.first().map(|variant| variant.template()).or(recipe.question.as_deref());
                    say(visible(&format!("{:<32} {}", recipe.id, command.unwrap_or_default())))?;
                }
            }
            Self::Search { words } => {
                let library = Library::load(&files, Encoder::open(&paths.encoder()));
                for draft in library.drafts(&Request::read(&words.join(" "), &host)?, &host) {
                    let line = format!(
                        "{:5.2} {:>4} {:<28} {}    {}",
                        draft.cost,
                        draft.belief.map(|belief| format!("{:.0}%", 100.0 * belief)).unwrap_or_default(),
                        draft.id,
                        draft.command,
                        draft.doubts.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
                    );
                    say(visible(line.trim_end()))?;
                }
            }
            Self::Learned(learned) => learned.run(&paths)?,
            Self::Import { path } if path.is_file() => learned::import(&path, &paths)?,
            Self::Import { path } => import(&path, &paths.recipes())?,
            Self::Check { paths: named } => {
                let mut checked = if named.is_empty() { files.clone() } else { Vec::new() };
                for path in named {
                    ensure!(!recipe_files(&path).is_empty(), "there is no recipe file at {}", path.display());
                    checked.extend(recipe_files(&path));
                }
                files.retain(|file| !checked.iter().any(|other| other.canonicalize().ok() == file.canonicalize().ok()));
                return check(&Library::load(&[files, checked.clone()].concat(), None), &checked, &paths);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn import(folder: &Path, recipes: &Path) -> Result<()> {
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    // Every dataset's own folder is called `dataset`.
    let name = folder.iter().rfind(|name| !name.eq_ignore_ascii_case("dataset")).unwrap_or_default();
    let name = format!("ndf-{}", pattern!(r"\W+").replace_all(&name.to_string_lossy().to_lowercase(), "-"));
    let import = Import::read(&folder, &name)?;
    import.skipped.iter().for_each(|skipped| complain(&format!("skipped {skipped}")));
    ensure!(import.recipes() > 0, "no entry could be imported");
    let (file, text) = (recipes.join(format!("{name}.toml")), toml::to_string(&import)?);
    let is_free = std::fs::read(&file).ok().is_none_or(|old| old == text.as_bytes());
    ensure!(is_free, "{} is there already, and differs: move it away first", file.display());
    std::fs::create_dir_all(recipes).with_context(|| format!("cannot create {}", recipes.display()))?;
    replace_file(&file, |file| Ok(file.write_all(text.as_bytes())?))?;
    say(visible(&format!("Imported {} into {}.", counted(import.recipes(), "recipe"), file.display())))
}

fn check(library: &Library, files: &[PathBuf], paths: &Paths) -> Result<ExitCode> {
    let names: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let recipes: Vec<_> = library.recipes().iter().filter(|recipe| names.contains(&recipe.topic.file)).collect();
    let mut faults: Vec<String> =
        library.faults.iter().filter(|fault| names.iter().any(|name| fault.starts_with(name))).cloned().collect();
    faults.extend(examples::faults(library, &recipes, &Docs::new(paths.index()))?);
    faults.iter().try_for_each(|fault| say(visible(fault)))?;
    say(format_args!("{}, {}", counted(recipes.len(), "recipe"), counted(faults.len(), "fault")))?;
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

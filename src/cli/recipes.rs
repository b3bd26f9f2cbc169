use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::say;
use crate::answer::examples;
use crate::config::Paths;
use crate::host::{Host, Shell};
use crate::index::Docs;
use crate::recipe::{Library, recipe_files};
use crate::request::Request;
use crate::text::{counted, visible};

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
}

impl Recipes {
    pub fn run(self) -> Result<ExitCode> {
        let paths = Paths::from_env()?;
        let mut files = recipe_files(&paths.recipes());
        match self {
            Self::List => {
                for recipe in Library::load(&files).recipes().iter().map(|recipe| &recipe.source) {
                    let command =
                        recipe.command.first().map(|variant| variant.template()).or(recipe.question.as_deref());
                    say(visible(&format!("{:<32} {}", recipe.id, command.unwrap_or_default())))?;
                }
            }
            Self::Search { words } => {
                let host = Host::current(Shell::Bash);
                for draft in Library::load(&files).drafts(&Request::read(&words.join(" "), &host)?, &host) {
                    let line = format!(
                        "{:5.2}  {:<28} {}    {}",
                        draft.cost,
                        draft.id,
                        draft.command,
                        draft.doubts.join("; ")
                    );
                    say(visible(line.trim_end()))?;
                }
            }
            Self::Check { paths: named } => {
                let mut checked = if named.is_empty() { files.clone() } else { Vec::new() };
                for path in named {
                    ensure!(!recipe_files(&path).is_empty(), "there is no recipe file at {}", path.display());
                    checked.extend(recipe_files(&path));
                }
                files.retain(|file| !checked.iter().any(|other| other.canonicalize().ok() == file.canonicalize().ok()));
                return check(&Library::load(&[files, checked.clone()].concat()), &checked, &paths);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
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

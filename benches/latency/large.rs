//! Large inputs: long requests, and many recipes, lessons, man pages, files and aliases.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::Result;
use sayso::config::Paths;
use sayso::host::{Host, Shell};
use sayso::index::build::man_sources;

use crate::prompt::{KEY, TAB};
use crate::{Bench, COLD_RUNS, WARM_PRESSES, half_typed, report, tenfold};

const MAN_PAGES: usize = 5_000;
const SUBCOMMAND_PAGES: usize = 16_000;
const FILES: usize = 200_000;
const LESSONS: usize = 10_000;
const ALIASES: usize = 300;
const LONG_WORDS: usize = 60;

/// A separate installation with this one's index and encoder, so that the user's is left alone.
pub struct Scratch {
    pub bench: Bench,
    home: tempfile::TempDir,
}

impl Scratch {
    pub fn new(bench: &Bench) -> Result<Self> {
        let (home, own) = (tempfile::tempdir()?, Paths::from_env()?);
        fs::create_dir(home.path().join("data"))?;
        for target in [own.index(), own.encoder()] {
            symlink(&target, home.path().join("data").join(target.strip_prefix(&own.data)?))?;
        }
        Ok(Self { bench: bench.with("SAYSO_HOME", home.path().display()), home })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.bench.stop();
    }
}

impl Bench {
    /// `requests` through `ask`, and some of them through the key and Tab of each shell.
    fn through_each_interface(&self, label: &str, requests: &[String]) -> Result<()> {
        let ask = |request: &String| self.time(&["ask", "--", request]);
        report(
            &format!("{label}: ask, cold"),
            requests.iter().take(COLD_RUNS).map(|it| self.stop().and_then(|()| ask(it))),
        )?;
        self.restart()?;
        report(&format!("{label}: ask"), requests.iter().map(ask))?;
        let some = || requests.iter().step_by(requests.len().div_ceil(WARM_PRESSES / 2));
        for shell in Shell::ALL {
            let mut prompt = self.prompt(shell)?;
            self.restart()?;
            report(&format!("{label}: {} key", shell.name()), some().map(|request| prompt.time(request, KEY)))?;
            report(
                &format!("{label}: {} Tab", shell.name()),
                some().map(|request| prompt.time(&half_typed(request), TAB)),
            )?;
        }
        Ok(())
    }

    /// And as many functions, which is about what a framework such as oh-my-zsh brings.
    fn many_aliases(&self, requests: &[String]) -> Result<()> {
        for shell in Shell::ALL {
            let (file, mut prompt) = (tempfile::NamedTempFile::new()?, self.prompt(shell)?);
            let define = |n| match shell {
                Shell::Fish => format!("alias a{n}='git log -n {n}'; function f{n}; true; end\n"),
                _ => format!("alias a{n}='git log -n {n}'; f{n}() {{ true; }}\n"),
            };
            fs::write(&file, (0..ALIASES).map(define).collect::<String>())?;
            prompt.run(&format!("source {}", file.path().display()))?;
            self.restart()?;
            let some = requests.iter().step_by(requests.len().div_ceil(WARM_PRESSES));
            report(
                &format!("{ALIASES} aliases and functions: {} key", shell.name()),
                some.map(|it| prompt.time(it, KEY)),
            )?;
        }
        Ok(())
    }

    pub fn large_inputs(&self, requests: &[String]) -> Result<()> {
        let joined = |some: &[String]| some.join(", and ").split(' ').take(LONG_WORDS).collect::<Vec<_>>().join(" ");
        self.through_each_interface("60 words", &requests.windows(12).step_by(9).map(joined).collect::<Vec<_>>())?;
        self.many_files(requests)?;
        self.many_lessons(requests)?;
        self.many_aliases(requests)?;
        let scratch = Scratch::new(self)?;
        tenfold::write(&scratch.home.path().join("config/recipes"))?;
        scratch.bench.restart()?;
        report(
            "ten times the recipes: ask",
            requests.iter().map(|request| scratch.bench.time(&["ask", "--", request])),
        )?;
        self.many_pages()
    }

    fn many_files(&self, requests: &[String]) -> Result<()> {
        let folder = tempfile::tempdir()?;
        (0..FILES).try_for_each(|number| fs::File::create(folder.path().join(format!("{number}.log"))).map(drop))?;
        let bench = Self { folder: folder.path().into(), ..self.clone() };
        bench.through_each_interface("200,000 files", requests)?;
        for command in ["rm -r .", "rm *.log", "find . -name '*.log' -delete"] {
            report(&format!("200,000 files: explain {command}"), (0..5).map(|_| bench.time(&["explain", command])))?;
        }
        Ok(())
    }

    fn many_lessons(&self, requests: &[String]) -> Result<()> {
        let scratch = Scratch::new(self)?;
        let lesson = |(number, request): (usize, &String)| {
            format!(
                "[[learned]]\nrequest = {}\ncommand = 'true'\n",
                toml::Value::from(format!("{request} case {number}"))
            )
        };
        let file = scratch.home.path().join("lessons.toml");
        fs::write(&file, (0..LESSONS).zip(requests.iter().cycle()).map(lesson).collect::<String>())?;
        report(
            "10,000 lessons: recipes import",
            [scratch.bench.time(&["recipes", "import", &file.to_string_lossy()])],
        )?;
        scratch.bench.repeated("recipes export", 5)?;
        scratch.bench.through_each_interface("10,000 lessons", requests)
    }

    fn many_pages(&self) -> Result<()> {
        let home = tempfile::tempdir()?;
        let (home, pages) = (home.path(), man_sources(&Host::current(Shell::Bash)));
        fs::create_dir_all(home.join("man1"))?;
        for (number, page) in (pages.len()..MAN_PAGES + SUBCOMMAND_PAGES).zip(pages.iter().cycle()) {
            let name = if number < MAN_PAGES { format!("copy{number}") } else { format!("cloud_{number}") };
            symlink(page, home.join(format!("man1/{name}.1.{}", page.extension().unwrap_or_default().display())))?;
        }
        let [index, tldr] =
            [home.join("index"), Paths::from_env()?.tldr_archive()].map(|path| path.display().to_string());
        let time = self.with("MANPATH", home.display()).time(&["reindex", &index, &tldr]);
        report("indexing 5,000 + 16,000 man pages, and tldr", [time]).map(drop)
    }
}

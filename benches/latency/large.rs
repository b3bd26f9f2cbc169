//! Large inputs: many recipes, lessons, man pages and files. Each gets a separate installation, so that the user's is left alone.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use sayso::config::Paths;
use sayso::host::{Host, Shell};
use sayso::index::build::man_sources;

use crate::{Bench, PROGRAM, report, tenfold};

const MAN_PAGES: usize = 5_000;
const SUBCOMMAND_PAGES: usize = 16_000;
const FILES: usize = 200_000;
const LESSONS: usize = 10_000;

impl Bench {
    fn time_in(&self, home: &Path, arguments: &[&str]) -> Result<Duration> {
        let started = Instant::now();
        self.command(PROGRAM).env("SAYSO_HOME", home).env("MANPATH", home.join("man")).args(arguments).output()?;
        Ok(started.elapsed())
    }

    /// The times of `requests` with this installation's index and encoder, after `prepare` has added to it.
    fn asked_after(&self, requests: &[String], prepare: impl Fn(&Path) -> Result<()>) -> Result<Vec<Duration>> {
        let (home, own) = (tempfile::tempdir()?, Paths::from_env()?);
        fs::create_dir(home.path().join("data"))?;
        for (target, name) in [(own.index(), "data/index"), (own.encoder(), "data/encoder")] {
            std::os::unix::fs::symlink(target, home.path().join(name))?;
        }
        prepare(home.path())?;
        self.time_in(home.path(), &["ask", "--no-model", "files over 5 MB"])?;
        let times = requests
            .iter()
            .map(|request| self.time_in(home.path(), &["ask", "--json", "--no-model", "--", request]))
            .collect();
        self.time_in(home.path(), &["stop"]).and(times)
    }

    pub fn large_inputs(&self, requests: &[String]) -> Result<()> {
        report(
            "sayso ask, ten times the recipes",
            self.asked_after(requests, |home| tenfold::write(&home.join("config/recipes")))?,
        );
        let teach = |home: &Path| {
            let lesson = |(number, request): (usize, &String)| {
                format!(
                    "[[learned]]\nrequest = {}\ncommand = 'true'\n",
                    toml::Value::from(format!("{request} case {number}"))
                )
            };
            fs::write(
                home.join("lessons.toml"),
                (0..LESSONS).zip(requests.iter().cycle()).map(lesson).collect::<String>(),
            )?;
            self.time_in(home, &["recipes", "import", &home.join("lessons.toml").to_string_lossy()]).map(drop)
        };
        report("sayso ask, 10,000 learned recipes", self.asked_after(requests, teach)?);

        let home = tempfile::tempdir()?;
        let (home, pages) = (home.path(), man_sources(&Host::current(Shell::Bash)));
        fs::create_dir_all(home.join("man/man1"))?;
        for (number, page) in (pages.len()..MAN_PAGES + SUBCOMMAND_PAGES).zip(pages.iter().cycle()) {
            let name = if number < MAN_PAGES { format!("copy{number}") } else { format!("cloud_{number}") };
            std::os::unix::fs::symlink(
                page,
                home.join(format!("man/man1/{name}.1.{}", page.extension().unwrap_or_default().display())),
            )?;
        }
        let own = Paths::from_env()?;
        let [index, tldr] = [home.join("index"), own.tldr_archive()].map(|path| path.display().to_string());
        report("indexing 5,000 + 16,000 man pages, and tldr", vec![self.time_in(home, &["reindex", &index, &tldr])?]);

        fs::create_dir(home.join("many"))?;
        (0..FILES).try_for_each(|number| fs::File::create(home.join(format!("many/{number}.log"))).map(drop))?;
        for line in ["rm -r FOLDER", "rm FOLDER/*.log", "find FOLDER -name '*.log' -delete"] {
            let command = line.replace("FOLDER", &home.join("many").to_string_lossy());
            report(
                &format!("200,000 files: {line}"),
                (0..5).map(|_| Ok(self.sayso(&["explain", &command])?.1)).collect::<Result<_>>()?,
            );
        }
        Ok(())
    }
}

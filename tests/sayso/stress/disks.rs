//! Disks that are full or read-only.

use std::fs;
use std::path::PathBuf;

use super::*;

const PAGE: u64 = 4096;

struct Mount(PathBuf);

impl Mount {
    fn new(arguments: &[&str], folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        assert!(Command::new("mount").args(arguments).arg(&folder).status().unwrap().success());
        Self(folder)
    }

    fn small(folder: PathBuf) -> Self {
        Self::new(&["-t", "tmpfs", "-o", "size=512k,nr_inodes=32", "none"], folder)
    }

    /// Fills the disk, but for this many pages.
    fn leave(&self, pages: u64) {
        let mut filler = fs::File::create(self.0.join("filler")).unwrap();
        std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
        filler.set_len(filler.metadata().unwrap().len() - pages * PAGE).unwrap();
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
fn learning_on_a_full_disk_says_so_and_keeps_what_was_learned() {
    in_own_namespaces(|| {
        let home = Home::new();
        let (disk, mut lessons, rounds) = (Mount::small(home.path("sayso")), Vec::new(), count(24, 240));
        for round in 0..rounds {
            disk.leave(round as u64 % 12);
            let run = teach(&home, round);
            assert!(run.status == 0 || run.stderr.contains("disk is full"), "{run:?}");
            lessons.extend((run.status == 0).then_some(round));
            expect_lessons(&home, lessons.iter().copied());
        }
        disk.leave(0);
        assert!(lessons.len() < rounds && home.ask(&nonsense(lessons[0]))["source"] == "learned");
        assert_eq!(data_files(&home, ""), ["learned.db"]);
    });
}

#[test]
fn setup_on_a_full_disk_says_so_and_keeps_the_index() {
    in_own_namespaces(|| {
        let mut home = Home::new();
        let disk = Mount::small(home.path("sayso"));
        let options: String =
            (0..200).map(|number| format!(".TP\n.B \\-\\-gem{number}\npolish gem {number}\n")).collect();
        home.write("man/man1/zorp.1", format!(".TH ZORP 1\n.SH OPTIONS\n{options}"));
        home.set("MANPATH", home.path("man"));
        home.set_up_tldr();
        let files = data_files(&home, "");
        let fails = |pages: &u64| {
            disk.leave(*pages);
            let run = home.set_up_tldr();
            assert!(run.status == 0 || run.stderr.contains("No space left"), "{run:?}");
            assert!(home.has_tldr() && data_files(&home, "") == files);
            run.status != 0
        };
        assert!((2..20).contains(&(0..20).take_while(fails).count()), "the archive fails first, and then the index");
    });
}

#[test]
fn a_full_temporary_folder_costs_no_typed_text() {
    in_own_namespaces(|| {
        for shell in SHELLS {
            let mut terminal = Terminal::with_recipes(shell);
            let disk = Mount::small(terminal.home.path("tmp"));
            ["SAYSO_RUNTIME_DIR", "TMPDIR"].into_iter().for_each(|name| terminal.home.set(name, &disk.0));
            // Before 5.1, bash writes every here-string to a file.
            let terminal = terminal.start(200, shell.pick(["", "BASH_COMPAT=50", ""]), "");
            disk.leave(0);
            let mut names: Vec<_> = (0..)
                .map(|number| disk.0.join(number.to_string()))
                .take_while(|name| fs::write(name, "").is_ok())
                .collect();
            // The helper needs a folder, a lock and a socket, and no room in them.
            for round in 0..3 {
                assert!(!request_deletion(&terminal, ["", "# "][round % 2], round)());
                assert!(terminal.home.run(&["ask", BY_RECIPE]).stderr.contains("No space left"));
                fs::remove_file(names.pop().unwrap()).unwrap();
            }
            assert!(request_deletion(&terminal, "", 3)(), "{}", terminal.screen());
            terminal.home.run(&["stop"]);
        }
    });
}

#[test]
fn a_read_only_home_answers_and_names_what_it_cannot_write() {
    in_own_namespaces(|| {
        for (shell, is_set_up) in SHELLS.into_iter().flat_map(|shell| [(shell, false), (shell, true)]) {
            let terminal = Terminal::with_recipes(shell).start(200, "", "");
            let home = &terminal.home;
            let lessons = is_set_up.then(|| teach(home, 0)).map(|_| 0);
            let _disk = Mount::new(&["--bind", "-o", "ro", home.path("").to_str().unwrap()], home.path(""));
            terminal.endpoint.reply("echo 1");
            terminal.submit(&nonsense(1), "C-g").expect_line("echo 1").enter_later().expect_row("1");
            terminal.expect_text("not learned").expect_line("").submit(BY_RECIPE, "C-g").expect_text("-size +5M");
            let complaint = teach(home, 2).stderr.to_lowercase().replace('-', "");
            assert!(complaint.contains("readonly"), "{complaint}");
            assert_eq!(home.run(&["ask", "--no-model", &nonsense(0)]).stdout.starts_with("echo 0"), is_set_up);
            expect_lessons(home, lessons);
        }
    });
}

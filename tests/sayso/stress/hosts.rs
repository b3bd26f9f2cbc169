//! One home under several host names.

use nix::unistd::sethostname;

use super::*;
use crate::helper::used;
use crate::support::{eventually, is_alive};

fn indexes(home: &Home) -> Vec<String> {
    data_files(home, "").into_iter().filter(|name| name.starts_with("index")).collect()
}

#[test]
fn each_host_gets_an_index_of_its_own_unasked() {
    in_own_namespaces(|| {
        let mut home = Home::new();
        sethostname("one").unwrap();
        home.set_up_tldr();
        let first = home.paths().index();
        let stamp = sayso::config::Stamp::of(&first);
        sethostname("two").unwrap();
        assert!(home.has_tldr() && eventually(|| indexes(&home) == ["index-one", "index-two"]));
        home.set_up_tldr();
        assert_eq!(sayso::config::Stamp::of(&first), stamp);
        std::fs::write(first, "damaged").unwrap();
        assert!(home.has_tldr());
    });
}

#[test]
fn an_index_that_bears_no_host_name_still_serves() {
    let mut home = Home::new();
    home.set_up_tldr();
    let (paths, unnamed) = (home.paths(), home.path("sayso/data/index"));
    std::fs::rename(paths.index(), &unnamed).unwrap();
    std::fs::rename(paths.tldr_archive(), home.path("away")).unwrap();
    assert!(home.has_tldr() && home.status()["index"]["tldr_pages"] == 1);
    std::fs::rename(home.path("away"), paths.tldr_archive()).unwrap();
    std::fs::write(unnamed, "damaged").unwrap();
    assert!(eventually(|| home.has_tldr()) && paths.index().exists());
}

#[test]
fn a_host_whose_name_changes_keeps_its_pages_and_piles_nothing_up() {
    in_own_namespaces(|| {
        let mut home = Home::new();
        home.set_up_tldr();
        let mut pids = Vec::new();
        for number in 0..count(6, 30) {
            pids.push(used(&home));
            sethostname(format!("laptop-{number}")).unwrap();
            assert!(home.has_tldr());
            if number % 2 == 1 {
                home.set_up_tldr();
            }
        }
        assert!(eventually(|| !pids.iter().copied().any(is_alive)));
        assert!(indexes(&home).len() <= 4 && home.paths().index().exists(), "{:?}", indexes(&home));
    });
}

//! Real processes that race, are killed, run out of disk or meet a damaged index.

use std::{
    fs,
    io::{BufRead, BufReader},
    ops::Bound,
    process::Stdio,
    thread,
    time::Instant,
};

use fastrand::Rng;
use redb::{StorageBackend, backends::FileBackend};
use serde_json::Value;

use crate::{
    fixture::{Claude, Home, seeds},
    generate::grow,
};

const QUERIES: [&[&str]; 3] =
    [&["search", "\"is not\" e", "--hits", "-n", "40"], &["by-file", "f1.rs"], &["files", "s1"]];

fn results(home: &Home, flags: &[&str]) -> Vec<Value> {
    QUERIES.iter().map(|query| home.json(&[query, flags].concat())["results"].take()).collect()
}

fn busy_home(rng: &mut Rng) -> (Home, Vec<Value>) {
    let home = Home::new();
    for n in 0..8 {
        home.save(&grow(rng, Claude::new(&format!("s{n}")), 60));
    }
    let expected = results(&home, &["--no-index"]);
    assert!(expected.iter().all(|results| !results[0].is_null()));
    (home, expected)
}

#[test]
fn readers_are_right_beside_writers() {
    let (home, expected) = busy_home(&mut Rng::with_seed(1));
    thread::scope(|scope| {
        for command in [&["build", "--full"][..], &["compact"], &["clear"]] {
            scope.spawn(|| seeds(4).for_each(|_| drop(home.json(command))));
        }
        for _ in 0..20 {
            scope.spawn(|| seeds(1).for_each(|_| assert_eq!(results(&home, &[]), expected)));
        }
    });
}

#[test]
fn a_query_never_waits_for_a_writer_and_a_build_says_that_it_does() {
    let home = Home::new();
    home.json(&["build"]);
    let lock = fs::File::open(home.path("state/index/sidx.lock")).unwrap();
    lock.lock().unwrap();
    home.save(&Claude::new("s").bash("make", &"compiling\n".repeat(50_000)));
    assert_eq!(home.json(&["search", "compiling"])["coverage"]["scanned"], 1);
    assert_eq!(home.json(&["status"])["state"], "backfilling");
    let mut build =
        home.command(&["build"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(build.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(said.contains("waiting"), "{said}");
    lock.unlock().unwrap();
    assert!(build.wait().unwrap().success());
    assert_eq!(home.json(&["search", "compiling"])["coverage"]["indexed"], 1);
}

#[test]
fn a_query_scans_while_a_stopped_writer_holds_the_header() {
    let home = Home::new();
    home.save(&Claude::new("s").prompt("zebra"));
    home.build_settled();
    let file = fs::File::options().read(true).write(true).open(home.index_file()).unwrap();
    let writer = FileBackend::new(file);
    writer.lock_range(Bound::Included(0), Bound::Included(0)).unwrap();
    for query in [&["search", "zebra"][..], &["search", "zebra", "--no-refresh"]] {
        let answer = home.json(query);
        assert_eq!(answer["results"][0]["session_id"], "s");
        assert_eq!(answer["coverage"]["scanned"], 1);
        assert!(answer["coverage"]["degraded"].to_string().contains("stopped or slow"), "{answer}");
    }
    writer.close().unwrap();
    let coverage = home.json(&["search", "zebra"])["coverage"].take();
    assert!(coverage["indexed"] == 1 && coverage["degraded"].is_null(), "{coverage}");
}

#[test]
fn a_writer_can_be_killed_at_any_moment() {
    let rng = &mut Rng::with_seed(2);
    let (home, _) = busy_home(rng);
    let start = Instant::now();
    home.json(&["build"]);
    let usual = start.elapsed();
    for round in seeds(10) {
        home.save(&grow(rng, Claude::new(&format!("s{}", round % 8)), 60));
        if round % 5 == 4 {
            home.json(&["clear"]);
        }
        let command =
            rng.choice([&["build"][..], &["build"], &["build", "--full"], &["compact"]]).unwrap();
        let mut writer =
            home.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(usual.mul_f32(rng.f32()));
        writer.kill().and_then(|()| writer.wait()).unwrap();
        assert_eq!(results(&home, &[]), results(&home, &["--no-index"]), "round {round}");
        assert_eq!(home.json(&["status"])["state"], "ready", "round {round}");
    }
}

#[test]
fn a_flipped_byte_never_changes_an_answer() {
    let rng = &mut Rng::with_seed(3);
    let (home, expected) = busy_home(rng);
    home.json(&["build"]);
    let intact = fs::read(home.index_file()).unwrap();
    let used: Vec<_> = intact
        .chunks(4096)
        .enumerate()
        .filter(|(_, page)| page.iter().any(|&byte| byte != 0))
        .map(|(n, _)| n * 4096)
        .collect();
    for round in seeds(25) {
        // redb's own structure is at the starts of pages, and is what it trusts blindly.
        let reach = *rng.choice(&[24, 320, 4096]).unwrap();
        let at = rng.choice(&used).unwrap() + rng.usize(..reach);
        let mut damaged = intact.clone();
        damaged[at] ^= rng.u8(1..);
        fs::write(home.index_file(), damaged).unwrap();
        assert_eq!(results(&home, &[]), expected, "round {round}, byte {at}");
    }
}

#[test]
fn a_damaged_index_is_reported_and_then_rebuilt() {
    let (home, expected) = busy_home(&mut Rng::with_seed(4));
    assert_eq!(home.json(&["status"])["state"], "degraded");
    let bystander = home.write("state/index/index-v00.redb", "not ours");
    home.json(&["build"]);
    let intact = fs::read(home.index_file()).unwrap();
    let outdated = home.write("state/index/index-v0.redb", &intact);
    for damaged in [&intact[..intact.len() / 2], &[], &[0xAB; 9000]] {
        fs::write(home.index_file(), damaged).unwrap();
        let status = home.json(&["status"]);
        assert!(
            status["state"] == "degraded" && status["reason"].as_str().unwrap().contains("damaged"),
            "{status}"
        );
        assert_eq!(results(&home, &[]), expected);
        assert_eq!(home.json(&["status"])["state"], "ready");
    }
    home.json(&["clear"]);
    assert_eq!(
        [outdated.exists(), home.index_file().exists(), bystander.exists()],
        [false, false, true]
    );
}

#[test]
fn a_file_that_is_not_ours_is_never_changed() {
    let (home, expected) = busy_home(&mut Rng::with_seed(5));
    let check = || {
        let before = fs::read(home.index_file()).unwrap();
        assert_eq!(results(&home, &[]), expected);
        assert!(home.json(&["status"])["reason"].as_str().unwrap().contains("not a sidx index"));
        assert_eq!(
            [&["build"][..], &["build", "--full"], &["clear"]]
                .map(|command| home.run(command).status),
            [2; 3]
        );
        assert!(fs::read(home.index_file()).unwrap() == before);
        fs::remove_file(home.index_file()).unwrap();
    };
    home.write("state/index/index-v2.redb", "someone's notes");
    check();

    // Another program's database, even in a folder that is ours.
    home.json(&["build"]);
    home.json(&["clear"]);
    let database = redb::Database::create(home.index_file()).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction
        .open_table(redb::TableDefinition::<u8, u8>::new("theirs"))
        .unwrap()
        .insert(1, 2)
        .unwrap();
    transaction.commit().unwrap();
    drop(database);
    check();
}

#[test]
fn an_index_that_cannot_be_written_costs_only_time() {
    let (home, expected) = busy_home(&mut Rng::with_seed(6));
    home.write("file", "");
    assert_eq!(results(&home, &["--index", "file/index"]), expected);
    assert_eq!(home.json(&["status", "--index", "file/index"])["state"], "degraded");
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing_and_the_build_resumes() {
    use crate::fixture::Ran;
    let rng = &mut Rng::with_seed(7);
    let (home, _) = busy_home(rng);
    let cramped = |blocks: u64, args: &[&str]| {
        Ran::from(home.cramped(blocks).arg("--json").args(args).output().unwrap())
    };
    for blocks in [8, 100, 8] {
        let id = format!("big{}", rng.u32(..));
        home.save(&grow(rng, Claude::new(&id), 600));
        let build = cramped(blocks, &["build"]);
        assert!(build.status == 2 && build.stderr.contains("cannot update the index"), "{build:?}");
        let expected = results(&home, &["--no-index"]);
        assert_eq!(cramped(blocks, QUERIES[0]).json()["results"], expected[0]);
        home.json(&["build"]);
        assert_eq!(results(&home, &["--no-refresh"]), expected);
    }
}

//! After any changes, an index that followed them answers as a fresh one does, and as a scan.

use std::{fs, path::PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};
use sidx_query::{AccessesQuery, FileQuery, Index, ListQuery, LogQuery, Search, Syntax};

use crate::{
    fixture::{Claude, Home, SAMPLES, append, files_in, seeds},
    oracle::text,
};

/// The results of every kind of query.
pub(crate) fn answers(index: &Index) -> Value {
    let sessions = index.list(ListQuery::default().limit(0)).unwrap();
    let files = sessions.results.iter().map(|session| {
        let mut query = AccessesQuery::from(&session.session_id);
        query.failed = true;
        json!(index.files(query).unwrap().results)
    });
    let searches = [
        Search::new("a"),
        Search::new("auth db"),
        Search::new("\"is not\""),
        Search::new(r"\d{3}\w*e").syntax(Syntax::Regex),
        Search::new("=>"),
    ];
    let found = searches
        .into_iter()
        .flat_map(|search| [false, true].map(|hits| (search.clone(), hits)))
        .map(|(mut search, hits)| {
            search.hits = hits;
            index.search(search.limit(8)).unwrap().results
        });
    let stats = index.stats(sidx_query::StatsQuery::default()).unwrap();
    json!({
        "files": files.collect::<Vec<_>>(),
        "list": sessions.results,
        "skipped": sessions.coverage.lines_skipped,
        "search": found.collect::<Vec<_>>(),
        "by-file": index.by_file(FileQuery::new(".rs")).unwrap().page.results,
        "log": index.log(LogQuery::new("/app/f1.rs")).unwrap().results,
        "stats": [json!(stats.prompts), json!(stats.files), json!(stats.tools)],
    })
}

pub(crate) fn grow(rng: &mut Rng, mut session: Claude, n_steps: usize) -> Claude {
    for _ in 0..n_steps {
        let (path, call) = (format!("f{}.rs", rng.u8(..3)), format!("slow-{}", rng.u8(..2)));
        session = match rng.u8(..8) {
            0 | 1 => session.prompt(&text(rng)),
            2 => session.reply(&text(rng)),
            3 => session.edit(&path, &text(rng), &text(rng)),
            4 => session.bash(&format!("cat {path}"), &text(rng)),
            5 => session.call(&call, "Write", json!({"file_path": path, "content": text(rng)})),
            6 => session.result(&call, &text(rng), rng.bool()),
            _ => session.raw(json!({"type": "ai-title", "aiTitle": text(rng)})),
        };
    }
    session
}

/// A file, with the bytes that it will have once its writer is done.
struct Growing {
    path: PathBuf,
    whole: Vec<u8>,
    written: usize,
}

fn new_file(rng: &mut Rng, home: &Home, step: usize, known: &mut Vec<Claude>) -> Growing {
    let (id, elder) = (format!("s{step}"), rng.choice(&*known).cloned());
    let samples: Vec<_> = files_in(SAMPLES.as_ref())
        .into_iter()
        .filter(|path| !path.starts_with(format!("{SAMPLES}/claude")) && path.extension().is_some())
        .collect();
    let session = match (rng.u8(..5), elder) {
        (0, Some(elder)) => elder.fork(&id).on_day(rng.i64(1..9)),
        (1, Some(elder)) => Claude::child(&id, &elder.id),
        (2, _) => {
            let sample = rng.choice(&samples).unwrap();
            let path = home.write(
                &format!(".claude/projects/{id}/{}", sample.file_name().unwrap().display()),
                "",
            );
            return Growing { path, whole: fs::read(sample).unwrap(), written: 0 };
        }
        _ => Claude::new(&id).on_day(rng.i64(1..9)),
    };
    let session = grow(rng, session, 10);
    let whole = session
        .text()
        .replacen('\n', rng.choice(["\n", "", "\r\n", "\n{torn\n"]).unwrap(), 2)
        .into_bytes();
    let path =
        home.write(&format!(".claude/projects/p{}/{}", rng.u8(..2), session.file_name()), "");
    known.extend((session.envelope["isSidechain"] != true).then_some(session));
    Growing { path, whole, written: 0 }
}

#[test]
fn every_query_equals_that_of_a_fresh_build_and_of_a_scan() {
    for seed in seeds(3) {
        let (rng, home) = (&mut Rng::with_seed(seed), Home::new());
        let (long_lived, mut files, mut known) = (home.index(), Vec::<Growing>::new(), Vec::new());
        for step in 0..70 {
            let at = rng.usize(..files.len().max(1));
            match (rng.u8(..16), files.get_mut(at)) {
                (_, None) | (0..3, _) => files.push(new_file(rng, &home, step, &mut known)),
                (3, Some(file)) => {
                    file.whole =
                        grow(rng, Claude::new("anew").on_day(step as i64), 6).text().into_bytes();
                    file.written = rng.usize(..=file.whole.len());
                    fs::write(&file.path, &file.whole[..file.written]).unwrap();
                }
                (4, Some(file)) => {
                    file.whole = file
                        .whole
                        .iter()
                        .map(|&byte| if byte == b'7' { b'3' } else { byte })
                        .collect();
                    fs::write(&file.path, &file.whole[..file.written]).unwrap();
                }
                (5, Some(file)) => {
                    let moved = home.write(
                        &format!(
                            ".claude/projects/m{step}/{}",
                            file.path.file_name().unwrap().display()
                        ),
                        "",
                    );
                    fs::rename(std::mem::replace(&mut file.path, moved), &file.path).unwrap();
                }
                (6, _) => fs::remove_file(files.swap_remove(at).path).unwrap(),
                (7, _) => drop(home.index().compact(|_| {}).unwrap()),
                _ => {}
            }
            // Appends are cut at any byte.
            for file in &mut files {
                let end = rng.usize(file.written..=file.written + 1500).min(file.whole.len());
                append(&file.path, &file.whole[std::mem::replace(&mut file.written, end)..end]);
            }
            if rng.bool() {
                home.index().build(|_| {}).unwrap();
            }
            long_lived.list(ListQuery::default()).unwrap();
            if step % 7 == 6 {
                let scanned = answers(&home.builder().no_index().open().unwrap());
                assert_eq!(answers(&long_lived), scanned, "seed {seed}, step {step}");
                assert_eq!(answers(&home.index()), scanned, "seed {seed}, step {step}");
                let fresh =
                    home.builder().index_dir(home.path(&format!("fresh{step}"))).open().unwrap();
                assert_eq!(answers(&fresh), scanned, "seed {seed}, step {step}");
            }
        }
    }
}

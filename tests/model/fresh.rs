//! After any changes, an index that followed them answers as a fresh one does, and as a scan.

use std::{fs, mem, path::PathBuf};

use fastrand::Rng;
use proptest::{prelude::*, sample::Index as Pick};
use sidx_query::{Index, ListQuery};
use sidx_store::Limits;

use crate::{
    answers::answers,
    fixture::{Claude, Home, SAMPLES, append, check_cases, files_in},
    generate::{grow, rng},
};

#[derive(Clone, Debug)]
enum Step {
    /// Starts an empty file, which is to hold this.
    Create(Content, Rng),
    /// Every file's writer goes on by this many bytes, so that lines are cut anywhere.
    Append(usize),
    Change(Pick, Change),
    Build,
    Compact,
    /// The long-lived handle catches up.
    Query,
    Check,
}

#[derive(Clone, Debug)]
enum Content {
    Session,
    ForkOf(Pick),
    ChildOf(Pick),
    /// The sample of another agent than Claude Code.
    Sample(Pick),
}

#[derive(Clone, Debug)]
enum Change {
    /// Another session takes the file's place.
    Replace(Rng),
    /// Some bytes change, and the length does not.
    Alter,
    Move,
    Delete,
}

fn step() -> impl Strategy<Value = Step> {
    let content = prop_oneof![
        2 => Just(Content::Session),
        1 => any::<Pick>().prop_map(Content::ForkOf),
        1 => any::<Pick>().prop_map(Content::ChildOf),
        1 => any::<Pick>().prop_map(Content::Sample),
    ];
    let change = prop_oneof![
        Just(Change::Delete),
        Just(Change::Move),
        Just(Change::Alter),
        rng().prop_map(Change::Replace),
    ];
    prop_oneof![
        4 => Just(Step::Query),
        4 => Just(Step::Build),
        8 => (1..1500_usize).prop_map(Step::Append),
        2 => (1..20_000_usize).prop_map(Step::Append),
        4 => (content, rng()).prop_map(|(content, rng)| Step::Create(content, rng)),
        4 => (any::<Pick>(), change).prop_map(|(file, change)| Step::Change(file, change)),
        1 => Just(Step::Compact),
        1 => Just(Step::Check),
    ]
}

/// A file, with the bytes that it will have once its writer is done.
struct Growing {
    path: PathBuf,
    whole: Vec<u8>,
    written: usize,
}

struct World {
    home: Home,
    long_lived: Index,
    files: Vec<Growing>,
    /// The sessions that can be forked, or have children.
    elders: Vec<Claude>,
    /// Makes names that are new.
    n_steps: usize,
}

impl World {
    fn new() -> Self {
        let home = Home::new();
        let long_lived = home.builder().mmap().open().unwrap();
        Self { home, long_lived, files: Vec::new(), elders: Vec::new(), n_steps: 0 }
    }

    fn apply(&mut self, step: Step) {
        self.n_steps += 1;
        match step {
            Step::Create(content, mut rng) => {
                let (name, whole) = self.compose(content, &mut rng);
                let path = self.home.write(&format!(".claude/projects/{name}"), "");
                self.files.push(Growing { path, whole, written: 0 });
            }
            Step::Append(n_bytes) => {
                for Growing { path, whole, written } in &mut self.files {
                    let end = whole.len().min(*written + n_bytes);
                    append(path, &whole[mem::replace(written, end)..end]);
                }
            }
            Step::Change(..) if self.files.is_empty() => {}
            Step::Change(file, change) => self.change(file.index(self.files.len()), change),
            Step::Build => drop(self.home.index().build(|_| {}).unwrap()),
            Step::Compact => drop(self.home.index().compact(|_| {}).unwrap()),
            Step::Query => drop(self.long_lived.list(ListQuery::default()).unwrap()),
            Step::Check => self.check(),
        }
    }

    /// The name and the bytes of a new file.
    fn compose(&mut self, content: Content, rng: &mut Rng) -> (String, Vec<u8>) {
        let (id, day) = (format!("s{}", self.n_steps), rng.i64(1..9));
        let session = match (content, &self.elders[..]) {
            (Content::Sample(sample), _) => {
                let mut samples = files_in(SAMPLES.as_ref());
                samples.retain(|path| {
                    !path.starts_with(format!("{SAMPLES}/claude")) && path.extension().is_some()
                });
                let sample = sample.get(&samples);
                let name = format!("{id}/{}", sample.file_name().unwrap().display());
                return (name, fs::read(sample).unwrap());
            }
            (Content::Session, _) | (_, []) => Claude::new(&id),
            (Content::ForkOf(elder), elders) => elder.get(elders).fork(&id),
            (Content::ChildOf(elder), elders) => Claude::child(&id, &elder.get(elders).id),
        };
        let n_steps = rng.usize(5..30);
        let session = grow(rng, session.on_day(day), n_steps);
        let line_end = rng.choice(["\n", "", "\r\n", "\n{torn\n"]).unwrap();
        let text = session.text().replacen('\n', line_end, 2);
        let name = format!("p{}/{}", rng.u8(..2), session.file_name());
        self.elders.extend((session.envelope["isSidechain"] != true).then_some(session));
        (name, text.into_bytes())
    }

    fn change(&mut self, at: usize, change: Change) {
        let Growing { path, whole, written } = &mut self.files[at];
        match change {
            Change::Replace(mut rng) => {
                let session = Claude::new("anew").on_day(self.n_steps as i64);
                *whole = grow(&mut rng, session, 6).text().into_bytes();
                *written = rng.usize(..=whole.len());
                fs::write(path, &whole[..*written]).unwrap();
            }
            Change::Alter => {
                whole.iter_mut().filter(|byte| **byte == b'7').for_each(|byte| *byte = b'3');
                fs::write(path, &whole[..*written]).unwrap();
            }
            Change::Move => {
                let name = path.file_name().unwrap().display();
                let moved =
                    self.home.write(&format!(".claude/projects/m{}/{name}", self.n_steps), "");
                fs::rename(&path, &moved).unwrap();
                *path = moved;
            }
            Change::Delete => fs::remove_file(self.files.swap_remove(at).path).unwrap(),
        }
    }

    fn check(&self) {
        let scanned = answers(&self.home.builder().no_index().open().unwrap());
        let fresh =
            self.home.builder().index_dir(self.home.path(&format!("fresh{}", self.n_steps)));
        assert_eq!(answers(&self.long_lived), scanned, "the long-lived handle");
        assert_eq!(answers(&self.home.index()), scanned, "a new handle");
        assert_eq!(answers(&fresh.open().unwrap()), scanned, "a new index");
    }

    /// The binary has the usual limits, so what it scans is not cut up as this index is.
    fn check_against_usual_limits(&self) {
        self.home.index().build(|_| {}).unwrap();
        let sessions = self.long_lived.list(ListQuery::default().limit(1)).unwrap().results;
        let of_session = sessions.iter().map(|session| vec!["turns", &session.session_id]);
        let of_all = [vec!["list"], vec!["search", "e", "--hits"], vec!["by-file", ".rs"]];
        for query in of_all.into_iter().chain(of_session) {
            let [stored, scanned] = ["--no-refresh", "--no-index"]
                .map(|flag| self.home.json(&[&query[..], &[flag]].concat())["results"].take());
            assert_eq!(stored, scanned, "{query:?}");
        }
    }
}

#[test]
fn every_query_equals_that_of_a_fresh_build_and_of_a_scan() {
    Limits::shrink_for_tests();
    check_cases(8, prop::collection::vec(step(), 1..100), |steps| {
        let mut world = World::new();
        steps.into_iter().chain([Step::Check]).for_each(|step| world.apply(step));
        world.check_against_usual_limits();
    });
}

//! While sessions grow, fork and go, and builds are stopped at any moment, `search` and `by-file`
//! give exactly what a naive scan does.

use std::{process::Stdio, sync::mpsc, thread, time::Duration};

use fastrand::Rng;
use proptest::{prelude::*, sample::Index as Pick};
use sidx_query::{CancelToken, Error, Index};
use sidx_store::Limits;

use crate::{
    fixture::{Home, check_cases},
    generate::rng,
    naive::World,
};

#[derive(Clone, Debug)]
enum Step {
    /// Adds this many messages and tool uses.
    Write(Target, usize, Rng),
    Delete(Pick),
    Upkeep(Upkeep, Ending),
    Check(Rng),
}

#[derive(Clone, Debug)]
enum Target {
    New,
    Existing(Pick),
    ForkOf(Pick),
}

#[derive(Clone, Copy, Debug)]
enum Upkeep {
    Build,
    Rebuild,
    Compact,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Finished,
    /// Cancelled this long after it starts to read. Commits are small here, so that can leave a
    /// file half indexed.
    CancelledAfter(Duration),
    /// Run by the binary, which is killed this long after it starts.
    KilledAfter(Duration),
}

fn step() -> impl Strategy<Value = Step> {
    let target = prop_oneof![
        Just(Target::New),
        any::<Pick>().prop_map(Target::Existing),
        any::<Pick>().prop_map(Target::ForkOf),
    ];
    let upkeep = prop_oneof![
        4 => Just(Upkeep::Build),
        1 => Just(Upkeep::Rebuild),
        1 => Just(Upkeep::Compact),
    ];
    let delay = |most: u64| (0..most).prop_map(Duration::from_millis);
    let ending = prop_oneof![
        1 => Just(Ending::Finished),
        3 => delay(25).prop_map(Ending::CancelledAfter),
        2 => delay(120).prop_map(Ending::KilledAfter),
    ];
    prop_oneof![
        2 => rng().prop_map(Step::Check),
        8 => (target, 1..40_usize, rng()).prop_map(|(target, n, rng)| Step::Write(target, n, rng)),
        1 => any::<Pick>().prop_map(Step::Delete),
        6 => (upkeep, ending).prop_map(|(upkeep, ending)| Step::Upkeep(upkeep, ending)),
    ]
}

impl Upkeep {
    fn run(self, home: &Home, ending: Ending) {
        match ending {
            Ending::Finished => self.call(&home.index(), || {}).unwrap(),
            Ending::CancelledAfter(delay) => self.cancel_after(&home.index(), delay),
            Ending::KilledAfter(delay) => self.kill_after(home, delay),
        }
        // A query would mend damage, and so hide it.
        let reason = home.index().status().unwrap().reason.unwrap_or_default();
        assert!(!reason.contains("damaged"), "{reason}");
    }

    fn call(self, index: &Index, on_progress: impl Fn()) -> Result<(), Error> {
        let progress = |_| on_progress();
        match self {
            Self::Build => index.build(progress),
            Self::Rebuild => index.rebuild(progress),
            Self::Compact => index.compact(progress),
        }
        .map(drop)
    }

    fn cancel_after(self, index: &Index, delay: Duration) {
        let (token, (sender, progress)) = (CancelToken::default(), mpsc::channel());
        let index = index.with_cancel(&token);
        let writer = thread::spawn(move || self.call(&index, || _ = sender.send(())));
        if progress.recv().is_ok() {
            thread::sleep(delay);
            token.cancel();
        }
        let outcome = writer.join().unwrap();
        assert!(matches!(outcome, Ok(()) | Err(Error::Cancelled)), "{outcome:?}");
    }

    fn kill_after(self, home: &Home, delay: Duration) {
        let mut command = home.command(match self {
            Self::Build => &["build"],
            Self::Rebuild => &["build", "--full"],
            Self::Compact => &["compact"],
        });
        let mut writer = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(delay);
        writer.kill().and_then(|()| writer.wait()).unwrap();
    }
}

/// Each step has a day of its own, which also names any session that it starts.
fn apply(world: &mut World, step: Step, day: i64) {
    let (ids, new) = (world.ids(), format!("s{day}"));
    match step {
        Step::Write(target, n_steps, mut rng) => {
            let id = match (target, &ids[..]) {
                (Target::New, _) | (_, []) => &new,
                (Target::Existing(session), ids) => session.get(ids),
                (Target::ForkOf(origin), ids) => {
                    world.fork(origin.get::<String>(ids), &new);
                    &new
                }
            };
            world.extend(id, day, n_steps, &mut rng);
        }
        Step::Upkeep(upkeep, ending) => upkeep.run(&world.home, ending),
        Step::Delete(_) | Step::Check(_) if ids.is_empty() => {}
        Step::Delete(session) => world.delete(session.get::<String>(&ids)),
        Step::Check(mut rng) => {
            let index = world.home.index();
            world.check_search(&index, 12, &mut rng);
            world.check_by_file(&index, 4, &mut rng);
        }
    }
}

#[test]
fn search_and_by_file_equal_a_naive_scan() {
    Limits::shrink_for_tests();
    check_cases(8, (prop::collection::vec(step(), 1..40), rng()), |(steps, rng)| {
        let mut world = World::new();
        for (day, step) in (1..).zip(steps.into_iter().chain([Step::Check(rng)])) {
            apply(&mut world, step, day);
        }
    });
}

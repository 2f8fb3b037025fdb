//! On generated transcripts, `search` and `by-file` give exactly what a naive scan does.

use fastrand::Rng;

use crate::{fixture::check_cases, generate::rng, naive::World};

/// Sessions in several segments, and some that are not yet in the index.
fn world(rng: &mut Rng) -> World {
    let mut world = World::new();
    for n in 0..14 {
        world.extend(&format!("s{n}"), rng.i64(1..4), rng.usize(1..25), rng);
        if n % 5 == 0 {
            world.home.index().build(|_| {}).unwrap();
        }
    }
    world
}

#[test]
fn search_equals_a_naive_scan() {
    check_cases(4, rng(), |mut rng| {
        let world = world(&mut rng);
        world.check_search(&world.home.index(), 150, &mut rng);
    });
}

#[test]
fn by_file_equals_a_naive_scan() {
    check_cases(3, rng(), |mut rng| {
        let world = world(&mut rng);
        world.check_by_file(&world.home.index(), 100, &mut rng);
    });
}

//! Reading a transcript on from a checkpoint shows what reading it from its start does.

use sidx_query::ShowQuery;
use sidx_store::Limits;

use crate::{
    fixture::{CLAUDE, Claude, Home, check_cases},
    generate::{grow, rng},
};

#[test]
fn the_pages_of_a_session_add_up_to_the_whole() {
    Limits::shrink_for_tests();
    check_cases(4, (1..150_usize, rng()), |(n_steps, mut rng)| {
        let home = Home::new();
        let text = grow(&mut rng, Claude::new("s").prompt("hello"), n_steps).text();
        // A page does not read on in case a second result contradicts the first.
        let text = text.replace(r#""is_error":true"#, r#""is_error":false"#);
        home.write(&format!("{CLAUDE}/s.jsonl"), text);
        let (index, query) = (home.index(), ShowQuery::from("s"));
        let whole = index.show(query.clone().limit(0)).unwrap().results;

        let mut next = Some(query.clone().limit(4));
        for expected in whole.chunks(4) {
            let page = index.show(next.unwrap()).unwrap();
            assert_eq!(page.results, expected);
            next = page.next.map(|cursor| query.clone().limit(4).cursor(cursor));
        }
        assert_eq!(next, None);
    });
}

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::{Terminal, backend::TestBackend};
use sidx_query::{Agent, Kind, Progress, SessionKey};

use super::{
    draw,
    fetch::{Item, Listing, Message, Preview, Reason},
    state::{Choice, State},
};
use crate::output::Places;

fn item(id: &str, title: &str, snippet: &str) -> Item {
    let at = snippet.find("retry").unwrap();
    let (event, matches) =
        ("9c41e7:03b2a6d1f54e".parse().unwrap(), std::iter::once(at..at + 5).collect());
    let missing = Vec::from_iter((!snippet.contains("gateway")).then(|| "gateway".to_owned()));
    let reason = Reason::Match {
        event,
        turn: 0,
        kind: Kind::Prompt,
        snippet: snippet.to_owned(),
        matches,
        missing,
        answer: None,
    };
    let time = "2026-03-09T12:00:00Z".parse().ok();
    Item {
        key: SessionKey::new(Agent::Claude, None, id),
        title: Some(title.to_owned()),
        cwd: Some("/srv/shop".to_owned()),
        time,
        reason,
    }
}

fn typed(text: &str) -> State {
    let mut state = State::with(Default::default(), Places::new("/".as_ref()), true);
    state.insert(text);
    state
}

fn answer(state: &mut State) {
    let items = vec![
        item(
            "3f2a9c10",
            "Retry timed-out charges",
            "Checkout fails whenever the gateway times out.\nCan we retry the charge?",
        ),
        item(
            "019cdd31",
            "領収書を二重に送らないようにする、とても長い題名がここに続きます",
            "charged twice after a retry \u{1b}[2J",
        ),
    ];
    let events = vec![
        ("prompt".to_owned(), None),
        ("Read".to_owned(), Some("/srv/shop/src/main.rs".to_owned())),
    ];
    let files = vec![("/srv/shop/src/retry.rs".to_owned(), true), ("/etc/hosts".to_owned(), false)];
    let preview = Preview { of: items[0].clone(), events, files, deeds: String::new() };
    state.receive(Message::Items {
        query: state.query.clone(),
        answer: Ok(Listing { items, ..Listing::default() }),
    });
    state.receive(Message::Preview(Box::new(preview)));
}

fn screen(state: &State, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw::screen(frame, state)).unwrap();
    terminal.backend().to_string()
}

#[test]
fn screens() {
    let mut state = typed("retry");
    state.receive(Message::Progress(Progress::Reading { done: 2, total: 5 }));
    answer(&mut state);
    insta::assert_snapshot!("partial_narrow", screen(&state, 80, 22));
    state.receive(Message::CaughtUp);
    insta::assert_snapshot!("wide", screen(&state, 140, 12));
    for (width, height) in [(1, 1), (9, 3), (30, 2)] {
        assert_eq!(screen(&state, width, height).lines().count(), usize::from(height));
    }
    state.press(KeyEvent::from(KeyCode::Tab));
    state.receive(Message::Items { query: state.query.clone(), answer: Ok(Default::default()) });
    insta::assert_snapshot!("no_such_file", screen(&state, 80, 5));
}

#[test]
fn enter_waits_for_the_answer_to_all_that_was_typed() {
    let mut state = typed("retr");
    answer(&mut state);
    let stale = state.query.clone();
    [KeyCode::Char('y'), KeyCode::Enter].into_iter().for_each(|key| state.press(key.into()));
    state.receive(Message::Items { query: stale, answer: Ok(Default::default()) });
    assert_eq!(state.take_choice(), None);
    answer(&mut state);
    assert_eq!(state.take_choice(), Some(Choice::Resume(state.listing.items[0].clone())));
}

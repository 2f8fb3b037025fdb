//! Turns a story's turn into the model's answers, in the terms of one agent's tools.

use std::{collections::VecDeque, path::Path};

use super::{
    drivers::Driver,
    model::{Move, Script},
    story::{Act, Ending, SUMMARY, Step, Turn},
};

pub(super) fn script(turn: &Turn, driver: &dyn Driver, project: &Path) -> Script {
    let mut script = Script { summary: Some(driver.summary(SUMMARY)), ..Script::default() };
    script.moves = moves(&turn.steps, driver, project, &mut script);
    if turn.compacts
        && let Some(Move::Call(first)) = script.moves.pop_front()
    {
        script.moves.push_front(Move::CallAt(first, driver.full_context()));
    }
    script.moves.extend(match turn.ending {
        Ending::Reply(text) => Some(Move::Say(text)),
        Ending::CancelModel => Some(Move::Stall),
        Ending::CancelCommand(_) => None,
    });
    script
}

/// The calls that take `steps`. Those of sub-agents go into `script`.
fn moves(
    steps: &[Step],
    driver: &dyn Driver,
    project: &Path,
    script: &mut Script,
) -> VecDeque<Move> {
    let mut own = VecDeque::new();
    for Step { act, .. } in steps {
        own.extend(driver.calls(act, project).into_iter().map(Move::Call));
        if let Act::Delegate { task, steps, report } = act {
            let mut delegated = moves(steps, driver, project, script);
            delegated.push_back(driver.report(report).map_or(Move::Say(report), Move::Call));
            script.delegated.push((task, delegated));
        }
    }
    own
}

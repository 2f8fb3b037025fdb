//! The stories that each agent is taken through.

use clap::ValueEnum;
use strum::Display;

use super::story::{
    Act, DENIED_PATH, Ending, Fate, Feature, Opening, SEED_PATH, SEED_TEXT, Step, Story, Turn,
};

#[derive(Clone, Copy, Display, ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Scenario {
    Write,
    Edit,
    Fail,
    Deny,
    Cancel,
    Interrupt,
    Compact,
    Resume,
    Fork,
    SubAgent,
    Mcp,
}

const SHOPPING_REPLY: &str = "The list has quinces on it now.";

impl Scenario {
    pub(super) fn story(self) -> Story {
        let (needs, turns) = match self {
            Self::Write => (None, write()),
            Self::Edit => (None, edit()),
            Self::Fail => (None, fail()),
            Self::Deny => (None, deny()),
            Self::Cancel => (None, cancel()),
            Self::Interrupt => (None, interrupt()),
            Self::Compact => (None, compact()),
            Self::Resume => (Some(Feature::Resume), vec![shopping(), menu(Opening::Resume)]),
            Self::Fork => (Some(Feature::Fork), vec![shopping(), menu(Opening::Fork)]),
            Self::SubAgent => (Some(Feature::SubAgent), sub_agent()),
            Self::Mcp => (Some(Feature::Mcp), mcp()),
        };
        Story { needs, turns }
    }
}

/// The turn that ends every story, once its session has been deleted and restored.
pub(super) fn epilogue() -> Turn {
    let steps = vec![done(Act::Write { path: "receipt.txt", text: "paid in doubloons" })];
    let turn = turn("File the receipt.", steps, "The receipt is in the drawer.");
    Turn { opening: Opening::Resume, ..turn }
}

fn write() -> Vec<Turn> {
    let mut turn = shopping();
    let command = "echo 'a jar of capers' > shelf.txt";
    turn.steps.push(done(Act::Shell { command, path: "shelf.txt", text: "a jar of capers" }));
    vec![turn]
}

fn edit() -> Vec<Turn> {
    let edit = Act::Edit { path: SEED_PATH, old: SEED_TEXT, new: "one spoon of turmeric" };
    let steps = vec![done(Act::Read { path: SEED_PATH }), done(edit)];
    vec![turn("Make the recipe cheaper.", steps, "The dear spice is out.")]
}

fn fail() -> Vec<Turn> {
    let command = "echo 'a wheel of brie' > cellar/cheese.txt";
    let steps = vec![
        done(Act::Read { path: SEED_PATH }),
        failed(Act::Edit { path: SEED_PATH, old: "a dozen oysters", new: "a dozen mussels" }),
        failed(Act::Shell { command, path: "cellar/cheese.txt", text: "a wheel of brie" }),
    ];
    vec![turn("Swap the shellfish, and store the cheese.", steps, "Neither could be done.")]
}

fn deny() -> Vec<Turn> {
    let act = Act::Write { path: DENIED_PATH, text: "the oven runs hot" };
    let steps = vec![Step { act, fate: Fate::Denied }];
    vec![turn("Note how the oven behaves.", steps, "That file is not mine to write.")]
}

fn cancel() -> Vec<Turn> {
    vec![shopping(), Turn { ending: Ending::CancelModel, ..menu(Opening::Resume) }]
}

fn interrupt() -> Vec<Turn> {
    let (path, text) = ("dough.txt", "left to rise");
    let act = Act::Shell { command: "echo 'left to rise' > dough.txt; sleep 100", path, text };
    let mut stopped = Turn { ending: Ending::CancelCommand(path), ..menu(Opening::Resume) };
    stopped.steps.push(Step { act, fate: Fate::Stopped });
    vec![shopping(), stopped]
}

fn compact() -> Vec<Turn> {
    let mut compacted = Turn { compacts: true, ..menu(Opening::Resume) };
    compacted.steps.push(done(Act::Write { path: "wine.txt", text: "a dry riesling" }));
    vec![shopping(), compacted]
}

fn sub_agent() -> Vec<Turn> {
    let delegate = Act::Delegate {
        task: "Count the jars in the larder.",
        steps: vec![done(Act::Write { path: "larder.txt", text: "eleven jars of plums" })],
        report: "Every jar is counted.",
    };
    let steps = vec![done(delegate), done(Act::Write { path: "order.txt", text: "no more jam" })];
    vec![turn("Have someone take stock.", steps, "Stock has been taken.")]
}

fn mcp() -> Vec<Turn> {
    let steps = vec![done(Act::AskSidx { query: "quinces", finds: SHOPPING_REPLY })];
    vec![shopping(), turn("Which fruit did we want?", steps, "An earlier session names it.")]
}

fn shopping() -> Turn {
    let steps = vec![done(Act::Write { path: "shopping.txt", text: "three ripe quinces" })];
    turn("Start a shopping list.", steps, SHOPPING_REPLY)
}

fn menu(opening: Opening) -> Turn {
    let steps = vec![done(Act::Write { path: "menu.txt", text: "soupe à l'oignon" })];
    Turn { opening, ..turn("Plan the menu for Sunday.", steps, "Sunday opens with soup.") }
}

fn turn(prompt: &'static str, steps: Vec<Step>, reply: &'static str) -> Turn {
    Turn { opening: Opening::New, prompt, steps, compacts: false, ending: Ending::Reply(reply) }
}

fn done(act: Act) -> Step {
    Step { act, fate: Fate::Done }
}

fn failed(act: Act) -> Step {
    Step { act, fate: Fate::Failed }
}

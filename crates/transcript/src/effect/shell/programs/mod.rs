//! What each known program does with its arguments. To teach sidx a program, add a row to the
//! [table].

pub(super) mod arguments;
pub(super) mod operands;
pub(super) mod row;
mod table;
pub(super) mod transfer;

use std::sync::LazyLock;

use self::row::Program;
use super::state::Word;

/// The row for a command, and the arguments after its name and subcommands.
pub(super) fn find<'w>(name: &str, rest: &'w [Word]) -> Option<(&'static Program, &'w [Word])> {
    /// The rows of each program with their subcommands, the longest first.
    type Rows = Vec<(Vec<&'static str>, &'static Program)>;
    static BY_NAME: LazyLock<foldhash::HashMap<&str, Rows>> = LazyLock::new(|| {
        let mut by_name = foldhash::HashMap::<_, Rows>::default();
        for row in table::PROGRAMS {
            for mut words in row.names.split_ascii_whitespace().map(|name| name.split('+')) {
                let rows = by_name.entry(words.next().unwrap_or_default()).or_default();
                rows.push((words.collect(), row));
                rows.sort_by_key(|(subcommands, _)| std::cmp::Reverse(subcommands.len()));
            }
        }
        by_name
    });
    BY_NAME.get(name)?.iter().find_map(|(subcommands, program)| {
        let (given, rest) = rest.split_at_checked(subcommands.len())?;
        let fits = given.iter().map(Option::as_deref).eq(subcommands.iter().copied().map(Some));
        fits.then_some((*program, rest))
    })
}

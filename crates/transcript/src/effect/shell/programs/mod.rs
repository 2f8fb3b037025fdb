//! What each known program does with its arguments. To teach sidx a program, add a row to the
//! [table].

pub(super) mod arguments;
pub(super) mod operands;
pub(super) mod row;
mod table;
pub(super) mod transfer;
pub(super) mod windows_shells;

use std::{borrow::Cow, sync::LazyLock};

use self::row::Program;
use super::state::Word;
use crate::paths;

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

/// A program's name, without its folder, its version or Windows's extension.
pub(super) fn name_of(word: &str) -> Cow<'_, str> {
    let name = paths::file_name(word);
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    let is_program =
        |extension: &str| ["exe", "cmd"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    let stem = name.rsplit_once('.').filter(|(_, extension)| is_program(extension));
    let name = stem.map_or(name.into(), |(stem, _)| Cow::Owned(stem.to_ascii_lowercase()));
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    ["python", "pypy"].into_iter().find(|&it| it == unnumbered).map_or(name, Cow::Borrowed)
}

pub(super) fn is_known(word: &str) -> bool {
    BY_NAME.contains_key(&*name_of(word))
}

/// The row for a command, and the arguments after its name and subcommands.
pub(super) fn find<'w>(name: &str, rest: &'w [Word]) -> Option<(&'static Program, &'w [Word])> {
    BY_NAME.get(name)?.iter().find_map(|(subcommands, program)| {
        let (given, rest) = rest.split_at_checked(subcommands.len())?;
        let fits = given.iter().map(Option::as_deref).eq(subcommands.iter().copied().map(Some));
        fits.then_some((*program, rest))
    })
}

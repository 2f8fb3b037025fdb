//! Generated histories, under limits so small that a few kilobytes take the paths of a large
//! corpus: several workers, files that span segments, spilling and the rest.
//!
//! The limits hold for a whole process, which is why these are not in `tests/it`.

#[path = "../it/answers.rs"]
mod answers;
mod bookmarks;
#[expect(dead_code, reason = "`tests/it` uses the rest")]
#[path = "../it/fixture.rs"]
mod fixture;
mod fresh;
#[path = "../it/generate.rs"]
mod generate;
mod interrupted;
#[path = "../it/naive.rs"]
mod naive;

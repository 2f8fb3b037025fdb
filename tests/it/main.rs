//! Tests at the boundaries: the `sidx` binary and `sidx-query`, each in a scratch home of its own.
//!
//! Generated tests are seeded. `SIDX_TEST_SCALE=10` runs ten times as many rounds of each.

mod activity;
mod answers;
mod archive;
mod archive_model;
mod blame;
mod calls;
mod cat;
mod changes;
mod clones;
mod commits;
#[cfg(target_os = "linux")]
mod completion;
#[cfg(feature = "sqlite")]
mod containers;
mod credit;
mod cursor;
mod digest;
mod editors;
mod excludes;
mod faults;
mod feed;
mod file_tools;
mod fixture;
mod forget;
mod formats;
mod generate;
mod history;
mod hosts;
mod identity;
mod keys;
mod logs;
#[cfg(feature = "mcp")]
mod mcp;
mod messy;
#[expect(dead_code, reason = "only `tests/model` forks and deletes")]
mod naive;
mod options;
mod oracle;
mod outline;
mod piped;
mod plans;
mod programs;
mod projection;
mod prompt_lists;
mod prompts;
mod pull_requests;
mod ranking;
mod readme;
#[cfg(target_os = "linux")]
mod reality;
mod related;
mod released;
mod repo;
mod restore;
mod resume;
mod scripts;
mod search;
mod secrets;
mod servers;
mod shell;
mod show;
mod terminal;
mod tokens;
mod windows_paths;
mod windows_shells;

//! One module for each query: its request, its results and how it is answered.
//!
//! A query sees only the [corpus](crate::corpus). Its entry in [`each_query`] gives it a method on
//! `Index` and on `Snapshot`, a method of the service and an MCP tool.

pub(crate) mod by_file;
pub(crate) mod digest;
pub(crate) mod edits;
mod failure;
pub(crate) mod files;
pub(crate) mod folders;
pub(crate) mod history;
pub(crate) mod list;
pub(crate) mod outline;
pub(crate) mod query;
pub(crate) mod related;
pub(crate) mod search;
pub(crate) mod show;
pub(crate) mod stats;
pub(crate) mod turns;

pub use self::{
    by_file::{FileQuery, FileSession, FileSessions},
    digest::{DigestQuery, Exchange, ProjectDay, SessionDay},
    edits::{EditsQuery, Window},
    files::{AccessesQuery, FileAccess},
    folders::{FoldersQuery, RepositoryFolder},
    history::{
        blame::{BlameQuery, BlameRun, LineEvidence},
        commit::CommitQuery,
        contribution::{Contributor, Relation, Trace},
        log::{LogEntry, LogQuery},
        pull_request::PullRequestQuery,
        recovery::{
            cat::CatQuery,
            gap::{Gap, GapKind},
            plans::{Plan, PlansQuery},
            wanted::RecoveredFile,
        },
    },
    list::{ListQuery, SessionInfo},
    outline::{OutlineQuery, TurnOutline},
    related::{RelatedQuery, RelatedSession},
    search::{
        hit::Hit,
        request::{Search, Sort, Syntax},
    },
    show::{ShowQuery, Target, event::ShownEvent},
    stats::{Count, Stats, StatsQuery, TokenCount, ToolStats},
    turns::{ToolUseInfo, TurnInfo, TurnsQuery},
};

/// Hands every query to the macro `$declare`: its method, and its names in the service and in MCP.
macro_rules! each_query {
    ($declare:ident) => {
        $declare! {
            /// Searches titles, prompts, replies, reasoning, summaries, tool calls and their
            /// results.
            search(Search) -> Page<Hit>, "search.query", "search";
            /// Lists sessions, the most recently active first.
            list(ListQuery) -> Page<SessionInfo>, "sessions.list", "list_sessions";
            /// Lists the files that a session read and wrote, in order. Accesses that it copied
            /// from another session are left out.
            files(AccessesQuery) -> Page<FileAccess>, "sessions.files", "session_files";
            /// Gives a session's events in order, or those around one event. Only that part of a
            /// long transcript is read.
            show(ShowQuery) -> Page<ShownEvent>, "sessions.show", "show";
            /// Finds the sessions that touched a file. Failed and denied calls do not count.
            by_file(FileQuery) -> FileSessions, "files.sessions", "by_file";
            /// Lists the edits of a file that did not fail, by any session or agent. Only the
            /// records of those edits are read from the transcripts.
            log(LogQuery) -> Page<LogEntry>, "files.log", "file_log";
            /// Tells which session wrote each line that a file has now, committed or not, following
            /// the file's renames.
            blame(BlameQuery) -> Page<BlameRun>, "files.blame", "file_blame";
            /// Rebuilds a file from the last whole copy of it in any transcript, and the edits since.
            cat(CatQuery) -> Page<RecoveredFile>, "files.cat", "file_content";
            /// Lists the plans that agents wrote, the newest first.
            plans(PlansQuery) -> Page<Plan>, "plans.list", "list_plans";
            /// Finds the sessions that made a commit or wrote its lines, the likeliest first.
            commit(CommitQuery) -> Page<Contributor>, "git.commit", "commit_sessions";
            /// Finds the sessions that opened a pull request, or made or wrote its commits.
            pull_request(PullRequestQuery) -> Page<Contributor>, "git.pr", "pr_sessions";
            /// Lists the recorded folders that count as a repository, and why each does.
            folders(FoldersQuery) -> Page<RepositoryFolder>, "git.folders", "repository_folders";
            /// Lists a session's turns.
            turns(TurnsQuery) -> Page<TurnInfo>, "sessions.turns", "session_turns";
            /// Outlines a session: the start of each turn's prompt, and of its last reply.
            outline(OutlineQuery) -> Page<TurnOutline>, "sessions.outline", "session_outline";
            /// Lists a session's edits. Those that it copied from another session are left out.
            edits(EditsQuery) -> Page<Edit>, "sessions.edits", "session_edits";
            /// Finds the sessions that read or wrote the same files as a given session. Rare files
            /// count most.
            related(RelatedQuery) -> Page<RelatedSession>, "sessions.related", "related_sessions";
            /// Sums up sessions by day, file, agent, folder and tool.
            stats(StatsQuery) -> Stats, "sessions.stats", "stats";
            /// Sums up the work of some days by project and day, in the transcripts' own words.
            digest(DigestQuery) -> Page<ProjectDay>, "sessions.digest", "digest";
        }
    };
}
pub(crate) use each_query;

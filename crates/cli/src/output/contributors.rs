//! The sessions behind a commit or a pull request.

use sidx_query::{CommitInfo, Contributor, PullRequestInfo, SessionKey};

use super::{
    out::Out,
    style::{ACCENT, BOLD, DIM, ID, PLAIN},
    text,
    units::{ago, rfc3339},
};

/// The start of a hash, as Git shows it.
pub(crate) fn short_hash(hash: &str) -> &str {
    hash.get(..7).unwrap_or(hash)
}

pub(crate) fn print_contributors(
    out: &mut Out,
    all: &[Contributor],
    name: impl Fn(&SessionKey) -> String,
) {
    for (nth, found) in all.iter().enumerate() {
        let (session, event) = (name(&found.session_key), found.r#ref.to_string());
        let (relation, evidence) = (found.relation.to_string(), found.evidence.to_string());
        let [title, prompt] =
            [&found.title, &found.prompt].map(|text| text.as_deref().unwrap_or_default());
        if !out.is_table() {
            let what =
                found.pull_request.as_deref().or(found.commit.as_deref()).unwrap_or_default();
            let time = rfc3339(found.timestamp);
            out.fields([
                &session,
                found.agent.name(),
                &relation,
                &evidence,
                what,
                &time,
                &event,
                title,
                prompt,
            ]);
            continue;
        }
        if nth > 0 {
            out.end();
        }
        let lead = format!("  {}  {}  ", found.agent, ago(found.timestamp));
        let room = out.width.unwrap_or_default().saturating_sub(text::width(&session) + lead.len());
        out.put(ID, &session)
            .put(ACCENT, &lead)
            .line(PLAIN, &text::cut_end(&text::one_line(title), room));
        let words = [
            Some(&*relation),
            found.pull_request.as_deref(),
            found.commit.as_deref().map(short_hash),
            found.subject.as_deref(),
        ];
        out.brief("  ", PLAIN, &words.into_iter().flatten().collect::<Vec<_>>().join(" "));
        found.prompt.iter().for_each(|prompt| out.brief("  > ", BOLD, prompt));
        found.answer.iter().for_each(|answer| out.brief("  ", PLAIN, &answer.text));
        let via = found
            .via_key
            .as_ref()
            .map(|child| format!(", via {}", name(child)))
            .unwrap_or_default();
        out.line(
            DIM,
            &format!("  known by its {evidence}; turn {}{via}; sidx show {event}", found.turn),
        );
    }
}

/// What a session or a turn committed and opened, in a few characters: `#12 9fceb02+2`.
pub(crate) fn deeds(commits: &[CommitInfo], pull_requests: &[PullRequestInfo]) -> String {
    let more = |n_all: usize| if n_all > 1 { format!("+{}", n_all - 1) } else { String::new() };
    let opened =
        pull_requests.last().map(|last| format!("#{}{}", last.number, more(pull_requests.len())));
    let made = commits.last().map(|last| {
        format!("{}{}", last.hash.as_deref().map_or("commit", short_hash), more(commits.len()))
    });
    opened.into_iter().chain(made).collect::<Vec<_>>().join(" ")
}

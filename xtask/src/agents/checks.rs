//! Compares sidx's answers with the ledger.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    fs,
    path::Path,
};

use anyhow::{Result, ensure};

use super::{
    ledger::{Actor, Edit, Ledger, Session, Touch},
    sidx::{self, Sidx},
};

/// Fails unless the agent left the project as the story says, so that sidx is never blamed for a
/// call that went otherwise.
pub(super) fn project(ledger: &Ledger, project: &Path) -> Result<()> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(project)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            found
                .insert(entry.file_name().display().to_string(), fs::read_to_string(entry.path())?);
        }
    }
    let wanted = ledger.files.iter().map(|(&path, line)| (path.to_owned(), format!("{line}\n")));
    let wanted: BTreeMap<_, _> = wanted.collect();
    ensure!(found == wanted, "the agent left the files {found:?}, not {wanted:?}");
    Ok(())
}

/// Describes each answer that is wrong.
pub(super) fn faults(ledger: &Ledger, sidx: &Sidx<'_>, agent: &str) -> Result<Vec<String>> {
    let mut audit = Audit { sidx, faults: Vec::new() };
    audit.list(ledger, agent)?;
    for session in &ledger.sessions {
        audit.files(session)?;
        audit.turns(session)?;
        audit.search(session)?;
    }
    audit.prompts(ledger)?;
    ledger.quoted.iter().try_for_each(|text| audit.echoes(text))?;
    Ok(audit.faults)
}

struct Audit<'a> {
    sidx: &'a Sidx<'a>,
    faults: Vec<String>,
}

impl Audit<'_> {
    fn list(&mut self, ledger: &Ledger, agent: &str) -> Result<()> {
        let listed: Vec<sidx::Session> = self.sidx.results(&["list"])?;
        let found = listed.iter().map(|it| (&*it.session_id, &*it.agent, it.cwd.as_ref()));
        let project = Some(&self.sidx.stage.project);
        let wanted = ledger.sessions.iter().map(|it| (&*it.id, agent, project));
        self.faults.extend(differences("list", found, wanted));
        Ok(())
    }

    fn files(&mut self, session: &Session) -> Result<()> {
        let accesses: Vec<sidx::Access> = self.sidx.results(&["files", &session.id, "--failed"])?;
        let found = accesses.iter().map(|access| Touch {
            path: in_project(&access.resolved_path, self.sidx),
            action: &access.action,
            outcome: &access.outcome,
            turn: access.turn,
            actor: actor_of(access.via.as_ref()),
        });
        self.faults.extend(differences("files", found, session.touches.iter().copied()));
        Ok(())
    }

    fn turns(&mut self, session: &Session) -> Result<()> {
        let turns: Vec<sidx::Turn> = self.sidx.results(&["turns", &session.id])?;
        let found = turns.iter().map(|turn| {
            let hunks = turn.edits.iter().flat_map(|edit| {
                let path = in_project(&edit.file_path, self.sidx);
                edit.hunks.iter().map(move |it| Edit {
                    path,
                    old: it.old.trim(),
                    new: it.new.trim(),
                })
            });
            (turn.prompt.as_deref(), hunks.collect())
        });
        let wanted = session.turns.iter().map(|turn| (Some(turn.prompt), turn.edits.clone()));
        self.faults.extend(differences("turns", found.enumerate(), wanted.enumerate()));
        Ok(())
    }

    /// Each text is found once, however often a fork, a resume or a compaction has repeated it.
    fn search(&mut self, session: &Session) -> Result<()> {
        for saying in &session.sayings {
            let hits = self.sidx.hits(&["--in", saying.kind, "--fixed-strings", saying.text])?;
            let found = hits.iter().map(|it| (&it.session_id, actor_of(it.via.as_ref())));
            // A script and the call that it makes are two events, of two tools.
            let tools: BTreeSet<_> = hits.iter().map(|it| &it.tool_name).collect();
            let wanted = vec![(&session.id, saying.actor); tools.len().max(1)];
            let query = format!("search --in {} {:?}", saying.kind, saying.text);
            self.faults.extend(differences(&query, found, wanted));
        }
        Ok(())
    }

    /// Nothing that the agent itself put in the user's role counts as a prompt.
    fn prompts(&mut self, ledger: &Ledger) -> Result<()> {
        let hits = self.sidx.hits(&["--in", "prompt", "--regex", "."])?;
        let found = hits.iter().map(|it| &*it.snippet);
        let sayings = ledger.sessions.iter().flat_map(|session| &session.sayings);
        let wanted = sayings.filter(|it| it.kind == "prompt").map(|it| it.text);
        self.faults.extend(differences("search --in prompt", found, wanted));
        Ok(())
    }

    /// A reply that sidx quoted is still found only where it was said, unless echoes are asked for.
    fn echoes(&mut self, text: &str) -> Result<()> {
        let hits = self.sidx.hits(&["--fixed-strings", text])?;
        let found = hits.iter().map(|it| &*it.kind);
        self.faults.extend(differences(&format!("search {text:?}"), found, ["reply"]));

        let hits = self.sidx.hits(&["--own-output", "--fixed-strings", text])?;
        let found: BTreeSet<_> = hits.iter().map(|it| &*it.kind).collect();
        let query = format!("search --own-output {text:?}");
        self.faults.extend(differences(&query, found, ["reply", "tool-result"]));
        Ok(())
    }
}

fn actor_of(via: Option<&String>) -> Actor {
    if via.is_some() { Actor::SubAgent } else { Actor::Main }
}

/// A path as a story names it. One outside the project stays whole.
fn in_project<'p>(path: &'p Path, sidx: &Sidx<'_>) -> &'p str {
    path.strip_prefix(&sidx.stage.project).unwrap_or(path).to_str().unwrap_or_default()
}

/// Order does not count, but repeats do.
fn differences<T: Debug + PartialEq>(
    query: &str,
    found: impl IntoIterator<Item = T>,
    wanted: impl IntoIterator<Item = T>,
) -> Vec<String> {
    let (mut missing, mut faults) = (Vec::from_iter(wanted), Vec::new());
    for item in found {
        match missing.iter().position(|it| *it == item) {
            Some(at) => drop(missing.remove(at)),
            None => faults.push(format!("`{query}` should not give {item:?}")),
        }
    }
    faults.extend(missing.iter().map(|item| format!("`{query}` lacks {item:?}")));
    faults
}

#[cfg(test)]
mod tests {
    use super::differences;

    #[test]
    fn repeats_count_but_order_does_not() {
        assert!(differences("q", [1, 2], [2, 1]).is_empty());
        assert_eq!(differences("q", [1, 1], [1, 2]), ["`q` should not give 1", "`q` lacks 2"]);
    }
}

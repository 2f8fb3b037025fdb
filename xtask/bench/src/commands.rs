//! Times builds, and the queries other than `search`.

use std::{collections::HashSet, fs, io::Write, path::PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::json;
use sidx_query::{CatQuery, FileQuery, Filter, Freshness, Index, ListQuery, LogQuery, Service};
use wait4::Wait4;

use crate::{
    home::{self, Home},
    queries::Sample,
    timing::{self, Times, header, rounded, row},
};

pub(crate) fn allocated(file: &PathBuf) -> u64 {
    #[cfg(unix)]
    let size = |meta| std::os::unix::fs::MetadataExt::blocks(&meta) * 512;
    #[cfg(not(unix))]
    let size = |meta: fs::Metadata| meta.len();
    fs::metadata(file).map_or(0, size)
}

pub(crate) fn builds(home: &Home, cold: bool) -> Result<()> {
    header(&[
        "Build",
        "full, ms",
        "cold, ms",
        "idle, ms",
        "peak memory",
        "on disk",
        "of the source",
    ]);
    for tool in home.tools.iter().filter(|tool| !tool.build.is_empty()) {
        let others: HashSet<_> = home.state_files().into_iter().collect();
        let own = || home.state_files().into_iter().filter(|file| !others.contains(file));
        let (mut full, mut peak, mut from_disk) = (Times::default(), 0, f64::NAN);
        let build = || home.command(tool, tool.build);
        if cold {
            from_disk = timing::cold(&mut build())?;
            // The next tool's turn must not begin with what this one left unread.
            home::transcripts_in(home.path()).iter().try_for_each(|file| {
                std::io::copy(&mut fs::File::open(home.path().join(file))?, &mut std::io::sink())
                    .map(drop)
            })?;
        }
        // Three runs, or as many as begin within ten seconds.
        while full.0.len() < 3 && full.0.iter().sum::<f64>() < 10_000.0 {
            own().try_for_each(fs::remove_file)?;
            full.0.push(timing::once(|| {
                let ended = build().spawn()?.wait4()?;
                ensure!(ended.status.success(), "{} failed to build", tool.name);
                peak = peak.max(ended.rusage.maxrss);
                Ok(())
            })?);
        }
        let size = own().map(|file| allocated(&file)).sum::<u64>() as f64;
        let idle = if tool.build.contains(&"--rebuild") {
            f64::NAN
        } else {
            timing::process(&mut build())?
        };
        let sizes = [
            format!("{} MB", peak / 1_000_000),
            format!("{:.1} MB", size / 1e6),
            format!("{:.2}%", 100.0 * size / home.bytes as f64),
        ];
        row(
            tool.name,
            [full.to_string(), rounded(from_disk), rounded(idle)].into_iter().chain(sizes),
        );
    }
    Ok(())
}

pub(crate) fn queries(
    rng: &mut Rng,
    home: &Home,
    index: &Index,
    sample: &Sample,
    n_queries: usize,
    cold: bool,
) -> Result<()> {
    let (stored, service) = (index.with_freshness(Freshness::Stored), Service::new(index));
    let paths = rng.choose_multiple(sample.paths.iter().map(String::as_str), n_queries);
    let ids = rng.choose_multiple(
        sample.sessions.iter().map(|(session, _)| &*session.session_id),
        n_queries,
    );
    let busiest = index
        .stats(sidx_query::StatsQuery::default().filter(Filter::default()).limit(1))?
        .files
        .pop()
        .context("no file was written")?
        .name;
    let all = index.list(ListQuery::default().limit(0))?.results;
    let largest = all
        .iter()
        .max_by_key(|session| allocated(&session.source_path))
        .context("there are no sessions")?;
    let last_day = largest.started_at.context("a session has no time")?.to_string();
    let blame = blame_arguments(home, index, &busiest)?;

    type Call<'a> = &'a dyn Fn(&Index, &str) -> sidx_query::Result<()>;
    let log: Call<'_> = &|index, path| index.log(LogQuery::new(path)).map(drop);
    // Each command: its arguments, what it is asked about, and its twins in the library and service.
    type Row<'a> =
        (&'a str, &'a [&'a str], &'a [&'a str], Option<Call<'a>>, Option<(&'a str, &'a str)>);
    let rows: [Row<'_>; 16] = [
        (
            "by-file",
            &["by-file"],
            &paths,
            Some(&|index, path| index.by_file(FileQuery::new(path)).map(drop)),
            Some(("files.sessions", "path")),
        ),
        (
            "files",
            &["files"],
            &ids,
            Some(&|index, id| index.files(id).map(drop)),
            Some(("sessions.files", "session")),
        ),
        (
            "list",
            &["list"],
            &vec!["--json"; n_queries],
            Some(&|index, _| index.list(ListQuery::default()).map(drop)),
            Some(("sessions.list", "")),
        ),
        ("log -p", &["log", "-p"], &paths, Some(log), Some(("files.log", "path"))),
        ("log -p, the most edited file", &["log", "-p"], &[&busiest], Some(log), None),
        (
            "blame, the most edited file",
            &["blame", "--config", &blame[0]],
            &[&blame[1]],
            None,
            None,
        ),
        (
            "show",
            &["show"],
            &ids,
            Some(&|index, id| index.show(id).map(drop)),
            Some(("sessions.show", "target")),
        ),
        (
            "turns, the largest session",
            &["turns"],
            &[&largest.session_id],
            Some(&|index, id| index.revealing().activity(id).map(drop)),
            None,
        ),
        ("edits", &["edits"], &ids, Some(&|index, id| index.edits(id).map(drop)), None),
        ("related", &["related"], &ids, None, None),
        (
            "cat",
            &["cat"],
            &paths,
            Some(&|index, path| index.cat(CatQuery::new(path)).map(drop)),
            Some(("files.cat", "path")),
        ),
        ("digest of one week", &["digest", "--until"], &[&last_day], None, None),
        ("digest of all time", &["digest", "--since"], &["2000-01"], None, None),
        ("export --all", &["export", "--all", "--format"], &["jsonl"], None, None),
        ("stats", &["stats"], &["--json"], None, None),
        ("status", &["status"], &["--json"], None, None),
    ];
    header(&["Command, ms", "whole process", "library, no refresh", "library", "service"]);
    for (name, command, subjects, call, method) in rows {
        let each = |time: &dyn Fn(&str) -> Result<f64>| {
            subjects.iter().map(|subject| time(subject)).collect::<Result<Times>>()
        };
        let library = |index| {
            call.map(|call| each(&|subject| timing::thrice(|| call(index, subject)))).transpose()
        };
        let params = |key: &str, subject: &str| {
            if key.is_empty() { json!({}) } else { json!({key: subject}) }
        };
        let served = method.map(|(method, key)| {
            each(&|subject| timing::thrice(|| service.call(method, params(key, subject))))
        });
        let process = each(&|subject| timing::process(home.sidx(command).arg(subject)))?;
        row(
            name,
            [Some(process), library(&stored)?, library(index)?, served.transpose()?]
                .map(Option::unwrap_or_default),
        );
    }
    for peer in home.tools[1..].iter().filter(|tool| !tool.by_file.is_empty()) {
        let times: Result<Times> = paths
            .iter()
            .map(|path| timing::process(home.command(peer, peer.by_file).arg(path)))
            .collect();
        row(
            &format!("{} {}", peer.name, peer.by_file[0]),
            [times?, Times::default(), Times::default(), Times::default()],
        );
    }
    if cold {
        header(&["With nothing cached, ms", "a common word", "by file"]);
        for tool in &home.tools {
            let time = |args: &[&str], subject| {
                if args.is_empty() {
                    Ok(f64::NAN)
                } else {
                    timing::cold(
                        home.command(tool, args)
                            .arg(subject)
                            .args((tool.name == "rg").then_some(".")),
                    )
                }
            };
            row(
                tool.name,
                [time(tool.search, &*sample.common[50])?, time(tool.by_file, paths[0])?]
                    .map(rounded),
            );
        }
    }
    Ok(())
}

/// Makes a file of what recent edits wrote to `recorded`, and a config that joins the two.
fn blame_arguments(home: &Home, index: &Index, recorded: &str) -> Result<[String; 2]> {
    let edits = index.log(LogQuery::new(recorded).limit(60))?.results;
    let text: Vec<_> = edits
        .into_iter()
        .flat_map(|edit| edit.hunks.unwrap_or_default())
        .map(|hunk| hunk.new)
        .collect();
    let (folder, name) = recorded.rsplit_once('/').unwrap_or_default();
    let [config, file] =
        ["blamed/config.toml", &format!("blamed/{name}")].map(|name| home.path().join(name));
    home::create(&file)?.write_all(text.join("\n").as_bytes())?;
    fs::write(&config, format!("[[aliases]]\nfrom = '{folder}'\nto = '~/blamed'\n"))?;
    Ok([config, file].map(|path| path.display().to_string()))
}

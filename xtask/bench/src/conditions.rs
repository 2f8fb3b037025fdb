//! Times one search under the conditions of daily use: after an append, through MCP, with an archive.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use sidx_query::{Children, Filter, Index, Search};

use crate::{
    commands::allocated,
    generate,
    home::Home,
    queries::{CLASSES, Sample},
    timing::{self, Times, header, rounded, row},
};

/// How many results an MCP search gives unless it is told otherwise.
const N_MCP_HITS: usize = 6;

fn search(home: &Home, sample: &Sample) -> Result<Times> {
    (0..15).map(|_| timing::process(&mut home.sidx(&["search", &sample.common[100]]))).collect()
}

pub(crate) fn after_append(home: &Home, index: &Index, sample: &Sample) -> Result<()> {
    let search = || search(home, sample);
    let transcripts = sample
        .sessions
        .iter()
        .map(|(session, _)| session)
        .filter(|session| session.agent == sidx_query::Agent::Claude);
    let mut paths: Vec<_> = transcripts.map(|session| &session.source_path).collect();
    paths.sort_by_key(|path| allocated(path));
    // Linux counts the bytes that a process hands to `write`.
    let written = || {
        fs::read_to_string("/proc/self/io")
            .ok()?
            .lines()
            .find_map(|line| line.strip_prefix("wchar: ")?.parse::<f64>().ok())
    };
    header(&[
        "10 KB appended to",
        "search before, ms",
        "search after, ms",
        "build, ms",
        "its commit writes",
    ]);
    for path in [paths[paths.len() / 2], paths[paths.len() - 1]] {
        let append = |seed| {
            generate::session(
                &mut fs::File::options().append(true).open(path)?,
                seed,
                10_000,
                false,
            )
        };
        timing::finish(&mut home.sidx(&["build"]))?;
        let before = search()?;
        append(1)?;
        let after = search()?;
        let build = timing::once(|| timing::finish(&mut home.sidx(&["build"])))?;
        append(2)?;
        let (start, _, end) = (written(), index.build(|_| {})?, written());
        let commit = start
            .zip(end)
            .map(|(start, end)| format!("{:.0} KB", (end - start) / 1e3))
            .unwrap_or_default();
        row(
            &format!("a file of {:.1} MB", allocated(path) as f64 / 1e6),
            [before.to_string(), after.to_string(), rounded(build), commit],
        );
    }
    Ok(())
}

/// Times the round trips to a running server, beside the library's answers of the same length.
pub(crate) fn through_mcp(
    rng: &mut Rng,
    home: &Home,
    index: &Index,
    sample: &Sample,
    n_queries: usize,
) -> Result<()> {
    let mut server = home.sidx(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
    let mut lines = BufReader::new(output).lines();
    let mut ask = |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        input.write_all(format!("{request}\n").as_bytes())?;
        let line = lines.next().context("the server has ended")??;
        ensure!(line.contains("\"result\"") && !line.contains("\"isError\":true"), "{line}");
        Ok(())
    };
    let client = json!({"name": "bench", "version": "0"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    )?;

    header(&["Six results, ms", "library", "MCP"]);
    for (class, _, draw) in CLASSES.into_iter().filter(|(class, ..)| {
        class.ends_with("word") || class.ends_with(" words") && !class.starts_with("phrase")
    }) {
        let (mut direct, mut served) = (Times::default(), Times::default());
        for _ in 0..n_queries {
            let query = sample.query(rng, draw)?;
            let search = Search::new(&query)
                .limit(N_MCP_HITS)
                .filter(Filter::default().children(Children::Skip));
            direct.0.push(timing::thrice(|| index.search(&search))?);
            let call = json!({"name": "search", "arguments": {"q": query}});
            served.0.push(timing::thrice(|| ask("tools/call", call.clone()))?);
        }
        row(class, [direct, served]);
    }
    drop(input);
    Ok(server.wait().map(drop)?)
}

/// This leaves an archive in the home folder, so it comes last.
pub(crate) fn with_archive(home: &Home, sample: &Sample) -> Result<()> {
    let mut find = Command::new("find");
    find.arg(home.path()).args(["-size", "+99G"]);
    header(&["A common word, ms", "whole process"]);
    row("`find -size` over the home folder", timing::process(&mut find).ok().map(rounded));
    for (name, command) in [("without an archive", "build"), ("with an archive", "archive")] {
        timing::finish(&mut home.sidx(&[command]))?;
        // The stamp of a file that was just written is not trusted.
        thread::sleep(Duration::from_millis(100));
        timing::finish(&mut home.sidx(&["build"]))?;
        row(name, [search(home, sample)?]);
    }
    Ok(())
}

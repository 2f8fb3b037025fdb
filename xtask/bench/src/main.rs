//! `cargo xtask corpus`, `cargo xtask bench`, `cargo xtask database` and `cargo xtask commits`.

mod chart;
mod commands;
mod commits;
mod conditions;
mod database;
mod generate;
mod home;
mod picker;
mod queries;
mod questions;
mod ranking;
mod scale;
mod search;
mod timing;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use fastrand::Rng;

use crate::{home::Home, queries::Sample};

#[derive(Parser)]
enum Task {
    /// Make a home folder of transcripts, or scale one up
    Corpus {
        /// The folder to make
        #[arg(long)]
        out: PathBuf,
        /// How many sessions to make up
        #[arg(long, default_value_t = 700, conflicts_with = "from")]
        sessions: u64,
        /// Their size together
        #[arg(long, default_value_t = 400, conflicts_with = "from")]
        megabytes: u64,
        /// Copy this home folder instead, with fresh ids and respelled words
        #[arg(long)]
        from: Option<PathBuf>,
        /// How many copies
        #[arg(long, default_value_t = 10, requires = "from")]
        times: u64,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Time sidx, and whichever of claudex, fr, sessionwiki and rg are on the PATH
    Bench {
        /// A home folder with transcripts. It is only read: everything runs on a copy
        #[arg(long)]
        home: PathBuf,
        /// Picks the queries [default: a new one each time]
        #[arg(long)]
        seed: Option<u64>,
        /// How many queries of each class
        #[arg(long, default_value_t = 15)]
        queries: usize,
        /// Also rank these queries: a TSV file with a header, and `session_id style query` a line
        #[arg(long, value_name = "FILE")]
        questions: Option<PathBuf>,
        /// Leave out these peers
        #[arg(long, value_delimiter = ',')]
        without: Vec<String>,
        /// Also time with the page cache dropped, which needs root on Linux
        #[arg(long)]
        cold: bool,
        /// Write a chart of the search times to this SVG file
        #[arg(long)]
        chart: Option<PathBuf>,
    },
    /// Time a build and a query beside a large, made-up database of OpenCode's
    Database {
        /// A home folder with transcripts. It is only read: everything runs on a copy
        #[arg(long)]
        home: PathBuf,
        /// How many sessions the database has
        #[arg(long, default_value_t = 5000)]
        sessions: usize,
        /// Its size
        #[arg(long, default_value_t = 5000)]
        megabytes: usize,
    },
    /// Check and time `commit` and `blame` in clones, against commits whose sessions are known
    Commits {
        /// A home folder with transcripts. It is only read: everything runs on a copy
        #[arg(long)]
        home: PathBuf,
        /// A TSV file with a header, and `repository commit session_ids` a line
        #[arg(long, value_name = "FILE")]
        truth: PathBuf,
        /// A fresh clone of each of its repositories
        #[arg(long = "clone", value_name = "REPOSITORY=FOLDER", required = true)]
        clones: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Corpus { out, sessions, megabytes, from, times, seed } => {
            ensure!(!out.exists(), "{} exists already", out.display());
            match from {
                Some(from) => scale::home(&from, &out, times, seed),
                None => generate::home(&out, sessions, megabytes * 1_000_000, seed),
            }
        }
        Task::Database { home, sessions, megabytes } => {
            database::run(&Home::copy_of(&home, &[])?, sessions, megabytes * 1_000_000)
        }
        Task::Commits { home, truth, clones } => {
            commits::run(&Home::copy_of(&home, &[])?, &truth, &clones)
        }
        Task::Bench { home, seed, queries, questions, without, cold, chart } => {
            let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
            let (rng, home) = (&mut Rng::with_seed(seed), Home::copy_of(&home, &without)?);
            println!(
                "{:.0} MB of transcripts in {} files; seed {seed}. Times are median / worst.",
                home.bytes as f64 / 1e6,
                home.n_files
            );
            // Inside a repository, the library would answer for that one, unlike the processes.
            let [questions, chart] =
                [questions, chart].map(|path| path.map(std::path::absolute).transpose());
            let (questions, chart) = (questions?, chart?);
            std::env::set_current_dir(home.path())?;
            // A child's peak memory starts at its parent's, so builds come before this process grows.
            commands::builds(&home, cold)?;
            let index = home.index()?;
            let sample = Sample::draw(rng, &index)?;
            let medians = search::run(rng, &home, &index, &sample, queries)?;
            commands::queries(rng, &home, &index, &sample, queries, cold)?;
            conditions::through_mcp(rng, &home, &index, &sample, queries)?;
            conditions::after_append(&home, &index, &sample)?;
            picker::run(rng, &home, &sample)?;
            ranking::run(rng, &index, &sample)?;
            questions.map_or(Ok(()), |file| questions::run(&file, &home, &index))?;
            conditions::with_archive(&home, &sample)?;
            chart.map_or(Ok(()), |path| Ok(std::fs::write(path, chart::svg(&medians))?))
        }
    }
}

//! Drives the agents' real releases against a scripted model, and holds sidx to what they did.
//!
//! The task runs twice. The first process may use the network, and installs the releases. It then
//! starts the task again in a [`namespace`], where each [`trial`] plays one of the [`scenarios`].

mod checks;
mod drivers;
mod ledger;
mod model;
mod namespace;
mod process;
mod releases;
mod scenarios;
mod scripting;
mod sidx;
mod stage;
mod story;
mod trial;

use std::{
    env,
    path::{self, Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use self::{drivers::Agent, releases::Release, scenarios::Scenario, stage::Stage};
use crate::{cargo, run, target_folder};

/// Check sidx against what the agents' real releases write.
#[derive(Parser)]
#[command(bin_name = "cargo xtask agents")]
struct Options {
    /// Only these agents
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<Agent>,
    /// Only these scenarios
    #[arg(long = "scenario", value_name = "SCENARIO", value_delimiter = ',')]
    scenarios: Vec<Scenario>,
    /// The sidx to check [default: a release build of the workspace]
    #[arg(long, value_name = "PATH")]
    sidx: Option<PathBuf>,
    /// Where the releases are installed [default: target/agents]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Use the releases that are there, rather than the latest
    #[arg(long)]
    no_install: bool,
    /// Keep the scratch folders of scenarios that pass, too
    #[arg(long)]
    keep: bool,
    /// Set by the task itself, once it is in the namespace
    #[arg(long, hide = true)]
    inside: bool,
}

pub(crate) fn check(top: &Path, args: &[String]) -> Result<()> {
    let options = Options::parse_from(args);
    let target = target_folder(top);
    let sidx = path::absolute(options.sidx.clone().unwrap_or(target.join("release/sidx")))?;
    let work = path::absolute(options.work.clone().unwrap_or(target.join("agents")))?;
    let releases: Vec<_> =
        or_all(&options.agents).iter().map(|agent| Release::new(agent.driver(), &work)).collect();
    if options.inside {
        namespace::raise_loopback()?;
        return play_all(&releases, &sidx, &options);
    }

    namespace::require()?;
    if options.sidx.is_none() {
        run(cargo(top).args(["build", "--quiet", "--release", "--package", "sidx-cli"]))?;
    }
    if !options.no_install {
        releases.iter().try_for_each(Release::install)?;
    }
    let status = namespace::command(&env::current_exe()?).args(args).arg("--inside").status()?;
    ensure!(status.success(), "the check against real agents failed");
    Ok(())
}

fn or_all<T: ValueEnum>(chosen: &[T]) -> &[T] {
    if chosen.is_empty() { T::value_variants() } else { chosen }
}

fn play_all(releases: &[Release], sidx: &Path, options: &Options) -> Result<()> {
    let (mut n_passed, mut n_inapplicable, mut n_failed) = (0, 0, 0);
    let began = Instant::now();
    for release in releases {
        println!("{} {}", release.driver.package(), release.version()?);
        for &scenario in or_all(&options.scenarios) {
            let mut story = scenario.story();
            if let Some(reason) = story.needs.and_then(|feature| release.driver.lacks(feature)) {
                println!("  {scenario:<10} not applicable: {reason}");
                n_inapplicable += 1;
                continue;
            }
            if !release.driver.can_resume() {
                story.separate_turns();
            }
            let stage = Stage::new(&format!("{}-{scenario}", release.driver.program()))?;
            let began = Instant::now();
            let outcome = trial::play(&story, release, sidx, &stage);
            match &outcome {
                Ok(()) => {
                    println!("  {scenario:<10} passed in {} s", began.elapsed().as_secs());
                    n_passed += 1;
                }
                Err(error) => {
                    let reason = format!("{error:#}").replace('\n', "\n    ");
                    println!("  {scenario:<10} FAILED: {reason}");
                    n_failed += 1;
                }
            }
            if outcome.is_err() || options.keep {
                println!("    kept in {}", stage.keep().display());
            }
        }
    }
    let seconds = began.elapsed().as_secs();
    println!(
        "{n_passed} passed, {n_inapplicable} not applicable, {n_failed} failed, in {seconds} s"
    );
    ensure!(n_failed == 0, "not every scenario passed");
    Ok(())
}

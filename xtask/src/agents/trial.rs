//! Takes one agent through one story, and then through the archive's round trip.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{
    checks,
    drivers::{Launch, Registration, Setup},
    ledger::{Ledger, Session},
    model::Model,
    process::{self, Job},
    releases::Release,
    scenarios, scripting,
    sidx::{self, Resumption, Sidx},
    stage::Stage,
    story::{Ending, Feature, Opening, Story, Turn},
};

pub(super) fn play(story: &Story, release: &Release, sidx: &Path, stage: &Stage) -> Result<()> {
    let model = Model::start(release.driver.protocol(), &stage.log("requests.jsonl"))?;
    let (package, model_url) = (release.folder(), model.url());
    let mut trial = Trial {
        release,
        setup: Setup { stage, package: &package, model_url: &model_url },
        model,
        sidx: Sidx { program: sidx, stage },
        ledger: Ledger::new(release.driver.omissions()),
        faults: Vec::new(),
    };
    let outcome = trial.play(story);
    let faults = trial.faults.iter().map(|(when, fault)| format!("{when}: {fault}"));
    let complaints: Vec<_> =
        faults.chain(outcome.err().map(|error| format!("{error:#}"))).collect();
    ensure!(complaints.is_empty(), "{}", complaints.join("\n"));
    Ok(())
}

struct Trial<'a> {
    release: &'a Release,
    setup: Setup<'a>,
    model: Model,
    sidx: Sidx<'a>,
    ledger: Ledger,
    /// Each wrong answer, with when it was first given. The trial goes on, to find them all.
    faults: Vec<(&'static str, String)>,
}

impl Trial<'_> {
    fn play(&mut self, story: &Story) -> Result<()> {
        self.prepare(story)?;
        for turn in &story.turns {
            self.take(turn).with_context(|| format!("in the turn {:?}", turn.prompt))?;
        }
        self.check("live")?;
        match self.release.driver.database() {
            Some(name) => self.lose_database(&self.setup.stage.home.join(name)),
            None => self.round_trip(),
        }
    }

    fn prepare(&self, story: &Story) -> Result<()> {
        let (driver, stage) = (self.release.driver, self.setup.stage);
        for (path, line) in &self.ledger.files {
            fs::write(stage.project.join(path), format!("{line}\n"))?;
        }
        driver.configure(&self.setup)?;
        if story.needs == Some(Feature::Mcp) {
            self.add_mcp_server()?;
        }
        Ok(())
    }

    fn add_mcp_server(&self) -> Result<()> {
        let (sidx, stage) = (self.sidx.program, self.setup.stage);
        match self.release.driver.add_mcp_server() {
            Registration::Command(args) => {
                let mut command = stage.command(&self.release.program());
                process::output(command.args(args).arg(sidx).arg("mcp")).map(drop)
            }
            Registration::File(name) => {
                let server = json!({"command": sidx, "args": ["mcp"]});
                stage.write_in_home(name, json!({"mcpServers": {"sidx": server}}))
            }
        }
    }

    fn check(&mut self, when: &'static str) -> Result<()> {
        for fault in checks::faults(&self.ledger, &self.sidx, self.release.driver.program())? {
            if self.faults.iter().all(|(_, known)| *known != fault) {
                self.faults.push((when, fault));
            }
        }
        Ok(())
    }

    /// Deletes every transcript, as agents do in time, and goes on with the last session.
    fn round_trip(&mut self) -> Result<()> {
        let sessions: Vec<sidx::Session> = self.sidx.results(&["list", "--children", "list"])?;
        self.sidx.run::<IgnoredAny>(&["archive"])?;
        let deleted = sessions.into_iter().map(|session| Deleted::take(session.source_path));
        let deleted = deleted.collect::<Result<Vec<_>>>()?;
        let folders = deleted.iter().filter_map(|it| self.release.driver.session_folder(&it.path));
        folders.collect::<BTreeSet<_>>().into_iter().try_for_each(fs::remove_dir_all)?;
        self.check("archived")?;

        // One session alone is restored first, since it has to bring all that it builds on.
        self.sidx.run::<IgnoredAny>(&["archive", "restore", self.last_id()?])?;
        let (restored, others): (Vec<_>, _) = deleted.into_iter().partition(|it| it.path.exists());
        restored.iter().try_for_each(Deleted::expect_restored)?;
        if self.release.driver.can_resume() {
            self.take(&scenarios::epilogue()).context("in resuming the restored session")?;
        }
        if !others.is_empty() {
            self.sidx.run::<IgnoredAny>(&["archive", "restore", "--all"])?;
            others.iter().try_for_each(Deleted::expect_restored)?;
        }
        self.check("restored and resumed")
    }

    /// Deletes a database of sessions. The archive still answers for them, but puts none back.
    fn lose_database(&mut self, database: &Path) -> Result<()> {
        self.sidx.run::<IgnoredAny>(&["archive"])?;
        // The files are set aside, so that a folder that is kept still shows what the agent wrote.
        let aside = self.setup.stage.log("deleted.db");
        for ending in ["", "-wal", "-shm"] {
            let [from, to] = [database, &aside].map(|it| format!("{}{ending}", it.display()));
            if ending.is_empty() || Path::new(&from).exists() {
                fs::rename(&from, to).with_context(|| format!("cannot move {from}"))?;
            }
        }
        self.check("archived")?;

        let refusal = self.sidx.refusal(&["archive", "restore", self.last_id()?])?;
        ensure!(refusal.contains("database"), "`archive restore` refuses with {refusal:?}");
        ensure!(!database.exists(), "`archive restore` made {}", database.display());
        Ok(())
    }

    fn last_id(&self) -> Result<&str> {
        Ok(&self.ledger.sessions.last().context("no session has begun")?.id)
    }

    /// Runs the agent once, and makes sure that it did what the turn says.
    fn take(&mut self, turn: &Turn) -> Result<()> {
        self.model.follow(scripting::script(turn, self.release.driver, &self.setup.stage.project));
        self.run_agent(turn)?;
        let n_left = self.model.n_moves_left();
        ensure!(n_left == 0, "the agent ended with {n_left} of the model's answers to come");

        let previous = self.ledger.sessions.last().filter(|_| turn.opening != Opening::New);
        let memories = previous.into_iter().flat_map(Session::memories);
        let denial = turn.has_denial().then(|| self.release.driver.denial());
        for text in memories.chain(turn.tidings()).chain(denial) {
            ensure!(self.model.has_heard(text), "the agent never sent the model {text:?}");
        }
        let id = match turn.opening {
            Opening::Resume => self.last_id()?.to_owned(),
            Opening::New | Opening::Fork => self.new_id()?,
        };
        self.ledger.enter(turn, id);
        checks::project(&self.ledger, &self.setup.stage.project)
    }

    fn run_agent(&self, turn: &Turn) -> Result<()> {
        let (driver, stage) = (self.release.driver, self.setup.stage);
        let mut command = stage.command(&self.release.program());
        let mut resume = Vec::new();
        if turn.opening != Opening::New {
            let id = match (turn.opening, driver.fork_command()) {
                (Opening::Fork, Some(fork)) => {
                    let mut command = stage.command(&self.release.program());
                    process::output(command.args([fork, self.last_id()?]))?;
                    self.new_id()?
                }
                _ => self.last_id()?.to_owned(),
            };
            let Resumption { argv, cwd } = self.sidx.run(&["resume", &id, "--print"])?;
            let is_agent = argv.first().is_some_and(|program| program == driver.program());
            ensure!(is_agent && cwd == stage.project, "sidx would resume with {argv:?} in {cwd:?}");
            resume = argv[1..].to_vec();
        }
        let is_fork = turn.opening == Opening::Fork;
        let launch =
            Launch { resume: &resume, is_fork, denies: turn.has_denial(), prompt: turn.prompt };
        driver.launch(&mut command, &launch, &self.setup);

        let mut job = Job::start(&mut command, &stage.log("agent.log"))?;
        match turn.ending {
            Ending::Reply(_) => {
                let status = job.wait()?;
                ensure!(status.success(), "the agent ended with {status}");
                return Ok(());
            }
            Ending::CancelModel => job.interrupt_when(|| self.model.n_moves_left() == 0)?,
            Ending::CancelCommand(path) => {
                job.interrupt_when(|| stage.project.join(path).exists())?
            }
        }
        job.wait().map(drop)
    }

    /// The id is taken from sidx. It proves right when the agent resumes by it.
    fn new_id(&self) -> Result<String> {
        let listed: Vec<sidx::Session> = self.sidx.results(&["list"])?;
        let mut ids = listed.into_iter().map(|session| session.session_id);
        ids.find(|id| self.ledger.sessions.iter().all(|known| known.id != *id))
            .context("sidx lists no new session")
    }
}

/// A transcript that only the archive has.
struct Deleted {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Deleted {
    fn take(path: PathBuf) -> Result<Self> {
        let bytes = fs::read(&path)?;
        fs::remove_file(&path)?;
        Ok(Self { path, bytes })
    }

    fn expect_restored(&self) -> Result<()> {
        let is_same = fs::read(&self.path).is_ok_and(|bytes| bytes == self.bytes);
        ensure!(is_same, "{} is not restored as it was", self.path.display());
        Ok(())
    }
}

//! Installs each agent from npm, into a folder of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{drivers::Driver, process};

pub(super) struct Release {
    pub(super) driver: &'static dyn Driver,
    prefix: PathBuf,
}

impl Release {
    pub(super) fn new(driver: &'static dyn Driver, work: &Path) -> Self {
        Self { driver, prefix: work.join("releases").join(driver.program()) }
    }

    /// Takes the latest release, since the point is to meet a new format before users do.
    pub(super) fn install(&self) -> Result<()> {
        let package = format!("{}@latest", self.driver.package());
        println!("installing {package}");
        fs::create_dir_all(&self.prefix)?;
        let mut npm = Command::new("npm");
        // Without `--engine-strict`, a Node.js that is too old shows only later, as a crash.
        npm.args(["install", "--engine-strict", "--no-audit", "--no-fund", "--prefix"]);
        process::output(npm.arg(&self.prefix).arg(package))?;
        Ok(())
    }

    pub(super) fn version(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Manifest {
            version: String,
        }
        let manifest = fs::read(self.folder().join("package.json")).with_context(|| {
            format!("{} is not installed in {}", self.driver.package(), self.prefix.display())
        })?;
        Ok(serde_json::from_slice::<Manifest>(&manifest)?.version)
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.prefix.join("node_modules").join(self.driver.package())
    }

    pub(super) fn program(&self) -> PathBuf {
        self.prefix.join("node_modules/.bin").join(self.driver.program())
    }
}

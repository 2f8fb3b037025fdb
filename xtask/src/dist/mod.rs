//! Builds what a release holds: an archive and a wheel for each target, and their checksums.

mod archive;
mod build;
mod contents;

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use clap::Parser;
use sha2::{Digest, Sha256};

use crate::{
    target::{System, Target},
    target_folder, tools,
};

/// Build a release's archives, wheels and checksums into target/dist, which is emptied first.
#[derive(Parser)]
#[command(bin_name = "cargo xtask dist")]
struct Options {
    /// Only these targets
    #[arg(
        long = "target",
        value_name = "TARGET",
        value_delimiter = ',',
        default_values_t = [Target::LinuxX86, Target::LinuxArm, Target::MacX86, Target::MacArm]
    )]
    targets: Vec<Target>,
}

pub(crate) fn make(top: &Path, args: &[String]) -> Result<()> {
    let Options { targets } = Options::parse_from(args);
    for target in &targets {
        // zig can link for macOS anywhere, but has neither a static glibc nor Microsoft's runtime.
        ensure!(
            target.system() == System::Mac || target.system().is_host(),
            "{target} can be built only on its own system; choose others with --target"
        );
    }
    tools::require(targets.iter().flat_map(|&target| build::tools(target)))?;

    let out = target_folder(top).join("dist");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    for &target in &targets {
        build::binary_and_wheel(top, target, &out)?;
    }
    let documents = contents::documents(top, targets.iter().copied().find(|t| t.is_host()))?;
    for &target in &targets {
        let mut entries = vec![contents::program(top, target)?];
        entries.extend_from_slice(&documents);
        archive::write(&out, target, &entries)?;
    }

    let checksums = checksums(&out)?;
    fs::write(out.join("SHA256SUMS"), &checksums)?;
    print!("In {}:\n{checksums}", out.display());
    Ok(())
}

/// A line for each file in `folder`, as `sha256sum --check` reads them.
fn checksums(folder: &Path) -> Result<String> {
    let mut files = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    let line = |file: &fs::DirEntry| {
        let hash = Sha256::digest(fs::read(file.path())?);
        Ok(format!("{hash:x}  {}\n", file.file_name().display()))
    };
    files.iter().map(line).collect()
}

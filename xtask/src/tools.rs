//! What building for other systems needs, and how to get it.

use std::{env, path::Path, process::Command};

use anyhow::{Result, ensure};

use crate::target::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    /// Rust's standard library for a target.
    Std(Target),
    /// A C compiler and a static glibc for Linux on another processor.
    CrossGcc(Target),
    Maturin,
    Zig,
    Zigbuild,
}

/// Fails with all that is missing, so that a long build does not stop halfway for want of a tool.
pub(crate) fn require(tools: impl IntoIterator<Item = Tool>) -> Result<()> {
    let mut tools: Vec<_> = tools.into_iter().filter(|tool| !tool.is_present()).collect();
    tools.sort_by_key(|tool| tool.remedy());
    tools.dedup();
    let lines: Vec<_> = tools.into_iter().map(Tool::remedy).collect();
    ensure!(lines.is_empty(), "these tools are missing:\n  {}", lines.join("\n  "));
    Ok(())
}

/// The program that is [`Tool::CrossGcc`].
pub(crate) fn cross_gcc(target: Target) -> String {
    format!("{}-linux-gnu-gcc", target.processor())
}

impl Tool {
    fn is_present(self) -> bool {
        match self {
            Self::Std(target) => {
                let rustc = env::var("RUSTC").unwrap_or("rustc".into());
                output(&rustc, &["--print", "target-libdir", "--target", target.triple()])
                    .is_some_and(|folder| Path::new(&folder).is_dir())
            }
            // gcc gives a bare name for a file that it cannot find.
            Self::CrossGcc(target) => output(&cross_gcc(target), &["-print-file-name=libc.a"])
                .is_some_and(|file| Path::new(&file).is_absolute()),
            Self::Maturin => output("maturin", &["--version"]).is_some(),
            Self::Zig => output("python3", &["-m", "ziglang", "version"])
                .or_else(|| output("zig", &["version"]))
                .is_some(),
            Self::Zigbuild => output("cargo-zigbuild", &["--version"]).is_some(),
        }
    }

    fn remedy(self) -> String {
        match self {
            Self::Std(target) => format!("Rust's library: `rustup target add {target}`"),
            Self::CrossGcc(target) => {
                let package = format!("gcc-{}-linux-gnu", target.processor().replace('_', "-"));
                format!("{} with its glibc: `apt install {package}`", cross_gcc(target))
            }
            Self::Maturin => "maturin: `pip install maturin`".into(),
            Self::Zig => "zig: `pip install ziglang`".into(),
            Self::Zigbuild => "cargo-zigbuild: `pip install cargo-zigbuild`".into(),
        }
    }
}

/// What a program prints, if it is there and succeeds.
fn output(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

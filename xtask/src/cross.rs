//! Runs clippy on the code that only macOS and Windows compile, from any system.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::{
    cargo, run,
    target::Target,
    tools::{self, Tool},
};

/// Each target, with zig's name for it. Microsoft's C headers come only with Visual Studio, and
/// MinGW's serve as well here, since nothing is linked.
const TARGETS: [(Target, &str); 2] =
    [(Target::MacArm, "aarch64-macos"), (Target::WindowsX86, "x86_64-windows-gnu")];

pub(crate) fn check(top: &Path) -> Result<()> {
    let libraries = TARGETS.map(|(target, _)| Tool::Std(target));
    tools::require(libraries.into_iter().chain([Tool::Zig, Tool::Zigbuild]))?;
    for (target, zig_target) in TARGETS {
        let mut clippy = cargo(top);
        clippy.args(["clippy", "--locked", "--workspace", "--all-targets", "--keep-going"]);
        clippy.args(["--target", target.triple(), "--", "-D", "warnings"]);
        if !target.system().is_host() {
            compile_c_with_zig(&mut clippy, target, zig_target);
        }
        run(&mut clippy)?;
        println!("clippy, {target}: ok");
    }
    Ok(())
}

/// Even clippy runs build scripts, and those of zstd and SQLite compile C.
fn compile_c_with_zig(cargo: &mut Command, target: Target, zig_target: &str) {
    let archiver = if target == Target::WindowsX86 { "lib" } else { "ar" };
    cargo
        .env(target.c_variable("CC"), format!("cargo-zigbuild zig cc -- -target {zig_target}"))
        .env(target.c_variable("AR"), format!("cargo-zigbuild zig {archiver} --"));
}

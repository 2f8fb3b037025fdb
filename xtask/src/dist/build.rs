//! Compiles sidx through maturin, so that a target's wheel and archive hold the same binary.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{
    run,
    target::{System, Target},
    target_folder,
    tools::{self, Tool},
};

/// All that building for `target` takes.
pub(super) fn tools(target: Target) -> impl Iterator<Item = Tool> {
    [Tool::Maturin, Tool::Std(target)].into_iter().chain(cross_compiler(target))
}

/// What compiles C and links for `target`, unless the system's own compiler does.
fn cross_compiler(target: Target) -> Option<Tool> {
    match target.system() {
        System::Linux if !target.is_host() => Some(Tool::CrossGcc(target)),
        System::Mac if !System::Mac.is_host() => Some(Tool::Zig),
        _ => None,
    }
}

/// Leaves the binary at [`binary`], and the wheel in `out`.
pub(super) fn binary_and_wheel(top: &Path, target: Target, out: &Path) -> Result<()> {
    let mut maturin = Command::new("maturin");
    maturin.current_dir(top).args(["build", "--release", "--locked", "--target", target.triple()]);
    maturin.arg("--out").arg(out).arg("--target-dir").arg(target_folder(top));

    // With its C library inside it, a binary needs nothing installed and starts sooner. macOS
    // forbids that. This variable outranks the builder's own flags, such as `target-cpu=native`.
    let flags = match target.system() {
        System::Mac => "",
        // The address is fixed for the reason in `crates/cli/build.rs`.
        System::Linux => "-Ctarget-feature=+crt-static\x1f-Crelocation-model=static",
        System::Windows => "-Ctarget-feature=+crt-static",
    };
    maturin.env("CARGO_ENCODED_RUSTFLAGS", flags);
    if target.system() == System::Linux {
        // The oldest tag that maturin has for both processors. The audit checks that it is true.
        maturin.args(["--compatibility", "manylinux_2_17", "--auditwheel", "check"]);
    }

    match cross_compiler(target) {
        Some(Tool::Zig) => _ = maturin.arg("--zig"),
        Some(Tool::CrossGcc(_)) => {
            let linker = format!("CARGO_TARGET_{target}_LINKER").replace('-', "_").to_uppercase();
            maturin.env(linker, tools::cross_gcc(target));
        }
        _ => {}
    }
    run(&mut maturin)
}

pub(super) fn binary(top: &Path, target: Target) -> PathBuf {
    target_folder(top).join(target.triple()).join("release").join(binary_name(target))
}

pub(super) fn binary_name(target: Target) -> &'static str {
    if target.system() == System::Windows { "sidx.exe" } else { "sidx" }
}

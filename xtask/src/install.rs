//! Each way of installing must give a program that does the main job, away from the checkout.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};

use crate::{cargo, run};

const LIBRARIES: [&str; 5] =
    ["sidx-secrets", "sidx-transcript", "sidx-store", "sidx-projector", "sidx-query"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the sample session that edited `src/main.rs` is called.
const EXPECTED: &str = "3f2a9c10";

pub(crate) fn check(top: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (scratch, target) = (scratch.path(), top.join("target/install"));
    // What is checked is what each way includes, so one unoptimised build serves them all.
    let cargo_in = |folder: &Path, args: &[&str]| {
        let mut command = cargo(folder);
        command.args(args).arg("--quiet").arg("--target-dir").arg(&target);
        command
    };
    let install = |name: &str, source: &[&str]| {
        run(cargo_in(scratch, &["install", "--debug", "--root", name]).args(source))?;
        let mut sidx = Command::new(scratch.join(name).join("bin/sidx"));
        expect(
            sidx.args(["by-file", "src/main.rs", "--root"]).arg(top.join("samples")),
            scratch,
            name,
        )
    };
    let top_text = slashed(top);
    install("path", &["--locked", "--path", &top_text])?;
    install(
        "git",
        &[
            "--locked",
            "--git",
            &format!("file:///{}", top_text.trim_start_matches('/')),
            "sidx-cli",
        ],
    )?;

    let packages = [
        "package",
        "--workspace",
        "--exclude",
        "xtask",
        "--exclude",
        "sidx-bench",
        "--no-verify",
        "--allow-dirty",
    ];
    run(&mut cargo_in(top, &packages))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in LIBRARIES.into_iter().chain(["sidx-cli"]) {
        let file = format!("{name}-{VERSION}.crate");
        fs::copy(target.join("package").join(&file), scratch.join(&file))?;
        run(Command::new("tar").args(["-xzmf", &file]).current_dir(scratch))?;
        if name != "sidx-cli" {
            patches += &format!("{name}.path = '{}/{name}-{VERSION}'\n", slashed(scratch));
        }
    }
    // The unpacked crates stand in for those that a registry would serve.
    fs::create_dir(scratch.join(".cargo"))?;
    fs::write(scratch.join(".cargo/config.toml"), patches)?;
    let packaged = format!("sidx-cli-{VERSION}");
    fs::copy(top.join("Cargo.lock"), scratch.join(&packaged).join("Cargo.lock"))?;
    install("package", &["--path", &packaged])?;

    let host = scratch.join("host");
    fs::create_dir_all(host.join("src"))?;
    let manifest = format!(
        "[package]\nname = 'host'\nedition = '2024'\n[dependencies]\nsidx-query = '{VERSION}'\n"
    );
    fs::write(host.join("Cargo.toml"), manifest)?;
    fs::copy(top.join("Cargo.lock"), host.join("Cargo.lock"))?;
    fs::copy(top.join("crates/query/examples/recall.rs"), host.join("src/main.rs"))?;
    run(&mut cargo_in(&host, &["build"]))?;
    let tree = cargo(&host).args(["tree", "--edges", "normal", "--prefix", "none"]).output()?;
    ensure!(tree.status.success(), "cargo tree: {tree:?}");
    for unwanted in ["clap", "crossterm", "ratatui", "tokio"] {
        let is_linked = String::from_utf8_lossy(&tree.stdout).contains(&format!("\n{unwanted} "));
        ensure!(!is_linked, "sidx-query pulls in {unwanted}");
    }
    expect(
        Command::new(target.join("debug/host")).arg(top.join("samples")).arg("gateway"),
        scratch,
        "library",
    )
}

fn slashed(path: &Path) -> String {
    path.display().to_string().replace('\\', "/")
}

fn expect(command: &mut Command, scratch: &Path, name: &str) -> Result<()> {
    let home = scratch.join(format!("home-{name}"));
    let places = ["HOME", "USERPROFILE", "SIDX_INDEX", "SIDX_DATA"]
        .map(|variable| (variable, home.join(variable)));
    let output = command
        .env_clear()
        .envs(places)
        .env("SIDX_CONFIG", home.join("none"))
        .current_dir(scratch)
        .output()?;
    ensure!(String::from_utf8_lossy(&output.stdout).contains(EXPECTED), "{name}: {output:?}");
    println!("install check, {name}: ok");
    Ok(())
}

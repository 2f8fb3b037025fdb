//! Links the Linux binary at a fixed address.
//!
//! Relocating it takes a tenth of a short query's time. The heap, the stack and the shared libraries
//! are still placed at random. Set `SIDX_PIE` while building to keep the toolchain's default.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=SIDX_PIE");
    let setting = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    // A static build chooses for itself, with `-C relocation-model`.
    let is_dynamic = !setting("FEATURE").contains("crt-static");
    if setting("OS") == "linux"
        && setting("ENV") == "gnu"
        && is_dynamic
        && env::var_os("SIDX_PIE").is_none()
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

//! Rebuilds a release when the embedded pages change. A debug build reads them from disk instead.
//! This never runs Node: the bundle is committed.

fn main() {
    let is_debug = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    println!("cargo::rerun-if-changed={}", if is_debug { "build.rs" } else { "assets" });
}

//! Rebuilds the crate when the embedded pages change. It never runs Node: the bundle is committed.

fn main() {
    println!("cargo::rerun-if-changed=assets");
}

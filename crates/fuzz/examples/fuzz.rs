//! Hands libFuzzer's inputs to the target that FUZZ_TARGET names. `scripts/fuzz` runs it.

#![no_main]

use std::sync::LazyLock;

use staple_fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.iter().find(|(known, _)| *known == name);
    found.map_or_else(|| panic!("there is no target \"{name}\""), |(_, target)| *target)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHOSEN(bytes));

//! The crate's behaviour as its callers see it, in one test binary.

#[cfg(test)]
mod framing;
#[cfg(test)]
mod redaction;

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x57a9_1e00),
        failure_persistence: None,
        ..proptest::test_runner::Config::with_cases(512)
    }
}

//! Property test settings and strategies that the workspace's tests share.

#[cfg(feature = "strategies")]
pub mod clusters;
#[cfg(feature = "strategies")]
pub mod secrets;

use proptest::test_runner::{Config, RngSeed};

const SEED: u64 = 14;

/// Settings under which a property runs the same `case_count` cases every time, and writes no file.
pub fn build_seeded_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(SEED),
        failure_persistence: None,
        ..Config::default()
    }
}

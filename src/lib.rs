//! Flashgate, a flash-sale voucher server.
//!
//! This crate is an application and offers no Rust API. What is public here serves its own binary
//! and tests, and changes without notice. docs/architecture.md is the map.

mod app;
mod bench;
mod cache;
mod catalogue;
pub mod cli;
mod config;
mod domain;
mod gate;
mod graphql;
mod hmdp;
mod http;
mod kept;
mod ledger;
pub mod local;
mod mysql;
mod queue;
mod redis;
mod services;
mod telemetry;

/// The settings of property tests. The seed is fixed, so they run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};

    Config { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Config::default() }
}

/// The `User-Agent` of outgoing HTTP requests. Some firewalls refuse a request without one.
const USER_AGENT: &str = concat!("Flashgate/", env!("CARGO_PKG_VERSION"));

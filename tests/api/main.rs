//! Real Flashgate processes against real Redis and MySQL, with one module for each feature.

#[macro_use]
mod support;

mod queues;
mod sale;

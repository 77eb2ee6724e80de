//! Real Flashgate processes against real Redis and MySQL, with one module for each feature.

#[macro_use]
mod support;

mod auth;
mod cache;
mod catalogue;
mod commands;
mod limits;
mod model;
mod orders;
mod queues;
mod sale;
mod subscriptions;
mod tls;
mod transport;

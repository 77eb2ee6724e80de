//! Real Flashgate processes against real Redis and MySQL, with one module for each feature.

#[macro_use]
mod support;

mod audience;
mod audit;
mod auth;
mod balancer;
mod bench;
mod books;
mod cache;
mod call_off;
mod catalogue;
mod commands;
mod compiled;
mod corrections;
mod documents;
mod draw;
mod drills;
mod expiry;
mod formats;
mod home_page;
mod isolation;
mod kept_answers;
mod limits;
mod model;
mod offers;
mod orders;
mod outages;
mod privileges;
mod probes;
mod queues;
mod reasons;
mod reconciler;
mod refusals;
mod roles;
mod sale;
mod start_up;
mod stops;
mod subscriptions;
mod tls;
mod transport;
mod waiting_list;
mod waves;
mod webhooks;
mod websocket;
mod wins;

//! Routes, authentication, limits, and the GraphQL transports.

pub mod auth;
mod backpressure;
mod cors;
mod export;
mod graphql;
mod guard;
mod jwks;
mod kept;
mod known_purchases;
mod pages;
mod proxies;
mod rate_limit;
mod referee;
mod reply;
mod request;
mod routes;
mod server;
mod watchdog;
mod websocket;

pub use self::{
    pages::DevSession,
    routes::Routes,
    server::{Server, bind, raise_file_limit},
};

//! Routes, authentication, limits, and the GraphQL transports.

pub mod auth;
mod connections;
mod cors;
mod export;
mod graphql;
mod guard;
mod pages;
mod rate_limit;
mod reply;
mod request;
mod request_id;
mod routes;
mod socket;

pub use self::{
    connections::server::{Server, bind, raise_file_limit},
    pages::DevSession,
    routes::Routes,
};

//! A private Redis and MySQL on free loopback ports, for `dev`, `bench` and the tests.

mod mysql;
mod process;
mod redis;

pub use self::{
    mysql::LocalMysql,
    process::{Process, find_program, free_port},
    redis::LocalRedis,
};

//! A private Redis or Valkey.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::process::{Process, find_program, free_port};

pub struct LocalRedis {
    pub process: Process,
    pub port: u16,
}

impl LocalRedis {
    /// Starts a server that keeps its data in `folder`. `options` are further arguments for its command line.
    pub async fn start(folder: &Path, options: &[&str]) -> anyhow::Result<Self> {
        let program = Self::program()?;
        std::fs::create_dir_all(folder)?;
        let port = free_port()?;
        let mut command = vec![program.into(), "--dir".into(), folder.into(), "--port".into(), port.to_string().into()];
        let defaults = ["--bind", "127.0.0.1", "--save", "", "--appendonly", "yes", "--maxmemory-policy", "noeviction"];
        command.extend(defaults.iter().chain(options).map(Into::into));
        Ok(Self {
            process: Process::start(command, &folder.join("server.log"), "Ready to accept connections").await?,
            port,
        })
    }

    pub fn program() -> anyhow::Result<PathBuf> {
        find_program(&["redis-server", "valkey-server"])
            .context("redis-server is not installed: `apt-get install redis-server`, or `brew install redis`")
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }
}

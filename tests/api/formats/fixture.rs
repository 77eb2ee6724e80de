//! A fixture's files, and their way into a site.

use std::{collections::BTreeMap, fs, path::Path};

use serde::{Deserialize, Serialize};

use crate::support::*;

/// Begins every key in the file.
pub const PREFIX: &str = "flashgate:";

pub struct Fixture {
    pub mysql: String,
    pub redis: Vec<Vec<String>>,
    pub answers: Answers,
}

/// What the release said of the data.
#[derive(Serialize, Deserialize)]
pub struct Answers {
    pub from_mysql: Vec<Exchange>,
    /// These hold until a worker starts.
    pub from_redis: Vec<Exchange>,
    /// These need no more than the cached entries.
    pub cached: Vec<Exchange>,
    /// The PENDING orders, by the queue that admitted them.
    pub pending: BTreeMap<String, Vec<Value>>,
    /// The lists of `audit --json`.
    pub audit: BTreeMap<String, Value>,
    /// The bodies of events that a receiver has refused. Format 1 has no campaigns, and so none.
    #[serde(default)]
    pub undelivered: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Exchange {
    /// The claims of the caller's token.
    pub caller: Value,
    pub query: String,
    pub answer: Value,
}

impl Exchange {
    pub async fn ask_again(&self, server: &Server) -> Value {
        server.with_claims(self.caller.clone()).ask(&self.query, json!({})).await
    }
}

impl Fixture {
    pub fn released(format: u32) -> Self {
        Self::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}")))
    }

    pub fn read(folder: &Path) -> Self {
        let read = |name| fs::read_to_string(folder.join(name)).unwrap();
        Self {
            mysql: read("mysql.sql"),
            redis: read("redis.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
            answers: serde_json::from_str(&read("answers.json")).unwrap(),
        }
    }

    pub fn write(&self, folder: &Path) {
        let write = |name, content: &str| fs::write(folder.join(name), content).unwrap();
        write("mysql.sql", &self.mysql);
        write("redis.jsonl", &String::from_iter(self.redis.iter().map(|command| format!("{}\n", json!(command)))));
        write("answers.json", &(serde_json::to_string_pretty(&self.answers).unwrap() + "\n"));
    }

    pub async fn load_mysql(&self, site: &Site) {
        site.execute(&self.mysql).await;
    }

    pub async fn load_redis(&self, site: &Site) {
        for command in &self.redis {
            let words = Vec::from_iter(command.iter().map(|word| word.replace(PREFIX, &format!("{}:", site.prefix))));
            site.redis::<fred::types::Value>(&Vec::from_iter(words.iter().map(String::as_str))).await;
        }
    }
}

//! The `flashgate serve` processes of one run.

use std::{ffi::OsString, fs, net::SocketAddr, path::Path, time::Duration};

use anyhow::Context;
use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use indicatif::ProgressBar;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    crowd::{Crowd, Tokens},
    target::Target,
};
use crate::{
    config::{Role, Settings, required},
    http::auth::Signer,
    local::{Process, free_port},
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Fleet {
    members: Vec<Member>,
    settings: Settings,
    http: reqwest::Client,
    _folder: TempDir,
}

struct Member {
    process: Process,
    address: SocketAddr,
    role: Role,
}

impl Fleet {
    /// The first role must serve the API.
    pub async fn start(settings: &Settings, roles: impl IntoIterator<Item = Role>) -> anyhow::Result<Self> {
        let (folder, mut members) = (TempDir::new()?, Vec::new());
        for role in roles {
            let address = SocketAddr::from(([127, 0, 0, 1], free_port()?));
            let file = folder.path().join(format!("{}.toml", address.port()));
            fs::write(&file, as_toml(&Settings { role, listen: address, ..settings.clone() }))?;
            let process = Process::start(serve_command(&file)?, &file.with_extension("log"), "listening").await?;
            members.push(Member { process, address, role });
        }
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(REQUEST_TIMEOUT).build()?;
        Ok(Self { members, settings: settings.clone(), http, _folder: folder })
    }

    pub fn crowd(&self, bodies: Vec<Bytes>) -> anyhow::Result<Crowd> {
        let servers = self.members.iter().filter(|it| it.role.serves_api()).map(|it| it.address).collect();
        let tokens = Tokens::Fresh(Signer::new(&self.settings)?, Vec::new());
        Ok(Crowd {
            target: Target::plain("localhost".into(), servers),
            tokens,
            bodies,
            progress: ProgressBar::hidden(),
        })
    }

    pub fn kill_worker(&mut self) -> anyhow::Result<()> {
        self.members.last_mut().context("there is no worker").map(|member| member.process.kill())
    }

    /// Kills the last process, and starts it again as a supervisor would.
    pub async fn crash_worker(&mut self) -> anyhow::Result<()> {
        self.members.last_mut().context("there is no worker")?.process.restart().await
    }

    pub async fn create_shop(&self) -> anyhow::Result<String> {
        self.create("Shop", json!({ "name": "Corner Noodles", "address": "1 Canal Road" })).await
    }

    pub async fn create_sale(&self, shop: &str, stock: u64) -> anyhow::Result<String> {
        let (now, day) = (Utc::now(), TimeDelta::days(1));
        self.create_voucher(shop, json!({ "stock": stock, "beginsAt": now - day, "endsAt": now + day })).await
    }

    pub async fn create_voucher(&self, shop: &str, sale: Value) -> anyhow::Result<String> {
        let money = json!({ "amount": "10", "currency": "CNY" });
        self.create(
            "Voucher",
            json!({ "shopId": shop, "title": "Lunch", "price": money, "value": money, "sale": sale }),
        )
        .await
    }

    async fn create(&self, noun: &str, input: Value) -> anyhow::Result<String> {
        let made = noun.to_lowercase();
        let query =
            format!("mutation($in: Create{noun}Input!) {{ it: create{noun}(input: $in) {{ {made} {{ id }} }} }}");
        let reply = self.ask_as_admin(&query, json!({ "in": input })).await?;
        let id = reply["data"]["it"][&made]["id"].as_str();
        Ok(id.with_context(|| format!("cannot create a {made}: {reply}"))?.into())
    }

    pub async fn ask_as_admin(&self, query: &str, variables: Value) -> anyhow::Result<Value> {
        let request =
            self.http.post(format!("http://{}/graphql", self.members[0].address)).bearer_auth(self.admin_token()?);
        Ok(request.json(&json!({ "query": query, "variables": variables })).send().await?.json().await?)
    }

    fn admin_token(&self) -> anyhow::Result<String> {
        Signer::new(&self.settings)?.sign("bench", &["admin".into()], REQUEST_TIMEOUT)
    }

    /// The sum of one series over all processes.
    pub async fn metric(&self, series: &str) -> anyhow::Result<f64> {
        Ok(self.metric_of_each(series).await?.iter().sum())
    }

    pub async fn metric_of_each(&self, series: &str) -> anyhow::Result<Vec<f64>> {
        let mut values = Vec::new();
        for Member { address, .. } in &self.members {
            let page = self
                .http
                .get(format!("http://{address}/metrics"))
                .bearer_auth(self.admin_token()?)
                .send()
                .await?
                .text()
                .await?;
            values
                .push(page.lines().find_map(|line| line.strip_prefix(series)).map_or(Ok(0.0), |it| it.trim().parse())?);
        }
        Ok(values)
    }

    /// The sum of each process's peak. `None` on a system without /proc.
    pub fn peak_mib(&self) -> Option<f64> {
        let peak = |member: &Member| {
            let status = fs::read_to_string(format!("/proc/{}/status", member.process.id()?)).ok()?;
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
        };
        self.members.iter().map(peak).sum::<Option<f64>>().map(|kib| kib / 1024.0)
    }
}

/// Our own variables are left out, since they would override the file.
fn serve_command(file: &Path) -> anyhow::Result<Vec<OsString>> {
    let ours = std::env::vars_os().map(|(name, _)| name).filter(|it| it.as_encoded_bytes().starts_with(b"FLASHGATE_"));
    let mut command = vec!["env".into()];
    command.extend(ours.flat_map(|name| ["-u".into(), name]));
    command.extend([std::env::current_exe()?.into(), "serve".into(), "--config".into(), file.into()]);
    Ok(command)
}

/// The settings in which a run can differ from the defaults. A JSON string is a TOML string too.
fn as_toml(settings: &Settings) -> String {
    macro_rules! lines {
        ($($name:ident)*; $($secret:ident)*; $($file:ident)*) => {[
            $((stringify!($name), Some(settings.$name.to_string())),)*
            $((stringify!($secret), required("", &settings.$secret).ok().map(String::from)),)*
            $((stringify!($file), settings.$file.as_ref().map(|file| file.display().to_string())),)*
        ]};
    }
    let lines = lines!(
        listen role mode queue cache cache_ttl_seconds redis_prefix database_pool_size
        admit_batch_size write_batch_size backlog_limit max_in_flight;
        database_url redis_url jwt_secret jwks_url;
        database_ca_file redis_ca_file
    );
    let lines = lines.into_iter().chain([("jwt_audience", settings.jwt_audience.first().cloned())]);
    lines.filter_map(|(name, value)| Some(format!("{name} = {}\n", json!(value?)))).collect()
}

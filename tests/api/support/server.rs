//! A `flashgate serve` process.

use std::ffi::OsString;

use flashgate::local::{Process, free_port};
use tempfile::TempDir;

use super::{Client, Value, client::ids_of, json, sign, until};

pub struct Server {
    pub process: Process,
    pub address: String,
    pub http: reqwest::Client,
    folder: TempDir,
    /// An admin's, for /metrics.
    token: String,
}

impl Server {
    pub async fn start(binary: &str, variables: Vec<(String, String)>) -> Self {
        #[allow(deprecated, reason = "the provider that the server uses")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let (folder, address) = (TempDir::new().unwrap(), format!("127.0.0.1:{}", free_port().unwrap()));
        // A zone far from UTC, so that no test passes by luck.
        let mut command = vec!["env".into(), "TZ=Asia/Kathmandu".into(), format!("FLASHGATE_LISTEN={address}")];
        command.extend(variables.iter().map(|(name, value)| format!("{name}={value}")));
        command.extend([binary.into(), "serve".into()]);
        let command = command.into_iter().map(OsString::from).collect();
        let process = Process::start(command, &folder.path().join("log"), "listening").await.unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(super::PATIENCE).build().unwrap();
        let audience = variables.iter().find(|(name, _)| name == "FLASHGATE_JWT_AUDIENCE").map(|(_, value)| value);
        let token = sign(json!({ "sub": "scraper", "roles": ["admin"], "aud": audience }));
        Self { process, address, http, folder, token }
    }

    #[cfg(target_os = "linux")]
    pub fn resident_mib(&self) -> u64 {
        self.status_mib("VmRSS:")
    }

    #[cfg(target_os = "linux")]
    pub fn peak_resident_mib(&self) -> u64 {
        self.status_mib("VmHWM:")
    }

    #[cfg(target_os = "linux")]
    fn status_mib(&self, label: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id().unwrap())).unwrap();
        let kib = status.split(label).nth(1).unwrap().split_whitespace().next().unwrap();
        kib.parse::<u64>().unwrap() / 1024
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn with_token(&self, token: Option<String>) -> Client {
        Client { http: self.http.clone(), url: self.url("/graphql"), token }
    }

    pub fn anonymous(&self) -> Client {
        self.with_token(None)
    }

    pub fn with_claims(&self, claims: Value) -> Client {
        self.with_token(Some(sign(claims)))
    }

    pub fn buyer(&self, name: &str) -> Client {
        self.with_claims(json!({ "sub": name }))
    }

    pub fn with_role(&self, name: &str, role: &str) -> Client {
        self.with_claims(json!({ "sub": name, "roles": [role] }))
    }

    pub fn admin(&self) -> Client {
        self.with_claims(json!({ "sub": "operator", "roles": ["admin"] }))
    }

    pub async fn get(&self, path: &str) -> reqwest::Response {
        self.http.get(self.url(path)).send().await.unwrap()
    }

    pub async fn export(&self, client: &Client, query: &str) -> reqwest::Response {
        let request = self.http.get(self.url(&format!("/orders.csv?{query}")));
        client.token.iter().fold(request, |request, token| request.bearer_auth(token)).send().await.unwrap()
    }

    /// The ids of all the pages of `orders`, which /orders.csv must agree with.
    pub async fn listed(&self, client: &Client, filter: Value) -> Vec<String> {
        let query = "query($filter: OrderFilter, $first: Int, $after: String) {
            orders(filter: $filter, first: $first, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } }
        }";
        let (mut ids, mut after) = (Vec::new(), Value::Null);
        loop {
            let first = (ids.len() + 1).min(100);
            let mut page = client.ask(query, json!({ "filter": filter, "first": first, "after": after })).await;
            ids.extend(ids_of(&page["nodes"]));
            after = page["pageInfo"]["endCursor"].take();
            if page["pageInfo"]["hasNextPage"] == false {
                break;
            }
        }
        let parameter =
            |(name, value): (&String, &Value)| format!("{name}={}", value.to_string().replace(['"', '[', ']'], ""));
        let parameters = Vec::from_iter(filter.as_object().unwrap().iter().map(parameter)).join("&");
        let bytes = self.export(client, &parameters).await.bytes().await.unwrap();
        let exported =
            Vec::from_iter(csv::Reader::from_reader(&bytes[..]).records().map(|row| row.unwrap()[0][1..].to_owned()));
        assert!(exported.iter().rev().eq(&ids), "{filter}: {} listed, {} exported", ids.len(), exported.len());
        ids
    }

    /// The sum of the samples whose name and labels begin with `series`, which must exist.
    pub async fn metric(&self, series: &str) -> f64 {
        self.metric_if_any(series).await.unwrap_or_else(|| panic!("/metrics has no {series}"))
    }

    pub async fn metrics_page(&self) -> String {
        self.http.get(self.url("/metrics")).bearer_auth(&self.token).send().await.unwrap().text().await.unwrap()
    }

    /// For waiting on a series that appears with its first event.
    pub async fn metric_if_any(&self, series: &str) -> Option<f64> {
        self.metrics_page()
            .await
            .lines()
            .filter(|line| line.starts_with(series))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .reduce(|sum, sample| sum + sample)
    }

    pub async fn until_ready(&self) {
        until("it is ready", async || self.get("/readyz").await.text().await.unwrap() == "ok").await;
    }

    pub async fn server_up(&self, server: &str) -> f64 {
        self.metric(&format!("flashgate_server_up{{server=\"{server}\"}}")).await
    }

    /// How many orders this process has written that came by `queue`, or by `sweeper`.
    pub async fn carried_by(&self, carrier: &str) -> f64 {
        self.metric(&format!("flashgate_orders_written_total{{carrier=\"{carrier}\"}}")).await
    }

    /// An order that this buyer has paid for, and its code.
    pub async fn paid_order(&self, voucher: &str, buyer: &str) -> (String, Value) {
        let order = self.buyer(buyer).win(voucher).await;
        let code = self.admin().pay(&order, &format!("pay-{order}")).await["order"]["code"].take();
        (order, code)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill();
        let log = self.log();
        if std::thread::panicking() {
            eprintln!("--- log of {}\n{log}", self.address);
        } else {
            assert!(!log.contains("panicked"), "{log}");
        }
    }
}

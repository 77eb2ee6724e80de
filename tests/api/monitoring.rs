//! The alerts, the dashboard and the compose file in docker/.

use std::{collections::BTreeSet, process::Command};

use crate::support::{receiver::Receiver, socket::Socket, *};

const ALERTS: &str = include_str!("../../docker/alerts.yml");
const DASHBOARD: &str = include_str!("../../docker/dashboard.json");

fn promtool(arguments: &[&str]) {
    let mut command = Command::new("promtool");
    let output = command.args(arguments).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docker")).output();
    let output = output.expect("promtool is missing: run `scripts/setup test`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

fn queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    targets.map(|target| text(&target["expr"]).replace("$__rate_interval", "1m")).collect()
}

#[test]
fn each_alert_has_a_case_that_fires_it() {
    promtool(&["test", "rules", "alerts.test.yml"]);
    for alert in ALERTS.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")) {
        assert!(include_str!("../../docker/alerts.test.yml").contains(&format!("alertname=\"{alert}\"")), "{alert}");
    }
}

#[test]
fn the_dashboard_s_queries_are_promql() {
    let (file, rules) = (tempfile::NamedTempFile::new().unwrap(), queries().into_iter().enumerate());
    let rules =
        Vec::from_iter(rules.map(|(number, query)| json!({ "record": format!("query{number}"), "expr": query })));
    std::fs::write(&file, json!({ "groups": [{ "name": "dashboard", "rules": rules }] }).to_string()).unwrap();
    promtool(&["check", "rules", file.path().to_str().unwrap()]);
}

#[tokio::test]
async fn both_name_only_metrics_and_labels_that_are_exported() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let server = site.serve(&receiver.settings(&[])).await;
    // Some series appear with their first event.
    server.buyer("ann").win(&server.admin().open_sale(1).await).await;
    assert_eq!(server.anonymous().outcome("1").await, "UNAUTHENTICATED");
    let _socket = Socket::open(&server.anonymous()).await;
    until("it has counted the events", async || server.metric_if_any("flashgate_webhook_failed").await.is_some()).await;
    let page = server.metrics_page().await;

    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let alerts = ALERTS.lines().filter_map(|line| line.trim().strip_prefix("expr: ")).map(String::from);
    let mut checked = BTreeSet::new();
    for query in alerts.chain(queries()) {
        let labels = query.split(['{']).skip(1).chain(query.split("by (").skip(1));
        let labels = Vec::from_iter(labels.filter_map(|rest| rest.split(|it| !is_word(it)).next()));
        for name in query.split(|it| !is_word(it)).filter(|word| word.starts_with("flashgate_")) {
            let sample = page.lines().find(|line| line.split(['{', ' ']).next() == Some(name));
            let sample = sample.unwrap_or_else(|| panic!("{name} is not exported"));
            assert!(
                labels.iter().all(|label| sample.contains(&format!("{label}=\""))),
                "{query} does not fit {sample}"
            );
            checked.insert(name.to_owned());
        }
    }
    assert!(checked.len() > 15, "{checked:?}");
}

#[test]
fn the_compose_project_has_a_name_of_its_own() {
    assert!(include_str!("../../docker/compose.yaml").lines().any(|line| line == "name: flashgate"));
}

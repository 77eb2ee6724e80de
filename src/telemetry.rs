//! Logs and metrics.

use std::{
    collections::BTreeMap,
    fmt::{self, Display},
    io::IsTerminal,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use anyhow::Context;
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use parking_lot::Mutex;
use tokio::task::futures::TaskLocalFuture;
use tracing::{Event, Subscriber};
use tracing_subscriber::{
    EnvFilter,
    fmt::{
        FmtContext, FormatEvent, FormatFields,
        format::{Format, Writer},
    },
    registry::LookupSpan,
};

/// The least time between two warnings of `warn_sparingly` from the same source.
const QUIET_PERIOD: Duration = Duration::from_secs(10);
/// The buckets of the histograms of durations.
const SECONDS: [f64; 14] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
/// The buckets of the histograms whose names end in `_size`.
const SIZES: [f64; 10] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0];

/// This process's name in logs and in Redis keys: the host, the pid and a random suffix. The suffix tells it from an
/// earlier process in the same container, which had the same pid.
pub static PROCESS_NAME: LazyLock<String> = LazyLock::new(|| {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let host = String::from_iter(host.chars().take_while(|it| it.is_ascii_alphanumeric() || *it == '-'));
    format!("{host}-{}-{:04x}", std::process::id(), rand::random::<u16>())
});

tokio::task_local! {
    static REQUEST_ID: Option<Arc<str>>;
}

/// Runs a request's work, so that its log lines and its errors carry the id that the client has given it.
pub fn with_request_id<F: Future>(id: Option<Arc<str>>, work: F) -> TaskLocalFuture<Option<Arc<str>>, F> {
    REQUEST_ID.scope(id, work)
}

pub fn request_id() -> Option<Arc<str>> {
    REQUEST_ID.try_with(Clone::clone).ok().flatten()
}

/// A log format that adds the process's name to every line, and the request's id if there is one. A tracing span could
/// do that too, but would have to be handed to every task.
struct Named<F> {
    format: F,
    is_json: bool,
}

impl<S, N, F> FormatEvent<S, N> for Named<F>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
    F: FormatEvent<S, N>,
{
    fn format_event(&self, context: &FmtContext<S, N>, mut out: Writer, event: &Event) -> fmt::Result {
        let (mut line, name) = (String::new(), &*PROCESS_NAME);
        self.format.format_event(context, Writer::new(&mut line), event)?;
        match (line.trim_end().strip_suffix('}').filter(|_| self.is_json), request_id()) {
            (Some(members), None) => writeln!(out, r#"{members},"process":"{name}"}}"#),
            (Some(members), Some(id)) => writeln!(out, r#"{members},"request_id":"{id}","process":"{name}"}}"#),
            (None, None) => writeln!(out, "{} process={name}", line.trim_end()),
            (None, Some(id)) => writeln!(out, "{} request_id={id} process={name}", line.trim_end()),
        }
    }
}

pub fn start_logs(level: impl Display, as_json: bool) {
    // Libraries stay silent at every level, since their lines can hold URLs, commands and tokens.
    let filter = EnvFilter::new(format!("flashgate={level}"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match as_json {
        false => {
            let is_terminal = std::io::stderr().is_terminal();
            let named = |format: Format| Named { format: format.with_ansi(is_terminal), is_json: false };
            logs.with_ansi(is_terminal).map_event_format(named).init()
        }
        true => logs.json().flatten_event(true).map_event_format(|format| Named { format, is_json: true }).init(),
    }
}

/// At level `debug`, logs that each order has reached `step`, so that a search for an order's id shows its whole path.
/// The surrounding span describes the batch.
pub fn trace(step: &'static str, orders: impl IntoIterator<Item = impl Display>) {
    if tracing::enabled!(tracing::Level::DEBUG) {
        orders.into_iter().for_each(|order| tracing::debug!(%order, "{step}"));
    }
}

pub fn start_metrics() -> anyhow::Result<PrometheusHandle> {
    let builder = PrometheusBuilder::new()
        .set_buckets(&SECONDS)?
        .set_buckets_for_metric(Matcher::Suffix("_size".into()), &SIZES)?;
    let handle = builder.install_recorder().context("cannot record metrics")?;
    // These counters start at 0, or an alert on their increase would miss the first one.
    for carrier in ["queue", "sweeper", "line", "direct"] {
        metrics::counter!("flashgate_orders_written_total", "carrier" => carrier).absolute(0);
    }
    for reason in ["SOLD_OUT", "DUPLICATE", "OTHER"] {
        metrics::counter!("flashgate_rejections_total", "reason" => reason).absolute(0);
    }
    for fault in ["not_loaded", "foreign_terms", "late_terms", "late_buyers", "wrong_buyers"] {
        metrics::counter!("flashgate_repairs_total", "fault" => fault).absolute(0);
    }
    for outcome in ["restored", "lost"] {
        metrics::counter!("flashgate_forgotten_orders_total", "outcome" => outcome).absolute(0);
    }
    metrics::counter!("flashgate_mysql_setbacks_total").absolute(0);
    metrics::counter!("flashgate_unreadable_messages_total").absolute(0);
    Ok(handle)
}

/// Logs a warning, but at most one for each `source` in a `QUIET_PERIOD`, so that an outage does not flood the log. The
/// next line says how many were skipped.
pub fn warn_sparingly(source: &'static str, error: &dyn Display) {
    static LAST_LINES: Mutex<BTreeMap<&str, (Option<Instant>, u64)>> = Mutex::new(BTreeMap::new());

    let mut last_lines = LAST_LINES.lock();
    let (last, skipped) = last_lines.entry(source).or_default();
    if last.is_some_and(|last| last.elapsed() < QUIET_PERIOD) {
        *skipped += 1;
    } else {
        *last = Some(Instant::now());
        tracing::warn!(error = error.to_string(), skipped = std::mem::take(skipped), "{source} failed");
    }
}

/// Logs a failure instead of returning it. It is for steps that must not fail their caller, such as those after a
/// commit, which a background loop makes up for later.
pub fn log_failure<T>(step: &'static str, outcome: Result<T, impl Display>) {
    if let Err(error) = outcome {
        warn_sparingly(step, &error);
    }
}

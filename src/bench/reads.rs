//! The workload that compares the cache strategies.

use anyhow::ensure;

use super::{
    figures::{ANSWER, Figures, Measure, per_second},
    fleet::Fleet,
    requests::{self, FOUND},
    run::Run,
};
use crate::config::{Role, Settings};

const SHOPS: usize = 50;
pub const LOADS: &str = r#"flashgate_cache_reads_total{level="mysql"}"#;

/// The strategies differ only when items expire, and when processes compete to load them.
pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let fleet = Fleet::start(&Settings { cache_ttl_seconds: 1, ..run.settings.clone() }, [Role::All; 2]).await?;
    let mut bodies = Vec::new();
    for _ in 0..SHOPS {
        bodies.push(requests::read_shop(&fleet.create_shop().await?));
    }
    let heard = fleet.crowd(bodies)?.send(run.buyers(), run.plan.pace).await?;
    let (found, refused) = (heard.count(FOUND), heard.count("UNAVAILABLE"));
    ensure!(found > 0 && found + refused == run.buyers(), "readers heard {:?}", heard.outcomes);

    let mut figures = Figures::from([
        (Measure::AnswersPerSecond, per_second(found, heard.took)),
        (Measure::MysqlLoadsPerSecond, fleet.metric(LOADS).await? / heard.took.as_secs_f64()),
        (Measure::UnavailablePercent, refused as f64 * 100.0 / run.buyers() as f64),
    ]);
    figures.extend(heard.latencies.figures(ANSWER));
    Ok(figures)
}

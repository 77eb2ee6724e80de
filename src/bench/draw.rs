//! The workload in which a crowd enters a draw, which then closes.

use std::time::Duration;

use anyhow::{Context, ensure};
use chrono::TimeDelta;
use serde_json::json;
use tokio::{sync::watch, time::Instant};

use super::{
    figures::{ANSWER, Figures, Measure, per_second},
    fleet::Fleet,
    ledger::{Commits, audit},
    requests,
    run::Run,
};
use crate::app;

const MOST_UNITS: u64 = 1000;
/// How far ahead the draw's close is moved once all have entered. It cannot be moved into the past.
const CLOSES_IN: Duration = Duration::from_secs(1);
const MOVE: &str = "mutation($id: ID!, $at: DateTime!) { updateSale(voucherId: $id, input: { beginsAt: $at }) { userErrors { message } } }";

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let (fleet, stores) = (Fleet::start(&run.settings, run.roles()).await?, app::connect(&run.settings).await?);
    let (units, tomorrow) = (run.buyers().min(MOST_UNITS), stores.clock.now() + TimeDelta::days(1));
    let sale = json!({ "stock": units, "beginsAt": tomorrow, "endsAt": tomorrow + TimeDelta::days(1), "draw": {} });
    let voucher = fleet.create_voucher(&fleet.create_shop().await?, sale).await?;
    let heard = fleet.crowd(vec![requests::join_line(&voucher)])?.send(run.buyers(), run.plan.pace).await?;
    ensure!(heard.count("JOINED") == run.buyers(), "not all have entered. Buyers heard {:?}", heard.outcomes);

    let closes = Instant::now() + CLOSES_IN;
    let moved = fleet.ask_as_admin(MOVE, json!({ "id": voucher, "at": stores.clock.now() + CLOSES_IN })).await?;
    ensure!(moved["data"]["updateSale"]["userErrors"] == json!([]), "cannot close the draw: {moved}");
    let commits = Commits::watch(&stores.ledger, watch::channel(Some(units)).1).await?;
    audit(&stores, &run.settings).await?;

    let mut figures = Figures::from([
        (Measure::EntriesPerSecond, per_second(run.buyers(), heard.took)),
        (Measure::DrawSeconds, (commits.last().context("no commit was seen")? - closes).as_secs_f64()),
    ]);
    figures.extend(heard.latencies.figures(ANSWER));
    figures.extend(fleet.peak_mib().map(|peak| (Measure::ServerPeakMib, peak)));
    Ok(figures)
}

//! The workload in which Redis has lost a large sale, which sells nothing until it is loaded again.

use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::time::{Instant, sleep, timeout};

use super::{
    figures::{Figures, Measure},
    fleet::Fleet,
    run::Run,
};
use crate::{
    app,
    config::Role,
    domain::{
        ids::{BuyerId, OrderId, VoucherId},
        order::Admitted,
    },
    services::Stores,
};

const ORDERS_PER_COMMIT: usize = 5000;
const LOOK_PERIOD: Duration = Duration::from_millis(20);
const LONGEST_RELOAD: Duration = Duration::from_secs(600);

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let api = Fleet::start(&run.settings, [Role::Api]).await?;
    let voucher = VoucherId::parse(&api.create_sale(&api.create_shop().await?, run.buyers()).await?);
    let Stores { ledger, gate, clock, .. } = app::connect(&run.settings).await?;
    // The ledger rejects an order whose id is older than its sale.
    let first_id = OrderId::first_at(clock.now()).0;
    let order = |number: i64| {
        let buyer = BuyerId::new(&format!("buyer-{number}")).context("not a buyer id")?;
        anyhow::Ok(Admitted {
            id: OrderId(first_id + number * 64 + voucher.partition().index() as i64),
            voucher,
            buyer,
            number: 0,
        })
    };
    for first in (1..=run.buyers() as i64).step_by(ORDERS_PER_COMMIT) {
        let batch = (first..=run.buyers() as i64).take(ORDERS_PER_COMMIT).map(order);
        ledger.record(&batch.collect::<anyhow::Result<Vec<_>>>()?).await?;
    }
    gate.unload(voucher).await?;

    let (_worker, began) = (Fleet::start(&run.settings, [Role::Worker]).await?, Instant::now());
    let reload = async {
        loop {
            match gate.inspect(voucher).await? {
                Some(loaded) => return anyhow::Ok(loaded.orders),
                None => sleep(LOOK_PERIOD).await,
            }
        }
    };
    let buyers = timeout(LONGEST_RELOAD, reload).await.context("the sale was not loaded")??;
    ensure!(buyers as u64 == run.buyers(), "the sale was loaded with {buyers} of {} buyers", run.buyers());
    Ok(Figures::from([(Measure::ReloadSeconds, began.elapsed().as_secs_f64())]))
}

//! The workload of a real shop front: each visitor has a provider's token, loads the page, and presses twice.

use anyhow::ensure;

use super::{
    crowd::{Crowd, Tokens},
    figures::{ANSWER, Figures, Measure, per_second},
    fleet::Fleet,
    ledger,
    provider::Provider,
    requests::{self, FOUND},
    run::Run,
};
use crate::app;

/// How many visitors take each step together. So many other requests lie between two of one visitor.
const BLOCK: usize = 1000;

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let (provider, visitors) = (Provider::start().await?, run.buyers());
    let fleet = Fleet::start(&provider.trusted_by(&run.settings), run.roles()).await?;
    let stock = visitors.div_ceil(100);
    let sale = fleet.create_sale(&fleet.create_shop().await?, stock).await?;
    let steps = [requests::read_page(&sale), requests::buy(&sale, true), requests::buy(&sale, true)];

    let signed =
        (0..visitors).map(|number| provider.sign(&format!("visitor-{number}"))).collect::<Result<Vec<_>, _>>()?;
    let blocks = signed.chunks(BLOCK).flat_map(|block| steps.iter().map(move |step| (step, block)));
    let (bodies, tokens): (Vec<_>, Vec<_>) =
        blocks.flat_map(|(step, block)| block.iter().map(|token| (step.clone(), token.clone()))).unzip();
    let requests = bodies.len() as u64;
    let heard = Crowd { tokens: Tokens::Given(tokens), ..fleet.crowd(bodies)? }.send(requests, run.plan.pace).await?;

    let refused = heard.count("SOLD_OUT") + heard.count("ALREADY_ORDERED");
    let counts = [heard.count(FOUND), heard.count("ACCEPTED"), refused];
    ensure!(counts == [visitors, stock, 2 * visitors - stock], "visitors heard {:?}", heard.outcomes);
    let stores = app::connect(&run.settings).await?;
    let orders = stores.ledger.all_orders().await?;
    ensure!(orders.len() as u64 == stock, "{} orders are in MySQL, and {stock} were announced", orders.len());
    ledger::audit(&stores, &run.settings).await?;

    let mut figures = Figures::from([
        (Measure::VisitorsPerSecond, per_second(visitors, heard.took)),
        (Measure::AnswersPerSecond, per_second(requests, heard.took)),
    ]);
    figures.extend(heard.latencies.figures(ANSWER));
    figures.extend(fleet.peak_mib().map(|peak| (Measure::ServerPeakMib, peak)));
    Ok(figures)
}

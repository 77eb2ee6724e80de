//! `flashgate rush`

use std::net::SocketAddr;

use anyhow::{Context, ensure};
use clap::value_parser;
use indicatif::HumanCount;
use url::{Position, Url};

use crate::{
    bench::{
        crowd::{self, Crowd, Heard, Pace, Tokens},
        progress_bar,
    },
    config::Settings,
    domain::sale::limit::MOST_PER_BUYER,
    http::auth::Signer,
};

#[derive(clap::Args)]
pub struct Options {
    /// The id of the voucher to buy
    voucher: String,
    /// How many new buyers ask, once each
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u64).range(1..=10_000_000))]
    buyers: u64,
    /// How many units each asks for
    #[arg(long, default_value_t = 1, conflicts_with = "line", value_parser = value_parser!(u8).range(1..=MOST_PER_BUYER.into()))]
    quantity: u8,
    /// Join the sale's draw or waiting list, instead of buying
    #[arg(long)]
    line: bool,
    /// Buy with `awaitConfirmation: false`
    #[arg(long, conflicts_with = "line")]
    no_wait: bool,
    /// The server, as http://host:port [default: the `listen` setting]
    #[arg(long)]
    url: Option<Url>,
    /// Do not ask before sending to a server that is not on loopback
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    pace: Pace,
}

pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<()> {
    let (signer, Options { voucher, buyers, .. }) = (Signer::new(settings)?, options);
    let (host, servers) = locate(options.url.as_ref(), settings.listen)?;
    let made = if options.line { "entries, which can win orders" } else { "orders" };
    eprintln!("This makes real {made}: {} buyers ask {host} for voucher {voucher}.", HumanCount(*buyers));
    if !options.yes && !servers.iter().all(|server| server.ip().is_loopback() || server.ip().is_unspecified()) {
        ensure!(super::confirm("That server is not on this machine's loopback. Go on?")?, "nothing was sent");
    }

    let server = crowd::first_reachable(&servers).await?;
    let (bodies, progress) = (
        vec![if options.line {
            crowd::join_line(voucher)
        } else {
            crowd::buy_several(voucher, options.quantity, !options.no_wait)
        }],
        progress_bar(*buyers)?,
    );
    let heard = Crowd { servers: vec![server], host, tokens: Tokens::Fresh(signer), bodies, progress }
        .send(*buyers, options.pace)
        .await?;
    ensure!(heard.count("UNAUTHENTICATED") < *buyers, "the server refuses our tokens: it has another jwt_secret");
    ensure!(heard.count("NOT_FOUND") < *buyers, "voucher {voucher} has no sale, or is not listed");
    Ok(super::print(&tally(&heard))?)
}

fn locate(url: Option<&Url>, listen: SocketAddr) -> anyhow::Result<(String, Vec<SocketAddr>)> {
    let Some(url) = url else { return Ok((listen.to_string(), vec![listen])) };
    ensure!(url.scheme() == "http", "--url must begin with http://, so give the server's own address, not its proxy's");
    let host = &url[Position::BeforeHost..Position::AfterPort];
    Ok((host.into(), url.socket_addrs(|| None).with_context(|| format!("cannot find {host}"))?))
}

fn tally(heard: &Heard) -> String {
    let lines =
        heard.outcomes.iter().map(|(outcome, count)| format!("{:>10}  {outcome}\n", HumanCount(*count).to_string()));
    let (seconds, p50, p99) = (heard.took.as_secs_f64(), heard.latencies.ms_at(0.5), heard.latencies.ms_at(0.99));
    format!(
        "{}In {seconds:.1} s. Half were answered within {p50:.1} ms, and 99% within {p99:.1} ms.",
        String::from_iter(lines)
    )
}

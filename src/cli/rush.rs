//! `flashgate rush`

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, ensure};
use clap::value_parser;
use indicatif::HumanCount;
use serde_json::{Value, json};
use url::Url;

use crate::{
    bench::{
        crowd::{Crowd, Heard, Pace, Tokens},
        progress_bar, requests,
        target::Target,
    },
    config::Settings,
    domain::sale::limit::MOST_PER_BUYER,
    http::auth::Signer,
};

const USUAL_BUYERS: u64 = 10_000;
const MOST_TOKEN_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Options {
    /// The id of the voucher to buy
    voucher: String,
    /// How many buyers ask, once each [default: 10000, or one for each of --tokens]
    #[arg(long, value_parser = value_parser!(u64).range(1..=10_000_000))]
    buyers: Option<u64>,
    /// A file with a buyer's token on each line. Without it, the buyers are new, and jwt_secret signs their tokens
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// A role that the new buyers have, for a sale that is only for members. It can be repeated
    #[arg(long = "role", value_name = "ROLE", conflicts_with = "tokens")]
    roles: Vec<String>,
    /// How many units each asks for
    #[arg(long, default_value_t = 1, conflicts_with = "line", value_parser = value_parser!(u8).range(1..=MOST_PER_BUYER.into()))]
    quantity: u8,
    /// Join the sale's draw or waiting list, instead of buying
    #[arg(long)]
    line: bool,
    /// Buy with `awaitConfirmation: false`
    #[arg(long, conflicts_with = "line")]
    no_wait: bool,
    /// The server, as http://host:port or https://host [default: the `listen` setting]
    #[arg(long)]
    url: Option<Url>,
    /// Do not ask before sending to a server that is not on loopback
    #[arg(long)]
    yes: bool,
    /// Print one JSON object instead of the tally
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pace: Pace,
}

pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<()> {
    let (voucher, (tokens, buyers)) = (&options.voucher, tokens_and_buyers(options, settings)?);
    let mut target = match &options.url {
        Some(url) => Target::of(url)?,
        None => Target::plain(settings.listen.to_string(), vec![settings.listen]),
    };
    let made = if options.line { "entries, which can win orders" } else { "orders" };
    eprintln!("This makes real {made}: {} buyers ask {} for voucher {voucher}.", HumanCount(buyers), target.host);
    if !options.yes && !target.is_on_loopback() {
        ensure!(super::confirm("That server is not on this machine's loopback. Go on?")?, "nothing was sent");
    }

    target.keep_first_reachable().await?;
    let body = if options.line {
        requests::join_line(voucher)
    } else {
        requests::buy_several(voucher, options.quantity, !options.no_wait)
    };
    let heard = Crowd { target, tokens, bodies: vec![body], progress: progress_bar(buyers)? }
        .send(buyers, options.pace)
        .await?;
    let cause = if options.tokens.is_some() {
        "they have expired, or are not meant for it"
    } else {
        "it has another jwt_secret"
    };
    // Bad tokens count against `address_rate`, so most of a large crowd hears RATE_LIMITED instead.
    let (refused, limited) = (heard.count("UNAUTHENTICATED"), heard.count("RATE_LIMITED"));
    ensure!(refused == 0 || refused + limited < buyers, "the server refuses our tokens: {cause}");
    ensure!(heard.count("NOT_FOUND") < buyers, "voucher {voucher} has no sale, or is not listed");
    if heard.count("NOT_ELIGIBLE") == buyers {
        eprintln!("The sale is for members. Name its role with --role, or give members' tokens with --tokens.");
    }
    Ok(super::print(&if options.json {
        serde_json::to_string_pretty(&as_json(&heard, buyers))?
    } else {
        tally(&heard)
    })?)
}

fn tokens_and_buyers(options: &Options, settings: &Settings) -> anyhow::Result<(Tokens, u64)> {
    let Some(file) = &options.tokens else {
        let signer = Signer::new(settings).context("rush needs either --tokens, or the server's secret")?;
        return Ok((Tokens::Fresh(signer, options.roles.clone()), options.buyers.unwrap_or(USUAL_BUYERS)));
    };
    let tokens = read_tokens(file).with_context(|| format!("cannot read tokens from {}", file.display()))?;
    let (count, buyers) = (tokens.len() as u64, options.buyers.unwrap_or(tokens.len() as u64));
    ensure!(buyers <= count, "--buyers is {buyers}, and {} holds only {count} tokens", file.display());
    Ok((Tokens::Given(tokens), buyers))
}

/// One a line, as copied from a header or a JSON string too. An error names the line, and never shows it.
fn read_tokens(file: &Path) -> anyhow::Result<Vec<Arc<str>>> {
    let text = std::io::read_to_string(File::open(file)?.take(MOST_TOKEN_BYTES + 1))?;
    ensure!(text.len() as u64 <= MOST_TOKEN_BYTES, "it is larger than 1 GiB");
    let mut tokens = Vec::new();
    for (number, line) in
        (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty())
    {
        let token = line.trim().trim_matches('"').trim_start_matches("Bearer ").trim();
        let is_jwt = token.split('.').count() == 3
            && token.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.=".contains(&it));
        ensure!(is_jwt, "line {number} is not a JWT. The file must hold one token on each line");
        tokens.push(token.into());
    }
    ensure!(!tokens.is_empty(), "it is empty");
    Ok(tokens)
}

fn as_json(heard: &Heard, buyers: u64) -> Value {
    let (seconds, [p50, p99, p999]) =
        (heard.took.as_secs_f64(), [0.5, 0.99, 0.999].map(|it| heard.latencies.ms_at(it)));
    json!({
        "buyers": buyers, "outcomes": heard.outcomes, "seconds": seconds, "answers_per_second": buyers as f64 / seconds,
        "answer_p50_ms": p50, "answer_p99_ms": p99, "answer_p999_ms": p999,
    })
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

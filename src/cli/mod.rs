//! The command line: one file for each command.

mod audit;
mod bench;
mod dev;
mod import;
mod migrate;
mod prune;
mod rush;
mod samples;
mod serve;
mod token;

use std::{io::Write, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::{config, graphql, telemetry};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    /// A TOML file of settings. FLASHGATE_<NAME> variables override it.
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve with a private Redis and MySQL, sample data and ready-made tokens
    Dev(dev::Options),
    /// Serve against the configured Redis and MySQL
    Serve,
    /// Apply pending migrations and exit
    Migrate,
    /// Move in from another program
    #[command(subcommand)]
    Import(import::Program),
    /// Print a token signed with jwt_secret
    Token(token::Options),
    /// Check the promises against live data, and exit with 1 if one is broken
    Audit(audit::Options),
    /// Remove sales that are over, with their vouchers and orders
    Prune(prune::Options),
    /// Compare the modes, queues and cache strategies, and exit with 1 if a run fails
    Bench(bench::Options),
    /// Send a crowd of buyers at a running server. This makes real orders
    Rush(rush::Options),
    /// Print the GraphQL schema
    Schema,
}

/// Runs the command on the command line. Exit code 0 is success, 1 is a finding such as a broken promise, and 2 means
/// that the command could not do its work.
///
/// The runtime starts here. An async `main` would make the binary compile the whole program's futures a second time.
#[tokio::main]
pub async fn run() -> ExitCode {
    dispatch(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

async fn dispatch(cli: Cli) -> anyhow::Result<ExitCode> {
    let (settings, warnings) = config::load(cli.config.as_deref())?;
    telemetry::start_logs(settings.log_level, settings.log_format == config::LogFormat::Json);
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    // The Redis, MySQL and HTTP clients all use this provider for TLS.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly and anywhere")]
    rustls::crypto::ring::default_provider().install_default().ok();
    crate::http::auth::signatures::install();
    match cli.command {
        Command::Dev(options) => dev::run(options, settings).await?,
        Command::Serve => serve::run(&settings).await?,
        Command::Migrate => migrate::run(&settings).await?,
        Command::Import(program) => import::run(program, &settings).await?,
        Command::Token(options) => token::run(&options, &settings)?,
        Command::Audit(options) => return audit::run(&options, &settings).await,
        Command::Prune(options) => return prune::run(&options, &settings).await,
        Command::Bench(options) => return bench::run(&options, &settings).await,
        Command::Rush(options) => rush::run(&options, &settings).await?,
        Command::Schema => print(graphql::sdl().trim_end())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
}

/// Asks a yes-or-no question on the terminal. An empty answer counts as no.
fn confirm(question: &str) -> std::io::Result<bool> {
    eprint!("{question} [y/N] ");
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

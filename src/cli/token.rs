//! `flashgate token`: prints a token signed with `jwt_secret`.

use std::time::Duration;

use crate::{config::Settings, http::auth::Signer};

#[derive(clap::Args)]
pub struct Options {
    /// The buyer's id, which becomes the token's `sub`
    buyer: String,
    /// `admin`, `payments`, `support`, `manager:<shop id>`, `till:<shop id>`, or a sale's audience. Can be repeated
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
    /// How long the token is valid
    #[arg(long, default_value_t = 86_400, value_name = "SECONDS")]
    valid_for: u32,
}

pub fn run(options: &Options, settings: &Settings) -> anyhow::Result<()> {
    let life = Duration::from_secs(options.valid_for.into());
    Ok(super::print(&Signer::new(settings)?.sign(&options.buyer, &options.roles, life)?)?)
}

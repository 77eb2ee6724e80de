//! `flashgate migrate`: applies the pending migrations and exits.

use crate::{app, config::Settings};

pub async fn run(settings: &Settings) -> anyhow::Result<()> {
    let applied = app::migrate(settings).await?;
    Ok(super::print(&format!("The database is up to date. Migrations applied: {applied}."))?)
}

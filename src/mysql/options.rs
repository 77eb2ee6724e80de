//! How to reach MySQL, from `database_url` and `database_ca_file`.

use std::{path::Path, time::Duration};

use anyhow::{Context, anyhow};
use mysql_async::{Opts, OptsBuilder, UrlError};

/// Parses a MySQL URL into connection options. `name` is the setting or argument that it came from, for error messages.
pub fn options(name: &str, url: &str, ca_file: Option<&Path>) -> anyhow::Result<Opts> {
    let opts = Opts::from_url(url).map_err(|error| explain(name, error))?;
    anyhow::ensure!(opts.db_name().is_some(), "{name} names no database");
    let tls = match ca_file {
        Some(path) => {
            let pem = std::fs::read(path).context("cannot read database_ca_file")?;
            let tls = opts.ssl_opts().cloned().unwrap_or_default();
            Some(tls.with_root_certs(vec![pem.into()]).with_disable_built_in_roots(true))
        }
        None => opts.ssl_opts().cloned(),
    };
    // The driver's statement cache is off: diesel has its own, and the driver must not close the statements in it.
    let opts = OptsBuilder::from_opts(opts).ssl_opts(tls).stmt_cache_size(0).client_found_rows(true);
    Ok(opts.prefer_socket(false).tcp_keepalive(Some(Duration::from_secs(10))).into())
}

fn explain(name: &str, error: UrlError) -> anyhow::Error {
    match &error {
        // Providers print URLs with other drivers' parameters, such as `ssl-mode`, `sslmode`, `ssl-ca`, `useSSL` and
        // `tls`.
        UrlError::UnknownParameter { param } if ["ssl", "tls"].iter().any(|it| param.to_lowercase().contains(it)) => {
            anyhow!(
                "{name} has no parameter `{param}`. For TLS write ?require_ssl=true, \
                 and name a private authority in database_ca_file"
            )
        }
        _ => anyhow!("{name} is not a MySQL URL: {error}"),
    }
}

//! `flashgate dev`: serves with a private Redis and MySQL, sample data and ready-made tokens.

use std::{
    fs::{self, DirBuilder, File},
    net::SocketAddr,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow};
use indicatif::HumanDuration;

use super::{
    samples::{self, Samples},
    serve,
};
use crate::{
    app::App,
    config::{self, Secret, Settings},
    domain::ids::random_token,
    http::{self, DevSession, auth::Signer},
    local::{LocalMysql, LocalRedis},
};

const TOKEN_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(clap::Args)]
pub struct Options {
    /// Where Redis, MySQL and the secret are kept between runs
    #[arg(long, default_value = ".flashgate", value_name = "FOLDER")]
    data: PathBuf,
}

pub async fn run(Options { data }: Options, mut settings: Settings) -> anyhow::Result<()> {
    let mut stop = std::pin::pin!(serve::stop_signal()?);
    let _claim = claim(&data).with_context(|| format!("cannot use {}", data.display()))?;
    let listener = match http::bind(settings.listen) {
        Err(_) if settings.listen == config::defaults()?.listen => {
            http::bind(SocketAddr::new(settings.listen.ip(), 0))?
        }
        bound => bound?,
    };
    settings.listen = listener.local_addr()?;

    let (redis_folder, mysql_folder) = (data.join("redis"), data.join("mysql"));
    let (redis, mysql) = tokio::select! {
        servers = async { tokio::try_join!(LocalRedis::start(&redis_folder, &[]), LocalMysql::start(&mysql_folder, &[])) } => servers?,
        () = &mut stop => return Ok(()),
    };
    let (database_url, redis_url, secret, file) =
        (mysql.url(), redis.url(), secret(&data)?, data.join("flashgate.toml"));
    let listen = settings.listen;
    fs::write(
        &file,
        format!(
            "listen = \"{listen}\"\ndatabase_url = {database_url:?}\nredis_url = {redis_url:?}\njwt_secret = {secret:?}\n"
        ),
    )?;
    [settings.database_url, settings.redis_url] = [database_url, redis_url].map(|it| Some(Secret(it)));
    settings.jwt_secret = vec![Secret(secret)];
    (settings.database_ca_file, settings.redis_ca_file, settings.auto_migrate) = (None, None, true);

    let app = App::start(&settings).await?;
    let Samples { sale, draw } = samples::provide(&app.services, &data.join("samples.json")).await?;
    let (signer, now) = (Signer::new(&settings)?, app.services.clock.now());
    let session = DevSession {
        admin_token: signer.sign("operator", &["admin".into()], TOKEN_LIFE)?,
        buyer_token: signer.sign("buyer-1", &[], TOKEN_LIFE)?,
        shop_id: sale.details.shop.to_string(),
        voucher_id: sale.id.to_string(),
        draw_id: draw.id.to_string(),
    };
    let closes_in = draw.sale.and_then(|sale| (sale.terms.begins_at - now).to_std().ok()).unwrap_or_default();
    let banner = banner(listen, &session, &file, HumanDuration(closes_in));
    let server = serve::start(&app, listener, Some(session))?;
    super::print(&banner)?;
    serve::until_stopped(&app, &server, stop).await
}

/// Makes the folder, private and ignored by git, and keeps a second `dev` out of it.
fn claim(folder: &Path) -> anyhow::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.try_lock().map_err(|_| anyhow!("another `flashgate dev` is running there"))?;
    if !folder.join(".gitignore").exists() {
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(lock)
}

/// The secret that signs tokens. It is made on the first run and then kept, so that tokens stay valid across runs.
fn secret(folder: &Path) -> std::io::Result<String> {
    let file = folder.join("jwt-secret");
    if !file.exists() {
        fs::write(&file, [(); 4].map(|()| random_token()).concat())?;
    }
    fs::read_to_string(file)
}

fn banner(address: SocketAddr, session: &DevSession, file: &Path, closes_in: HumanDuration) -> String {
    let DevSession { admin_token, buyer_token, voucher_id, draw_id, .. } = session;
    let (program, file) = (std::env::args_os().next().unwrap_or_default(), file.display());
    let program = program.display();
    format!(
        "
Flashgate is running, and voucher {voucher_id} is on sale. Ctrl-C stops it.

  Playground   http://{address}/playground
  Console      http://{address}/console
  GraphQL      http://{address}/graphql

  Admin token  {admin_token}
  Buyer token  {buyer_token}

To watch the sale sell out, open the console and run:

  {program} --config {file} rush {voucher_id} --buyers 2000 --rate 100

Voucher {draw_id} is a draw that closes in {closes_in}. To enter a crowd:

  {program} --config {file} rush {draw_id} --buyers 50 --line
"
    )
}

//! A real replica of MySQL takes over from its primary, under the drills' load and checker.

use flashgate::local::LocalMysql;
use mysql_async::{Conn, prelude::Queryable};
use tempfile::TempDir;

use super::{
    round::{Data, Kind, play},
    seeded,
};
use crate::support::*;

/// A primary with a replica, behind an address that can be moved, and two API processes and a worker that use it.
struct Pair {
    site: Site,
    servers: Vec<Server>,
    address: Proxy,
    primary: LocalMysql,
    replica: LocalMysql,
    _folders: [TempDir; 2],
}

async fn ask(server: &LocalMysql, query: &str) -> Option<String> {
    let mut connection = Conn::from_url(format!("{}?prefer_socket=false", server.url())).await.unwrap();
    let row: Option<mysql_async::Row> = connection.query_first(query).await.unwrap();
    connection.disconnect().await.unwrap();
    row?.take::<Option<String>, _>(0)?
}

impl Pair {
    async fn start() -> Self {
        let folders = [(); 2].map(|()| TempDir::new().unwrap());
        let (primary, replica) = tokio::try_join!(
            LocalMysql::start(folders[0].path(), &["--server-id=1", "--log-bin=log", "--binlog-format=ROW"]),
            LocalMysql::start(folders[1].path(), &["--server-id=2"]),
        )
        .unwrap();
        let follow = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_USER = 'root', MASTER_PORT =";
        let is_mariadb = ask(&primary, "SELECT VERSION()").await.unwrap().contains("MariaDB");
        let follow = match is_mariadb {
            true => follow.into(),
            false => follow.replace("MASTER TO", "REPLICATION SOURCE TO").replace("MASTER", "SOURCE"),
        };
        ask(&replica, &format!("{follow} {}; START REPLICA", primary.port)).await;

        let address = Proxy::to(&primary.url()).await;
        let (site, mut servers) = (Site::on(&site::shared_url("TEST_REDIS_URL"), &address.url).await, Vec::new());
        // `read_only` does not stop root.
        let user = site.mysql_user("ALL").await;
        for role in ["api", "api", "worker"] {
            servers.push(site.serve(&[("role", role), ("database_url", &user)]).await);
        }
        Self { site, servers, address, primary, replica, _folders: folders }
    }

    fn admins(&self) -> [Client; 2] {
        [self.servers[0].admin(), self.servers[1].admin()]
    }

    /// Waits until the replica has all that the primary has committed so far.
    async fn until_caught_up(&self) {
        let mark = format!("mark_{}", rand::random::<u32>());
        ask(&self.primary, &format!("CREATE DATABASE {mark}")).await;
        let find = format!("SHOW DATABASES LIKE '{mark}'");
        until("the replica has caught up", async || ask(&self.replica, &find).await.is_some()).await;
    }
}

impl Drop for Pair {
    /// The site's last audit blocks this thread, and with it the proxy.
    fn drop(&mut self) {
        let port = |port: u16| format!(":{port}/");
        let own = url::Url::parse(&self.address.url).unwrap().port().unwrap();
        self.site.database_url = self.site.database_url.replace(&port(own), &port(self.replica.port));
    }
}

/// The old primary stays up and keeps its connections, so the processes must leave it by themselves.
#[tokio::test]
async fn a_planned_switchover_loses_nothing_and_pauses_nothing() {
    let pair = Pair::start().await;
    play(&pair.site, &pair.admins(), Kind::Campaign, &mut seeded(), async |_| {
        ask(&pair.primary, "SET GLOBAL read_only = ON").await;
        for server in &pair.servers {
            until("it has noticed", async || server.server_up("mysql").await == 0.0).await;
        }
        pair.until_caught_up().await;
        ask(&pair.replica, "STOP REPLICA").await;
        pair.address.redirect(pair.replica.port);
        Data::Kept
    })
    .await;
    assert_eq!(pair.site.audit(&[]).await["setbacks"]["total"], 0);
    let voucher = pair.admins()[0].open_sale(1).await;
    let order = pair.servers[1].buyer("ann").win(&voucher).await;
    assert_eq!(pair.admins()[0].order(&order).await["status"], "CONFIRMED");
}

#[tokio::test]
async fn a_replica_that_lags_is_promoted() {
    let pair = Pair::start().await;
    let outcome = play(&pair.site, &pair.admins(), Kind::Campaign, &mut seeded(), async |voucher| {
        pair.until_caught_up().await;
        ask(&pair.replica, "STOP REPLICA").await;
        let sale = format!("orders WHERE voucher_id = {voucher}");
        let known = pair.site.count(&sale).await;
        until("the replica lacks wins", async || pair.site.count(&sale).await >= known + 30).await;
        pair.primary.process.signal(rustix::process::Signal::KILL);
        pair.address.redirect(pair.replica.port);
        Data::LostByMysql
    })
    .await;
    let restored = format!("SELECT CAST(SUM(restored) AS SIGNED) FROM setbacks WHERE voucher_id = {}", outcome.voucher);
    assert!(pair.site.sql::<Option<u64>>(&restored).await[0] > Some(0));
}

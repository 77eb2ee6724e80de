//! A MySQL as an operator has it: set up for other programs, shared with them, and backed up by the manual.

use flashgate::local::{LocalMysql, Process};
use mysql_async::prelude::Queryable;
use tempfile::TempDir;

use crate::support::{client::rush, *};

async fn own_server(options: &[&str]) -> (TempDir, LocalMysql, Site) {
    let folder = TempDir::new().unwrap();
    let mysql = LocalMysql::start(folder.path(), options).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await;
    (folder, mysql, site)
}

/// Leaves the last migration that changes `orders` to be done again.
async fn undo_a_migration(site: &Site) {
    site.execute("ALTER TABLE orders DROP KEY orders_by_shop").await;
    site.execute("DELETE FROM __diesel_schema_migrations WHERE version = '20261231000000'; COMMIT").await;
}

#[tokio::test]
async fn no_default_of_the_server_changes_what_a_session_does() {
    let (_folder, _mysql, site) = own_server(&[]).await;
    let defaults = "autocommit = 0, sql_safe_updates = 1, innodb_default_row_format = compact, sql_select_limit = 2, \
        max_join_size = 500, completion_type = 'RELEASE', unique_checks = 0, sql_mode = 'ANSI', lc_messages = 'de_DE', \
        time_zone = '+08:00', default_storage_engine = MyISAM";
    site.execute(&format!("SET GLOBAL {}", defaults.replace(", ", ", GLOBAL "))).await;
    stdout(&site.run(&["migrate"], &[]).await);
    let server = site.serve(&[("payment_grace_seconds", "0")]).await;
    let (admin, voucher) = (server.admin(), server.admin().sale_with(9, json!({ "paymentWindowSeconds": 1 })).await);
    let winners = rush(&[&server], &voucher, 0..9).await.winners;

    until("all orders expire", async || site.count("orders WHERE status = 'EXPIRED'").await == 9).await;
    assert_eq!(server.listed(&admin, json!({})).await.len(), winners.len());
    let erased = admin.ask(r#"mutation { eraseBuyer(buyerId: "buyer-0") { orders } }"#, json!({})).await;
    assert_eq!(erased["orders"], 1);
    until("the erasure finishes", async || site.count("erasures").await == 0).await;
    assert_eq!(site.audit(&[]).await["ok"], true);
}

#[tokio::test]
async fn heavy_tables_from_before_survive_a_change_of_the_default_row_format() {
    let (_folder, _mysql, site) = own_server(&[]).await;
    stdout(&site.run(&["migrate"], &[]).await);
    site.execute("ALTER TABLE orders ROW_FORMAT = DEFAULT; SET GLOBAL innodb_default_row_format = compact").await;
    site.execute("DELETE FROM __diesel_schema_migrations WHERE version = '20261231000200'").await;
    stdout(&site.run(&["migrate"], &[]).await);
    // It fails for a table that would now become compact.
    site.execute("ALTER TABLE orders FORCE").await;
    let named = "information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'orders' AND create_options LIKE '%DYNAMIC%'";
    assert_eq!(site.count(named).await, 1);
}

#[tokio::test]
async fn heavy_a_migration_says_what_it_waits_for_and_a_second_waits_for_it() {
    let (site, folder) = (Site::empty().await, TempDir::new().unwrap());
    stdout(&site.run(&["migrate"], &[]).await);
    undo_a_migration(&site).await;
    let mut reader = site.connect().await;
    reader.query_drop("BEGIN; SELECT * FROM orders").await.unwrap();

    let start = async |log: &str, awaited| {
        let variables = site.variables(&[]).into_iter().map(|(name, value)| format!("{name}={value}"));
        let command = ["env".into()].into_iter().chain(variables).chain([BINARY.into(), "migrate".into()]);
        Process::start(command.map(Into::into).collect(), &folder.path().join(log), awaited).await.unwrap()
    };
    let log = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let _first = start("first", "the migration waits: another session has a transaction open").await;
    let _second = start("second", "waiting for another process").await;
    until("the first gives up", async || log("first").contains("error: cannot migrate")).await;
    assert!(log("first").contains("gave up on `ALTER TABLE orders"), "{}", log("first"));

    reader.query_drop("COMMIT").await.unwrap();
    until("the second does the work", async || log("second").contains("Migrations applied: 1")).await;
}

#[tokio::test]
async fn heavy_the_manual_s_backup_can_be_restored() {
    let (folder, mysql, site) = own_server(&["--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON"]).await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(3).await;
    let order = server.buyer("Zoë 🍜").win(&voucher).await;
    let paid = server.admin().pay(&order, "first").await["order"].take();
    drop(server);

    // With no rights beyond the one database.
    site.mysql_user("ALL").await;
    let login = format!(
        "[client]\nuser={}\npassword=pass/word\nhost=127.0.0.1\nport={}\nprotocol=tcp",
        site.prefix, mysql.port
    );
    std::fs::write(folder.path().join(".my.cnf"), login).unwrap();
    let is_mariadb = site.sql::<String>("SELECT VERSION()").await[0].contains("MariaDB");
    let run = async |begins: &str| {
        let line = include_str!("../../docs/reliability.md").lines().find(|line| line.starts_with(begins)).unwrap();
        let mut shell = tokio::process::Command::new("sh");
        shell.args(["-c", &line.replace(" flashgate ", &format!(" {} ", site.prefix))]);
        stdout(&shell.env("HOME", folder.path()).current_dir(folder.path()).output().await.unwrap());
    };
    run(if is_mariadb { "mariadb-dump " } else { "mysqldump " }).await;
    site.execute(&format!("DROP DATABASE {0}; CREATE DATABASE {0}", site.prefix)).await;
    run(if is_mariadb { "mariadb " } else { "mysql " }).await;
    site.wipe_redis().await;

    let server = site.serve(&[]).await;
    assert_eq!(server.admin().order(&order).await, paid);
    assert_eq!(rush(&[&server], &voucher, 0..5).await.winners.len(), 2);
    site.check_all(&server).await;
}

#[tokio::test]
async fn bench_says_which_right_it_lacks() {
    let site = Site::empty().await;
    let url = site.mysql_user("ALL").await;
    let complaint =
        complaint(&site.run(&["bench", "--quick", "--configured-servers"], &[("database_url", &url)]).await);
    assert!(complaint.contains("cannot create the database") && !complaint.contains("drop"), "{complaint}");
}

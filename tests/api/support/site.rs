//! One deployment's data: a database and a key prefix of its own.

use std::{
    collections::BTreeMap,
    process::{Output, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

use fred::prelude::FromValue;
use mysql_async::{
    Conn,
    prelude::{FromRow, Queryable},
};
use tokio::sync::OnceCell;

use super::{BINARY, PATIENCE, Proxy, SECRET, Server, Value, code, complaint, json, stdout, until};

static TABLES: OnceCell<String> = OnceCell::const_new();

pub struct Site {
    pub prefix: String,
    pub redis_url: String,
    pub database_url: String,
    /// What `serve` and `run` start.
    pub binary: String,
    /// What every server of the site is given.
    settings: BTreeMap<String, String>,
    has_served: AtomicBool,
    is_damaged: bool,
}

/// Every test ends with an audit of the ledger. Its servers may be gone, so the gate is left to `check_promises`.
impl Drop for Site {
    fn drop(&mut self) {
        if std::thread::panicking() || self.is_damaged || !*self.has_served.get_mut() {
            return;
        }
        let mut audit = std::process::Command::new(BINARY);
        audit.args(["audit", "--stuck-after", "86400"]).env("FLASHGATE_MODE", "direct");
        audit.env("FLASHGATE_DATABASE_URL", &self.database_url).env("FLASHGATE_REDIS_PREFIX", &self.prefix);
        let Output { status, stdout, stderr } =
            audit.env("FLASHGATE_REDIS_URL", shared_url("TEST_REDIS_URL")).output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&[stdout, stderr].concat()));
    }
}

pub fn shared_url(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: use `scripts/with-servers cargo test`"))
}

impl Site {
    /// On the servers that all tests share, with its tables in place.
    pub async fn new() -> Self {
        let site = Self::empty().await;
        site.execute(TABLES.get_or_init(Self::copy_tables).await).await;
        site
    }

    /// The statements that make what the migrations leave behind. They take a fifth of the migrations' time.
    async fn copy_tables() -> String {
        let template = Self::empty().await;
        // A file for each table would mean a wait for the disk for each.
        template.execute("SET GLOBAL innodb_file_per_table = OFF").await;
        stdout(&template.run(&["migrate"], &[]).await);
        let mut statements = vec!["SET foreign_key_checks = 0".to_owned()];
        for table in template.sql::<String>("SHOW TABLES").await {
            let [(_, create)] =
                template.sql::<(String, String)>(&format!("SHOW CREATE TABLE `{table}`")).await.try_into().unwrap();
            statements.push(create);
            if template.count(&format!("`{table}`")).await > 0 {
                statements.push(format!("INSERT INTO `{table}` SELECT * FROM {}.`{table}`", template.prefix));
            }
        }
        statements.join(";")
    }

    /// The same with no tables, for a test of how they come to be.
    pub async fn empty() -> Self {
        Self::on(&shared_url("TEST_REDIS_URL"), &shared_url("TEST_DATABASE_URL")).await
    }

    /// With a Redis of the test's own.
    pub async fn on_redis(url: &str) -> Self {
        Self::on(url, &shared_url("TEST_DATABASE_URL")).await
    }

    pub async fn on(redis_url: &str, mysql_url: &str) -> Self {
        let prefix = format!("test_{:08x}", rand::random::<u32>());
        let mut url = url::Url::parse(mysql_url).unwrap();
        url.set_query(Some("prefer_socket=false"));
        let mut connection = Conn::from_url(url.as_str()).await.unwrap();
        connection.query_drop(format!("CREATE DATABASE {prefix}")).await.unwrap();
        connection.disconnect().await.unwrap();
        url.set_path(&prefix);

        let settings = [
            ("redis_url", redis_url),
            ("database_url", url.as_str()),
            ("redis_prefix", &prefix),
            ("jwt_secret", SECRET),
            ("rate_limit", "off"),
        ];
        let settings = settings.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self {
            prefix,
            redis_url: redis_url.into(),
            database_url: url.into(),
            binary: BINARY.into(),
            settings,
            has_served: false.into(),
            is_damaged: false,
        }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.settings.insert(name.into(), value.into());
        self
    }

    /// For a test that breaks the ledger by hand, which no audit should pass.
    pub fn damaged_on_purpose(mut self) -> Self {
        self.is_damaged = true;
        self
    }

    /// Proxies to Redis and to MySQL. A server uses one if it is given its `url`.
    pub async fn proxies(&self) -> (Proxy, Proxy) {
        (Proxy::to(&self.redis_url).await, Proxy::to(&self.database_url).await)
    }

    /// The site's settings with these on top, as environment variables.
    pub fn variables(&self, settings: &[(&str, &str)]) -> Vec<(String, String)> {
        let mut all = self.settings.clone();
        all.extend(settings.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        all.into_iter().map(|(name, value)| (format!("FLASHGATE_{}", name.to_uppercase()), value)).collect()
    }

    pub async fn serve(&self, settings: &[(&str, &str)]) -> Server {
        self.has_served.store(true, Ordering::Relaxed);
        Server::start(&self.binary, self.variables(settings)).await
    }

    /// Runs a command of the binary to its end.
    pub async fn run(&self, arguments: &[&str], settings: &[(&str, &str)]) -> Output {
        self.command(arguments, settings).output().await.unwrap()
    }

    pub fn command(&self, arguments: &[&str], settings: &[(&str, &str)]) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.binary);
        command.args(arguments).envs(self.variables(settings)).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Why `serve` does not start.
    pub async fn refusal(&self, settings: &[(&str, &str)]) -> String {
        let settings = [&[("listen", "127.0.0.1:0")], settings].concat();
        complaint(&tokio::time::timeout(PATIENCE, self.run(&["serve"], &settings)).await.expect("it has started"))
    }

    /// The URL of a new user with these grants on the site's database. Its password needs escaping.
    pub async fn mysql_user(&self, grants: &str) -> String {
        let name = &self.prefix;
        self.execute(&format!("CREATE USER {name} IDENTIFIED BY 'pass/word'; GRANT {grants} ON {name}.* TO {name}"))
            .await;
        self.database_url.replace("root@", &format!("{name}:pass%2Fword@"))
    }

    /// What `audit --json` prints, which must agree with its exit code.
    pub async fn audit(&self, flags: &[&str]) -> Value {
        let output = self.run(&[&["audit", "--json"], flags].concat(), &[]).await;
        let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else {
            return json!({ "error": complaint(&output) });
        };
        assert_eq!(output.status.code(), Some(i32::from(report["ok"] != true)));
        report
    }

    pub async fn connect(&self) -> Conn {
        Conn::from_url(&self.database_url).await.unwrap()
    }

    pub async fn sql<T: FromRow + Send + 'static>(&self, query: &str) -> Vec<T> {
        const DEADLOCK: u16 = 1213;
        let mut connection = self.connect().await;
        // A test's own statement can be the victim of a deadlock with the servers that it runs beside.
        for _ in 0..20 {
            match connection.query(query).await {
                Err(mysql_async::Error::Server(error)) if error.code == DEADLOCK => {}
                rows => return connection.disconnect().await.and(rows).unwrap(),
            }
        }
        panic!("always a deadlock: {query}")
    }

    pub async fn execute(&self, statements: &str) {
        self.sql::<mysql_async::Row>(statements).await;
    }

    pub async fn count(&self, from: &str) -> u64 {
        self.sql(&format!("SELECT COUNT(*) FROM {from}")).await[0]
    }

    /// By all clients of the server, so a test that asks needs a MySQL of its own.
    pub async fn rows_read(&self) -> u64 {
        let counters = "'Handler_read_next', 'Handler_read_prev', 'Handler_read_rnd_next', 'Handler_icp_attempts'";
        let counters: Vec<(String, u64)> =
            self.sql(&format!("SHOW GLOBAL STATUS WHERE Variable_name IN ({counters})")).await;
        counters.iter().map(|(_, count)| count).sum()
    }

    /// As a list for SQL. A generated column takes no value, so a backup leaves it out.
    pub async fn writable_columns(&self, table: &str) -> String {
        let query = format!(
            "SELECT CONCAT('`', column_name, '`') FROM information_schema.columns
             WHERE table_schema = DATABASE() AND table_name = '{table}' AND extra NOT LIKE 'STORED GENERATED%'
             ORDER BY ordinal_position"
        );
        self.sql::<String>(&query).await.join(", ")
    }

    pub async fn redis<T: FromValue>(&self, words: &[&str]) -> T {
        super::redis::command(&self.redis_url, words).await.unwrap()
    }

    /// Gives the gate a pending buyer whom nobody has admitted.
    pub async fn add_ghost(&self, voucher: &str) {
        let ghost =
            "redis.call('HSET', KEYS[1], ':ghost', 'P0000000100000001') redis.call('HINCRBY', KEYS[1], 'orders', 1)";
        self.redis::<()>(&["EVAL", ghost, "1", &self.key(voucher, &format!("sale:{voucher}"))]).await;
    }

    pub async fn forget_buyer(&self, voucher: &str, buyer: &str) {
        let forget = "redis.call('HINCRBY', KEYS[1], 'orders', -redis.call('HDEL', KEYS[1], ':' .. ARGV[1]))";
        self.redis::<()>(&["EVAL", forget, "1", &self.key(voucher, &format!("sale:{voucher}")), buyer]).await;
    }

    /// The name of a key in the voucher's partition.
    pub fn key(&self, voucher: &str, name: &str) -> String {
        format!("{}:{{p{}}}:{name}", self.prefix, voucher.parse::<u64>().unwrap() % 16)
    }

    pub async fn keys(&self, pattern: &str) -> Vec<String> {
        self.redis(&["KEYS", &format!("{}:{pattern}", self.prefix)]).await
    }

    /// What FLUSHALL would do to this site.
    pub async fn wipe_redis(&self) {
        let script = "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end";
        self.redis::<()>(&["EVAL", script, "0", &format!("{}:*", self.prefix)]).await;
    }

    /// Buyer to order id.
    pub async fn orders(&self, voucher: &str) -> BTreeMap<String, String> {
        self.sql(&format!("SELECT buyer_id, id FROM orders WHERE voucher_id = {voucher}")).await.into_iter().collect()
    }

    /// Waits until all has settled, and checks every sale against the rows of `orders`.
    pub async fn check_promises(&self, server: &Server) {
        self.check_sales(server).await;
        assert_eq!(self.count("rejected_orders").await, 0);
    }

    /// The same for a site whose Redis has lost data, so that orders may have been rejected.
    pub async fn check_sales(&self, server: &Server) {
        let admin = server.admin();
        // An outage may have only just ended, so UNAVAILABLE means "not yet".
        let read = async |query: &str| {
            let mut reply = admin.raw(query, json!({})).await;
            assert!(matches!(code(&reply), "none" | "UNAVAILABLE"), "{query} failed: {reply}");
            reply["data"].take()
        };
        until("the backlog drains", async || {
            read("{ system { pendingOrders } }").await["system"]["pendingOrders"] == 0
        })
        .await;
        assert_eq!(
            self.count(
                "(SELECT 1 FROM orders JOIN sales USING (voucher_id) GROUP BY voucher_id, buyer_id
                  HAVING COUNT(*) > MAX(per_buyer * (1 + retries))) AS too_many"
            )
            .await,
            0
        );
        for (voucher, stock) in self.sql::<(String, u64)>("SELECT voucher_id, stock FROM sales").await {
            until(&format!("sale {voucher} has stock = remaining + sold + withheld"), async || {
                let held = self
                    .count(&format!(
                        "orders WHERE voucher_id = {voucher} AND status IN ('CONFIRMED', 'PAID', 'REDEEMED')"
                    ))
                    .await;
                assert!(held <= stock, "sale {voucher} holds {held} of {stock} units");
                let data =
                    read(&format!("{{ voucher(id: {voucher}) {{ sale {{ sold remaining pending withheld }} }} }}"))
                        .await;
                let withheld = data["voucher"]["sale"]["withheld"].as_u64().unwrap_or(0);
                let remaining = (stock - held).checked_sub(withheld);
                data["voucher"]["sale"]
                    == json!({ "sold": held, "remaining": remaining, "pending": 0, "withheld": withheld })
            })
            .await;
        }
    }
}

//! A whole deployment of a drill's own, and the faults that befall it.

use std::time::Duration;

use flashgate::local::{LocalMysql, Process};
use fred::prelude::FromValue;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::{
    sync::{MappedMutexGuard, Mutex, MutexGuard},
    time::sleep,
};

use super::round::Data;
use crate::support::{
    proxy::{Link, Trap},
    redis::Node,
    *,
};

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Api,
    Worker,
    Redis,
    Mysql,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill(Part),
    Freeze(Part),
    RedisLink(Link),
    MysqlLink(Link),
    Script(Trap),
    Commit(Trap),
    FlushAll,
    ScriptFlush,
    PromoteLaggingReplica,
    UnreadableMessage,
    DeletePendingMessages,
    DestroyQueue,
    LoseSale,
    LoseUnsettled,
    FullRedis,
    /// MySQL loses all that it commits while the fault lasts. It is no member of `FAULTS`, since staff must end it.
    RewindMysql,
}

impl Fault {
    pub fn data(self) -> Data {
        match self {
            Self::FlushAll | Self::PromoteLaggingReplica | Self::LoseUnsettled => Data::LostByRedis,
            Self::RewindMysql => Data::LostByMysql,
            _ => Data::Kept,
        }
    }
}

#[rustfmt::skip]
pub const FAULTS: [Fault; 25] = {
    use {Fault::*, Part::*, Trap::*};
    [
        Kill(Api), Kill(Worker), Kill(Redis), Kill(Mysql),
        Freeze(Api), Freeze(Worker), Freeze(Redis), Freeze(Mysql),
        RedisLink(Link::Down), MysqlLink(Link::Down),
        Script(CutRequest), Script(CutReply), Script(Swallow),
        Commit(CutRequest), Commit(CutReply), Commit(Swallow),
        FlushAll, ScriptFlush, PromoteLaggingReplica, UnreadableMessage, DeletePendingMessages, DestroyQueue,
        LoseSale, LoseUnsettled, FullRedis,
    ]
};

/// With `everysec`, a busy disk can make a killed Redis lose writes.
const DURABLE: [&str; 2] = ["--appendfsync", "always"];
/// Long enough for orders to gather while the writer is held up.
const MOMENT: Duration = Duration::from_millis(300);

/// Faults can overlap. One that needs a process waits until no other has it.
pub struct Rig {
    queue: String,
    /// The API processes come first.
    servers: Vec<Mutex<Server>>,
    redis_link: Proxy,
    mysql_link: Proxy,
    redis: Mutex<Node>,
    mysql: Mutex<LocalMysql>,
    /// If so, what a fault is to destroy may be gone already.
    pub has_overlapping_faults: bool,
    _folder: TempDir,
}

impl Rig {
    pub async fn start(queue: &str, settings: &[(&str, &str)]) -> (Self, Site, Vec<Client>) {
        let folder = TempDir::new().unwrap();
        let (redis, mysql) = tokio::join!(Node::start(&DURABLE), LocalMysql::start(folder.path(), &[]));
        let (redis_link, mysql) = (Proxy::to(&redis.url()).await, mysql.unwrap());
        let site = Site::on(&redis_link.url, &mysql.url()).await.with("queue", queue);
        let mysql_link = Proxy::to(&site.database_url).await;
        let roles = if queue == "memory" { &["all"; 2][..] } else { &["api", "api", "worker", "worker"] };
        let mut servers = Vec::new();
        for role in roles {
            servers.push(site.serve(&[&[("role", *role), ("database_url", &mysql_link.url)], settings].concat()).await);
        }
        let admins = servers[..2].iter().map(Server::admin).collect();
        let (queue, servers) = (queue.into(), servers.into_iter().map(Mutex::new).collect());
        let (redis, mysql, has_overlapping_faults) = (redis.into(), mysql.into(), false);
        let rig =
            Self { queue, servers, redis_link, mysql_link, redis, mysql, has_overlapping_faults, _folder: folder };
        (rig, site, admins)
    }

    /// `which` picks one of two like processes.
    async fn process(&self, part: Part, which: usize) -> MappedMutexGuard<'_, Process> {
        let first_worker = self.servers.len() - 2;
        match part {
            Part::Api => MutexGuard::map(self.servers[which].lock().await, |it| &mut it.process),
            Part::Worker => MutexGuard::map(self.servers[first_worker + which].lock().await, |it| &mut it.process),
            Part::Redis => MutexGuard::map(self.redis.lock().await, |it| &mut it.process),
            Part::Mysql => MutexGuard::map(self.mysql.lock().await, |it| &mut it.process),
        }
    }

    async fn ask_redis<T: FromValue>(&self, words: &[&str]) -> T {
        self.redis.lock().await.ask(words).await
    }

    /// The sleeps here are the faults' own lengths.
    pub async fn suffer(&self, fault: Fault, length: Duration, which: usize, site: &Site, voucher: &str) -> Data {
        match fault {
            Fault::Kill(part) => {
                let mut process = self.process(part, which).await;
                process.kill();
                sleep(length).await;
                // As a supervisor would, since a process exits if it finds a server away.
                until("it starts again", async || process.restart().await.is_ok()).await;
            }
            Fault::Freeze(part) => {
                let process = self.process(part, which).await;
                process.signal(Signal::STOP);
                sleep(length).await;
                process.signal(Signal::CONT);
            }
            Fault::RedisLink(link) => during(&self.redis_link, link, sleep(length)).await,
            Fault::MysqlLink(link) => during(&self.mysql_link, link, sleep(length)).await,
            Fault::Script(trap) => spring(&self.redis_link, &site.key(voucher, "ids"), trap).await,
            Fault::Commit(trap) => spring(&self.mysql_link, "COMMIT$", trap).await,
            Fault::FlushAll => self.ask_redis(&["FLUSHALL"]).await,
            Fault::ScriptFlush => self.ask_redis(&["SCRIPT", "FLUSH"]).await,
            Fault::PromoteLaggingReplica => self.promote_lagging_replica().await,
            Fault::UnreadableMessage => self.send_junk(site, voucher).await,
            Fault::DeletePendingMessages => self.with_writers_held(self.delete_messages(site, voucher)).await,
            Fault::DestroyQueue => self.with_writers_held(self.destroy_queue(site, voucher)).await,
            Fault::LoseSale => self.lose(&[&site.key(voucher, &format!("sale:{voucher}"))]).await,
            Fault::LoseUnsettled => {
                let (unsettled, ids) = (site.key(voucher, "unsettled"), site.key(voucher, "ids"));
                self.with_writers_held(self.lose(&[&unsettled, &ids])).await;
            }
            Fault::FullRedis => {
                let redis = self.redis.lock().await;
                redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
                sleep(length).await;
                redis.ask(&["CONFIG", "SET", "maxmemory", "0"]).await
            }
            Fault::RewindMysql => {
                let _mysql = self.mysql.lock().await;
                site.copy_mysql().await;
                sleep(length).await;
                site.rewind_mysql().await;
            }
        }
        fault.data()
    }

    async fn lose(&self, keys: &[&str]) {
        let deleted: u64 = self.ask_redis(&[&["DEL"], keys].concat()).await;
        assert!(deleted > 0 || self.has_overlapping_faults, "Redis has none of {keys:?}");
    }

    async fn with_writers_held(&self, damage: impl Future<Output = ()>) {
        during(&self.mysql_link, Link::Frozen, async {
            sleep(MOMENT).await;
            damage.await;
        })
        .await;
    }

    async fn promote_lagging_replica(&self) {
        let (replica, mut primary) = (Node::start(&DURABLE).await, self.redis.lock().await);
        replica.follow(&primary).await;
        replica.ask::<()>(&["REPLICAOF", "NO", "ONE"]).await;
        sleep(MOMENT).await;
        self.redis_link.redirect(replica.port);
        std::mem::replace(&mut *primary, replica).process.kill();
    }

    fn queue_key(&self, site: &Site, voucher: &str) -> String {
        site.key(voucher, &format!("queue:{}", self.queue))
    }

    async fn send_junk(&self, site: &Site, voucher: &str) {
        let (key, junk) = (self.queue_key(site, voucher), format!("junk for {voucher}"));
        match &*self.queue {
            "list" => self.ask_redis::<()>(&["LPUSH", &key, &junk]).await,
            "pubsub" => self.ask_redis(&["PUBLISH", &format!("{key}:0"), &junk]).await,
            "memory" => self.ask_redis(&["ZADD", &site.key(voucher, "unsettled"), "0", &junk]).await,
            _ => self.ask_redis(&["XADD", &key, "*", "orders", &junk]).await,
        }
    }

    async fn delete_messages(&self, site: &Site, voucher: &str) {
        match &*self.queue {
            "stream" | "stream-group" => {
                self.ask_redis(&["XTRIM", &self.queue_key(site, voucher), "MAXLEN", "0"]).await
            }
            _ => self.destroy_queue(site, voucher).await,
        }
    }

    /// A stream takes its consumer group with it.
    async fn destroy_queue(&self, site: &Site, voucher: &str) {
        for key in self.ask_redis::<Vec<String>>(&["KEYS", &site.key(voucher, "queue:*")]).await {
            self.ask_redis::<()>(&["DEL", &key]).await;
        }
        self.ask_redis(&["CLIENT", "KILL", "TYPE", "pubsub"]).await
    }
}

async fn during(proxy: &Proxy, link: Link, work: impl Future<Output = ()>) {
    proxy.set(link);
    work.await;
    proxy.set(Link::Up);
}

async fn spring(proxy: &Proxy, text: &str, trap: Trap) {
    proxy.trap(text, trap);
    proxy.until_sprung().await;
}

//! A whole deployment of a drill's own, and the faults that befall it.

use std::time::Duration;

use flashgate::local::{LocalMysql, Process};
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::time::sleep;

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

pub struct Rig {
    queue: String,
    /// The API processes come first.
    servers: Vec<Server>,
    redis_link: Proxy,
    mysql_link: Proxy,
    redis: Node,
    mysql: LocalMysql,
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
        (Self { queue: queue.into(), servers, redis_link, mysql_link, redis, mysql, _folder: folder }, site, admins)
    }

    /// `which` picks one of two like processes.
    fn process(&mut self, part: Part, which: usize) -> &mut Process {
        let first_worker = self.servers.len() - 2;
        match part {
            Part::Api => &mut self.servers[which].process,
            Part::Worker => &mut self.servers[first_worker + which].process,
            Part::Redis => &mut self.redis.process,
            Part::Mysql => &mut self.mysql.process,
        }
    }

    /// The sleeps here are the faults' own lengths.
    pub async fn suffer(&mut self, fault: Fault, length: Duration, which: usize, site: &Site, voucher: &str) -> Data {
        match fault {
            Fault::Kill(part) => {
                self.process(part, which).kill();
                sleep(length).await;
                self.process(part, which).restart().await.unwrap();
            }
            Fault::Freeze(part) => {
                self.process(part, which).signal(Signal::STOP);
                sleep(length).await;
                self.process(part, which).signal(Signal::CONT);
            }
            Fault::RedisLink(link) => during(&self.redis_link, link, sleep(length)).await,
            Fault::MysqlLink(link) => during(&self.mysql_link, link, sleep(length)).await,
            Fault::Script(trap) => spring(&self.redis_link, &site.key(voucher, "ids"), trap).await,
            Fault::Commit(trap) => spring(&self.mysql_link, "COMMIT$", trap).await,
            Fault::FlushAll => self.redis.ask(&["FLUSHALL"]).await,
            Fault::ScriptFlush => self.redis.ask(&["SCRIPT", "FLUSH"]).await,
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
                self.redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
                sleep(length).await;
                self.redis.ask(&["CONFIG", "SET", "maxmemory", "0"]).await
            }
        }
        match fault {
            Fault::FlushAll | Fault::PromoteLaggingReplica | Fault::LoseUnsettled => Data::Lost,
            _ => Data::Kept,
        }
    }

    async fn lose(&self, keys: &[&str]) {
        assert_ne!(self.redis.ask::<u64>(&[&["DEL"], keys].concat()).await, 0, "Redis has none of {keys:?}");
    }

    async fn with_writers_held(&self, damage: impl Future<Output = ()>) {
        during(&self.mysql_link, Link::Frozen, async {
            sleep(MOMENT).await;
            damage.await;
        })
        .await;
    }

    async fn promote_lagging_replica(&mut self) {
        let replica = Node::start(&DURABLE).await;
        replica.follow(&self.redis).await;
        replica.ask::<()>(&["REPLICAOF", "NO", "ONE"]).await;
        sleep(MOMENT).await;
        self.redis_link.redirect(replica.port);
        std::mem::replace(&mut self.redis, replica).process.kill();
    }

    fn queue_key(&self, site: &Site, voucher: &str) -> String {
        site.key(voucher, &format!("queue:{}", self.queue))
    }

    async fn send_junk(&self, site: &Site, voucher: &str) {
        let (key, junk) = (self.queue_key(site, voucher), format!("junk for {voucher}"));
        match &*self.queue {
            "list" => self.redis.ask::<()>(&["LPUSH", &key, &junk]).await,
            "pubsub" => self.redis.ask(&["PUBLISH", &format!("{key}:0"), &junk]).await,
            "memory" => self.redis.ask(&["ZADD", &site.key(voucher, "unsettled"), "0", &junk]).await,
            _ => self.redis.ask(&["XADD", &key, "*", "orders", &junk]).await,
        }
    }

    async fn delete_messages(&self, site: &Site, voucher: &str) {
        match &*self.queue {
            "stream" | "stream-group" => {
                self.redis.ask(&["XTRIM", &self.queue_key(site, voucher), "MAXLEN", "0"]).await
            }
            _ => self.destroy_queue(site, voucher).await,
        }
    }

    /// A stream takes its consumer group with it.
    async fn destroy_queue(&self, site: &Site, voucher: &str) {
        for key in self.redis.ask::<Vec<String>>(&["KEYS", &site.key(voucher, "queue:*")]).await {
            self.redis.ask::<()>(&["DEL", &key]).await;
        }
        self.redis.ask(&["CLIENT", "KILL", "TYPE", "pubsub"]).await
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

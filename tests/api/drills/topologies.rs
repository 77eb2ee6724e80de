//! Redis Sentinel and Redis Cluster, named by the URL alone, under the drills' load and checker.

use rustix::process::Signal;
use tempfile::TempDir;

use super::{
    round::{Data, Kind, play},
    seeded,
};
use crate::support::{
    redis::{Node, start_cluster, start_sentinel},
    socket::Socket,
    *,
};

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    sentinel_fails_over,
    a_cluster_moves_a_slot_and_fails_over,
]);

async fn serve_pair(site: &Site) -> (Server, Server) {
    (site.serve(&[]).await, site.serve(&[]).await)
}

/// A change on one process reaches a reader's cache and a watcher's socket on the other.
async fn the_cache_and_subscriptions_work(one: &Server, two: &Server) {
    let (admin, ann) = (one.admin(), two.buyer("ann"));
    let (shop, voucher) = (admin.shop(json!({})).await, admin.open_sale(1).await);
    let name = async || ann.ask(&format!("{{ shop(id: {shop}) {{ name }} }}"), json!({})).await["name"].take();
    assert_eq!(name().await, "Corner Noodles");
    admin.change("Shop", &shop, json!({ "name": "Renamed" })).await;
    until("the new name is read", async || name().await == "Renamed").await;

    let id = ann.win(&voucher).await;
    let mut socket =
        Socket::watching(&ann, &format!("subscription {{ orderUpdated(id: \"{id}\") {{ status }} }}")).await;
    socket.event_with("status", "CONFIRMED").await;
    admin.pay(&id, &id).await;
    socket.event_with("status", "PAID").await;
}

async fn sentinel_fails_over(queue: &str) {
    let (mut primary, replica, folder) = (Node::start(&[]).await, Node::start(&[]).await, TempDir::new().unwrap());
    replica.follow(&primary).await;
    let (_sentinel, url) = start_sentinel(&primary, &folder, "").await;
    let site = Site::on_redis(&url).await.with("queue", queue);
    let (one, two) = serve_pair(&site).await;

    play(&site, &[one.admin(), two.admin()], Kind::Plain, &mut seeded(), async |_| {
        // A frozen primary closes no connection, so clients must notice by themselves.
        match queue {
            "stream" | "pubsub" => primary.process.kill(),
            _ => primary.process.signal(Signal::STOP),
        }
        replica.until_says(&["INFO", "replication"], "role:master").await;
        Data::LostByRedis
    })
    .await;
    the_cache_and_subscriptions_work(&one, &two).await;
}

/// As `redis-cli --cluster reshard` does it, but key by key, so that the slot is split for a while.
async fn move_slot(key: &str, primaries: &[Node]) {
    let slot: usize = primaries[0].ask(&["CLUSTER", "KEYSLOT", key]).await;
    let (owner, slot) = ((slot / 5461).min(2), &slot.to_string());
    let (from, to) = (&primaries[owner], &primaries[(owner + 1) % 3]);
    let (from_id, to_id): (String, String) = (from.ask(&["CLUSTER", "MYID"]).await, to.ask(&["CLUSTER", "MYID"]).await);
    to.ask::<()>(&["CLUSTER", "SETSLOT", slot, "IMPORTING", &from_id]).await;
    from.ask::<()>(&["CLUSTER", "SETSLOT", slot, "MIGRATING", &to_id]).await;
    while let Some(key) = from.ask::<Vec<String>>(&["CLUSTER", "GETKEYSINSLOT", slot, "1"]).await.pop() {
        from.ask::<()>(&["MIGRATE", "127.0.0.1", &to.port.to_string(), &key, "0", "5000"]).await;
    }
    for node in [to, from] {
        node.ask::<()>(&["CLUSTER", "SETSLOT", slot, "NODE", &to_id]).await;
    }
}

async fn a_cluster_moves_a_slot_and_fails_over(queue: &str) {
    let (mut nodes, mut rng) = (start_cluster(Vec::new).await, seeded());
    let site = Site::on_redis(&format!("redis-cluster://127.0.0.1:{}", nodes[1].port)).await.with("queue", queue);
    let (one, two) = serve_pair(&site).await;
    let admins = [one.admin(), two.admin()];

    play(&site, &admins, Kind::Plain, &mut rng, async |voucher| {
        move_slot(&site.key(voucher, "unsettled"), &nodes[..3]).await;
        Data::Kept
    })
    .await;

    // The next round's sale is to live on the node that fails.
    let is_on_first = async |voucher: u64| {
        let key = site.key(&voucher.to_string(), "unsettled");
        redis::command::<u64>(&nodes[0].url(), &["ZCARD", &key]).await.is_ok()
    };
    until("its turn comes", async || is_on_first(admins[0].open_sale(1).await.parse::<u64>().unwrap() + 2).await).await;
    play(&site, &admins, Kind::Plain, &mut rng, async |_| {
        nodes[0].process.kill();
        nodes[3].until_says(&["INFO", "replication"], "role:master").await;
        Data::LostByRedis
    })
    .await;
    the_cache_and_subscriptions_work(&one, &two).await;
}

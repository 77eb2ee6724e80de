//! Deletes the queue messages that name an erased buyer. It looks in every backend's keys, since a backend that is out
//! of use keeps its messages for good. Other orders in a deleted message are not lost: the sweeper writes them.

use bytes::Bytes;
use fred::types::Value;

use super::{list::processing_lists, stream_reply::entries};
use crate::{
    domain::{error::Result, ids::Partition, queue::Batch},
    gate::wire,
    redis::{
        Redis,
        script::{MOST_ITEMS, args},
    },
};

pub async fn discard(redis: &Redis, is_unwanted: impl Fn(&Batch) -> bool) -> Result<()> {
    let is_unwanted = |message: &[u8]| {
        let mut batch = Batch::default();
        wire::add_message(&mut batch, message);
        is_unwanted(&batch)
    };
    for partition in Partition::all() {
        let keys = redis.keys();
        for stream in ["stream", "stream-group"] {
            discard_from_stream(redis, &keys.queue(stream, partition), &is_unwanted).await?;
        }
        for list in processing_lists(redis, partition).await?.into_iter().chain([keys.queue("list", partition)]) {
            discard_from_list(redis, &list, &is_unwanted).await?;
        }
    }
    Ok(())
}

/// Reads only as many pages as the stream had at the start, so that new messages cannot keep it going.
async fn discard_from_stream(redis: &Redis, key: &str, is_unwanted: &impl Fn(&[u8]) -> bool) -> Result<()> {
    let (length, mut from): (usize, _) = (redis.command("XLEN", key, args![key]).await?, "-".to_owned());
    for _ in 0..length.div_ceil(MOST_ITEMS) {
        let page: Value = redis.command("XRANGE", key, args![key, from, "+", "COUNT", MOST_ITEMS]).await?;
        for (id, message) in Vec::from_iter(entries(&page)) {
            if is_unwanted(message) {
                redis.command::<()>("XDEL", key, args![key, id]).await?;
            }
            from = format!("({id}");
        }
    }
    Ok(())
}

/// Reads the list from its end, so that a removal moves no message that is still to be read.
async fn discard_from_list(redis: &Redis, key: &str, is_unwanted: &impl Fn(&[u8]) -> bool) -> Result<()> {
    let length: usize = redis.command("LLEN", key, args![key]).await?;
    for from in (0..length).step_by(MOST_ITEMS).rev() {
        let page: Vec<Bytes> = redis.command("LRANGE", key, args![key, from, from + MOST_ITEMS - 1]).await?;
        for message in page {
            if is_unwanted(&message) {
                redis.command::<()>("LREM", key, vec![key.into(), 0.into(), message.into()]).await?;
            }
        }
    }
    Ok(())
}

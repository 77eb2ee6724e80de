//! Draws and waiting lists, as their callers see them.

use std::ops::Range;

use futures_util::{StreamExt, stream};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{client::ERRORS, *};

pub const JOIN: &str =
    "mutation($id: ID!) { joinLine(voucherId: $id) { outcome entry { status ticket } order { id } } }";
const ENTRY: &str = "{ id status buyerId ticket ahead order { id status payBy } }";

impl Client {
    /// A draw that stays open until `close_draw`. It has no waiting list unless `changes` say so.
    pub async fn open_draw(&self, stock: u32, changes: Value) -> String {
        self.sale_with(
            stock,
            merged(json!({ "beginsAt": in_seconds(1800), "draw": {}, "waitingList": false }), changes),
        )
        .await
    }

    pub async fn bring_close_near(&self, voucher: &str) {
        // On a busy machine the new beginning can be past when it arrives.
        let is_moved = async || {
            self.update("Sale", voucher, json!({ "beginsAt": in_seconds(1) })).await["userErrors"] == json!([])
        };
        until("the beginning is moved", is_moved).await;
    }

    /// Gives the draw, with its seed.
    pub async fn close_draw(&self, voucher: &str) -> Value {
        self.bring_close_near(voucher).await;
        until("the draw closes", async || !self.line(voucher).await["draw"]["seed"].is_null()).await;
        self.line(voucher).await["draw"].take()
    }

    pub async fn line(&self, voucher: &str) -> Value {
        let fields = "state waiting waitingList draw { seedHash seed entrants lastWinningTicket }";
        self.ask(&format!("{{ voucher(id: {voucher}) {{ sale {{ {fields} }} }} }}"), json!({})).await["sale"].take()
    }

    /// The outcome of `joinLine`, or the code of its error.
    pub async fn join(&self, voucher: &str) -> String {
        let reply = self.raw(JOIN, json!({ "id": voucher })).await;
        reply["data"]["joinLine"]["outcome"].as_str().unwrap_or_else(|| code(&reply)).into()
    }

    pub async fn leave(&self, voucher: &str) -> Value {
        self.ask(&format!("mutation {{ leaveLine(voucherId: {voucher}) {{ entry {ENTRY} {ERRORS} }} }}"), json!({}))
            .await
    }

    pub async fn entry(&self, voucher: &str) -> Value {
        self.ask(&format!("{{ voucher(id: {voucher}) {{ myEntry {ENTRY} }} }}"), json!({})).await["myEntry"].take()
    }

    pub async fn until_entry_is(&self, voucher: &str, status: &str) -> Value {
        until(&format!("the entry is {status}"), async || self.entry(voucher).await["status"] == status).await;
        self.entry(voucher).await
    }
}

/// Gives the buyers, all of whom have joined.
pub async fn enter(server: &Server, voucher: &str, numbers: Range<usize>) -> Vec<String> {
    let join = async |buyer: String| (assert_eq!(server.buyer(&buyer).join(voucher).await, "JOINED"), buyer).1;
    stream::iter(numbers.map(|number| format!("buyer-{number}"))).map(join).buffered(48).collect().await
}

pub fn ticket(seed: &Value, buyer: &str) -> String {
    let key = Hmac::<Sha256>::new_from_slice(&base16ct::lower::decode_vec(text(seed)).unwrap()).unwrap();
    base16ct::lower::encode_string(&key.chain_update(buyer).finalize().into_bytes())
}

pub fn by_ticket(seed: &Value, mut buyers: Vec<String>) -> Vec<String> {
    buyers.sort_by_cached_key(|buyer| ticket(seed, buyer));
    buyers
}

impl Site {
    /// In the order in which they got their orders.
    pub async fn winners(&self, voucher: &str) -> Vec<String> {
        self.sql(&format!("SELECT buyer_id FROM orders WHERE voucher_id = {voucher} ORDER BY id")).await
    }

    pub async fn until_winners_are(&self, voucher: &str, buyers: &[impl AsRef<str>]) {
        until("the line is served", async || self.winners(voucher).await.len() >= buyers.len()).await;
        assert_eq!(self.winners(voucher).await, Vec::from_iter(buyers.iter().map(AsRef::as_ref)));
    }

    /// Every promise holds, by the API and by the audit.
    pub async fn check_all(&self, server: &Server) {
        self.check_promises(server).await;
        assert_eq!(self.audit(&[]).await["violations"], json!([]));
    }
}

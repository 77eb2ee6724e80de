//! What a request may spend while its answer is made.
//!
//! The engine refuses what is plainly too large before it runs, but only the data can tell how long a list is. So every
//! list pays for its items before it resolves them, and every lookup pays before it asks a store.

mod list;
pub mod lookups;

use std::{num::NonZero, sync::Arc, thread::available_parallelism, time::Duration};

use apollo_compiler::ast::OperationType;
use async_graphql::{PathSegment, Response, ServerError, Value};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use self::list::List;
use self::lookups::Lookups;
use super::error::{ApiError, Result};
use crate::domain::error::{self, Error, within};

/// An answer may have this many bytes for each field that `max_cost` allows.
const BYTES_PER_FIELD: u64 = 128;
/// The limits on bytes and work treat a lower `max_cost` as this one, so that one voucher can always be read.
const LEAST_COST: u64 = 5000;
/// A request is large once it has spent more than a `max_cost` of this size would allow. It then needs one of
/// `Budgets::turns` to go on.
const LARGE_COST: u64 = 10_000;
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_secs(2);
/// About what an error takes in memory, besides its texts.
const BYTES_PER_ERROR: usize = 1024;
/// How many errors a response keeps when its errors do not fit the budget.
const MOST_ERRORS_OVER_BUDGET: usize = 20;

/// The three things that `max_cost` bounds, each separately.
#[derive(Clone, Copy)]
enum Resource {
    Fields,
    Bytes,
    /// The lookups and queries behind the answer.
    Work,
}

/// Gives each request of a process its budget.
pub struct Budgets {
    max_cost: u64,
    /// The permits to make a large answer: one for each core, and at least two. More large answers at once would be no
    /// faster, and would each hold their memory for longer.
    turns: Arc<Semaphore>,
}

/// One request's budget. The operations of a batch share it, and each event of a subscription has it anew.
pub struct Budget {
    max_cost: u64,
    /// The number of fields that the request selects. They are paid for from the start.
    selected: u64,
    account: Mutex<Account>,
    turns: Arc<Semaphore>,
    /// The request's permit from `turns`, or why it got none. `None` until the request grows large.
    turn: tokio::sync::Mutex<Option<error::Result<OwnedSemaphorePermit>>>,
    lookups: Lookups,
}

/// What a request has spent so far, and the state of its running operation.
#[derive(Default)]
struct Account {
    /// The amount spent of each `Resource`.
    spent: [u64; 3],
    /// The fields of the list items that are being resolved now.
    fields_in_flight: u64,
    /// How many of the operation's errors have been paid for.
    errors_paid: usize,
    /// The first error with which the budget refused the operation something.
    refusal: Option<ApiError>,
}

impl Budgets {
    pub fn new(max_cost: u64) -> Self {
        let cores = available_parallelism().map_or(1, NonZero::get);
        Self { max_cost, turns: Arc::new(Semaphore::new(cores.max(2))) }
    }

    /// A new budget, for a request that selects this many fields.
    pub fn open(&self, selected: u64) -> Arc<Budget> {
        Arc::new(Budget {
            max_cost: self.max_cost,
            selected,
            account: Mutex::default(),
            turns: self.turns.clone(),
            turn: Default::default(),
            lookups: Lookups::default(),
        })
    }
}

impl Budget {
    /// About how long the answer is so far, as JSON.
    pub fn bytes(&self) -> u64 {
        self.account.lock().spent[Resource::Bytes as usize]
    }

    /// `bytes`, plus an object that has just been resolved. `None` if a part of the answer has been refused.
    pub fn bytes_with(&self, object: &Value) -> Option<u64> {
        self.refusal().is_none().then(|| self.bytes() + unpaid_bytes(object))
    }

    /// Ends an operation. A query that did not fit is answered with one error. A mutation has taken effect, so it loses
    /// only the parts of its payloads that do not fit.
    pub fn close(&self, response: &mut Response, kind: OperationType) {
        let errors_fit = self.pay_for_errors(&response.errors).is_ok();
        if !errors_fit {
            response.errors.truncate(MOST_ERRORS_OVER_BUDGET);
            response.errors.extend(self.refusal().map(ServerError::from));
        }
        if kind == OperationType::Mutation {
            self.pay_for_payloads(response);
        } else if let Some(refusal) = self.pay(Resource::Bytes, unpaid_bytes(&response.data)).err().or(self.refusal()) {
            *response = Response::from_errors(vec![refusal.into()]);
        }
        self.lookups.forget();
        let mut account = self.account.lock();
        *account = Account { spent: account.spent, ..Account::default() };
    }

    /// Starts afresh, for a subscription's next event.
    pub fn renew(&self) {
        *self.account.lock() = Account::default();
        if let Ok(mut turn) = self.turn.try_lock() {
            *turn = None;
        }
    }

    fn refusal(&self) -> Option<ApiError> {
        self.account.lock().refusal.clone()
    }

    fn refuse(&self, refusal: ApiError) -> ApiError {
        self.account.lock().refusal.get_or_insert_with(|| refusal.clone());
        refusal
    }

    fn pay(&self, resource: Resource, amount: u64) -> Result<()> {
        let (most, what) = match resource {
            Resource::Fields => (self.max_cost.saturating_sub(self.selected), "has more fields"),
            Resource::Bytes => (self.max_cost.max(LEAST_COST).saturating_mul(BYTES_PER_FIELD), "is longer"),
            Resource::Work => (self.max_cost.max(LEAST_COST), "needs more lookups"),
        };
        let mut account = self.account.lock();
        let spent = &mut account.spent[resource as usize];
        let fits = spent.saturating_add(amount) <= most;
        // Bytes are measured once they have been made, so they are spent even if they do not fit.
        if fits || matches!(resource, Resource::Bytes) {
            *spent += amount;
        }
        drop(account);
        if fits {
            return Ok(());
        }
        Err(self.refuse(ApiError::BadRequest(format!(
            "The answer {what} than max_cost allows, which is {}. Ask for smaller pages, or for less within lists.",
            self.max_cost
        ))))
    }

    /// Charges for the errors that are new since the last call. `errors` are all that the operation has so far.
    fn pay_for_errors(&self, errors: &[ServerError]) -> Result<()> {
        let paid = std::mem::replace(&mut self.account.lock().errors_paid, errors.len());
        let step = |step: &PathSegment| if let PathSegment::Field(key) = step { key.len() } else { 0 };
        let bytes = |it: &ServerError| BYTES_PER_ERROR + it.message.len() + it.path.iter().map(step).sum::<usize>();
        match errors.iter().skip(paid).map(bytes).sum::<usize>() {
            0 => Ok(()),
            bytes => self.pay(Resource::Bytes, bytes as u64),
        }
    }

    /// Charges for the objects in the mutations' payloads. All of them are nullable, so one that does not fit is
    /// replaced by null and an error.
    fn pay_for_payloads(&self, response: &mut Response) {
        let Value::Object(payloads) = &mut response.data else { return };
        for (mutation, payload) in payloads {
            let Value::Object(members) = payload else { continue };
            for (key, object) in members.iter_mut().filter(|(_, member)| matches!(member, Value::Object(_))) {
                if let Err(refusal) = self.pay(Resource::Bytes, unpaid_bytes(object)) {
                    let path = [mutation, key].map(|key| PathSegment::Field(key.to_string())).into();
                    response.errors.push(ServerError { path, ..refusal.into() });
                    *object = Value::Null;
                }
            }
        }
    }

    /// Waits for a turn if the request has grown large and has none yet. Otherwise it returns at once.
    async fn take_turn_if_large(&self) -> Result<()> {
        let [fields, bytes, work] = self.account.lock().spent;
        if fields.max(bytes / BYTES_PER_FIELD).max(work) <= LARGE_COST {
            return Ok(());
        }
        let mut turn = self.turn.lock().await;
        if turn.is_none() {
            let wait = async { self.turns.clone().acquire_owned().await.map_err(Error::internal) };
            *turn = Some(Box::pin(within(LONGEST_WAIT_FOR_TURN, "The room for large answers", wait)).await);
        }
        match &*turn {
            Some(Err(error)) => Err(self.refuse(error.clone().into())),
            _ => Ok(()),
        }
    }
}

/// About the length of a value as JSON, without the lists in it, which have paid for themselves.
fn unpaid_bytes(value: &Value) -> u64 {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() as u64 + 4 + unpaid_bytes(value)).sum(),
        Value::String(text) => text.len() as u64 + 2,
        _ => 8,
    }
}

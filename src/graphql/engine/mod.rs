//! Checks a request and runs it. All transports go through here, so they share every limit.

mod collection;
mod demand;
mod documents;
mod names;
mod operation;
mod purchase;
mod validation;
mod values;

use std::sync::Arc;

pub use apollo_compiler::ast::OperationType;
use async_graphql::{Name, Request, Response, ValidationMode, Variables};
use futures_util::{Stream, StreamExt};
use metrics::{Counter, counter};
use serde::Deserialize;

use self::{
    collection::DEEPEST_NESTING,
    demand::Demand,
    documents::{Compiled, Documents},
    operation::Bound,
};
use super::{
    Budget, Schema, Services,
    budget::{Budgets, lookups::ROWS_PER_COST},
    error::{ApiError, RequestError, present},
    schema::sale::seckill::{Decided, LanePermit},
};
use crate::{domain::caller::Caller, services::checkout::Wanted};

/// MySQL reads about this many entries of an index in the time of one row.
const KEYS_PER_ROW: u64 = 4;
/// The root fields whose answers may be kept. All that the public can read below them is noted in `kept`.
const KEPT_ROOTS: [&str; 6] =
    [names::SHOP, names::SHOP_TYPES, names::VOUCHER, names::VOUCHERS, names::SERVER_TIME, "__typename"];

/// A request as the client has sent it.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub query: Option<String>,
    pub operation_name: Option<String>,
    #[serde(default)]
    pub variables: Variables,
    pub extensions: Option<serde_json::Map<String, serde_json::Value>>,
}

/// A request that has passed every check.
pub struct Prepared {
    /// The names in the answer of the root fields that are `serverTime`.
    pub clock_keys: Vec<Name>,
    /// Whether it is a query of nothing but `KEPT_ROOTS`.
    pub may_be_kept: bool,
    work: Work,
    pub kind: OperationType,
    /// The estimate that is compared with `max_cost` before the request runs: its fields, and a charge for its
    /// searches.
    cost: u64,
    pub demand: Demand,
    /// The most rows that its searches read.
    pub searched_rows: u64,
}

impl Params {
    /// Whether the request registers a persisted query, which happens even before it runs.
    pub fn persists_a_query(&self) -> bool {
        self.query.is_some() && self.extensions.as_ref().is_some_and(|it| it.contains_key("persistedQuery"))
    }
}

impl Prepared {
    pub fn purchase(&self) -> Option<&Arc<BoundPurchase>> {
        if let Work::Purchase(purchase) = &self.work { Some(purchase) } else { None }
    }
}

/// How a request is run: by async-graphql, or as a compiled purchase.
enum Work {
    General(Box<Request>),
    Purchase(Arc<BoundPurchase>),
}

/// A compiled purchase with its variables filled in, so that it names one voucher. It is the same for every buyer.
pub struct BoundPurchase {
    compiled: Arc<Compiled>,
    variables: Variables,
    wanted: Wanted,
    /// The number of fields that it selects, for the budget of an answer that needs the resolvers.
    fields: u64,
}

impl BoundPurchase {
    /// The most memory that the purchase takes, if the request's body had `body_bytes`.
    pub fn bytes(&self, body_bytes: usize) -> usize {
        self.compiled.bytes + body_bytes * documents::PARSED_BYTES_PER_BYTE
    }
}

pub struct Engine {
    /// async-graphql's schema, which only executes. Every request has been validated before it gets there.
    schema: Schema,
    documents: Documents,
    budgets: Budgets,
    services: Arc<Services>,
    compiled_answers: Counter,
}

impl Engine {
    pub fn new(services: Arc<Services>) -> anyhow::Result<Self> {
        let schema = super::schema().validation_mode(ValidationMode::Fast).limit_recursive_depth(DEEPEST_NESTING);
        Ok(Self {
            schema: schema.data(services.clone()).finish(),
            documents: Documents::new()?,
            budgets: Budgets::new(services.settings.max_cost),
            services,
            compiled_answers: counter!("flashgate_compiled_purchases_total"),
        })
    }

    /// Parses and validates a request, fills in its variables, and checks the limits.
    ///
    /// `before_parsing` is called for a query text that is not cached, and may refuse it. Its argument says whether the
    /// text seems to hold a purchase.
    pub fn prepare(
        &self,
        params: Params,
        before_parsing: impl FnOnce(bool) -> Result<(), ApiError>,
    ) -> Result<Prepared, RequestError> {
        let settings = &self.services.settings;
        let document = self.documents.get(params.query, params.extensions.as_ref(), settings, before_parsing)?;
        let name = params.operation_name.filter(|name| !name.is_empty());
        let (compiled, schema, mut variables) =
            (document.operation(name.as_deref())?, &self.documents.schema, params.variables);
        let operation = &compiled.operation;
        operation.coerce(schema, &mut variables, settings.max_value_depth)?;
        let Bound { request, mut cost, demand } = operation.bind(schema, &variables, settings)?;
        let work = match compiled.purchase.as_ref().and_then(|it| it.arguments(operation, schema, &variables)) {
            Some(wanted) => Work::Purchase(Arc::new(BoundPurchase {
                compiled: compiled.clone(),
                variables,
                wanted,
                fields: demand.fields,
            })),
            None => Work::General(request),
        };
        let mut searched_rows = 0;
        if demand.shop_searches + demand.voucher_searches + demand.keyed_searches > 0 {
            let sizes = self.services.storefront.sizes();
            for (searches, rows) in [
                (demand.shop_searches, sizes.shops),
                (demand.voucher_searches, sizes.vouchers),
                (demand.keyed_searches, sizes.vouchers / KEYS_PER_ROW),
            ] {
                // One search always fits, however large the catalogue.
                cost = cost.saturating_add(searches * (rows / ROWS_PER_COST).min(settings.max_cost / 2));
                searched_rows += searches * rows;
            }
        }
        let roots = || operation.fields.iter().map(|field| (&field.key, field.name.as_str()));
        let clock_keys = roots().filter(|(_, name)| *name == names::SERVER_TIME).map(|(key, _)| key.clone()).collect();
        let may_be_kept = operation.kind == OperationType::Query && roots().all(|(_, name)| KEPT_ROOTS.contains(&name));
        let prepared = Prepared { clock_keys, may_be_kept, work, kind: operation.kind, cost, demand, searched_rows };
        self.check_totals(std::iter::once(&prepared))?;
        Ok(prepared)
    }

    /// Checks `max_cost` and `max_purchases`. A whole batch has the same limits as a single operation.
    pub fn check_totals<'a>(&self, batch: impl Iterator<Item = &'a Prepared> + Clone) -> Result<(), ApiError> {
        let settings = &self.services.settings;
        let cost = batch.clone().fold(0, |sum: u64, it| sum.saturating_add(it.cost));
        if cost > settings.max_cost {
            let most = settings.max_cost;
            return Err(ApiError::BadRequest(format!(
                "The request costs {cost}, and max_cost is {most}. Ask for smaller pages, or fewer searches."
            )));
        }
        if batch.map(|it| it.demand.purchases).sum::<usize>() > settings.max_purchases {
            return Err(ApiError::BadRequest(format!(
                "The request holds more than {} purchases (max_purchases).",
                settings.max_purchases
            )));
        }
        Ok(())
    }

    /// Opens the budget for one operation, or the one that all operations of a batch share.
    pub fn budget<'a>(&self, operations: impl IntoIterator<Item = &'a Prepared>) -> Arc<Budget> {
        self.budgets.open(operations.into_iter().map(|it| it.demand.fields).sum())
    }

    pub async fn execute(
        &self,
        prepared: Prepared,
        caller: Option<Caller>,
        place: &Arc<LanePermit>,
        budget: &Arc<Budget>,
    ) -> Response {
        let request = self.request(prepared.work, caller).map(|request| request.data(place.clone()));
        self.run(request, prepared.kind, budget).await
    }

    /// Makes a compiled purchase, and returns the whole response as JSON. `leave` gives up the request's place in its
    /// lane.
    pub async fn purchase(&self, purchase: &Arc<BoundPurchase>, caller: &Caller, leave: impl FnOnce()) -> Vec<u8> {
        let attempt = self.services.checkout.buy(purchase.wanted, caller, leave).await;
        let shape = purchase.compiled.purchase.as_ref();
        if let Some(json) = shape.zip(attempt.as_ref().ok()).and_then(|(shape, attempt)| shape.answer(attempt)) {
            self.compiled_answers.increment(1);
            return json;
        }
        // Boxed, so that the rare path does not enlarge every purchase's future.
        let response = Box::pin(async {
            let request = self.request(Work::Purchase(purchase.clone()), Some(caller.clone()));
            let request = request.map(|request| request.data(Decided(attempt)));
            self.run(request, OperationType::Mutation, &self.budgets.open(purchase.fields)).await
        });
        serde_json::to_vec(&response.await).unwrap_or_default()
    }

    async fn run(&self, request: Result<Request, RequestError>, kind: OperationType, budget: &Arc<Budget>) -> Response {
        let mut response = match request {
            // The future is boxed, since it is large, and every future around it would copy it once more.
            Ok(request) => Box::pin(self.schema.execute(request.data(budget.clone()))).await,
            Err(error) => Response::from_errors(error.0),
        };
        budget.close(&mut response, kind);
        present(&mut response.errors);
        response
    }

    pub fn subscribe(
        &self,
        prepared: Prepared,
        caller: Option<Caller>,
    ) -> Result<impl Stream<Item = Response> + use<>, RequestError> {
        let budget = self.budget([&prepared]);
        let request = self.request(prepared.work, caller)?.data(budget.clone());
        Ok(self.schema.execute_stream(request).map(move |mut response| {
            budget.close(&mut response, OperationType::Subscription);
            budget.renew();
            present(&mut response.errors);
            response
        }))
    }

    fn request(&self, work: Work, caller: Option<Caller>) -> Result<Request, RequestError> {
        let request = match work {
            Work::General(request) => request,
            Work::Purchase(purchase) => {
                let (schema, settings) = (&self.documents.schema, &self.services.settings);
                purchase.compiled.operation.bind(schema, &purchase.variables, settings)?.request
            }
        };
        Ok(caller.into_iter().fold(*request, Request::data))
    }
}

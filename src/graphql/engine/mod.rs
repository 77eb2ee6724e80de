//! Checks a request and runs it. All transports go through here, so they share every limit.

mod documents;
mod nesting;
mod shape;
mod variables;

use std::sync::Arc;

use async_graphql::{Request, Response, ValidationMode, Variables, parser::types::OperationType};
use futures_util::{Stream, StreamExt};
use serde::Deserialize;

use self::{documents::Documents, variables::InputTypes};
use super::{
    Schema, Services,
    error::{ApiError, RequestError, present},
};
use crate::domain::caller::Caller;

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
    request: Request,
    pub kind: OperationType,
    pub cost: u64,
    pub purchases: usize,
}

pub struct Engine {
    /// Checks next to nothing. `documents` has validated each text once, and we check the variables.
    schema: Schema,
    documents: Documents,
    input_types: InputTypes,
    services: Arc<Services>,
}

impl Engine {
    pub fn new(services: Arc<Services>) -> Self {
        let schema =
            super::schema().validation_mode(ValidationMode::Fast).limit_recursive_depth(nesting::DEEPEST_NESTING);
        Self {
            schema: schema.data(services.clone()).finish(),
            documents: Documents::new(&services.settings),
            input_types: InputTypes::new(),
            services,
        }
    }

    pub async fn prepare(&self, params: Params) -> Result<Prepared, RequestError> {
        let settings = &self.services.settings;
        let document = self.documents.get(params.query, params.extensions.as_ref(), settings).await?;
        let name = params.operation_name.filter(|name| !name.is_empty());
        let (operation, shape) = document.operation(name.as_deref())?;
        let mut variables = params.variables;
        self.input_types.check(operation, &mut variables, settings.max_value_depth)?;

        let cost = shape.cost(&variables);
        let mut request = Request::new(String::new()).variables(variables);
        request.operation_name = name;
        request.set_parsed_query(document.parsed.clone());
        let prepared = Prepared { request, kind: operation.ty, cost, purchases: shape.purchases };
        self.check_totals(std::iter::once(&prepared))?;
        Ok(prepared)
    }

    /// A batch has the same allowance as a single operation.
    pub fn check_totals<'a>(&self, batch: impl Iterator<Item = &'a Prepared> + Clone) -> Result<(), ApiError> {
        let settings = &self.services.settings;
        let cost = batch.clone().fold(0, |sum: u64, it| sum.saturating_add(it.cost));
        if cost > settings.max_cost {
            let most = settings.max_cost;
            return Err(ApiError::BadRequest(format!(
                "The request could answer {cost} fields, and max_cost is {most}. Ask for smaller pages."
            )));
        }
        if batch.map(|it| it.purchases).sum::<usize>() > settings.max_purchases {
            return Err(ApiError::BadRequest(format!(
                "The request holds more than {} purchases (max_purchases).",
                settings.max_purchases
            )));
        }
        Ok(())
    }

    pub async fn execute(&self, prepared: Prepared, caller: Option<Caller>) -> Response {
        let mut response = self.schema.execute(prepared.on_behalf_of(caller)).await;
        present(&mut response.errors);
        response
    }

    pub fn subscribe(&self, prepared: Prepared, caller: Option<Caller>) -> impl Stream<Item = Response> + use<> {
        self.schema.execute_stream(prepared.on_behalf_of(caller)).map(|mut response| {
            present(&mut response.errors);
            response
        })
    }
}

impl Prepared {
    fn on_behalf_of(self, caller: Option<Caller>) -> Request {
        match caller {
            Some(caller) => self.request.data(caller),
            None => self.request,
        }
    }
}

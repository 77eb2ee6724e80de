//! The common shapes of `seckill`, compiled once for each document, since executing one costs more than deciding it.

use apollo_compiler::{Schema, ast::OperationType};
use async_graphql::{InputType, Name, Value, Variables};
use serde::{Serialize, Serializer, ser::Error};

use super::{
    names,
    operation::{Argument, Field, Operation},
    values,
};
use crate::{
    domain::{
        ids::VoucherId,
        order::{Attempt, Order},
    },
    graphql::schema::{order::OrderStatus, sale::seckill::SeckillOutcome, scalars::DateTime},
};

/// One `seckill` under any names, with no directive, and with nothing but its outcome and its order.
pub struct Purchase {
    root: Part,
    /// The place of `seckill` among the operation's fields.
    place: usize,
}

type Selection = Vec<(Name, Part)>;

enum Part {
    TypeName(&'static str),
    Object(Selection),
    Outcome,
    Order(Selection),
    OfOrder(fn(&Order) -> Value),
    /// It needs the executor, though only for a winner.
    Other,
}

impl Purchase {
    pub fn compile(operation: &Operation) -> Option<Self> {
        let mut purchases = operation.fields.iter().enumerate().filter(|(_, field)| field.name == names::SECKILL);
        let ((place, _), None) = (purchases.next()?, purchases.next()) else { return None };
        (operation.kind == OperationType::Mutation && operation.conditions.is_empty()).then_some(())?;
        Some(Self { root: Part::Object(select("Mutation", &operation.fields)?), place })
    }

    /// The voucher, and whether to wait. `None` leaves an argument that is wrong, or unknown here, to the executor.
    /// The variables must have been coerced.
    pub fn arguments(
        &self,
        operation: &Operation,
        schema: &Schema,
        variables: &Variables,
    ) -> Option<(VoucherId, bool)> {
        let (mut voucher, mut waits) = (None, true);
        for Argument { name, ty, value, .. } in &operation.fields[self.place].arguments {
            let Some(mut value) = values::resolve(value, &|name| variables.get(name).cloned()) else { continue };
            values::coerce(schema, ty, &mut value, usize::MAX).ok()?;
            match (name.as_str(), value) {
                (names::VOUCHER_ID, id) => voucher = Some(VoucherId::parse(&async_graphql::ID::parse(Some(id)).ok()?)),
                (names::AWAIT_CONFIRMATION, value) => waits = value != Value::Boolean(false),
                _ => return None,
            }
        }
        Some((voucher?, waits))
    }

    /// The whole response, as JSON. `None` if it needs something that must be read first.
    pub fn answer(&self, attempt: &Attempt) -> Option<Vec<u8>> {
        let mut json = Vec::with_capacity(128);
        json.extend(br#"{"data":"#);
        serde_json::to_writer(&mut json, &Filled(&self.root, attempt)).ok()?;
        json.push(b'}');
        Some(json)
    }
}

fn select(parent: &'static str, fields: &[Field]) -> Option<Selection> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| field.occurrences.first().map(|first| first.rank));
    let part = |field: &Field| {
        Some(match (parent, field.name.as_str()) {
            (_, "__typename") => Part::TypeName(parent),
            ("Mutation", names::SECKILL) => Part::Object(select("SeckillPayload", &field.fields)?),
            ("SeckillPayload", names::OUTCOME) => Part::Outcome,
            ("SeckillPayload", names::ORDER) => Part::Order(select("Order", &field.fields)?),
            ("Order", names::ID) => Part::OfOrder(|order| order.id.to_string().into()),
            ("Order", names::STATUS) => Part::OfOrder(|order| OrderStatus::from(order.status).into()),
            ("Order", names::BUYER_ID) => Part::OfOrder(|order| order.buyer.as_str().into()),
            ("Order", names::CREATED_AT) => Part::OfOrder(|order| DateTime(order.created_at).to_value()),
            ("Order", names::PAY_BY) => Part::OfOrder(|order| order.pay_by.map(DateTime).to_value()),
            ("Order", names::CODE) => Part::OfOrder(|order| order.code.as_ref().map(ToString::to_string).to_value()),
            ("Order", _) => Part::Other,
            _ => return None,
        })
    };
    fields.into_iter().map(|field| Some((field.key.clone(), part(field)?))).collect()
}

struct Filled<'a>(&'a Part, &'a Attempt);

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (self.0, self.1) {
            (Part::TypeName(name), _) => to.serialize_str(name),
            (Part::Outcome, attempt) => to.serialize_str(SeckillOutcome::of(attempt).into()),
            (Part::Object(inner), attempt)
            | (Part::Order(inner), attempt @ (Attempt::Accepted(_) | Attempt::Repeated(_))) => {
                to.collect_map(inner.iter().map(|(key, part)| (key.as_str(), Filled(part, attempt))))
            }
            (Part::OfOrder(read), Attempt::Accepted(order) | Attempt::Repeated(order)) => read(order).serialize(to),
            (_, Attempt::Closed(_)) => to.serialize_none(),
            (Part::Other, _) | (_, Attempt::AlreadyOrdered(_)) => Err(Error::custom("it is not at hand")),
        }
    }
}

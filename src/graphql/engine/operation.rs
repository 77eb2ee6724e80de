//! An operation whose fields are collected, and what one request's variables make of it.

use apollo_compiler::{
    Node, Schema,
    ast::{self, OperationType, Type},
};
use async_graphql::{
    Name, Pos, Positioned, Request, ServerError, Value, Variables,
    parser::types::{
        self as plain, DocumentOperations, ExecutableDocument, OperationDefinition, Selection, SelectionSet,
    },
};

use super::{
    demand::Demand,
    names,
    values::{self, Problem},
};
use crate::{
    domain::{catalogue::voucher::MOST_BRANCHES, sale::limit::MOST_ORDERS},
    graphql::{
        ApiError, RequestError,
        schema::page::{DEFAULT_SIZE, LARGEST_SIZE},
    },
};

const BYTES_PER_PART: usize = 256;
/// A history takes a query of its own, even for an empty page.
const HISTORY_COST: u64 = 200;

pub struct Operation {
    pub name: Option<Name>,
    pub kind: OperationType,
    pub variables: Vec<Variable>,
    /// Each comes after its parent.
    pub conditions: Vec<Condition>,
    pub fields: Vec<Field>,
}

pub struct Variable {
    pub name: Name,
    pub ty: Type,
    pub default: Option<Value>,
}

/// A `@skip` or an `@include`.
pub struct Condition {
    pub parent: Option<usize>,
    pub value: Node<ast::Value>,
    pub includes_if: bool,
    pub position: Pos,
}

/// All the occurrences of one name in the answer.
pub struct Field {
    pub key: Name,
    pub name: Name,
    pub position: Pos,
    pub arguments: Vec<Argument>,
    pub occurrences: Vec<Occurrence>,
    pub fields: Vec<Field>,
}

pub struct Argument {
    pub name: Name,
    pub ty: Type,
    pub value: Node<ast::Value>,
    pub position: Pos,
}

/// The first that is not skipped gives its field a place in the answer.
pub struct Occurrence {
    pub rank: usize,
    pub condition: Option<usize>,
}

/// What async-graphql runs: each field once, with no fragment, directive or variable left.
pub struct Bound {
    pub request: Box<Request>,
    /// The most fields that the answer can hold.
    pub cost: u64,
    pub demand: Demand,
}

impl Field {
    /// How many items it is charged for. A list without pages is mostly short, so it counts in full only where it leads on
    /// to vouchers, and thus to more such lists.
    fn length_in(&self, parent: Parent) -> u64 {
        let longest = match self.name.as_str() {
            names::NODES | names::EDGES => return parent.page_size,
            names::ORDERS | names::MY_ORDERS => MOST_ORDERS as u64,
            names::ALSO_AT => MOST_BRANCHES as u64,
            _ => return 1,
        };
        let leads_on = self.fields.iter().any(|inner| matches!(&*inner.name, names::VOUCHER | names::VOUCHERS));
        if leads_on { longest } else { longest.div_ceil(10) }
    }

    fn bytes(&self) -> usize {
        let parts = 1 + self.arguments.len() + self.occurrences.len();
        self.key.len() + parts * BYTES_PER_PART + self.fields.iter().map(Self::bytes).sum::<usize>()
    }
}

impl Operation {
    /// At most what it holds, but for the values in its text. Fragments can make that far more than the text.
    pub fn bytes(&self) -> usize {
        let parts = 1 + self.variables.len() + self.conditions.len();
        parts * BYTES_PER_PART + self.fields.iter().map(Field::bytes).sum::<usize>()
    }

    /// Checks the variables, and fills in their defaults.
    pub fn coerce(
        &self,
        schema: &Schema,
        variables: &mut Variables,
        max_value_depth: usize,
    ) -> Result<(), RequestError> {
        for Variable { name, ty, default } in &self.variables {
            let mut absent = Value::Null;
            if let Some(default) = default {
                variables.entry(name.clone()).or_insert_with(|| default.clone());
            }
            let value = variables.get_mut(name).unwrap_or(&mut absent);
            values::coerce(schema, ty, value, max_value_depth).map_err(|problem| match problem {
                Problem::TooDeep => values::too_deep(max_value_depth),
                problem => ApiError::BadRequest(problem.about(&format!("Variable ${name}"))),
            })?;
        }
        Ok(())
    }

    /// The variables must have been coerced.
    pub fn bind(&self, schema: &Schema, variables: &Variables) -> Result<Bound, RequestError> {
        let mut binder = Binder { schema, variables, included: Vec::new(), demand: Demand::default() };
        for condition in &self.conditions {
            let is_included = binder.includes(condition.parent) && binder.holds(condition)?;
            binder.included.push(is_included);
        }
        let (selection_set, cost) = binder.fields(&self.fields, None)?;
        let ty = match self.kind {
            OperationType::Query => plain::OperationType::Query,
            OperationType::Mutation => plain::OperationType::Mutation,
            OperationType::Subscription => plain::OperationType::Subscription,
        };
        let operation =
            OperationDefinition { ty, variable_definitions: Vec::new(), directives: Vec::new(), selection_set };
        let operations = DocumentOperations::Single(Positioned::new(operation, Pos::default()));
        let mut request = Box::new(Request::new(String::new()));
        request.set_parsed_query(ExecutableDocument { operations, fragments: Default::default() });
        Ok(Bound { request, cost, demand: binder.demand })
    }
}

/// The field that others are in.
#[derive(Clone, Copy)]
struct Parent<'a> {
    name: &'a str,
    /// Its `first`.
    page_size: u64,
    /// How often the answer may hold it.
    times: u64,
    /// How often for the same voucher.
    repeats: u64,
}

struct Binder<'a> {
    schema: &'a Schema,
    variables: &'a Variables,
    /// For each condition.
    included: Vec<bool>,
    demand: Demand,
}

impl Binder<'_> {
    fn includes(&self, condition: Option<usize>) -> bool {
        condition.is_none_or(|index| self.included[index])
    }

    fn resolve(&self, value: &ast::Value) -> Option<Value> {
        values::resolve(value, &|name| self.variables.get(name).cloned())
    }

    fn holds(&self, condition: &Condition) -> Result<bool, RequestError> {
        match self.resolve(&condition.value) {
            Some(Value::Boolean(value)) => Ok(value == condition.includes_if),
            _ => Err(ServerError::new("Argument if must be true or false.", Some(condition.position)).into()),
        }
    }

    /// Also gives their cost. `parent` is `None` at the root.
    fn fields(
        &mut self,
        fields: &[Field],
        parent: Option<Parent>,
    ) -> Result<(Positioned<SelectionSet>, u64), RequestError> {
        let rank = |field: &Field| field.occurrences.iter().find(|it| self.includes(it.condition)).map(|it| it.rank);
        let mut included: Vec<_> = fields.iter().filter_map(|field| Some((rank(field)?, field))).collect();
        included.sort_unstable_by_key(|(rank, _)| *rank);

        let (mut items, mut cost) = (Vec::with_capacity(included.len()), 0_u64);
        for (_, field) in included {
            let (bound, inner_cost) = self.field(field, parent)?;
            let times = match field.name.as_str() {
                "__schema" | "__type" => 0,
                _ => parent.map_or(1, |parent| field.length_in(parent)),
            };
            let own = if field.name == names::HISTORY { HISTORY_COST } else { 1 };
            cost = cost.saturating_add(inner_cost.saturating_mul(times)).saturating_add(own);
            items.push(Positioned::new(Selection::Field(Positioned::new(bound, field.position)), field.position));
        }
        Ok((Positioned::new(SelectionSet { items }, Pos::default()), cost))
    }

    fn field(&mut self, field: &Field, parent: Option<Parent>) -> Result<(plain::Field, u64), RequestError> {
        let (mut arguments, mut page_size) = (Vec::with_capacity(field.arguments.len()), DEFAULT_SIZE as u64);
        let (mut filter, mut order) = (Value::Null, Value::Null);
        for Argument { name, ty, value, position } in &field.arguments {
            let Some(mut value) = self.resolve(value).or(ty.is_non_null().then_some(Value::Null)) else { continue };
            // A variable with a default may still be null.
            values::coerce(self.schema, ty, &mut value, usize::MAX)
                .map_err(|problem| ServerError::new(problem.about(&format!("Argument {name}")), Some(*position)))?;
            match (name.as_str(), &value) {
                (names::FIRST, Value::Number(first)) => {
                    page_size = first.as_u64().unwrap_or(0).min(LARGEST_SIZE as u64)
                }
                (names::FILTER, value) => filter = value.clone(),
                (names::ORDER_BY, value) => order = value.clone(),
                _ => {}
            }
            arguments.push((Positioned::new(name.clone(), *position), Positioned::new(value.into_value(), *position)));
        }
        let (times, repeats) = match parent {
            None => {
                self.demand.add(&field.name, &filter, &order);
                (1, 1)
            }
            Some(parent) => {
                let (length, is_page) = (field.length_in(parent), matches!(&*field.name, names::NODES | names::EDGES));
                let times = parent.times.saturating_mul(length);
                match parent.name {
                    names::VOUCHERS | names::SALES_REPORT if is_page => (times, parent.times),
                    _ if is_page => (times, times),
                    _ => (times, parent.repeats.saturating_mul(length)),
                }
            }
        };
        self.demand.add_count(&field.name, times, repeats);
        let (selection_set, cost) =
            self.fields(&field.fields, Some(Parent { name: &field.name, page_size, times, repeats }))?;
        let named = |name: &Name| Positioned::new(name.clone(), field.position);
        let (alias, name) = ((field.key != field.name).then(|| named(&field.key)), named(&field.name));
        Ok((plain::Field { alias, name, arguments, directives: Vec::new(), selection_set }, cost))
    }
}

//! An operation whose fields have been collected, and the binding of one request's variables to it.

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
    config::Settings,
    graphql::{
        ApiError, RequestError,
        schema::{
            catalogue::voucher::SelectsMyEntry,
            page::{DEFAULT_SIZE, LARGEST_SIZE},
        },
    },
};

/// The memory that is allowed for each field, argument, occurrence, variable and condition of an operation.
const BYTES_PER_PART: usize = 256;
/// A variable is copied for each use, so all uses together may be this many times `max_body_bytes`.
const ARGUMENT_BYTES_PER_BODY_BYTE: usize = 4;
/// The most bytes in an argument below the root. Such an argument is read anew for each item of the lists around it,
/// and none needs to be longer than an id or a cursor.
const LONGEST_NESTED_ARGUMENT: usize = 1024;

/// A checked operation, with its fragments expanded and its fields merged. It is cached, and bound anew for each
/// request.
pub struct Operation {
    pub name: Option<Name>,
    pub kind: OperationType,
    pub variables: Vec<Variable>,
    /// Every `@skip` and `@include` in the operation. Each comes after its parent.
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
    /// The index of the condition around this one, if any.
    pub parent: Option<usize>,
    pub value: Node<ast::Value>,
    /// True for `@include`, and false for `@skip`.
    pub includes_if: bool,
    pub position: Pos,
}

/// One field of the answer, merged from all the selections that have its key.
pub struct Field {
    /// The field's name in the answer: its alias, or else its name.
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

/// One selection of a field. The first that is not skipped decides where the field stands in the answer.
pub struct Occurrence {
    /// The selection's position in the document, with the fragments expanded.
    pub rank: usize,
    /// The index of the innermost condition around the selection.
    pub condition: Option<usize>,
}

/// What async-graphql runs: each field once, with no fragment, directive or variable left.
pub struct Bound {
    pub request: Box<Request>,
    /// The number of fields in the answer if every page is full, and every other list has one item.
    pub cost: u64,
    pub demand: Demand,
}

impl Field {
    fn bytes(&self) -> usize {
        let parts = 1 + self.arguments.len() + self.occurrences.len();
        self.key.len() + parts * BYTES_PER_PART + self.fields.iter().map(Self::bytes).sum::<usize>()
    }
}

impl Operation {
    /// The most memory that the operation takes, apart from its literal values. Expanded fragments can make that far
    /// more than its text.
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

    /// Fills in the variables, and applies `@skip` and `@include`. The variables must have been coerced.
    pub fn bind(&self, schema: &Schema, variables: &Variables, settings: &Settings) -> Result<Bound, RequestError> {
        let (included, demand) = Default::default();
        let argument_bytes_left = settings.max_body_bytes.saturating_mul(ARGUMENT_BYTES_PER_BODY_BYTE);
        let mut binder = Binder { schema, variables, included, demand, selects_my_entry: false, argument_bytes_left };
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
        if binder.selects_my_entry {
            request.data.insert(SelectsMyEntry);
        }
        Ok(Bound { request, cost, demand: binder.demand })
    }
}

/// The state of one call to `Operation::bind`.
struct Binder<'a> {
    schema: &'a Schema,
    variables: &'a Variables,
    /// For each condition, whether the selections under it are included.
    included: Vec<bool>,
    demand: Demand,
    selects_my_entry: bool,
    argument_bytes_left: usize,
}

impl Binder<'_> {
    fn includes(&self, condition: Option<usize>) -> bool {
        condition.is_none_or(|index| self.included[index])
    }

    fn resolve(&self, value: &ast::Value) -> Option<Value> {
        values::resolve(value, &|name| self.variables.get(name).cloned())
    }

    /// Measures an argument before its variables are copied into it.
    fn admit(&mut self, argument: &Argument, is_root: bool) -> Result<(), ApiError> {
        let bytes = values::bytes(&argument.value, self.variables);
        if !is_root && bytes > LONGEST_NESTED_ARGUMENT {
            let name = &argument.name;
            return Err(ApiError::BadRequest(format!(
                "Argument {name} is longer than {LONGEST_NESTED_ARGUMENT} bytes."
            )));
        }
        let too_long =
            || ApiError::BadRequest("With its variables filled in, the request is too long (max_body_bytes).".into());
        self.argument_bytes_left = self.argument_bytes_left.checked_sub(bytes).ok_or_else(too_long)?;
        Ok(())
    }

    fn holds(&self, condition: &Condition) -> Result<bool, RequestError> {
        match self.resolve(&condition.value) {
            Some(Value::Boolean(value)) => Ok(value == condition.includes_if),
            _ => Err(ServerError::new("Argument if must be true or false.", Some(condition.position)).into()),
        }
    }

    /// Binds the fields that are included, and returns them with their cost. `page_size` is the `first` of their parent
    /// field, and `None` at the root.
    fn fields(
        &mut self,
        fields: &[Field],
        page_size: Option<u64>,
    ) -> Result<(Positioned<SelectionSet>, u64), RequestError> {
        let rank = |field: &Field| field.occurrences.iter().find(|it| self.includes(it.condition)).map(|it| it.rank);
        let mut included: Vec<_> = fields.iter().filter_map(|field| Some((rank(field)?, field))).collect();
        included.sort_unstable_by_key(|(rank, _)| *rank);

        let (mut items, mut cost) = (Vec::with_capacity(included.len()), 0_u64);
        for (_, field) in included {
            let (bound, inner_cost) = self.field(field, page_size.is_none())?;
            let times = match field.name.as_str() {
                "__schema" | "__type" => 0,
                names::NODES | names::EDGES => page_size.unwrap_or(1),
                _ => 1,
            };
            cost = cost.saturating_add(inner_cost.saturating_mul(times)).saturating_add(1);
            items.push(Positioned::new(Selection::Field(Positioned::new(bound, field.position)), field.position));
        }
        Ok((Positioned::new(SelectionSet { items }, Pos::default()), cost))
    }

    fn field(&mut self, field: &Field, is_root: bool) -> Result<(plain::Field, u64), RequestError> {
        let (mut arguments, mut page_size) = (Vec::with_capacity(field.arguments.len()), DEFAULT_SIZE as u64);
        let (mut filter, mut order) = (Value::Null, Value::Null);
        for argument @ Argument { name, ty, value, position } in &field.arguments {
            self.admit(argument, is_root)?;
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
        if is_root {
            self.demand.add(&field.name, &filter, &order);
        }
        self.demand.fields += 1;
        self.selects_my_entry |= field.name == names::MY_ENTRY;
        let (selection_set, cost) = self.fields(&field.fields, Some(page_size))?;
        let named = |name: &Name| Positioned::new(name.clone(), field.position);
        let (alias, name) = ((field.key != field.name).then(|| named(&field.key)), named(&field.name));
        Ok((plain::Field { alias, name, arguments, directives: Vec::new(), selection_set }, cost))
    }
}

//! Measures a document with its fragments expanded, and gives up as soon as a limit is passed.

use std::collections::HashSet;

use async_graphql::{
    Name, Variables,
    parser::types::{ExecutableDocument, Field, OperationDefinition, OperationType, Selection, SelectionSet},
};

use super::nesting::DEEPEST_NESTING;
use crate::{
    config::Settings,
    graphql::{
        ApiError,
        page::{DEFAULT_SIZE, LARGEST_SIZE},
    },
};

/// Introspection has limits of its own, so that the standard query fits under any settings.
const MOST_INTROSPECTION_FIELDS: usize = 600;
const MOST_NESTED_INTROSPECTION_LISTS: usize = 2;

pub struct Shape {
    cost: Cost,
    pub purchases: usize,
}

/// The most fields that an answer can hold: some for sure, and some for each item of a page.
#[derive(Default)]
struct Cost {
    fields: u64,
    pages: Vec<(PageSize, Cost)>,
}

#[derive(Clone)]
struct PageSize {
    variable: Option<Name>,
    otherwise: u64,
}

impl Shape {
    pub fn cost(&self, variables: &Variables) -> u64 {
        self.cost.total(variables)
    }
}

impl Cost {
    fn total(&self, variables: &Variables) -> u64 {
        self.pages.iter().fold(self.fields, |sum, (size, item)| {
            let given = size.variable.as_ref().and_then(|name| variables.get(name));
            sum.saturating_add(given.map_or(size.otherwise, page_size).saturating_mul(item.total(variables)))
        })
    }
}

fn page_size(value: &async_graphql::Value) -> u64 {
    match value {
        async_graphql::Value::Number(number) => number.as_u64().unwrap_or(0).min(LARGEST_SIZE as u64),
        _ => DEFAULT_SIZE as u64,
    }
}

pub fn measure(
    document: &ExecutableDocument,
    settings: &Settings,
) -> Result<Vec<(Option<Name>, OperationDefinition, Shape)>, ApiError> {
    let mut walk =
        Walk { document, settings, fields: 0, introspection_fields: 0, purchases: 0, used_fragments: HashSet::new() };
    let mut operations = Vec::new();
    for (name, operation) in document.operations.iter() {
        let (operation, mut cost) = (&operation.node, Cost::default());
        let root = Place { operation, depth: 1, nesting: 0, page: None, introspection_lists: None };
        walk.selections(&operation.selection_set.node, &root, &mut cost)?;
        if operation.ty == OperationType::Subscription && walk.count_roots(&operation.selection_set.node) != 1 {
            return Err(ApiError::BadRequest("A subscription must select exactly one field.".into()));
        }
        operations.push((
            name.cloned(),
            operation.clone(),
            Shape { cost, purchases: std::mem::take(&mut walk.purchases) },
        ));
    }
    // It has not been measured, so the validator must not expand it.
    match document.fragments.keys().find(|name| !walk.used_fragments.contains(name)) {
        Some(name) => Err(ApiError::BadRequest(format!("Fragment \"{name}\" is never used."))),
        None => Ok(operations),
    }
}

struct Walk<'a> {
    document: &'a ExecutableDocument,
    settings: &'a Settings,
    fields: usize,
    introspection_fields: usize,
    purchases: usize,
    used_fragments: HashSet<&'a Name>,
}

#[derive(Clone)]
struct Place<'a> {
    operation: &'a OperationDefinition,
    /// In fields.
    depth: usize,
    /// In fields and fragments.
    nesting: usize,
    /// The `first` of the field that we are in.
    page: Option<PageSize>,
    /// Set below `__schema` and `__type`.
    introspection_lists: Option<usize>,
}

impl<'a> Walk<'a> {
    fn selections(&mut self, set: &'a SelectionSet, place: &Place<'a>, cost: &mut Cost) -> Result<(), ApiError> {
        let place = &Place { nesting: place.nesting + 1, ..place.clone() };
        require(place.nesting <= DEEPEST_NESTING, || {
            "Selections or fragments are nested too deeply, or in a cycle (max_depth).".into()
        })?;
        for selection in &set.items {
            self.count(&selection.node, place)?;
            match &selection.node {
                Selection::Field(field) => self.field(&field.node, place, cost)?,
                Selection::InlineFragment(fragment) => {
                    self.selections(&fragment.node.selection_set.node, place, cost)?
                }
                Selection::FragmentSpread(spread) => {
                    if let Some((name, fragment)) =
                        self.document.fragments.get_key_value(&spread.node.fragment_name.node)
                    {
                        self.used_fragments.insert(name);
                        self.selections(&fragment.node.selection_set.node, place, cost)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, selection: &Selection, place: &Place<'a>) -> Result<(), ApiError> {
        if place.introspection_lists.is_some() {
            self.introspection_fields += 1;
            return require(self.introspection_fields <= MOST_INTROSPECTION_FIELDS, || {
                "The introspection query is too large.".into()
            });
        }
        // Directives are copied with their selection, so they weigh too.
        self.fields += 1 + selection.directives().len();
        let most = self.settings.max_fields;
        require(self.fields <= most, || {
            format!("With its fragments expanded, the query has more than {most} selections (max_fields).")
        })
    }

    fn field(&mut self, field: &'a Field, place: &Place<'a>, cost: &mut Cost) -> Result<(), ApiError> {
        let name = field.name.node.as_str();
        let mut inner = Place { depth: place.depth + 1, page: Some(first_of(field, place.operation)), ..place.clone() };
        if let Some(lists) = &mut inner.introspection_lists {
            *lists += usize::from(matches!(name, "fields" | "inputFields" | "interfaces" | "possibleTypes"));
            require(*lists <= MOST_NESTED_INTROSPECTION_LISTS, || {
                "The introspection query is nested too deeply.".into()
            })?;
            return self.selections(&field.selection_set.node, &inner, &mut Cost::default());
        }
        let most = self.settings.max_depth;
        require(place.depth <= most, || format!("Selections are nested more than {most} deep (max_depth)."))?;
        if matches!(name, "__schema" | "__type") {
            self.settings.introspection.then_some(()).ok_or(ApiError::Forbidden("Introspection is turned off."))?;
            inner.introspection_lists = Some(0);
        }
        self.purchases += usize::from(name == "seckill");
        cost.fields += 1;
        match place.page.clone().filter(|_| matches!(name, "nodes" | "edges")) {
            Some(size) => {
                let mut item = Cost::default();
                self.selections(&field.selection_set.node, &inner, &mut item)?;
                cost.pages.push((size, item));
                Ok(())
            }
            None => self.selections(&field.selection_set.node, &inner, cost),
        }
    }

    /// Only for a set that has been walked, and so is bounded.
    fn count_roots(&self, set: &SelectionSet) -> usize {
        let count = |selection: &Selection| match selection {
            Selection::Field(_) => 1,
            Selection::InlineFragment(fragment) => self.count_roots(&fragment.node.selection_set.node),
            Selection::FragmentSpread(spread) => {
                let fragment = self.document.fragments.get(&spread.node.fragment_name.node);
                fragment.map_or(0, |fragment| self.count_roots(&fragment.node.selection_set.node))
            }
        };
        set.items.iter().map(|selection| count(&selection.node)).sum()
    }
}

fn first_of(field: &Field, operation: &OperationDefinition) -> PageSize {
    let mut variable = None;
    let value = field.get_argument("first").and_then(|value| {
        let default_of = |name: Name| {
            let definition = operation.variable_definitions.iter().find(|it| it.node.name.node == name);
            variable = Some(name);
            definition.and_then(|it| it.node.default_value()).cloned().ok_or(())
        };
        value.node.clone().into_const_with(default_of).ok()
    });
    PageSize { variable, otherwise: page_size(&value.unwrap_or_default()) }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), ApiError> {
    if holds { Ok(()) } else { Err(ApiError::BadRequest(message())) }
}

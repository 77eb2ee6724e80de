//! Collects an operation's fields: expands its fragments, and merges the fields that share a name in the answer.
//! async-graphql would run each occurrence by itself, mutations too.
//!
//! Collecting stops as soon as a limit is passed, since a few fragments can expand to billions of fields.

use apollo_compiler::{
    ExecutableDocument, Node, Schema,
    ast::{Type, Value, VariableDefinition},
    executable::{self, Selection, SelectionSet},
    parser::SourceSpan,
};
use async_graphql::{Name, Pos, ServerError};

use super::{
    operation::{Argument, Condition, Field, Occurrence, Operation, Variable},
    values,
};
use crate::{config::Settings, graphql::ApiError};

/// How deeply fields and fragments together may be nested, whatever the settings say.
pub const DEEPEST_NESTING: usize = 60;
/// The limit on selections below `__schema` and `__type`. Introspection has limits of its own, so that the standard
/// introspection query fits under any settings.
const MOST_INTROSPECTION_FIELDS: usize = 800;
/// The weight of an introspection selection below `fields`. It is answered for each field of a type, and the schema's
/// types have about this many.
const FIELDS_PER_TYPE: usize = 4;
/// In introspection, an alias counts as one more selection for every so many bytes of its length.
const ALIAS_BYTES_PER_FIELD: usize = 32;
const MOST_NESTED_INTROSPECTION_LISTS: usize = 2;

/// Collects the operations of one document. It runs before validation, so it skips the mistakes that validation will
/// report, such as an unknown fragment.
pub struct Collector<'a> {
    schema: &'a Schema,
    document: &'a ExecutableDocument,
    settings: &'a Settings,
    selections: usize,
    introspection_selections: usize,
    conditions: Vec<Condition>,
    /// The variables of the operation that is being collected.
    variables: Vec<Node<VariableDefinition>>,
    /// Violations of the specification's rules that apollo-compiler does not check.
    errors: Vec<ServerError>,
}

/// Where a selection stands in its operation.
#[derive(Clone, Copy, Default)]
struct Nesting {
    /// How deep it is, counting only fields.
    depth: usize,
    /// How deep it is, counting fields and fragments.
    nesting: usize,
    /// The innermost `@skip` or `@include` around it, as an index into `conditions`.
    condition: Option<usize>,
    /// How many introspection lists, such as `fields` or `interfaces`, are around it. `None` outside `__schema` and
    /// `__type`.
    introspection_lists: Option<usize>,
    /// How many of the `introspection_lists` are `fields`.
    lists_of_fields: u32,
}

impl<'a> Collector<'a> {
    pub fn new(schema: &'a Schema, document: &'a ExecutableDocument, settings: &'a Settings) -> Self {
        let (conditions, variables, errors) = Default::default();
        Self { schema, document, settings, selections: 0, introspection_selections: 0, conditions, variables, errors }
    }

    /// Returns the mistakes that apollo-compiler's validation will not find.
    pub fn finish(self) -> Vec<ServerError> {
        self.errors
    }

    pub fn operation(&mut self, operation: &executable::Operation) -> Result<Operation, ApiError> {
        let (mut variables, mut fields) = (Vec::new(), Vec::new());
        self.variables = operation.variables.clone();
        for variable in &operation.variables {
            if let Some(default) = &variable.default_value {
                self.literal(default, &variable.ty, 0)?;
            }
            let default = variable.default_value.as_ref().and_then(|value| values::resolve(value, &|_| None));
            variables.push(Variable { name: Name::new(&variable.name), ty: (*variable.ty).clone(), default });
        }
        self.collect(&operation.selection_set, Nesting::default(), &mut fields)?;
        if let (true, Some(second)) = (operation.is_subscription(), fields.get(1)) {
            self.complain("A subscription must select exactly one field.".into(), second.position);
        }
        let (name, conditions) = (operation.name.as_ref().map(Name::new), std::mem::take(&mut self.conditions));
        Ok(Operation { name, kind: operation.operation_type, variables, conditions, fields })
    }

    /// Adds a selection set to `fields`. The schema has no interface or union, so every fragment of a valid document
    /// applies.
    fn collect(&mut self, set: &SelectionSet, outer: Nesting, fields: &mut Vec<Field>) -> Result<(), ApiError> {
        for selection in &set.selections {
            let mut place = Nesting { nesting: outer.nesting + 1, ..outer };
            self.count(selection, place)?;
            for directive in selection.directives().iter() {
                let Some(value) = directive.specified_argument_by_name("if").cloned() else { continue };
                self.usage(&value, &apollo_compiler::ty!(Boolean!), false);
                let (parent, includes_if, position) =
                    (place.condition, directive.name != "skip", self.position(value.location()));
                place.condition = Some(self.conditions.len());
                self.conditions.push(Condition { parent, value, includes_if, position });
            }
            match selection {
                Selection::Field(field) => self.field(field, place, fields)?,
                Selection::InlineFragment(fragment) => self.collect(&fragment.selection_set, place, fields)?,
                Selection::FragmentSpread(spread) => {
                    if let Some(fragment) = spread.fragment_def(self.document) {
                        self.collect(&fragment.selection_set, place, fields)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Counts a selection and its directives against the limits.
    fn count(&mut self, selection: &Selection, place: Nesting) -> Result<(), ApiError> {
        require(place.nesting <= DEEPEST_NESTING, || {
            "Selections or fragments are nested too deeply, or in a cycle (max_depth).".into()
        })?;
        let (weight, most) = (1 + selection.directives().len(), self.settings.max_fields);
        if place.introspection_lists.is_some() {
            let alias = selection.as_field().map_or(0, |field| field.response_key().len() / ALIAS_BYTES_PER_FIELD);
            self.introspection_selections += (weight + alias) * FIELDS_PER_TYPE.pow(place.lists_of_fields);
            let fits = self.introspection_selections <= MOST_INTROSPECTION_FIELDS;
            return require(fits, || "The introspection query is too large.".into());
        }
        self.selections += weight;
        require(self.selections <= most, || {
            format!("With its fragments expanded, the query has more than {most} selections (max_fields).")
        })
    }

    fn field(
        &mut self,
        field: &Node<executable::Field>,
        place: Nesting,
        fields: &mut Vec<Field>,
    ) -> Result<(), ApiError> {
        let (inner, position) = (self.inside(&field.name, place)?, self.position(field.location()));
        let mut arguments = Vec::new();
        for argument in &field.arguments {
            let Some(definition) = field.definition.argument_by_name(&argument.name) else { continue };
            self.usage(&argument.value, &definition.ty, definition.default_value.is_some());
            self.literal(&argument.value, &definition.ty, 0)?;
            let (name, value) = (Name::new(&argument.name), argument.value.clone());
            arguments.push(Argument {
                name,
                ty: (*definition.ty).clone(),
                position: self.position(value.location()),
                value,
            });
        }

        let key = field.response_key().as_str();
        let index = fields.iter().position(|known| known.key == key).unwrap_or(fields.len());
        match fields.get(index) {
            // apollo-compiler compares two lists only as far as the shorter one goes.
            Some(known) if !have_same_values(&known.arguments, &arguments) => {
                self.complain(format!("The fields named {key:.100} differ in their arguments."), position);
            }
            Some(_) => {}
            None => {
                let (key, name) = (Name::new(key), Name::new(&field.name));
                fields.push(Field { key, name, position, arguments, occurrences: Vec::new(), fields: Vec::new() });
            }
        }
        let rank = self.selections + self.introspection_selections;
        fields[index].occurrences.push(Occurrence { rank, condition: place.condition });
        self.collect(&field.selection_set, inner, &mut fields[index].fields)
    }

    /// The nesting below the field `name`. Fails if that is too deep, or is introspection while that is turned off.
    fn inside(&self, name: &str, place: Nesting) -> Result<Nesting, ApiError> {
        let mut inner = Nesting { depth: place.depth + 1, ..place };
        if let Some(lists) = &mut inner.introspection_lists {
            *lists += usize::from(matches!(name, "fields" | "inputFields" | "interfaces" | "possibleTypes"));
            inner.lists_of_fields += u32::from(name == "fields");
            require(*lists <= MOST_NESTED_INTROSPECTION_LISTS, || {
                "The introspection query is nested too deeply.".into()
            })?;
            return Ok(inner);
        }
        let most = self.settings.max_depth;
        require(inner.depth <= most, || format!("Selections are nested more than {most} deep (max_depth)."))?;
        if matches!(name, "__schema" | "__type") {
            self.settings.introspection.then_some(()).ok_or(ApiError::Forbidden("Introspection is turned off."))?;
            inner.introspection_lists = Some(0);
        }
        Ok(inner)
    }

    /// Checks a literal against its type. apollo-compiler accepts any value for a custom scalar, and lets an input
    /// field be given twice.
    fn literal(&mut self, value: &Node<Value>, ty: &Type, depth: usize) -> Result<(), ApiError> {
        let (position, type_name) = (self.position(value.location()), ty.inner_named_type());
        if matches!(**value, Value::List(_) | Value::Object(_)) && depth >= self.settings.max_value_depth {
            return Err(values::too_deep(self.settings.max_value_depth));
        }
        match (&**value, self.schema.get_input_object(type_name)) {
            (Value::Variable(_) | Value::Null, _) => {}
            (Value::List(items), _) if ty.is_list() => {
                items.iter().for_each(|item| self.usage(item, ty.item_type(), false));
                items.iter().try_for_each(|item| self.literal(item, ty.item_type(), depth + 1))?
            }
            (Value::Object(given), Some(object)) => {
                for (name, field) in &object.fields {
                    for (earlier, (_, value)) in given.iter().filter(|(it, _)| it == name).enumerate() {
                        self.usage(value, &field.ty, field.default_value.is_some());
                        self.literal(value, &field.ty, depth + 1)?;
                        if earlier > 0 {
                            self.complain(format!("The input field {name} is given twice."), position);
                        }
                    }
                }
            }
            _ => {
                let mut leaf = values::resolve(value, &|_| None).unwrap_or_default();
                if let Err(problem) = values::coerce(self.schema, ty, &mut leaf, usize::MAX) {
                    self.complain(problem.about("This value"), position);
                }
            }
        }
        Ok(())
    }

    /// If `value` is a variable, checks that its type fits where it is used. apollo-compiler counts `= null` as a
    /// default, and inside a list or an object compares only the types' names.
    fn usage(&mut self, value: &Node<Value>, place: &Type, place_has_default: bool) {
        let Some(variable) = self.variables.iter().find(|it| value.as_variable() == Some(&it.name)) else { return };
        let has_default = place_has_default || variable.default_value.as_ref().is_some_and(|it| !it.is_null());
        if !variable.ty.is_assignable_to(&if has_default { place.clone().nullable() } else { place.clone() }) {
            let message = format!("Variable ${} of type {} cannot stand for {place}.", variable.name, *variable.ty);
            self.complain(message, self.position(value.location()));
        }
    }

    fn complain(&mut self, message: String, position: Pos) {
        self.errors.push(ServerError::new(message, Some(position)));
    }

    fn position(&self, span: Option<SourceSpan>) -> Pos {
        let place = span.and_then(|span| span.line_column(&self.document.sources));
        place.map_or_else(Pos::default, |place| Pos { line: place.line, column: place.column })
    }
}

fn have_same_values(one: &[Argument], other: &[Argument]) -> bool {
    let written = |it: &Argument| values::resolve(&it.value, &|variable| Some(format!("${variable}").into()));
    one.iter().all(|one| other.iter().any(|other| one.name == other.name && written(one) == written(other)))
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), ApiError> {
    if holds { Ok(()) } else { Err(ApiError::BadRequest(message())) }
}

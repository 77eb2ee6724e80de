//! Parses and validates a document by the specification, with apollo-compiler.

use apollo_compiler::{
    Schema,
    parser::{LineColumn, Parser},
    validation::{DiagnosticList, Valid},
};
use async_graphql::{Pos, ServerError};

use super::{
    collection::{Collector, DEEPEST_NESTING},
    operation::Operation,
};
use crate::{
    config::Settings,
    graphql::{ApiError, RequestError},
};

/// The parser's recursion limit, whatever the settings say. It has room for the deepest value in the deepest selection.
const DEEPEST_PARSE: usize = DEEPEST_NESTING + 40;
const MOST_ERRORS: usize = 20;

pub fn schema() -> anyhow::Result<Valid<Schema>> {
    // async-graphql answers this field of the specification, which apollo-compiler does not know yet.
    let sdl = crate::graphql::sdl() + "extend type __Type { isOneOf: Boolean }";
    Schema::parse(sdl, "schema.graphql").map(Valid::assume_valid).map_err(|it| anyhow::anyhow!("{}", it.errors))
}

/// Parses and validates a document, and returns its operations. The limits on size are checked first, so that the
/// specification's rules run only on documents of a bounded size.
pub fn operations(text: &str, schema: &Valid<Schema>, settings: &Settings) -> Result<Vec<Operation>, RequestError> {
    let mut parser = Parser::new().recursion_limit(DEEPEST_PARSE);
    let parsed = parser.parse_executable(schema, text, "query");
    if parser.recursion_reached() > DEEPEST_PARSE {
        return Err(ApiError::BadRequest("The query is nested too deeply (max_depth, max_value_depth).".into()).into());
    }
    let document = parsed.map_err(|invalid| RequestError(errors(&invalid.errors)))?;

    let mut collector = Collector::new(schema, &document, settings);
    let operations = document.operations.iter().map(|it| collector.operation(it)).collect::<Result<_, _>>()?;
    let own_errors = collector.finish();
    let mut errors = document.validate(schema).err().map_or(Vec::new(), |it| errors(&it.errors));
    if errors.is_empty() {
        errors.extend(own_errors.into_iter().take(MOST_ERRORS));
    }
    if errors.is_empty() { Ok(operations) } else { Err(RequestError(errors)) }
}

fn errors(diagnostics: &DiagnosticList) -> Vec<ServerError> {
    let position = |place: &LineColumn| Pos { line: place.line, column: place.column };
    // apollo-compiler counts a subscription's root field once for each occurrence, and bars `@skip` and `@include` on
    // it. graphql-js allows both, so these two errors are ignored.
    let too_strict = [Some("SubscriptionUsesMultipleFields"), Some("SubscriptionUsesConditionalSelection")];
    let errors = diagnostics.iter().filter(|it| !too_strict.contains(&it.error.unstable_error_name()));
    let error = |it: apollo_compiler::response::GraphQLError| ServerError {
        locations: it.locations.iter().map(position).collect(),
        ..ServerError::new(format!("{:.500}", it.message), None)
    };
    errors.take(MOST_ERRORS).map(|it| error(it.to_json())).collect()
}

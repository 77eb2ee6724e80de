//! Bounds the nesting of a GraphQL text before it is parsed, since the parser recurses.

use crate::graphql::ApiError;

/// Of selections and fragments together, whatever the settings say.
pub const DEEPEST_NESTING: usize = 60;

pub fn check(text: &str, max_value_depth: usize) -> Result<(), ApiError> {
    let mut rest = text.as_bytes();
    let (mut selections, mut values, mut parentheses) = (0_usize, 0_usize, 0_usize);
    while let [byte, after @ ..] = rest {
        rest = after;
        let depth = if parentheses > 0 { &mut values } else { &mut selections };
        match byte {
            b'#' => rest = &rest[rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len())..],
            b'"' => {
                rest = after_string(rest)
                    .ok_or_else(|| ApiError::BadRequest("A string in the query has no end.".into()))?
            }
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            b'{' | b'[' => *depth += 1,
            b'}' | b']' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        if values > max_value_depth {
            return Err(values_too_deep(max_value_depth));
        }
        if selections > DEEPEST_NESTING {
            return Err(ApiError::BadRequest("Selections are nested too deeply (max_depth).".into()));
        }
    }
    Ok(())
}

pub fn values_too_deep(max_value_depth: usize) -> ApiError {
    ApiError::BadRequest(format!("A value is nested more than {max_value_depth} deep (max_value_depth)."))
}

/// What follows the string whose opening quote came just before `text`.
fn after_string(text: &[u8]) -> Option<&[u8]> {
    let (mut rest, is_block) = text.strip_prefix(b"\"\"").map_or((text, false), |rest| (rest, true));
    loop {
        rest = match (is_block, rest) {
            (true, [b'"', b'"', b'"', after @ ..]) | (false, [b'"', after @ ..]) => return Some(after),
            (true, [b'\\', b'"', b'"', b'"', after @ ..]) | (false, [b'\\', _, after @ ..]) | (_, [_, after @ ..]) => {
                after
            }
            (_, []) => return None,
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        /// Brackets in strings and comments neither count, nor hide the ones that do.
        #[test]
        fn nesting_is_counted_as_the_parser_sees_it(
            noise in r#"("([\[\]()#a]|\\"|\\\\)*"|"""([\]()#\na]|\\a|"a|\\""")*"""|#[\[\])"]*\n1)"#,
            depth in 1..6_usize,
        ) {
            let text = format!("{{ f(a: {noise} b: {}1{}) }}", "[".repeat(depth), "]".repeat(depth));
            prop_assume!(async_graphql::parser::parse_query(&text).is_ok());
            prop_assert!(check(&text, depth).is_ok() && check(&text, depth - 1).is_err());
        }
    }
}

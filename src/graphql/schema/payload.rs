//! What the mutations share: user errors, the log of who changed what, and the reading of optional input fields.

use async_graphql::{Context, Enum, ID, MaybeUndefined, SimpleObject};

use crate::{
    domain::{
        error::{self, Error},
        reason::Reason,
    },
    graphql::{budget::List, context::Access, error::Result},
};

/// Input that a person can correct. Any other failure is a top-level error, whose `extensions.code`
/// is UNAUTHENTICATED, FORBIDDEN, NOT_FOUND, RATE_LIMITED, UNAVAILABLE, BAD_REQUEST or INTERNAL.
#[derive(SimpleObject)]
pub struct UserError {
    /// The kind of mistake.
    code: UserErrorCode,
    /// The exact cause, for a page that words it in its own language, such as ALREADY_REDEEMED, NOT_YET_USABLE,
    /// NO_LONGER_USABLE, SALE_CALLED_OFF or ORDER_REFUNDED. The manual lists them all, and the list may grow.
    reason: &'static str,
    /// The path to the argument at fault, such as `["input", "sale", "stock"]`.
    field: Option<List<String>>,
    /// What is wrong, in English.
    message: String,
    /// The order or the voucher that stands in the way, where there is one.
    subject_id: Option<ID>,
    /// With the reason OUT_OF_RANGE: the lowest number that is allowed, if there is one.
    least: Option<f64>,
    /// With TOO_LONG, TOO_MANY or OUT_OF_RANGE: the greatest length or number that is allowed, if there is one.
    most: Option<f64>,
}

/// The kinds of `UserError`.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "error::UserErrorCode")]
enum UserErrorCode {
    /// The value breaks a rule.
    Invalid,
    /// The id or code names nothing that the caller can see.
    NotFound,
    /// The key or reference was used for something else.
    Conflict,
    /// The present state of the order, sale or shop rules this out.
    WrongState,
    /// The order expired or was cancelled before this payment. The merchant must return the money.
    TooLate,
}

impl From<error::UserError> for UserError {
    fn from(error::UserError { code, reason, field, message, subject, least, most }: error::UserError) -> Self {
        Self {
            code: code.into(),
            reason: reason.into(),
            field: Some(field.split('.').map(Into::into).collect()),
            message,
            subject_id: subject.map(Into::into),
            least: least.map(|it| it as f64),
            most: most.map(|it| it as f64),
        }
    }
}

/// The answer to a deletion.
#[derive(SimpleObject)]
pub struct DeletePayload {
    /// The id of what is now gone. Null when there are errors.
    deleted_id: Option<ID>,
    /// Why nothing was deleted.
    user_errors: List<UserError>,
}

impl DeletePayload {
    pub fn of(ctx: &Context<'_>, id: ID, outcome: error::Result<()>) -> Result<Self> {
        let (deleted_id, user_errors) = conclude(ctx, outcome.map(|()| id), |id| id.parse::<i64>().ok())?;
        Ok(Self { deleted_id, user_errors })
    }
}

/// Splits a mutation's outcome into its result and its user errors, and logs who did what. `id` gives the id to log.
pub fn conclude<T, I: Into<Option<i64>>>(
    ctx: &Context<'_>,
    outcome: error::Result<T>,
    id: impl FnOnce(&T) -> I,
) -> Result<(Option<T>, List<UserError>)> {
    log(ctx, outcome.as_ref().ok().and_then(|value| id(value).into()), outcome.as_ref().err());
    match outcome {
        Ok(value) => Ok((Some(value), List::default())),
        Err(Error::User(user_errors)) => Ok((None, user_errors.into_iter().map(Into::into).collect())),
        Err(error) => Err(error.into()),
    }
}

/// Logs a mutation and its outcome, if the caller has a known role.
pub fn log(ctx: &Context<'_>, id: Option<i64>, error: Option<&Error>) {
    let Some(caller) = ctx.caller().filter(|caller| caller.has_known_role()) else { return };
    let field = ctx.field();
    // Only these arguments are logged, since a code is as good as money, and texts are long.
    let arguments = field.arguments().unwrap_or_default().into_iter();
    let is_brief = |name: &str| {
        matches!(
            name,
            "id" | "ids"
                | "voucherId"
                | "shopId"
                | "redeemedAt"
                | "reason"
                | "since"
                | "onlyFailed"
                | "amount"
                | "until"
        ) || field.name() == "updateSale"
    };
    let arguments =
        arguments.filter(|(name, _)| is_brief(name)).map(|(name, value)| format!("{name}: {:.600}", value.to_string()));
    let outcome = error.map_or_else(|| "done".into(), ToString::to_string);
    let (who, arguments) = (caller.buyer.as_str(), arguments.collect::<Vec<_>>().join(", "));
    tracing::info!(
        who,
        mutation = field.name(),
        arguments,
        id = id.map(|id| id.to_string()),
        outcome,
        "admin mutation"
    );
}

/// For a field that can be cleared: omitted keeps it, and null clears it.
pub fn clearable<T, U>(value: MaybeUndefined<T>, convert: impl FnOnce(T) -> U) -> Option<Option<U>> {
    value.map_value(convert).into()
}

/// For a field that cannot be cleared: null is refused rather than ignored.
pub fn not_null<T>(field: &str, value: MaybeUndefined<T>) -> error::Result<Option<T>> {
    match value {
        MaybeUndefined::Null => Err(error::UserErrorCode::Invalid
            .at(field, Reason::CannotBeCleared, "Cannot be cleared. Leave it out to keep it.")
            .into()),
        other => Ok(other.take()),
    }
}

//! Tells access tokens from refresh and logout tokens, which some providers sign with the same key and audience.

use super::Claims;

/// The claims that name a token's kind: Keycloak's, Casdoor's in two spellings, Cognito's, Django's and Flask's.
const KIND_CLAIMS: [&str; 6] = ["typ", "tokenType", "TokenType", "token_use", "token_type", "type"];
/// A member of the claim `events`, by OpenID Connect Back-Channel Logout.
const LOGOUT_EVENT: &str = "http://schemas.openid.net/event/backchannel-logout";

/// True unless the token says that it is for something other than access. `typ` comes from the token's header.
pub fn is_for_access(typ: Option<&str>, claims: &Claims) -> bool {
    let begins_with = |kind: &str, word: &str| kind.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let mut kinds = KIND_CLAIMS
        .iter()
        .filter_map(|name| claims.get(*name)?.as_str())
        .chain(typ.and_then(|it| it.rsplit('/').next()));
    // Keycloak calls a refresh token that outlasts its session "Offline".
    !(kinds.any(|kind| ["refresh", "logout", "rt+jwt"].iter().any(|word| begins_with(kind, word)))
        || claims.get("typ").is_some_and(|kind| kind == "Offline")
        || claims.get("events").is_some_and(|events| events.get(LOGOUT_EVENT).is_some()))
}

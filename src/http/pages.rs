//! The playground and the console, embedded from web/dist.

use std::borrow::Cow;

use async_graphql::http::GraphiQLSource;
use poem::{
    IntoResponse, Request, Response, Route,
    endpoint::make_sync,
    error::NotFoundError,
    get,
    http::{StatusCode, header, uri::Authority},
    web::{Html, Json, Redirect},
};
use rust_embed::Embed;
use serde::Serialize;

const CONSOLE_POLICY: &str = "default-src 'self'; img-src 'self' data: http: https:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'";
/// What the playground's editor, GraphiQL, needs in its Content-Security-Policy beyond the console's.
const PLAYGROUND_POLICY: &str = "style-src 'self' 'unsafe-inline'; font-src 'self' data:; worker-src 'self' blob:";
const NO_CONSOLE: &str = "<!doctype html><html lang=en><meta charset=utf-8><title>Flashgate</title>\
    <h1>This build has no console</h1><p>Install Flashgate again with <code>--features console</code>, which needs \
    Node.js. In its source folder, <code>scripts/run</code> builds the console too.";

#[derive(Embed)]
#[cfg_attr(feature = "console", folder = "$OUT_DIR/web/dist")]
#[cfg_attr(not(feature = "console"), folder = "web/dist")]
#[allow_missing = true]
struct Files;

/// Sample tokens and ids, served as /session.json so that the pages work without signing in. Only `flashgate dev` has
/// them.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DevSession {
    pub admin_token: String,
    pub buyer_token: String,
    pub shop_id: String,
    pub voucher_id: String,
    pub draw_id: String,
}

pub fn add(routes: Route, with_playground: bool, session: Option<DevSession>) -> Route {
    let console = |_| page("console.html", CONSOLE_POLICY).unwrap_or_else(|| Html(NO_CONSOLE).into_response());
    let routes = routes
        .at("/", get(make_sync(|_| Redirect::temporary("/console"))))
        .at("/console", get(make_sync(console)))
        .at("/assets/*path", get(make_sync(asset)))
        .at("/samples/*path", get(make_sync(|request| file(&request.uri().path()[1..]).ok_or(NotFoundError))))
        .at("/session.json", get(make_sync(move |request| session_for(&request, session.as_ref()))));
    if with_playground { routes.at("/playground", get(make_sync(playground))) } else { routes }
}

fn playground(_: Request) -> Response {
    page("playground.html", &format!("{CONSOLE_POLICY}; {PLAYGROUND_POLICY}")).unwrap_or_else(|| {
        Html(GraphiQLSource::build().title("Flashgate").endpoint("/graphql").subscription_endpoint("/graphql").finish())
            .into_response()
    })
}

fn page(name: &str, policy: &str) -> Option<Response> {
    let page = file(name)?.with_header(header::CONTENT_SECURITY_POLICY, policy);
    Some(page.with_header(header::CACHE_CONTROL, "no-cache").into_response())
}

/// Serves an asset that may be cached for good, since its name holds the hash of its content.
fn asset(request: Request) -> Response {
    match file(request.uri().path().trim_start_matches('/')) {
        Some(asset) => asset.with_header(header::CACHE_CONTROL, "public, max-age=31536000, immutable").into_response(),
        None => StatusCode::NOT_FOUND.into(),
    }
}

fn file(name: &str) -> Option<Response> {
    let file = Files::get(name)?;
    let response =
        Response::builder().content_type(file.metadata.mimetype()).header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    Some(response.body(match file.data {
        Cow::Borrowed(bytes) => bytes::Bytes::from_static(bytes),
        Cow::Owned(bytes) => bytes.into(),
    }))
}

/// Serves /session.json. The tokens go only to a request for localhost or a bare IP address, since another site can
/// point its own name at this address (DNS rebinding).
fn session_for(request: &Request, session: Option<&DevSession>) -> Response {
    let host = request.header(header::HOST).and_then(|host| host.parse::<Authority>().ok());
    let is_ours = host.is_some_and(|it| {
        it.host() == "localhost" || it.host().trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
    });
    let session =
        session.filter(|_| is_ours).map_or_else(|| serde_json::json!({}), |session| serde_json::json!(session));
    Json(session).with_header(header::CACHE_CONTROL, "no-store").into_response()
}

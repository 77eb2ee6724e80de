//! Which role serves which route.

use std::sync::Arc;

use poem::{
    Endpoint, IntoResponse, Request, Response, Route, RouteMethod, endpoint::make_sync, error::NotFoundError, get,
    http::StatusCode,
};

use super::{
    DevSession, Server,
    connections::proxies::{is_from_inside, peer},
    export::ExportEndpoint,
    graphql::GraphqlEndpoint,
    guard::Guard,
    pages,
};
use crate::app::App;

/// What one address serves. /graphql skips poem's router, which allocates several times for each request.
pub struct Router {
    graphql: Option<GraphqlEndpoint>,
    others: Route,
}

impl Endpoint for Router {
    type Output = Response;

    async fn call(&self, request: Request) -> poem::Result<Response> {
        match self.graphql.as_ref().filter(|_| request.uri().path() == "/graphql") {
            // Boxed, since an idle connection keeps room for this future.
            Some(graphql) => Ok(Box::pin(graphql.answer(request)).await),
            None => self.others.call(request).await,
        }
    }
}

pub struct Routes<'a>(pub &'a App);

impl Routes<'_> {
    pub fn main(&self, server: &Server, session: Option<DevSession>) -> anyhow::Result<Router> {
        let services = &self.0.services;
        let mut routes = self.probes(server);
        if services.settings.metrics_listen.is_none() {
            routes = routes.at("/metrics", self.metrics(|it| is_from_inside(peer(it), it.version(), it.headers())));
        }
        if !services.settings.role.serves_api() {
            return Ok(Router { graphql: None, others: routes });
        }
        let guard = Arc::new(Guard::new(services.clone(), server.clone())?);
        let routes = routes.at("/orders.csv", ExportEndpoint::new(guard.clone(), services.orders.clone()));
        let others = pages::add(routes, services.settings.playground, session);
        Ok(Router { graphql: Some(GraphqlEndpoint::new(guard, services)), others })
    }

    pub fn operations(&self, server: &Server) -> Route {
        self.probes(server).at("/metrics", self.metrics(|_| true))
    }

    fn metrics(&self, may_read: fn(&Request) -> bool) -> RouteMethod {
        let metrics = self.0.metrics.clone();
        get(make_sync(move |request| {
            may_read(&request)
                .then(|| metrics.render().with_content_type("text/plain; version=0.0.4"))
                .ok_or(NotFoundError)
        }))
    }

    fn probes(&self, server: &Server) -> Route {
        let (health, server) = (self.0.health.clone(), server.clone());
        let readiness = move |_| match server.is_draining().then_some("The process is stopping").or(health.obstacle()) {
            None => (StatusCode::OK, "ok"),
            Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
        };
        Route::new().at("/healthz", get(make_sync(|_| "ok"))).at("/readyz", get(make_sync(readiness)))
    }
}

//! Which role serves which route.

use std::sync::Arc;

use metrics_exporter_prometheus::PrometheusHandle;
use poem::{
    IntoResponse, Request, Route, RouteMethod, endpoint::make_sync, error::NotFoundError, get, http::StatusCode,
};

use super::{
    DevSession, Server,
    connections::proxies::{is_from_inside, peer},
    export::ExportEndpoint,
    graphql::GraphqlEndpoint,
    guard::Guard,
    pages,
};
use crate::{graphql::Services, services::monitor::Health};

pub struct Routes<'a> {
    pub services: &'a Arc<Services>,
    pub health: &'a Arc<Health>,
    pub metrics: &'a PrometheusHandle,
}

impl Routes<'_> {
    pub fn main(&self, server: &Server, session: Option<DevSession>) -> anyhow::Result<Route> {
        let services = self.services;
        let mut routes = self.probes(server);
        if services.settings.metrics_listen.is_none() {
            routes = routes.at("/metrics", self.metrics(|it| is_from_inside(peer(it), it.version(), it.headers())));
        }
        if !services.settings.role.serves_api() {
            return Ok(routes);
        }
        let guard = Arc::new(Guard::new(services.clone(), server.clone())?);
        let routes = routes.at("/orders.csv", ExportEndpoint::new(guard.clone(), services.orders.clone()));
        let routes = routes.at("/graphql", GraphqlEndpoint::new(guard, services.kept.clone()));
        Ok(pages::add(routes, services.settings.playground, session))
    }

    pub fn operations(&self, server: &Server) -> Route {
        self.probes(server).at("/metrics", self.metrics(|_| true))
    }

    fn metrics(&self, may_read: fn(&Request) -> bool) -> RouteMethod {
        let metrics = self.metrics.clone();
        get(make_sync(move |request| {
            may_read(&request)
                .then(|| metrics.render().with_content_type("text/plain; version=0.0.4"))
                .ok_or(NotFoundError)
        }))
    }

    fn probes(&self, server: &Server) -> Route {
        let (health, server) = (self.health.clone(), server.clone());
        let readiness = move |_| match server.is_draining().then_some("The process is stopping").or(health.obstacle()) {
            None => (StatusCode::OK, "ok"),
            Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
        };
        Route::new().at("/healthz", get(make_sync(|_| "ok"))).at("/readyz", get(make_sync(readiness)))
    }
}

//! The HTTP routes, and which of them a process serves under its `role` setting.

use std::sync::Arc;

use metrics_exporter_prometheus::PrometheusHandle;
use poem::{
    IntoResponse, Response, Route, RouteMethod,
    endpoint::{make, make_sync},
    get,
    http::StatusCode,
};

use super::{DevSession, Server, export::ExportEndpoint, graphql::GraphqlEndpoint, guard::Guard, pages, reply};
use crate::{graphql::Services, services::health::Health};

pub struct Routes<'a> {
    pub services: &'a Arc<Services>,
    pub health: &'a Arc<Health>,
    pub metrics: &'a PrometheusHandle,
}

impl Routes<'_> {
    pub fn main(&self, server: &Server, session: Option<DevSession>) -> anyhow::Result<Route> {
        let (services, mut routes) = (self.services, self.probes(server));
        let guard = services.settings.role.serves_api().then(|| Guard::new(services.clone(), server.clone()));
        let guard = guard.transpose()?.map(Arc::new);
        if services.settings.metrics_listen.is_none() {
            // On an API's address /metrics needs an admin's token, except under `flashgate dev`. The public can reach
            // that address, and behind a proxy it looks like a local scraper.
            routes = routes.at("/metrics", self.metrics(guard.clone().filter(|_| session.is_none())));
        }
        let Some(guard) = guard else { return Ok(routes) };
        let routes = routes.at("/orders.csv", ExportEndpoint::new(guard.clone(), services.orders.clone()));
        let routes = routes.at("/graphql", GraphqlEndpoint::new(guard, services.kept.clone()));
        Ok(pages::add(routes, services.settings.playground, session))
    }

    /// The routes of the `metrics_listen` address, which need no token.
    pub fn operations(&self, server: &Server) -> Route {
        self.probes(server).at("/metrics", self.metrics(None))
    }

    /// The /metrics route. If `guard` is given, it answers only admins.
    fn metrics(&self, guard: Option<Arc<Guard>>) -> RouteMethod {
        let metrics = self.metrics.clone();
        get(make(move |request| {
            let (metrics, guard) = (metrics.clone(), guard.clone());
            async move {
                if let Some(guard) = guard
                    && let Err(error) = guard.require_admin(&request).await
                {
                    return reply::plain_refusal(error);
                }
                Response::builder().content_type("text/plain; version=0.0.4").body(metrics.render())
            }
        }))
    }

    fn probes(&self, server: &Server) -> Route {
        let (health, server) = (self.health.clone(), server.clone());
        let readiness = move |_| {
            let (is_ready, text) =
                if server.is_draining() { (false, "The process is stopping") } else { health.readiness() };
            text.with_status(if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE })
        };
        Route::new().at("/healthz", get(make_sync(|_| "ok"))).at("/readyz", get(make_sync(readiness)))
    }
}

//! `flashgate serve`: runs the server until a signal stops it, and then shuts it down gracefully.

use std::time::Duration;

use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    time::{Instant, sleep, timeout_at},
};

use crate::{
    app::App,
    config::{Settings, required},
    http::{self, DevSession, Routes, Server},
};

pub async fn run(settings: &Settings) -> anyhow::Result<()> {
    if settings.role.serves_api() && settings.jwks_url.is_none() {
        required("jwt_secret", &settings.jwt_secret)?;
    }
    let (listener, stop) = (http::bind(settings.listen)?, stop_signal()?);
    let mut stop = std::pin::pin!(stop);
    let app = tokio::select! {
        app = App::start(settings) => app?,
        () = &mut stop => return Ok(()),
    };
    let server = start(&app, listener, None)?;
    until_stopped(&app, &server, stop).await
}

/// A future that ends on SIGINT or SIGTERM. It listens from this call on, so that a signal during start-up is not lost.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

pub fn start(app: &App, listener: TcpListener, session: Option<DevSession>) -> anyhow::Result<Server> {
    let (settings, server, address) = (&app.services.settings, Server::default(), listener.local_addr()?);
    let routes = Routes { services: &app.services, health: &app.health, metrics: &app.metrics };
    if let Some(address) = settings.metrics_listen {
        server.accept(http::bind(address)?, routes.operations(&server), settings);
    }
    server.accept(listener, routes.main(&server, session)?, settings);
    let Settings { role, mode, queue, cache, .. } = settings;
    tracing::info!(%address, %role, %mode, %queue, %cache, "listening");
    Ok(server)
}

/// Serves until `drain_seconds` after `stop`, or until another mode has the mode lock, and then shuts down.
pub async fn until_stopped(app: &App, server: &Server, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let drained = async {
        stop.await;
        let seconds = app.services.settings.drain_seconds;
        if seconds > 0 {
            tracing::info!(seconds, "draining");
            server.drain();
            sleep(Duration::from_secs(seconds)).await;
        }
    };
    let outcome = tokio::select! {
        () = drained => Ok(()),
        error = app.sole_mode.until_ousted() => Err(error),
    };
    finish(app, server).await;
    outcome
}

/// Shuts down within `shutdown_seconds`. Requests end before the loops do, since they may be waiting for the writer.
async fn finish(app: &App, server: &Server) {
    tracing::info!("stopping");
    let (now, allowance) = (Instant::now(), app.services.settings.shutdown_deadline());
    let requests = timeout_at(now + allowance * 3 / 4, server.stop()).await;
    match timeout_at(now + allowance, app.stop()).await.and(requests) {
        Ok(()) => tracing::info!("stopped"),
        Err(_) => tracing::warn!("stopped with work unfinished; pending orders stay in Redis for the next worker"),
    }
}

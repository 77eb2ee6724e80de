//! Ends a connection that is idle for too long, or slow with a request's headers.
//!
//! hyper's own timeout cannot tell the two apart, and sets a timer for every request.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Instant, sleep_until},
};

/// What a connection is doing, and since when.
#[derive(Clone, Copy)]
enum Phase {
    /// Waiting for the next request, since the last byte of an answer was written.
    Idle(Instant),
    ReadingHead(Instant),
    Serving,
}

#[derive(Clone)]
pub struct Watchdog(Arc<Mutex<Phase>>);

impl Watchdog {
    pub fn watch(stream: TcpStream) -> (Self, Watched) {
        // A new connection starts under the timeout for headers, so that one which never speaks is not kept for long.
        let watchdog = Self(Arc::new(Mutex::new(Phase::ReadingHead(Instant::now()))));
        (watchdog.clone(), Watched { stream, watchdog })
    }

    pub fn note_request(&self) {
        *self.0.lock() = Phase::Serving;
    }

    pub fn note_answer(&self) {
        *self.0.lock() = Phase::Idle(Instant::now());
    }

    /// Returns once the connection is overdue and should be closed. `idle_limit` must be at least `head_limit`.
    pub async fn bark(&self, head_limit: Duration, idle_limit: Duration) {
        loop {
            // Sleeping for up to `head_limit` is safe, since no phase that begins meanwhile can be overdue sooner.
            let (now, phase) = (Instant::now(), *self.0.lock());
            let next_look = match phase {
                Phase::Idle(since) => (since + idle_limit).min(now + head_limit),
                Phase::ReadingHead(since) => since + head_limit,
                Phase::Serving => now + head_limit,
            };
            if next_look <= now {
                return;
            }
            sleep_until(next_look).await;
        }
    }

    /// Notes a read or a write. It matters only on an idle connection, which then enters the phase `next`.
    fn note_bytes(&self, next: fn(Instant) -> Phase) {
        let phase = &mut *self.0.lock();
        if let Phase::Idle(_) = phase {
            *phase = next(Instant::now());
        }
    }
}

/// A stream that reports its reads and writes to its `Watchdog`.
pub struct Watched {
    stream: TcpStream,
    watchdog: Watchdog,
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let read = ready!(Pin::new(&mut self.stream).poll_read(cx, buffer));
        self.watchdog.note_bytes(Phase::ReadingHead);
        Poll::Ready(read)
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        // An export is still being written long after its answer began.
        self.watchdog.note_bytes(Phase::Idle);
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

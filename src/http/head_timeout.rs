//! Bounds the time from a request's first byte to the end of its headers. hyper's own timeout also counts the idle
//! time before that byte.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, ReadBuf},
    time::{Sleep, sleep},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// Between two requests.
    Idle,
    /// A new connection begins here, so that one that never speaks is not kept for long.
    ReadingHead,
    Serving,
}

pub struct HeadTimeout<R> {
    reader: R,
    /// Whoever serves the requests moves it on to `Serving` and `Idle`.
    phase: Arc<Mutex<Phase>>,
    limit: Duration,
    /// Made only for a head that keeps us waiting.
    timer: Option<Pin<Box<Sleep>>>,
}

impl<R> HeadTimeout<R> {
    pub fn new(reader: R, limit: Duration) -> (Self, Arc<Mutex<Phase>>) {
        let phase = Arc::new(Mutex::new(Phase::ReadingHead));
        (Self { reader, phase: phase.clone(), limit, timer: None }, phase)
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for HeadTimeout<R> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let Self { reader, phase, limit, timer } = self.get_mut();
        let (read, mut phase) = (Pin::new(reader).poll_read(context, buffer), phase.lock());
        match (*phase, &read) {
            (Phase::Idle, Poll::Ready(_)) => (*phase, *timer) = (Phase::ReadingHead, None),
            (Phase::ReadingHead, Poll::Pending) => {
                ready!(timer.get_or_insert_with(|| Box::pin(sleep(*limit))).as_mut().poll(context));
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            _ => {}
        }
        read
    }
}

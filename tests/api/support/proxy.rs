//! A TCP proxy in front of Redis or MySQL, which can count requests and break the link.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU16, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
};
use tokio_util::task::AbortOnDropHandle;

use super::until;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Up,
    /// Connections are cut, and new ones too.
    Down,
    /// Connections stay open, and nothing passes until the link is up again.
    Frozen,
}

/// Ends every request as a trap sees it, so that `COMMIT$` is not met by READ COMMITTED.
const END: &str = "$";

/// What befalls the next request that holds a given text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    /// The connection is cut, and the server never gets it.
    CutRequest,
    /// The server gets it, and the connection is cut as the reply comes.
    CutReply,
    /// The server gets it, and its reply waits for `release`.
    HoldReply,
    /// The same for the request that follows it, such as the run of a statement that it prepares.
    HoldNextReply,
    /// It never arrives, and the server's side stays open in silence.
    Swallow,
}

struct Shared {
    target: AtomicU16,
    link: watch::Sender<Link>,
    /// Changes whenever the replies that are held may go on.
    releases: watch::Sender<()>,
    released: AtomicBool,
    holding: watch::Sender<bool>,
    trap: Mutex<Option<(String, Trap)>>,
    counted: Mutex<Vec<(String, usize)>>,
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    _acceptor: AbortOnDropHandle<()>,
}

impl Proxy {
    pub async fn to(url: &str) -> Self {
        let (listener, mut url) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), url::Url::parse(url).unwrap());
        let target = AtomicU16::new(url.port().unwrap());
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let shared = Arc::new(Shared {
            target,
            link: watch::Sender::new(Link::Up),
            releases: watch::Sender::new(()),
            released: false.into(),
            holding: watch::Sender::new(false),
            trap: Mutex::default(),
            counted: Mutex::default(),
        });
        let for_connections = shared.clone();
        let acceptor = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let shared = for_connections.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = shared.link_is(Link::Down) => {}
                        _ = shared.relay(client) => {}
                    }
                });
            }
        });
        Self { url: url.into(), shared, _acceptor: AbortOnDropHandle::new(acceptor) }
    }

    pub fn set(&self, link: Link) {
        self.shared.link.send_replace(link);
    }

    /// New connections go to this port.
    pub fn redirect(&self, port: u16) {
        self.shared.target.store(port, Ordering::SeqCst);
    }

    pub fn trap(&self, text: &str, trap: Trap) {
        self.shared.released.store(false, Ordering::SeqCst);
        *self.shared.trap.lock().unwrap() = Some((text.into(), trap));
    }

    pub async fn until_sprung(&self) {
        until("the trapped request comes", async || self.shared.trap.lock().unwrap().is_none()).await;
    }

    pub async fn until_held(&self) {
        until("a reply is held", async || *self.shared.holding.borrow()).await;
    }

    pub fn release(&self) {
        self.shared.released.store(true, Ordering::SeqCst);
        self.shared.releases.send_replace(());
    }

    /// Lets the reply that is held go on, into another trap.
    pub fn trap_and_release(&self, text: &str, trap: Trap) {
        self.trap(text, trap);
        self.shared.holding.send_replace(false);
        self.shared.releases.send_replace(());
    }

    /// Starts counting the requests that hold `text`, and gives the means to read the count.
    pub fn counter(&self, text: &str) -> impl Fn() -> usize + use<> {
        let mut counted = self.shared.counted.lock().unwrap();
        let (index, shared) = (counted.len(), self.shared.clone());
        counted.push((text.into(), 0));
        move || shared.counted.lock().unwrap()[index].1
    }
}

impl Shared {
    async fn link_is(&self, wanted: Link) {
        self.link.subscribe().wait_for(|link| *link == wanted).await.ok();
    }

    fn inspect(&self, request: &[u8]) -> Option<Trap> {
        let request = String::from_utf8_lossy(request) + END;
        self.counted.lock().unwrap().iter_mut().for_each(|(text, count)| *count += request.matches(&**text).count());
        self.trap.lock().unwrap().take_if(|(text, _)| request.contains(&**text)).map(|(_, trap)| trap)
    }

    async fn relay(&self, mut client: TcpStream) -> std::io::Result<()> {
        let mut server = TcpStream::connect(("127.0.0.1", self.target.load(Ordering::SeqCst))).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let (mut request, mut reply, mut sprung) = (vec![0; 65_536], vec![0; 65_536], None);
        loop {
            tokio::select! {
                read = client.read(&mut request) => {
                    let request = &request[..read?];
                    self.link_is(Link::Up).await;
                    let inspected = self.inspect(request);
                    sprung = if sprung == Some(Trap::HoldNextReply) { Some(Trap::HoldReply) } else { sprung.or(inspected) };
                    match (request, sprung) {
                        ([], _) | (_, Some(Trap::CutRequest)) => return Ok(()),
                        (_, Some(Trap::Swallow)) => return std::future::pending().await,
                        _ => server.write_all(request).await?,
                    }
                }
                read = server.read(&mut reply) => {
                    let reply = &reply[..read?];
                    self.link_is(Link::Up).await;
                    match (reply, sprung.take_if(|trap| *trap != Trap::HoldNextReply)) {
                        ([], _) | (_, Some(Trap::CutReply)) => return Ok(()),
                        (_, Some(_)) => {
                            let mut releases = self.releases.subscribe();
                            self.holding.send_replace(true);
                            if !self.released.load(Ordering::SeqCst) {
                                releases.changed().await.ok();
                            }
                        }
                        (_, None) => {}
                    }
                    client.write_all(reply).await?;
                }
            }
        }
    }
}

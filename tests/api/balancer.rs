//! Life behind a load balancer.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use flashgate::local::{Process, find_program, free_port};
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::{sleep, timeout},
};

use crate::support::{socket::Socket, *};

const HEAD: &str = "GET /healthz HTTP/1.1\r\nhost: x\r\n";

async fn is_answered(stream: &mut TcpStream) -> bool {
    let mut reply = [0; 1000];
    stream.write_all(format!("{HEAD}\r\n").as_bytes()).await.is_ok()
        && stream.read(&mut reply).await.is_ok_and(|length| reply[..length].ends_with(b"ok"))
}

async fn until_closed(stream: &mut TcpStream) {
    timeout(PATIENCE, stream.read_to_end(&mut Vec::new())).await.expect("the server keeps it open").ok();
}

#[tokio::test]
async fn an_idle_connection_outlives_the_header_timeout() {
    let site = Site::new().await.with("header_timeout_seconds", "1");
    let server = site.serve(&[]).await;
    let connect = async || TcpStream::connect(&server.address).await.unwrap();
    let (mut idle, mut socket) = (connect().await, Socket::open(&server.anonymous()).await);
    assert!(is_answered(&mut idle).await);

    // One that never speaks, and then one whose second request never ends, show that the timeout has passed.
    until_closed(&mut connect().await).await;
    let mut slow = connect().await;
    assert!(is_answered(&mut slow).await);
    slow.write_all(format!("{HEAD}x-slow: ").as_bytes()).await.unwrap();
    until("a dripping head is cut off", async || slow.write_all(b"x").await.is_err()).await;

    assert!(is_answered(&mut idle).await);
    socket.send(json!({ "type": "ping" })).await;
    assert_eq!(socket.next().await["type"], "pong");

    let impatient = site.serve(&[("idle_timeout_seconds", "2")]).await;
    let mut idle = TcpStream::connect(&impatient.address).await.unwrap();
    assert!(is_answered(&mut idle).await);
    until_closed(&mut idle).await;
}

#[tokio::test]
async fn a_draining_process_is_not_ready_and_still_sells() {
    let site = Site::new().await;
    let server = site.serve(&[("drain_seconds", "3600")]).await;
    let voucher = server.admin().open_sale(1).await;
    server.process.signal(Signal::TERM);

    until("it is not ready", async || server.get("/readyz").await.status() == 503).await;
    server.buyer("ann").win(&voucher).await;
    let alive = server.get("/healthz").await;
    assert_eq!((alive.status().as_u16(), alive.headers()["connection"].to_str().unwrap()), (200, "close"));
}

/// Keeps its connections to the servers open, and never repeats a request, so that it hides no failure.
struct Nginx {
    process: Process,
    port: u16,
    folder: TempDir,
}

impl Nginx {
    async fn start(upstreams: &[String]) -> Self {
        let (port, folder) = (free_port().unwrap(), TempDir::new().unwrap());
        Self::configure(&folder, port, upstreams);
        let program = find_program(&["nginx"]).expect("nginx is not installed: run `scripts/setup test`");
        let mut command = vec![program.into(), "-p".into(), folder.path().into()];
        command.extend(["-c", "nginx.conf"].map(Into::into));
        let process = Process::start(command, &folder.path().join("log"), "start worker process ").await.unwrap();
        Self { process, port, folder }
    }

    fn configure(folder: &TempDir, port: u16, upstreams: &[String]) {
        let servers: String = upstreams.iter().map(|address| format!("server {address}; ")).collect();
        let paths =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path tmp;")).concat();
        let configuration = format!(
            "daemon off; pid pid; error_log stderr notice; events {{}}
            http {{
                access_log off; {paths}
                upstream api {{ {servers} keepalive 16; }}
                server {{
                    listen 127.0.0.1:{port};
                    keepalive_timeout 0;
                    location / {{
                        proxy_pass http://api;
                        proxy_http_version 1.1;
                        proxy_set_header Connection '';
                        proxy_next_upstream off;
                    }}
                }}
            }}"
        );
        std::fs::write(folder.path().join("nginx.conf"), configuration).unwrap();
    }

    async fn send_to(&self, upstreams: &[String]) {
        let exits = || std::fs::read_to_string(self.folder.path().join("log")).unwrap().matches("exited with").count();
        let before = exits();
        Self::configure(&self.folder, self.port, upstreams);
        self.process.signal(Signal::HUP);
        until("nginx has reloaded", async || exits() > before).await;
    }
}

/// nginx has no health checks of its own, so the test follows /readyz for it, as an ingress controller does.
#[tokio::test]
async fn a_rolling_restart_behind_nginx_fails_no_request() {
    let site = Site::new().await.with("drain_seconds", "5");
    let worker = site.serve(&[]).await;
    let mut apis = [site.serve(&[("role", "api")]).await, site.serve(&[("role", "api")]).await];
    let addresses = apis.each_ref().map(|api| api.address.clone());
    let (nginx, voucher) = (Nginx::start(&addresses).await, worker.admin().open_sale(1_000_000).await);
    let (outcomes, is_over) = (RefCell::new(Vec::new()), Cell::new(false));

    let buy = async |lane: usize| {
        for number in (0..).take_while(|_| !is_over.get()) {
            let url = format!("http://127.0.0.1:{}/graphql", nginx.port);
            let outcome = Client { url, ..worker.buyer(&format!("{lane}-{number}")) }.outcome(&voucher).await;
            outcomes.borrow_mut().push(outcome);
            sleep(Duration::from_millis(10)).await;
        }
    };
    let restart = async {
        for (api, other) in apis.iter_mut().zip(addresses.iter().rev()) {
            let has_sold = async |api: &Server| api.metric_if_any("flashgate_seckill_total").await >= Some(20.0);
            until("it sells", async || has_sold(api).await).await;
            api.process.signal(Signal::TERM);
            until("it is not ready", async || api.get("/readyz").await.status() == 503).await;
            nginx.send_to(std::slice::from_ref(other)).await;
            until("it has stopped", async || api.log().contains("stopped")).await;
            api.process.restart().await.unwrap();
            api.until_ready().await;
            nginx.send_to(&addresses).await;
            until("it sells again", async || has_sold(api).await).await;
        }
        is_over.set(true);
    };
    tokio::join!(futures_util::future::join_all((0..4).map(buy)), restart);

    let outcomes = outcomes.into_inner();
    assert_eq!(outcomes.iter().find(|outcome| *outcome != "ACCEPTED"), None);
    site.check_promises(&worker).await;
    assert_eq!(site.count("orders").await, outcomes.len() as u64);
}

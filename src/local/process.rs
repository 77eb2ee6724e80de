//! A server process that does not outlive its owner.

use std::{
    ffi::OsString,
    fs::File,
    net::TcpStream,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use rustix::process::{Pid, Signal, kill_process};

const START_TIMEOUT: Duration = Duration::from_secs(120);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// A random loopback port on which nothing listens. It is below the range from which the system gives ports to outgoing
/// connections, so it stays free while its server restarts.
pub fn free_port() -> anyhow::Result<u16> {
    let mut candidates = std::iter::repeat_with(|| rand::random_range(10_000..32_000)).take(1000);
    // The port is tested by connecting and not by listening, since a child that another thread is starting would
    // inherit the listening socket for a moment.
    candidates.find(|port| TcpStream::connect(("127.0.0.1", *port)).is_err()).context("no loopback port is free")
}

/// The first of `names` on PATH, or where packages put servers.
pub fn find_program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders =
        std::env::split_paths(&path).chain(["/usr/sbin", "/usr/libexec", "/usr/local/sbin"].map(PathBuf::from));
    folders.find_map(|folder| names.iter().map(|name| folder.join(name)).find(|program| program.is_file()))
}

pub struct Process {
    command: Vec<OsString>,
    log: PathBuf,
    ready_line: &'static str,
    running: Option<Running>,
}

struct Running {
    server: Child,
    /// A shell that stops the server when its own input closes, which happens even if this process is killed.
    watchdog: Child,
}

impl Process {
    /// Starts the command, and waits until its log holds `ready_line`. Probing the port instead could reach somebody
    /// else's server.
    pub async fn start(command: Vec<OsString>, log: &Path, ready_line: &'static str) -> anyhow::Result<Self> {
        let mut process = Self { command, log: log.into(), ready_line, running: None };
        process.restart().await.map(|()| process)
    }

    /// Starts the same command again, after killing the process if it still runs.
    pub async fn restart(&mut self) -> anyhow::Result<()> {
        self.kill();
        let (program, arguments) = self.command.split_first().context("the command is empty")?;
        let log = File::create(&self.log)?;
        // Both children get process groups of their own, so that Ctrl-C reaches only this process, which then stops
        // things in order.
        let mut server = Command::new(program);
        server.args(arguments).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        let server = server.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", "read _; kill -TERM $0; kill -CONT $0", &server.id().to_string()]);
        let watchdog =
            watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
        let running = self.running.insert(Running { server, watchdog });

        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            let has_ended = running.server.try_wait()?.is_some();
            let log = String::from_utf8_lossy(&std::fs::read(&self.log)?).into_owned();
            if has_ended || Instant::now() > deadline {
                let lines: Vec<_> = log.lines().collect();
                bail!(
                    "{} did not start. Its log ends:\n{}",
                    program.display(),
                    lines[lines.len().saturating_sub(8)..].join("\n")
                );
            }
            if log.contains(self.ready_line) {
                return Ok(());
            }
            tokio::time::sleep(POLL_PERIOD).await;
        }
    }

    pub fn id(&self) -> Option<u32> {
        self.running.as_ref().map(|running| running.server.id())
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(running) = &self.running {
            kill_process(Pid::from_child(&running.server), signal).ok();
        }
    }

    /// Ends the server at once, as `kill -9` does.
    pub fn kill(&mut self) {
        if let Some(Running { server, watchdog }) = self.running.take() {
            for mut child in [watchdog, server] {
                child.kill().and_then(|()| child.wait()).ok();
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(Running { server, .. }) = &mut self.running else { return };
        if let Ok(None) = server.try_wait() {
            for signal in [Signal::TERM, Signal::CONT] {
                kill_process(Pid::from_child(server), signal).ok();
            }
        }
        let deadline = Instant::now() + STOP_TIMEOUT;
        while matches!(server.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(POLL_PERIOD);
        }
        self.kill();
    }
}

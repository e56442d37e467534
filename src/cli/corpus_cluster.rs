//! The options that make a command one process of a cluster.

use super::console;
use loopfacts_datalog::Cluster;
use loopfacts_engine::Error;
use loopfacts_engine::fact_files::delimited::read_text;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct Joining {
    /// Run as a cluster of the processes in this file, one HOST:PORT a line. All must be able to read the store
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,
    /// Which of those this is, from 0
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,
    /// How long to wait for the others to start; 0 for ever
    #[arg(long, value_name = "SECONDS", default_value = "30", requires = "hosts")]
    #[arg(value_parser = super::corpus_index::seconds)]
    wait: Duration,
}

impl Joining {
    pub fn hosts(&self) -> Option<&Path> {
        self.hosts.as_deref()
    }

    /// Whether this is a process of a cluster other than the first.
    pub fn is_follower(&self) -> bool {
        self.process.is_some_and(|process| process > 0)
    }

    /// Runs `work` alone, or in the cluster, whose other processes then learn of its failure.
    pub fn run<T>(
        &self,
        key: impl FnOnce() -> Result<Vec<u8>, Error>,
        work: impl FnOnce(Option<&mut Cluster>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (Some(hosts), Some(process)) = (&self.hosts, self.process) else {
            return work(None);
        };
        let addresses = addresses(hosts).map_err(|cause| Error::file(hosts, cause))?;
        if process >= addresses.len() {
            return Err(Error::Usage(format!(
                "--process counts from 0, and the last one in {} is {}",
                hosts.display(),
                addresses.len() - 1
            )));
        }
        let mut cluster =
            Cluster::join(&addresses, process, &key()?, self.wait, stop).map_err(Error::System)?;
        let outcome = work(Some(&mut cluster));
        match &outcome {
            Ok(_) => cluster.leave(),
            Err(error) => cluster.fail(&error.to_string()),
        }
        outcome
    }
}

/// A store survives an end at any moment, and worker processes end when their input closes.
fn stop(message: &str) -> ! {
    let advice = "nothing that was stored is lost; start every process again to resume";
    console::error(&Error::System(format!("{message}\n{advice}")));
    loopfacts_worker::exit_cleanly(super::FAILED.into())
}

fn addresses(hosts: &Path) -> Result<Vec<SocketAddr>, String> {
    let text = read_text(hosts).map_err(|error| format!("cannot read it: {error}"))?;
    let mut addresses = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let entry = line.split('#').next().unwrap_or_default().trim();
        if entry.is_empty() {
            continue;
        }
        let refuse = |cause: &str| format!("line {number}: `{entry}` {cause}");
        let found = entry.to_socket_addrs();
        let found = found.map_err(|error| refuse(&format!("is not a HOST:PORT: {error}")))?;
        // Every machine must choose the same one, whatever order its resolver gives.
        let address = found.min().ok_or_else(|| refuse("has no address"))?;
        if address.ip().to_canonical().is_unspecified() || address.port() == 0 {
            return Err(refuse("is a wildcard; give one address and port"));
        }
        if addresses.contains(&address) {
            return Err(refuse(
                "is there twice; each process needs a port of its own",
            ));
        }
        addresses.push(address);
    }
    match addresses.is_empty() {
        true => Err("it lists no HOST:PORT".into()),
        false => Ok(addresses),
    }
}

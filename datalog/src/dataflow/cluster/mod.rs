//! Several processes as one timely computation, with a worker in each.
//!
//! timely's own start-up waits for ever and its transport panics when a peer goes. So `meeting`
//! makes the connections, and `link` watches them underneath timely.

mod handshake;
mod link;
mod meeting;

use link::{Link, Watch};
use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use timely::communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::dataflow::operators::{Inspect, ToStream, vec::Broadcast};
use timely::{WorkerConfig, communication::Hooks, worker::Worker};

/// This process's place in a cluster. All must make the same calls in the same order.
///
/// Peers prove that they have the key when they meet. What they send afterwards is not encrypted.
pub struct Cluster {
    /// `None` once it has left.
    running: Option<(Worker, CommsGuard)>,
    watch: Arc<Watch>,
    index: usize,
    processes: usize,
}

impl Cluster {
    /// Listens at `addresses[index]` alone, until it has met the others who have `key`, or `wait` is over.
    ///
    /// If a peer later dies, fails or falls silent, `on_loss` gets a message on some thread, and
    /// must end the process: timely cannot carry on without a worker.
    pub fn join(
        addresses: &[SocketAddr],
        index: usize,
        key: &[u8],
        wait: Duration,
        on_loss: fn(&str) -> !,
    ) -> Result<Self, String> {
        let watch = Arc::new(Watch::new(on_loss));
        let mut links: Vec<Option<Link>> = addresses.iter().map(|_| None).collect();
        let met = meeting::meet(addresses, index, key, wait, &mut |peer, stream| {
            links[peer] = Some(Link::new(stream, meeting::name(addresses, peer), &watch)?);
            Ok(())
        });
        met.inspect_err(|cause| watch.give_up(cause))?;
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, guard) =
            initialize_networking_from_sockets(local, links, index, 1, hooks)
                .map_err(|error| format!("cannot start the cluster: {error}"))?;
        let allocator = Allocator::Tcp(builders.remove(0).build());
        let worker = Worker::new(WorkerConfig::default(), allocator, None);
        Ok(Self {
            running: Some((worker, guard)),
            watch,
            index,
            processes: addresses.len(),
        })
    }

    /// This process's number, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn processes(&self) -> usize {
        self.processes
    }

    pub(super) fn worker(&mut self) -> &mut Worker {
        &mut self.running.as_mut().expect("leaving consumes it").0
    }

    /// Waits for every process to give its text, and returns them all, by process.
    pub fn gather(&mut self, own: String) -> Vec<String> {
        let texts = Rc::new(RefCell::new(Vec::new()));
        let (message, received) = ((self.index, own), texts.clone());
        let worker = self.worker();
        worker.dataflow::<u32, _, _>(|scope| {
            let all = [message].to_stream(scope).container::<Vec<_>>().broadcast();
            all.inspect(move |message| received.borrow_mut().push(message.clone()));
        });
        while worker.has_dataflows() {
            worker.step_or_park(None);
        }
        let mut texts = texts.take();
        texts.sort();
        texts.into_iter().map(|(_, text)| text).collect()
    }

    /// Waits for the others to leave too.
    pub fn leave(mut self) {
        drop(self.running.take());
    }

    /// Stops the other processes, and tells them why.
    pub fn fail(self, cause: &str) {
        self.watch.give_up(cause);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            self.watch.give_up("it ended early");
            // Dropping these would wait for the peers.
            std::mem::forget(running);
        }
    }
}

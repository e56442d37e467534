//! Connects each process to every other: it calls those before it, and is called by those after.

use super::handshake::{Claim, Handshake};
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(20);
const CONNECT: Duration = Duration::from_secs(1);
/// Past this many callers that have proven nothing, the oldest is hung up on. A peer calls again.
const MOST_STRANGERS: usize = 256;
const CALLS_PER_ROUND: usize = MOST_STRANGERS / 16;

/// Hands `met` the connection to each peer. What is not a peer is hung up on.
pub(super) fn meet(
    addresses: &[SocketAddr],
    own: usize,
    key: &[u8],
    wait: Duration,
    met: &mut dyn FnMut(usize, TcpStream) -> io::Result<()>,
) -> Result<(), String> {
    let listener = TcpListener::bind(addresses[own])
        .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
        .map_err(|error| format!("{} cannot listen: {error}", name(addresses, own)))?;
    let claim = Claim {
        process: own,
        processes: addresses.len(),
    };
    let mut missing = Vec::from_iter((0..addresses.len()).filter(|&peer| peer != own));
    let (began, mut strangers) = (Instant::now(), Vec::<Handshake>::new());
    let mut hint = "";
    while !missing.is_empty() {
        if began.elapsed() > wait {
            let names = Vec::from_iter(missing.iter().map(|&peer| name(addresses, peer)));
            return Err(format!(
                "{} did not join within {wait:?}{hint}",
                names.join(" and ")
            ));
        }
        for &peer in missing.iter().filter(|&&peer| peer < own) {
            if began.elapsed() <= wait && strangers.iter().all(|each| each.called != Some(peer)) {
                let stream = TcpStream::connect_timeout(&addresses[peer], CONNECT);
                strangers.extend(stream.and_then(|s| Handshake::begin(s, claim, Some(peer))));
            }
        }
        for stream in listener
            .incoming()
            .take(CALLS_PER_ROUND)
            .map_while(Result::ok)
        {
            strangers.extend(Handshake::begin(stream, claim, None));
        }
        let callers = strangers.iter().filter(|each| each.called.is_none());
        let mut excess = callers.count().saturating_sub(MOST_STRANGERS);
        for mut stranger in std::mem::take(&mut strangers) {
            let (peer, count) = match stranger.advance(key) {
                Ok(Some(proven)) => (proven.process, proven.processes),
                Ok(None) if excess > 0 && stranger.called.is_none() => {
                    excess -= 1;
                    continue;
                }
                Ok(None) => {
                    strangers.push(stranger);
                    continue;
                }
                Err(_) if stranger.has_greeted() => {
                    hint = "; a process came that could not prove that it reads the same store";
                    continue;
                }
                Err(_) => continue,
            };
            if count != addresses.len() {
                return Err(format!(
                    "the hosts files differ: that of process {peer} lists {count} processes, and that of process {own} lists {}",
                    addresses.len()
                ));
            }
            let is_expected = stranger.called.map_or(peer > own, |called| called == peer);
            if is_expected && missing.contains(&peer) {
                missing.retain(|&each| each != peer);
                met(peer, stranger.stream)
                    .map_err(|error| format!("cannot reach {}: {error}", name(addresses, peer)))?;
            }
        }
        thread::sleep(RETRY);
    }
    Ok(())
}

pub(super) fn name(addresses: &[SocketAddr], process: usize) -> String {
    format!("process {process} ({})", addresses[process])
}

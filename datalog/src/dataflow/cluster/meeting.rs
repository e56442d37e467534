//! Connects each process to every other: it calls those before it, and is called by those after.

use super::name;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

/// Starts a greeting. The digit rises when the processes' messages change.
const MAGIC: &[u8; 8] = b"lfclstr1";
const GREETING: usize = MAGIC.len() + 8;
const RETRY: Duration = Duration::from_millis(20);
const CONNECT: Duration = Duration::from_secs(1);

/// A connection whose other end has yet to say who it is.
struct Stranger {
    stream: TcpStream,
    heard: Vec<u8>,
    /// The process that was called. `None` if the other end made the call.
    called: Option<usize>,
}

impl Stranger {
    fn greet(mut stream: TcpStream, greeting: &[u8], called: Option<usize>) -> io::Result<Self> {
        stream.write_all(greeting)?;
        stream.set_nonblocking(true)?;
        let heard = Vec::new();
        Ok(Self {
            stream,
            heard,
            called,
        })
    }

    /// The number that it claims and its count of processes, once they have come.
    fn listen(&mut self) -> io::Result<Option<[usize; 2]>> {
        let missing = (GREETING - self.heard.len()) as u64;
        match (&self.stream).take(missing).read_to_end(&mut self.heard) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            outcome => outcome?,
        };
        match self.heard.strip_prefix(MAGIC).map(<[u8]>::as_chunks) {
            Some((&[index, count], _)) => Ok(Some(
                [index, count].map(|bytes| u32::from_le_bytes(bytes) as usize),
            )),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Hands `met` the connection to each peer. What is not a peer is hung up on.
pub(super) fn meet(
    addresses: &[SocketAddr],
    own: usize,
    wait: Duration,
    met: &mut dyn FnMut(usize, TcpStream) -> io::Result<()>,
) -> Result<(), String> {
    let listener = TcpListener::bind(addresses[own])
        .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
        .map_err(|error| format!("{} cannot listen: {error}", name(addresses, own)))?;
    let numbers = [own, addresses.len()].map(|number| (number as u32).to_le_bytes());
    let greeting = [MAGIC, numbers.as_flattened()].concat();
    let mut missing = Vec::from_iter((0..addresses.len()).filter(|&peer| peer != own));
    let (began, mut strangers) = (Instant::now(), Vec::<Stranger>::new());
    while !missing.is_empty() {
        if began.elapsed() > wait {
            let names = Vec::from_iter(missing.iter().map(|&peer| name(addresses, peer)));
            return Err(format!(
                "{} did not join within {wait:?}",
                names.join(" and ")
            ));
        }
        for &peer in missing.iter().filter(|&&peer| peer < own) {
            if began.elapsed() <= wait && strangers.iter().all(|each| each.called != Some(peer)) {
                let stream = TcpStream::connect_timeout(&addresses[peer], CONNECT);
                strangers.extend(stream.and_then(|s| Stranger::greet(s, &greeting, Some(peer))));
            }
        }
        while let Ok((stream, _)) = listener.accept() {
            strangers.extend(Stranger::greet(stream, &greeting, None));
        }
        for mut stranger in std::mem::take(&mut strangers) {
            let [peer, count] = match stranger.listen() {
                Ok(Some(numbers)) => numbers,
                Ok(None) => {
                    strangers.push(stranger);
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

//! How the two ends of a connection prove that they have the same key, without sending it.
//!
//! Each sends a greeting with a fresh nonce. The caller then signs both greetings, and only if that
//! is right does the other sign too, so a stranger who calls learns nothing about the key.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use std::io::{self, Read, Write};
use std::net::TcpStream;

/// Starts a greeting. The digit rises when the processes' messages change.
const MAGIC: &[u8; 8] = b"lfclstr2";
const NONCE: usize = 16;
const GREETING: usize = MAGIC.len() + 8 + NONCE;
const SIGNATURE: usize = 32;

/// Who a process says it is.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub process: usize,
    pub processes: usize,
}

pub(super) struct Handshake {
    pub stream: TcpStream,
    /// The process that was called. `None` if the other end made the call.
    pub called: Option<usize>,
    said: Vec<u8>,
    heard: Vec<u8>,
    has_signed: bool,
}

impl Handshake {
    pub fn begin(mut stream: TcpStream, own: Claim, called: Option<usize>) -> io::Result<Self> {
        let mut nonce = [0; NONCE];
        getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
        let numbers = [own.process, own.processes].map(|number| (number as u32).to_le_bytes());
        let said = [MAGIC, numbers.as_flattened(), &nonce].concat();
        stream.write_all(&said)?;
        stream.set_nonblocking(true)?;
        Ok(Self {
            stream,
            called,
            said,
            heard: Vec::new(),
            has_signed: false,
        })
    }

    /// Whether the other end has greeted as a process of some cluster does.
    pub fn has_greeted(&self) -> bool {
        self.heard.len() >= GREETING && self.heard.starts_with(MAGIC)
    }

    /// Goes as far as it can without waiting. Gives the other end's claim once that is proven.
    pub fn advance(&mut self, key: &[u8]) -> io::Result<Option<Claim>> {
        let missing = (GREETING + SIGNATURE - self.heard.len()) as u64;
        let is_waiting = match (&self.stream).take(missing).read_to_end(&mut self.heard) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => true,
            outcome => outcome.map(|_| false)?,
        };
        if !self.has_greeted() {
            return match is_waiting && self.heard.len() < GREETING {
                true => Ok(None),
                false => Err(io::ErrorKind::InvalidData.into()),
            };
        }
        let is_caller = self.called.is_some();
        if is_caller {
            self.sign(key)?;
        }
        if is_waiting {
            return Ok(None);
        }
        let (greeting, signature) = self.heard.split_at(GREETING);
        let expected = signed(key, !is_caller, greeting, &self.said);
        (expected.verify_slice(signature)).map_err(|_| io::ErrorKind::PermissionDenied)?;
        let (numbers, _) = greeting[MAGIC.len()..].as_chunks();
        let [process, processes] = [0, 1].map(|at| u32::from_le_bytes(numbers[at]) as usize);
        self.sign(key)?;
        Ok(Some(Claim { process, processes }))
    }

    fn sign(&mut self, key: &[u8]) -> io::Result<()> {
        if std::mem::replace(&mut self.has_signed, true) {
            return Ok(());
        }
        let greeting = &self.heard[..GREETING];
        let own = signed(key, self.called.is_some(), &self.said, greeting);
        self.stream.write_all(&own.finalize().into_bytes())
    }
}

/// The signer's role is part of it, so that no signature can be played back to its maker.
fn signed(key: &[u8], is_caller: bool, own: &[u8], other: &[u8]) -> Hmac<Sha256> {
    let mac = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
    (mac.chain_update([u8::from(is_caller)]).chain_update(own)).chain_update(other)
}

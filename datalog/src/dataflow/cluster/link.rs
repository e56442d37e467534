//! The connection to one peer. It carries timely's bytes in frames, among heartbeats, and ends with
//! a goodbye or with the cause of a failure. Any other end means that the peer is lost.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};
use timely::communication::allocator::zero_copy::stream::Stream;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A machine that loses power closes no connection.
const SILENCE: Duration = Duration::from_secs(20);
const LAST_WORDS: Duration = Duration::from_millis(300);
const LONGEST_FRAME: usize = 1 << 20;

/// An empty one is a heartbeat.
const DATA: u8 = 0;
const GOODBYE: u8 = 1;
const FAILURE: u8 = 2;

/// `None` after the last frame.
type Outlet = Arc<Mutex<Option<TcpStream>>>;

fn send(outlet: &mut Option<TcpStream>, kind: u8, bytes: &[u8]) -> io::Result<()> {
    let frame = [&[kind][..], &(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let sent = outlet
        .as_mut()
        .map_or(Ok(()), |stream| stream.write_all(&frame));
    outlet.take_if(|_| kind != DATA);
    sent
}

/// What the links of a process share.
pub(super) struct Watch {
    outlets: Mutex<Vec<Outlet>>,
    has_given_up: AtomicBool,
    on_loss: fn(&str) -> !,
}

impl Watch {
    pub fn new(on_loss: fn(&str) -> !) -> Self {
        Self {
            outlets: Mutex::default(),
            has_given_up: false.into(),
            on_loss,
        }
    }

    /// Tells the peers that this process is ending, unless that has been done.
    pub fn give_up(&self, cause: &str) {
        if !self.has_given_up.swap(true, Ordering::SeqCst) {
            self.tell(cause);
        }
    }

    fn tell(&self, cause: &str) {
        let deadline = Instant::now() + LAST_WORDS;
        for outlet in self.outlets.lock().unwrap().iter() {
            // A writer that is stuck on a dead peer holds its lock for ever.
            let mut held = outlet.try_lock();
            while held.is_err() && Instant::now() < deadline {
                thread::yield_now();
                held = outlet.try_lock();
            }
            if let Ok(mut outlet) = held {
                outlet
                    .iter()
                    .for_each(|each| _ = each.set_write_timeout(Some(LAST_WORDS)));
                send(&mut outlet, FAILURE, cause.as_bytes()).ok();
            }
        }
    }

    /// Only the first loss is reported: the others follow from it.
    fn lose(&self, message: &str) -> ! {
        if !self.has_given_up.swap(true, Ordering::SeqCst) {
            self.tell(message);
            (self.on_loss)(message);
        }
        loop {
            thread::park();
        }
    }
}

pub(super) struct Link {
    peer: String,
    watch: Arc<Watch>,
    outlet: Outlet,
    inlet: TcpStream,
    /// The bytes that are left of the frame being read.
    unread: usize,
}

impl Link {
    pub fn new(stream: TcpStream, peer: String, watch: &Arc<Watch>) -> io::Result<Self> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(SILENCE))?;
        let outlet = Arc::new(Mutex::new(Some(stream.try_clone()?)));
        watch.outlets.lock().unwrap().push(outlet.clone());
        let beating = outlet.clone();
        let beat = move || {
            let mut outlet = beating.lock().unwrap();
            outlet.is_some() && send(&mut outlet, DATA, &[]).is_ok()
        };
        thread::Builder::new().spawn(move || {
            while beat() {
                thread::sleep(HEARTBEAT);
            }
        })?;
        Ok(Self {
            peer,
            watch: watch.clone(),
            outlet,
            inlet: stream,
            unread: 0,
        })
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread == 0 {
            let mut header = [0; 5];
            self.inlet.read_exact(&mut header)?;
            let [kind, length @ ..] = header;
            let length = (u32::from_le_bytes(length) as usize).min(LONGEST_FRAME);
            match kind {
                DATA => self.unread = length,
                GOODBYE => return Ok(0),
                _ => {
                    let mut cause = vec![0; length];
                    self.inlet.read_exact(&mut cause)?;
                    let cause = String::from_utf8_lossy(&cause);
                    self.watch.lose(&format!("{} stopped: {cause}", self.peer));
                }
            }
        }
        let length = self.unread.min(buffer.len());
        self.inlet.read_exact(&mut buffer[..length])?;
        self.unread -= length;
        Ok(length)
    }

    fn lost(&self, error: &io::Error) -> ! {
        let how = match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
                format!("has been silent for {SILENCE:?}")
            }
            _ => "has died, or its connection broke".into(),
        };
        self.watch.lose(&format!("{} {how}", self.peer))
    }

    fn send(&self, kind: u8, bytes: &[u8]) {
        let sent = send(&mut self.outlet.lock().unwrap(), kind, bytes);
        if let Err(error) = sent {
            // The reading side may be about to learn the cause.
            thread::sleep(LAST_WORDS);
            self.lost(&error);
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self
            .receive(buffer)
            .unwrap_or_else(|error| self.lost(&error)))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(LONGEST_FRAME);
        self.send(DATA, &bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            peer: self.peer.clone(),
            watch: self.watch.clone(),
            outlet: self.outlet.clone(),
            inlet: self.inlet.try_clone()?,
            unread: 0,
        })
    }

    /// timely asks only for blocking, which a link always is.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        self.send(GOODBYE, &[]);
        Ok(())
    }
}

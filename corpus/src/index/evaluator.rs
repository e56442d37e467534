//! Runs the rules in a child process. Compiled rules cannot be interrupted, but a child can be killed.

use super::rows::Layout;
use crate::store::{ModuleId, Packed, Recipe};
use loopfacts_engine::{Options, Pipeline};
use loopfacts_facts::FunctionFacts;
use loopfacts_names::Sources;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{self, Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

/// As the first argument, it makes the program such a child.
const ARGUMENT: &str = "--loopfacts-evaluator";

/// The first message.
#[derive(Serialize, Deserialize)]
struct Setup {
    rules: Option<OsString>,
    rule_hash: String,
    as_is: bool,
    settings: BTreeMap<String, i64>,
}

/// A module, and how many of its functions come before the batch.
type Place = (ModuleId, u32);
type Answer = Result<Vec<Packed>, String>;

pub(super) enum Stop {
    Late,
    Failed(String),
}

/// One thread's handle. It starts a child when it needs one.
pub(super) struct Evaluator<'a> {
    pipeline: &'a Pipeline,
    running: Option<Running>,
}

/// Each pipe has a thread, so that no state of the child can block the caller.
struct Running {
    child: Child,
    requests: Sender<Vec<u8>>,
    answers: Receiver<Vec<u8>>,
}

impl<'a> Evaluator<'a> {
    /// The child loads its rules while the first module is being read.
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let running = Running::start(pipeline).ok();
        Self { pipeline, running }
    }

    /// As [`Layout::guarded_batch`], but it gives up at `deadline`.
    pub fn batch(
        &mut self,
        place: Place,
        functions: &[FunctionFacts],
        deadline: Instant,
    ) -> Result<Vec<Packed>, Stop> {
        let left = (deadline.checked_duration_since(Instant::now())).ok_or(Stop::Late)?;
        let running = (self.running.take()).map_or_else(|| Running::start(self.pipeline), Ok);
        let mut running =
            running.map_err(|error| Stop::Failed(format!("cannot start a process: {error}")))?;
        running.requests.send(encode(&(place, functions))).ok();
        match running.answers.recv_timeout(left) {
            Ok(answer) => {
                self.running = Some(running);
                decode::<Answer>(&answer).flatten().map_err(Stop::Failed)
            }
            Err(RecvTimeoutError::Timeout) => Err(Stop::Late),
            Err(RecvTimeoutError::Disconnected) => {
                let status = running.child.wait();
                loopfacts_worker::stop_if_interrupted();
                let status = status.map_or_else(|e| e.to_string(), |status| status.to_string());
                Err(Stop::Failed(format!("the rules crashed on it ({status})")))
            }
        }
    }
}

impl Running {
    fn start(pipeline: &Pipeline) -> io::Result<Self> {
        let mut command = Command::new(&pipeline.worker_program);
        command.arg(ARGUMENT).stderr(Stdio::null());
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
        let (mut stdin, mut stdout) = (child.stdin.take())
            .zip(child.stdout.take())
            .expect("both are piped");
        let ((requests, outgoing), (incoming, answers)) = (mpsc::channel(), mpsc::channel());
        let running = Self {
            child,
            requests,
            answers,
        };
        let options = &pipeline.options;
        let setup = Setup {
            rules: options.rules.clone().map(Into::into),
            rule_hash: Recipe::rule_hash(pipeline),
            as_is: options.as_is,
            settings: options.settings.clone(),
        };
        running.requests.send(encode(&setup)).ok();
        thread::Builder::new()
            .spawn(move || (outgoing.iter()).try_for_each(|each| send(&mut stdin, &each)))?;
        thread::Builder::new().spawn(move || forward(&mut stdout, &incoming))?;
        Ok(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// In such a child this does the work and exits. Elsewhere it returns at once.
pub fn serve_if_evaluator() {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == ARGUMENT)
    {
        serve()
    }
}

/// The child's `main`. It ends when its input closes, even in the middle of a batch.
fn serve() -> ! {
    let (incoming, requests) = mpsc::channel();
    let answering = thread::Builder::new().stack_size(super::pool::STACK);
    let started = answering.spawn(move || {
        loopfacts_worker::widen_heap();
        if let Err(cause) = loopfacts_engine::error::catching(|| answer_all(&requests)).flatten() {
            let refusal = encode(&Answer::Err(cause));
            while reply(&refusal).is_ok() && requests.recv().is_ok() {}
        }
    });
    if started.is_ok() {
        forward(&mut io::stdin().lock(), &incoming);
    }
    process::exit(0)
}

fn answer_all(requests: &Receiver<Vec<u8>>) -> Result<(), String> {
    let setup: Setup = decode(&requests.recv().unwrap_or_default())?;
    let mut options = Options::default();
    options.rules = setup.rules.map(Into::into);
    (options.as_is, options.settings, options.jobs) = (setup.as_is, setup.settings, 1);
    let pipeline =
        (Pipeline::new(options).ok()).filter(|it| Recipe::rule_hash(it) == setup.rule_hash);
    let layout = pipeline.as_ref().map(Layout::new);
    let (mut module, mut sources) = (0, Sources::default());
    for request in requests {
        let layout = layout.as_ref().ok_or("the rules changed during the run")?;
        let (place, functions): (Place, Vec<FunctionFacts>) = decode(&request)?;
        drop(request);
        if std::mem::replace(&mut module, place.0) != place.0 {
            sources = Sources::default();
        }
        let answer = layout.guarded_batch(place, &functions, &sources);
        reply(&encode(&answer)).map_err(|error| error.to_string())?;
    }
    Ok(())
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("it is plain data")
}

fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T, String> {
    postcard::from_bytes(message).map_err(|error| format!("a message was garbled: {error}"))
}

fn reply(message: &[u8]) -> io::Result<()> {
    send(&mut io::stdout().lock(), message)
}

fn send(pipe: &mut impl Write, message: &[u8]) -> io::Result<()> {
    pipe.write_all(&(message.len() as u64).to_le_bytes())?;
    pipe.write_all(message)?;
    pipe.flush()
}

/// Passes on each message until either side closes.
fn forward(pipe: &mut impl Read, to: &Sender<Vec<u8>>) -> Option<()> {
    loop {
        let (mut length, mut message) = ([0; 8], Vec::new());
        pipe.read_exact(&mut length).ok()?;
        let length = u64::from_le_bytes(length);
        let read = pipe.take(length).read_to_end(&mut message).ok()?;
        to.send((read as u64 == length).then_some(message)?).ok()?;
    }
}

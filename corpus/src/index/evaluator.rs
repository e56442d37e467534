//! Runs the rules in a child process. Compiled rules cannot be interrupted, but a child can be killed.

use super::rows::Layout;
use crate::store::{ModuleId, Packed, Recipe};
use loopfacts_engine::{Options, Pipeline};
use loopfacts_facts::FunctionFacts;
use loopfacts_names::Sources;
use loopfacts_worker::{Budget, Cause, Process, encode, read_frame, write_frame};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{self, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

const STACK: usize = 64 << 20;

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

pub(super) struct Evaluator(Process);

impl Evaluator {
    pub fn start(pipeline: &Pipeline) -> Result<Self, Cause> {
        let process = Process::spawn(Command::new(&pipeline.worker_program).arg(ARGUMENT))
            .map_err(Cause::Spawn)?;
        let options = &pipeline.options;
        process.send(&Setup {
            rules: options.rules.clone().map(Into::into),
            rule_hash: Recipe::rule_hash(pipeline),
            as_is: options.as_is,
            settings: options.settings.clone(),
        });
        Ok(Self(process))
    }

    /// As [`Layout::guarded_batch`], but it gives up when `time` has passed since the module began.
    /// After an error it is of no more use.
    pub fn batch(
        &mut self,
        place: Place,
        functions: &[FunctionFacts],
        time: (Instant, Duration),
    ) -> Result<Answer, Cause> {
        self.0.send(&(place, functions));
        match self.0.receive(Budget {
            silence: Duration::MAX,
            memory: 0,
            time: Some(time),
        }) {
            Err(Cause::Crashed { status, .. }) => {
                Ok(Err(format!("the rules crashed on it ({status})")))
            }
            Err(Cause::OutOfMemory(_)) => Ok(Err("the rules ran out of memory".into())),
            other => other,
        }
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
    let answering = thread::Builder::new().stack_size(STACK);
    let started = answering.spawn(move || {
        loopfacts_worker::widen_heap();
        if let Err(cause) = loopfacts_engine::error::catching(|| answer_all(&requests)).flatten() {
            let refusal = encode(&Answer::Err(cause));
            while reply(&refusal).is_ok() && requests.recv().is_ok() {}
        }
    });
    if started.is_ok() {
        let mut input = io::stdin().lock();
        while read_frame(&mut input).is_ok_and(|frame| incoming.send(frame).is_ok()) {}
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
    let layout = pipeline.as_ref().and_then(|it| Layout::new(it).ok());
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

fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T, String> {
    postcard::from_bytes(message).map_err(|error| format!("a message was garbled: {error}"))
}

fn reply(message: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    write_frame(&mut out, message).and_then(|()| out.flush())
}

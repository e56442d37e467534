//! The child's side.

use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError::Timeout};
use std::time::Duration;
use std::{process, thread};

use loopfacts_extractors::llvm as extractor;
use loopfacts_facts::plan::Plan;
use loopfacts_llvm_api::{self as api, Llvm, Module};
use loopfacts_rewriters::llvm as rewriter;
use rustix::process::{Resource, Rlimit, Signal, getpid, getrlimit, kill_process, setrlimit};

use crate::protocol::{
    Failure, INPUT_NAME, Options, Reply, Request, Summary, encode, read_frame, write_frame,
};

/// LLVM recurses on nested types, constants and metadata.
const STACK: usize = 64 << 20;
const IDLE: Duration = Duration::from_millis(250);

/// Answers a [`crate::Worker`] on standard input and output, and exits when the input closes.
pub fn serve() -> ! {
    limit(Resource::Core, 0);
    let (sender, frames) = mpsc::channel();
    let server = thread::Builder::new().stack_size(STACK).spawn(move || {
        crate::widen_heap();
        // Exiting from here frees no module.
        let mut session = Session::default();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            session.answer_all(&frames, &mut BufWriter::new(io::stdout().lock()))
        }));
        process::exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 })
    });
    server.expect("a worker needs two threads");
    let mut input = BufReader::new(io::stdin().lock());
    while read_frame(&mut input).is_ok_and(|frame| sender.send(frame).is_ok()) {}
    // The parent has gone. An idle server now exits, and a busy one is not waited for.
    drop(sender);
    thread::sleep(Duration::from_millis(500));
    // `exit` would run the destructors of libLLVM under the server's feet.
    kill_process(getpid(), Signal::KILL).ok();
    process::abort()
}

/// Lowers or raises a soft limit, where the system allows it.
fn limit(resource: Resource, value: u64) {
    let maximum = getrlimit(resource).maximum;
    let current = Some(maximum.map_or(value, |maximum| maximum.min(value)));
    setrlimit(resource, Rlimit { current, maximum }).ok();
}

#[derive(Default)]
struct Session {
    llvm: Option<&'static Llvm>,
    module: Option<Module>,
    input: Vec<u8>,
    options: Options,
}

impl Session {
    fn answer_all(&mut self, frames: &Receiver<Vec<u8>>, out: &mut impl Write) -> io::Result<()> {
        while let Ok(frame) = self.next_request(frames) {
            let mut attachment = None;
            let outcome = match postcard::from_bytes(&frame).map_err(io::Error::other)? {
                Request::Load(path) => self.load(Path::new(&path)),
                Request::Open { options, memory } => {
                    limit(Resource::Data, memory);
                    self.input = frames.recv().map_err(io::Error::other)?;
                    self.options = options;
                    self.open(out)
                }
                Request::Observe {
                    plans,
                    loops,
                    optimiser,
                } => {
                    let as_is = self.options.as_is;
                    self.parse().and_then(|module| {
                        let observed = rewriter::observe(module, &plans, loops, as_is, optimiser);
                        observed
                            .map(Reply::Observed)
                            .map_err(|error| (Failure::Rewrite, error.to_string()))
                    })
                }
                Request::Rewrite {
                    plans,
                    as_text,
                    instrument,
                } => self
                    .rewrite(&plans, as_text, instrument)
                    .map(|(reply, output)| {
                        attachment = Some(output);
                        reply
                    }),
            };
            let reply = outcome.unwrap_or_else(|(kind, message)| Reply::Failed(kind, message));
            write_frame(out, &encode(&reply))?;
            if let Some(bytes) = attachment {
                write_frame(out, &bytes)?;
            }
            out.flush()?;
        }
        Ok(())
    }

    /// May free the last module on the way: not at once, as the parent may be about to end this
    /// process, but before the next edit of a file has to wait for it.
    fn next_request(&mut self, frames: &Receiver<Vec<u8>>) -> Result<Vec<u8>, mpsc::RecvError> {
        let prompt = frames.recv_timeout(IDLE);
        if prompt == Err(Timeout) && self.options.frees_when_idle {
            self.module = None;
        }
        prompt.or_else(|_| frames.recv())
    }

    fn load(&mut self, path: &Path) -> Outcome<Reply> {
        let llvm = Llvm::load(path).map_err(failure)?;
        self.llvm = Some(llvm);
        Ok(Reply::Loaded(llvm.version()))
    }

    fn parse(&mut self) -> Outcome<&mut Module> {
        let llvm = self
            .llvm
            .ok_or((Failure::Load, "no libLLVM is loaded".to_owned()))?;
        self.module = None;
        Ok(self
            .module
            .insert(llvm.parse(&self.input, INPUT_NAME).map_err(failure)?))
    }

    fn open(&mut self, out: &mut impl Write) -> Outcome<Reply> {
        let Options {
            as_is,
            cycles_only,
            with_globals,
            limits,
            ..
        } = self.options;
        let module = self.parse()?;
        let mut send = |facts| {
            if write_frame(out, &encode(&Reply::Function(Box::new(facts)))).is_err() {
                process::exit(1);
            }
        };
        let options = extractor::Options {
            as_is,
            cycles_only,
            limits,
        };
        extractor::extract(module, options, &mut send).map_err(failure)?;
        if with_globals {
            send(module.with(|ir| extractor::Extractor::new(ir).module_facts()));
        }
        Ok(Reply::Opened(Summary {
            defined: module.with(extractor::defined_names),
            target: module.with(|ir| ir.target()),
            warnings: module.take_warnings(),
        }))
    }

    /// Starts from a fresh parse, because functions with no plan must not even be normalised.
    fn rewrite(
        &mut self,
        plans: &[Plan],
        as_text: bool,
        instrument: bool,
    ) -> Outcome<(Reply, Vec<u8>)> {
        let options = rewriter::Options {
            as_is: self.options.as_is,
            instrument,
        };
        let module = self.parse()?;
        let refused = |error: &dyn ToString| (Failure::Rewrite, error.to_string());
        let warnings = rewriter::rewrite(module, plans, options).map_err(|e| refused(&e))?;
        let output = if as_text {
            module.to_text().map(String::into_bytes)
        } else {
            module.to_bitcode()
        };
        let output = output.map_err(|e| refused(&format!("the result is invalid: {e}")))?;
        Ok((Reply::Rewritten { warnings }, output))
    }
}

type Outcome<T> = Result<T, (Failure, String)>;

fn failure(error: api::Error) -> (Failure, String) {
    let kind = match error {
        api::Error::Load { .. } => Failure::Load,
        api::Error::Parse(_) => Failure::Parse,
        api::Error::Invalid(_) | api::Error::Passes(_) => Failure::Invalid,
    };
    (kind, error.to_string())
}

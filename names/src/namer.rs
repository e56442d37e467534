//! What to call a function's values, blocks and loops, in the terms of its source where possible.

use crate::expression::{self, Wanted};
use crate::index::Cell;
use crate::index::{Index, local};
use crate::language::Language;
use crate::location::{Location, LoopName, Mention};
use crate::sources::Sources;
use crate::symbols::demangle;
use crate::text::Text;
use loopfacts_facts::expr::Names;
use loopfacts_facts::{FunctionFacts, Relation};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

/// No one expression in the source makes a longer one.
const LONGEST_ADDRESS_CHAIN: usize = 32;

/// Names the things of one function. It takes ids as rules see them, or indexes in the function.
pub struct Namer<'a> {
    pub facts: &'a FunctionFacts,
    pub index: Index<'a>,
    pub(super) sources: &'a Sources,
    /// By symbol, the start of each file that a location was asked for in.
    pub(super) files: RefCell<FxHashMap<Cell, Location>>,
    mentions: RefCell<FxHashMap<Cell, Mention>>,
    /// The file that was quoted last, which is nearly always the next.
    quoted: RefCell<Option<Quoted>>,
    /// By loop. Finding them takes a walk over its header, which may be long.
    counters: RefCell<FxHashMap<Cell, Counter>>,
}

/// What a loop's counters say about it.
#[derive(Clone)]
pub(super) struct Counter {
    /// The source variable of the first that has one.
    variable: Option<String>,
    /// The step of the first that a Rust iterator keeps.
    pub(super) iterator_step: Option<Cell>,
}

type Quoted = (Arc<Path>, Option<Arc<Text>>);

impl<'a> Namer<'a> {
    pub fn new(facts: &'a FunctionFacts, sources: &'a Sources) -> Self {
        Self {
            facts,
            index: Index::new(facts),
            sources,
            files: RefCell::default(),
            mentions: RefCell::default(),
            quoted: RefCell::default(),
            counters: RefCell::default(),
        }
    }

    fn text(&self, at: &Location) -> Option<Arc<Text>> {
        let mut quoted = self.quoted.borrow_mut();
        quoted.take_if(|(last, _)| !Arc::ptr_eq(last, &at.path));
        (quoted
            .get_or_insert_with(|| (at.path.clone(), self.sources.text(at)))
            .1)
            .clone()
    }

    /// The name in the IR; for a loop, that of its header. Empty for what has none.
    pub fn ir(&self, id: Cell) -> &'a str {
        let named = self.index.cell(Relation::LoopHeader, id, 1).unwrap_or(id);
        self.index
            .text(Relation::IrName, named, 1)
            .unwrap_or_default()
    }

    pub fn loop_name(&self, id: Cell) -> LoopName {
        let (header, location) = (self.ir(id).to_owned(), self.location(id));
        LoopName { header, location }
    }

    /// A phrase for use in a sentence, such as "the store to `a[i]`", with its place.
    pub fn mention(&self, id: Cell) -> Mention {
        let id = local(id);
        if let Some(known) = self.mentions.borrow().get(&id) {
            return known.clone();
        }
        if let Some(load) = self.merged_load(id) {
            return self.mention(load);
        }
        let mut location = self.location(id);
        let written = location.as_mut().and_then(|at| self.written(id, at));
        let has_name = written.is_some() || self.variable(id).is_some();
        // A header phi's own position, if it has one, is that of any instruction near it.
        let mut inputs = self.index.rows(Relation::PhiInput, id).map(|row| row[2]);
        let next = inputs.find(|&input| input > id && self.index.has(Relation::Source, input));
        if let Some(next) = next.filter(|_| !has_name) {
            location = self.location(next);
        }
        let by_operation = (location.as_mut().filter(|_| !has_name))
            .and_then(|at| self.phrase_by_operation(id, at));
        let name =
            (by_operation.unwrap_or_else(|| self.phrase(id, written, location.as_ref()))).into();
        let mention = Mention { name, location };
        self.mentions.borrow_mut().insert(id, mention.clone());
        mention
    }

    /// A nameless phi that the optimiser made of one load in the source stands for that load.
    fn merged_load(&self, phi: Cell) -> Option<Cell> {
        let mut inputs = self.index.rows(Relation::PhiInput, phi).map(|row| row[2]);
        let position = self.index.positions(phi).next()?;
        let load = inputs.find(|&input| {
            self.noun(input) == "load" && self.index.positions(input).next() == Some(position)
        });
        load.filter(|_| self.variable(phi).is_none())
    }

    fn phrase(&self, id: Cell, written: Option<String>, at: Option<&Location>) -> String {
        let place = || match (
            at,
            self.ir(id),
            self.index.cell(Relation::Instruction, id, 1),
        ) {
            (Some(at), ..) => format!(" at {}", at.short()),
            (None, "", Some(block)) => format!(" in %{}", self.ir(block)),
            (None, "", None) => String::new(),
            (None, name, _) => format!(" %{name}"),
        };
        match self.callee(id).as_deref() {
            // The compiler makes these of a comparison and a choice.
            Some("smin" | "umin") => return format!("the minimum{}", place()),
            Some("smax" | "umax") => return format!("the maximum{}", place()),
            Some(callee) => return format!("the call to `{callee}`"),
            None => {}
        }
        let noun = self.noun(id);
        // A phi that debug information leaves out holds the variable that its inputs do.
        let mut inputs = self.index.rows(Relation::PhiInput, id).map(|row| row[2]);
        let is_computed = |&input: &Cell| self.index.has(Relation::Instruction, input);
        let merged = || {
            inputs
                .by_ref()
                .filter(is_computed)
                .filter_map(|input| self.variable(input))
                .last()
        };
        let variable = (self.variable(id)).or_else(|| written.is_none().then(merged).flatten());
        match (noun, variable, written) {
            ("store", _, Some(text)) => format!("the store to `{text}`"),
            ("test", _, Some(text)) => format!("the test `{text}`"),
            ("merged value", None, None) if at.is_some() => format!("the value{}", place()),
            ("call", ..) => format!("the call{}", place()),
            ("load", _, Some(text)) => format!("`{text}`"),
            (_, Some(name), _) | (_, None, Some(name)) => format!("`{name}`"),
            ("argument", ..) if self.ir(id).starts_with(char::is_alphabetic) => {
                format!("`{}`", self.ir(id))
            }
            ("value", ..) if self.index.has(Relation::IntegerConstant, id) => self.value(id),
            _ => format!("the {noun}{}", place()),
        }
    }

    /// For what the user did not write out: a bounds check, or code inlined from a library.
    fn phrase_by_operation(&self, id: Cell, at: &mut Location) -> Option<String> {
        let (noun, is_inlined) = (self.noun(id), self.library_file(id).is_some());
        let is_check = noun == "test" && at.is_in_rust();
        if !(is_inlined || is_check) || !self.index.has(Relation::Instruction, id) {
            return None;
        }
        let text = self.text(at)?;
        let line = text.line(at.line)?;
        let span = expression::operation(&line, text.offset(at)?)?;
        let operation = expression::abridged(&line[span.clone()]);
        let phrase = match self.callee(id) {
            _ if is_check && operation.ends_with(']') => {
                format!("the bounds check of `{operation}`")
            }
            _ if !is_inlined => return None,
            Some(callee) => format!("the call to `{callee}` in `{operation}`"),
            None if noun == "load" && operation.ends_with(".len") => format!("`{operation}()`"),
            None => format!("the {noun} in `{operation}`"),
        };
        at.span = Some((span.start as u32, span.end as u32));
        Some(phrase)
    }

    fn callee(&self, id: Cell) -> Option<String> {
        let intrinsic = self
            .index
            .text(Relation::Intrinsic, id, 1)
            .map(String::from);
        intrinsic.or_else(|| self.index.text(Relation::CalleeName, id, 1).map(demangle))
    }

    fn variable(&self, id: Cell) -> Option<String> {
        match self.index.text(Relation::VariableName, id, 1) {
            Some(name) => Some(name.to_owned()),
            _ if self.index.has(Relation::Global, id) => {
                // clang calls a function's static variable FUNCTION.NAME.
                let name = self.ir(id);
                let own = name
                    .strip_prefix(self.facts.name())
                    .and_then(|rest| rest.strip_prefix('.'));
                Some(demangle(own.unwrap_or(name)))
            }
            _ => None,
        }
    }

    /// `None` unless `id` is a loop.
    pub(super) fn counter(&self, id: Cell) -> Option<Counter> {
        self.index.row(Relation::LoopHeader, id)?;
        // `push` counts too, but only an iterator's step is on the line of the `for`.
        let is_in_iterator = |&step: &Cell| {
            let mut files = self
                .index
                .positions(step)
                .map(|at| self.facts.symbol(at.file));
            files.any(|file| {
                loopfacts_facts::is_library(file) && file.ends_with(".rs") && file.contains("/iter")
            })
        };
        let all = || self.index.counters(id);
        let mut known = self.counters.borrow_mut();
        let counter = known.entry(local(id)).or_insert_with(|| Counter {
            variable: all().find_map(|(phi, _)| self.variable(phi)),
            // An inclusive range has no plain step, but its test is in the header.
            iterator_step: (all().map(|(_, step)| step))
                .chain(
                    self.index
                        .header_instructions(id)
                        .filter(|&each| self.library_file(each).is_some()),
                )
                .find(is_in_iterator),
        });
        Some(counter.clone())
    }

    fn noun(&self, id: Cell) -> &'a str {
        match self.index.text(Relation::Instruction, id, 2) {
            Some("br") if self.index.has(Relation::Operand, id) => "branch",
            Some("br" | "indirectbr") => "jump",
            Some("icmp" | "fcmp") => "test",
            Some("getelementptr") => "address",
            Some("phi") => "merged value",
            Some("select") => "choice",
            Some("invoke" | "callbr") => "call",
            Some("alloca") => "stack slot",
            Some("ret") => "return",
            Some("unreachable") => "dead end",
            Some("atomicrmw" | "cmpxchg") => "update",
            Some("add" | "fadd") => "addition",
            Some("sub" | "fsub") => "subtraction",
            Some("mul" | "fmul") => "multiplication",
            Some("udiv" | "sdiv" | "fdiv") => "division",
            Some("urem" | "srem" | "frem") => "remainder",
            Some("shl" | "lshr" | "ashr") => "shift",
            Some("and" | "or" | "xor") => "bit operation",
            Some("zext" | "sext" | "trunc" | "inttoptr" | "ptrtoint" | "bitcast") => "conversion",
            Some(opcode) => opcode,
            None if self.index.has(Relation::LoopHeader, id) => "loop",
            None if self.index.has(Relation::Block, id) => "block",
            None if self.index.has(Relation::Argument, id) => "argument",
            None if local(id) == 0 => "function",
            None => "value",
        }
    }

    /// The source text of a load, a store's target or a test. Marks its extent in `at`.
    fn written(&self, id: Cell, at: &mut Location) -> Option<String> {
        self.index.positions(id).next()?;
        let (wanted, method) = match (self.noun(id), self.library_file(id)) {
            ("load", Some(file)) if file.contains("alloc/src/") && file.contains("vec/") => {
                let is_pointer = self.index.has(Relation::Pointer, id);
                (
                    Wanted::Indexed,
                    if is_pointer { ".as_ptr()" } else { ".len()" },
                )
            }
            ("load", None) => (
                Wanted::Load {
                    subscripts: self.subscripts(id),
                },
                "",
            ),
            ("merged value", None) if !at.is_in_rust() => (Wanted::Load { subscripts: None }, ""),
            ("store", None) => (Wanted::Store, ""),
            ("test", None) => (Wanted::Test, ""),
            _ => return None,
        };
        let text = self.text(at)?;
        let line = text.line(at.line)?;
        let span = expression::find(&line, text.offset(at)?, wanted, at.is_in_rust())?;
        // In C only a variable in memory is read by its bare name. Any other is a macro's argument.
        let is_bare = line[span.clone()]
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_');
        let address = self.index.cell(Relation::Access, id, 2);
        let is_variable = |address| {
            self.index.has(Relation::Global, address) || self.noun(address) == "stack slot"
        };
        if is_bare && self.language(id) == Some(Language::C) && !address.is_some_and(is_variable) {
            return None;
        }
        at.span = Some((span.start as u32, span.end as u32));
        Some(expression::abridged(&line[span]) + method)
    }

    /// clang gives the loads of `p->rows[i]` and `p->rows[i][j]` one position. A load of
    /// a pointer is told apart by how many loads at that position its address goes through.
    fn subscripts(&self, load: Cell) -> Option<usize> {
        self.index.row(Relation::Pointer, load)?;
        let position = self.index.positions(load).next();
        let accessed = self.index.cell(Relation::Access, load, 2)?;
        let is_variable = self.index.has(Relation::Global, accessed);
        let base = |&pointer: &Cell| self.index.cell(Relation::Address, pointer, 1);
        let bases = std::iter::successors(Some(accessed), base);
        let pointer = bases.take(LONGEST_ADDRESS_CHAIN).last()?;
        let nested = pointer < load
            && self.noun(pointer) == "load"
            && self.index.positions(pointer).next() == position;
        Some(match nested {
            true => 1 + self.subscripts(pointer)?,
            false => (!is_variable).into(),
        })
    }
}

impl Names for Namer<'_> {
    /// A name for use in a formula.
    fn value(&self, id: Cell) -> String {
        if let Some(constant) = self.index.cell(Relation::IntegerConstant, id, 1) {
            return constant.to_string();
        }
        if let Some(name) = self.variable(id) {
            return name;
        }
        let mention = self.mention(id);
        let quoted = mention
            .name
            .strip_prefix('`')
            .and_then(|rest| rest.strip_suffix('`'));
        let kind = self.index.text(Relation::OtherConstant, id, 1);
        match (
            quoted,
            self.index.text(Relation::Instruction, id, 2),
            &mention.location,
        ) {
            (Some(text), ..) => text.to_owned(),
            (None, Some(opcode), Some(at)) => format!("{opcode}@{}", at.short()),
            _ => match self.ir(id) {
                "" => kind
                    .filter(|&kind| kind != "other")
                    .unwrap_or("constant")
                    .to_owned(),
                name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("%{name}"),
                name => name.to_owned(),
            },
        }
    }

    fn iteration(&self, id: Cell) -> String {
        let counter = self.counter(id).and_then(|counter| counter.variable);
        format!("#{}", counter.as_deref().unwrap_or(self.ir(id)))
    }
}

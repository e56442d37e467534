//! No-wrap flags for a step that a branch has bounded, such as `i + 1` after `i < n`. SPIR-V's
//! integers wrap, so compilers declare none. LLVM's own passes infer the same.

use super::extractor::Extractor;
use super::{Id, Operands};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op};

/// How many dominators are searched for a branch.
const MAX_DISTANCE: usize = 64;

/// The lowest and highest value, inclusive.
type Span = (i128, i128);

/// How the bits of an integer are read.
#[derive(Clone, Copy)]
struct Reading {
    bits: u32,
    signed: bool,
}

impl Reading {
    fn all(self) -> Span {
        let low = if self.signed {
            -1 << (self.bits - 1)
        } else {
            0
        };
        (low, low + (1 << self.bits) - 1)
    }
}

impl Extractor<'_> {
    /// Those of "nsw" and "nuw" that hold for an instruction in `node`.
    pub fn no_wrap_flags(&self, each: &Instruction, node: u32, bits: u32) -> Vec<&'static str> {
        let flags = [
            (Decoration::NoSignedWrap, true, "nsw"),
            (Decoration::NoUnsignedWrap, false, "nuw"),
        ];
        let holding = flags.into_iter().filter(|&(decoration, signed, _)| {
            self.module.has(each.result(), decoration)
                || self.stays_in_range(each, node, Reading { bits, signed }) == Some(true)
        });
        holding.map(|(.., flag)| flag).collect()
    }

    fn stays_in_range(&self, each: &Instruction, node: u32, reading: Reading) -> Option<bool> {
        let constant = |position| self.read(each.id(position), reading);
        let (variable, step) = match each.op() {
            Op::IAdd => [(0, 1), (1, 0)]
                .into_iter()
                .find_map(|(variable, other)| Some((variable, constant(other)?)))?,
            Op::ISub => (0, -constant(1)?),
            _ => return None,
        };
        let variable = self.uncopied(each.id(variable));
        let (mut low, mut high) = self.span(variable, None, node, reading);
        if let Some((least, most)) = self.span_of_phi(variable, reading) {
            (low, high) = (low.max(least), high.min(most));
        }
        let (least, most) = reading.all();
        Some(low + step >= least && high + step <= most)
    }

    fn read(&self, id: Id, reading: Reading) -> Option<i128> {
        let constant = i128::from(self.module.integer(self.uncopied(id))?);
        Some(if reading.signed {
            constant
        } else {
            constant.rem_euclid(1 << reading.bits)
        })
    }

    fn span_of_phi(&self, id: Id, reading: Reading) -> Option<Span> {
        let phi = self
            .definitions
            .get(&id)
            .filter(|each| each.op() == Op::Phi)?;
        let home = *self.phi_homes.get(&id)?;
        let edges = phi
            .inputs()
            .filter_map(|(value, from)| Some((value, self.flow.find(from)?)));
        (edges.filter(|&(_, from)| self.flow.reaches(from)))
            .map(|(value, from)| self.span(self.uncopied(value), Some(home), from, reading))
            .reduce(|(low, high), (least, most)| (low.min(least), high.max(most)))
    }

    /// What the branches on the way to `node`, and from there to `next`, say about the value.
    fn span(&self, id: Id, next: Option<u32>, node: u32, reading: Reading) -> Span {
        if let Some(constant) = self.read(id, reading) {
            return (constant, constant);
        }
        let above = std::iter::successors(Some(node), |&node| self.flow.dominators.parent(node));
        let edges =
            above
                .take(MAX_DISTANCE)
                .filter_map(|to| match *self.flow.cfg.predecessors(to) {
                    [from] => Some((from, to)),
                    _ => None,
                });
        (edges.chain(next.map(|next| (node, next))))
            .filter_map(|(from, to)| self.span_on_edge(id, from, to, reading))
            .fold(reading.all(), |(low, high), (least, most)| {
                (low.max(least), high.min(most))
            })
    }

    fn span_on_edge(&self, id: Id, from: u32, to: u32, reading: Reading) -> Option<Span> {
        let branch = &self.function.blocks[from as usize].terminator;
        if branch.op() != Op::BranchConditional || branch.id(1) == branch.id(2) {
            return None;
        }
        let test = self.definitions.get(&branch.id(0))?;
        let (mut below, mut strict) = match (test.op(), reading.signed) {
            (Op::SLessThan, true) | (Op::ULessThan, false) => (true, true),
            (Op::SLessThanEqual, true) | (Op::ULessThanEqual, false) => (true, false),
            (Op::SGreaterThan, true) | (Op::UGreaterThan, false) => (false, true),
            (Op::SGreaterThanEqual, true) | (Op::UGreaterThanEqual, false) => (false, false),
            _ => return None,
        };
        if self.flow.node(branch.id(1)) != to {
            (below, strict) = (!below, !strict);
        }
        let side = (0..2).find(|&side| self.uncopied(test.id(side)) == id)?;
        let other = self.read(test.id(1 - side), reading);
        let (low, high) = other.map_or(reading.all(), |constant| (constant, constant));
        let (least, most) = reading.all();
        Some(match below == (side == 0) {
            true => (least, high - i128::from(strict)),
            false => (low + i128::from(strict), most),
        })
    }
}

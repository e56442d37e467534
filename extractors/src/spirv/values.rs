//! Facts on instructions, under LLVM's names for their opcodes.

use super::extractor::Extractor;
use super::{Id, Operands, behaviour};
use loopfacts_facts::{Block, Value};
use rspirv::dr::Instruction;
use rspirv::spirv::{GlslStd450Op, Op};

fn binary(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub | Op::SNegate => "sub",
        Op::IMul => "mul",
        Op::SDiv => "sdiv",
        Op::UDiv => "udiv",
        Op::SRem => "srem",
        Op::UMod => "urem",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor | Op::LogicalNotEqual | Op::Not | Op::LogicalNot => "xor",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => "eq",
        Op::INotEqual => "ne",
        Op::SLessThan => "slt",
        Op::SLessThanEqual => "sle",
        Op::SGreaterThan => "sgt",
        Op::SGreaterThanEqual => "sge",
        Op::ULessThan => "ult",
        Op::ULessThanEqual => "ule",
        Op::UGreaterThan => "ugt",
        Op::UGreaterThanEqual => "uge",
        _ => return None,
    })
}

pub(super) fn is_integer_operation(op: Op) -> bool {
    binary(op).or(predicate(op)).is_some()
}

/// Opcodes that need no facts beyond their name and operands.
fn plain(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul | Op::VectorTimesScalar => "fmul",
        Op::FDiv => "fdiv",
        Op::FRem | Op::FMod => "frem",
        Op::FNegate => "fneg",
        Op::ConvertFToS => "fptosi",
        Op::ConvertFToU => "fptoui",
        Op::ConvertSToF => "sitofp",
        Op::ConvertUToF => "uitofp",
        Op::ConvertUToPtr => "inttoptr",
        Op::ConvertPtrToU => "ptrtoint",
        Op::Bitcast => "bitcast",
        Op::CompositeExtract => "extractvalue",
        Op::CompositeInsert | Op::CompositeConstruct => "insertvalue",
        Op::VectorExtractDynamic => "extractelement",
        Op::VectorInsertDynamic => "insertelement",
        Op::VectorShuffle => "shufflevector",
        Op::MemoryBarrier => "fence",
        Op::Variable => "alloca",
        Op::Branch | Op::BranchConditional => "br",
        Op::Switch => "switch",
        Op::Return | Op::ReturnValue | Op::Kill | Op::TerminateInvocation => "ret",
        Op::Unreachable => "unreachable",
        _ if (Op::FOrdEqual as u32..=Op::FUnordGreaterThanEqual as u32).contains(&(op as u32)) => {
            "fcmp"
        }
        _ => return None,
    })
}

impl Extractor<'_> {
    pub fn instruction(&mut self, value: Value, block: Block, node: u32, each: &Instruction) {
        let operands = self.operands(each);
        for (position, &operand) in (0..).zip(&operands) {
            self.facts.operand(value, position, operand);
        }
        match self.operation(value, node, each, &operands) {
            Some(opcode) => self.facts.instruction(value, block, opcode),
            None => {
                self.facts
                    .instruction(value, block, format!("Op{}", each.class.opname).as_str())
            }
        }
        if super::is_pure(each.op()) && each.op() != Op::Phi && !operands.is_empty() {
            self.facts.value_property(value, "repeatable");
        }
        self.describe(value, each);
    }

    fn operands(&mut self, each: &Instruction) -> Vec<Value> {
        let ids: Vec<Id> = match each.op() {
            Op::Phi => (each
                .inputs()
                .filter(|&(_, from)| self.block(from).is_some())
                .map(|(id, _)| id))
            .collect(),
            Op::Store => vec![each.id(1), each.id(0)],
            Op::Load | Op::BranchConditional | Op::Switch => vec![each.id(0)],
            Op::Branch => Vec::new(),
            Op::FunctionCall | Op::ExtInst => each.ids().skip(1).collect(),
            _ => each.ids().collect(),
        };
        let mut operands: Vec<Value> = ids.into_iter().map(|id| self.value(id)).collect();
        match (each.op(), self.module.bits(each.type_id())) {
            (Op::SNegate, Some(bits)) => operands.insert(0, self.constant(bits, 0)),
            (Op::Not | Op::LogicalNot, Some(bits)) => operands.push(self.constant(bits, -1)),
            _ => {}
        }
        operands
    }

    /// Adds what is special to the operation, and returns its opcode if it is modelled.
    fn operation(
        &mut self,
        value: Value,
        node: u32,
        each: &Instruction,
        operands: &[Value],
    ) -> Option<&'static str> {
        let op = each.op();
        let bits = self.module.bits(each.type_id());
        let operand_bits = |position| self.module.bits(self.type_of(each.id(position)));
        let (first_bits, last_bits) = (
            operand_bits(0),
            operand_bits(each.operands.len().saturating_sub(1)),
        );
        let effects = behaviour::effects(self.module, self.callees, each);
        if super::is_pure(op) {
            effects?;
        }
        if let Some(name) = binary(op) {
            if let &[left, right] = operands
                && let Some(bits) = bits
                && [first_bits, last_bits] == [Some(bits); 2]
            {
                self.facts.arithmetic(value, name, left, right);
                for flag in self.no_wrap_flags(each, node, bits) {
                    self.facts.flag(value, flag);
                }
            }
            return Some(name);
        }
        if let Some(name) = predicate(op) {
            if let &[left, right] = operands
                && bits == Some(1)
                && first_bits.is_some()
                && first_bits == last_bits
            {
                self.facts.comparison(value, name, left, right);
            }
            return Some("icmp");
        }
        Some(match (op, operands) {
            (Op::Phi, _) => {
                for (id, from) in each.inputs() {
                    if let Some(from) = self.block(from) {
                        let input = self.value(id);
                        self.facts.phi_input(value, from, input);
                    }
                }
                "phi"
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                if first_bits == Some(1) {
                    self.facts.selection(value, condition, if_true, if_false);
                }
                "select"
            }
            (Op::SConvert | Op::UConvert, &[source])
                if bits.is_some() && first_bits.is_some() && bits != first_bits =>
            {
                let name = match op {
                    _ if bits < first_bits => "trunc",
                    Op::SConvert => "sext",
                    _ => "zext",
                };
                self.facts.conversion(value, name, source);
                name
            }
            (
                Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain,
                _,
            ) => {
                self.address(value, each);
                "getelementptr"
            }
            (Op::Load | Op::AtomicLoad, _) => {
                self.access(value, each, &["read"]);
                "load"
            }
            (Op::Store, _) => {
                self.access(value, each, &["write"]);
                "store"
            }
            _ if each.class.opname.starts_with("Atomic") => {
                self.access(value, each, &["read", "write"]);
                "atomicrmw"
            }
            _ => match plain(op) {
                Some(name) => name,
                None => {
                    self.call(value, each, effects?);
                    if let (Some(name), &[left, right], Some(_)) =
                        (self.extreme(each), operands, bits)
                    {
                        self.facts.intrinsic(value, name);
                        self.facts.arithmetic(value, name, left, right);
                        self.facts.value_property(value, "repeatable");
                    }
                    "call"
                }
            },
        })
    }

    fn extreme(&self, each: &Instruction) -> Option<&'static str> {
        self.module
            .extended_set(each)
            .filter(|&set| set == "GLSL.std.450")?;
        match GlslStd450Op::from_u32(each.literal(1) as u32)? {
            GlslStd450Op::SMin => Some("smin"),
            GlslStd450Op::SMax => Some("smax"),
            GlslStd450Op::UMin => Some("umin"),
            GlslStd450Op::UMax => Some("umax"),
            _ => None,
        }
    }
}

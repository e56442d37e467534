//! Numbers a function's blocks and values, and writes its facts.

use super::behaviour::Summaries;
use super::layout::Layout;
use super::{Draft, Flow, Function, Id, Module, Operands};
use crate::graph::Structure;
use loopfacts_facts::plan::REWRITTEN_HINT;
use loopfacts_facts::{self as facts, Block, FactsBuilder, FunctionFacts, Loop, Thing, Value};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionControl, LoopControl, Op};
use rustc_hash::FxHashMap;

const THIS: facts::Function = facts::Function::THIS;
/// Instructions of `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_LINE: u64 = 103;
const DEBUG_NO_LINE: u64 = 104;

/// What the ids in a function's facts stand for.
pub struct Numbering {
    /// The label of each loop's header.
    pub headers: FxHashMap<Loop, Id>,
    pub values: FxHashMap<Value, Id>,
}

/// The ids that [`super::extract`] gives to a function in this state.
pub fn numbering(function: &Function, draft: &Draft) -> Numbering {
    let (callees, layout) = (Summaries::default(), Layout::new(draft.module));
    let mut extractor = Extractor::new(function, draft, &callees, &layout);
    extractor.run();
    let loops = extractor.structure.loops();
    Numbering {
        headers: loops
            .map(|(id, node)| (id, function.blocks[node as usize].label))
            .collect(),
        values: extractor
            .values
            .iter()
            .map(|(&id, &value)| (value, id))
            .collect(),
    }
}

pub(super) fn facts(
    function: &Function,
    draft: &Draft,
    callees: &Summaries,
    layout: &Layout,
    as_is: bool,
) -> FunctionFacts {
    let mut extractor = Extractor::new(function, draft, callees, layout);
    extractor
        .facts
        .function_stage(THIS, if as_is { "as-is" } else { "promoted" });
    extractor.run();
    extractor.facts.finish()
}

/// A file, line and column.
type Position<'a> = (&'a str, i64, i64);

pub(super) struct Extractor<'a> {
    pub module: &'a Module,
    pub callees: &'a Summaries,
    pub layout: &'a Layout,
    pub definitions: FxHashMap<Id, &'a Instruction>,
    pub facts: FactsBuilder,
    pub function: &'a Function,
    pub flow: Flow,
    /// The node of each phi.
    pub phi_homes: FxHashMap<Id, u32>,
    draft: &'a Draft<'a>,
    structure: Structure,
    values: FxHashMap<Id, Value>,
    /// By width and value: signedness belongs to operations, so `1` and `1u` are one constant.
    constants: FxHashMap<(u32, i64), Value>,
    next: u32,
}

impl<'a> Extractor<'a> {
    fn new(
        function: &'a Function,
        draft: &'a Draft,
        callees: &'a Summaries,
        layout: &'a Layout,
    ) -> Self {
        let flow = Flow::new(function);
        let structure = Structure::new(flow.cfg.clone());
        Self {
            module: draft.module,
            callees,
            layout,
            definitions: function.definitions(),
            facts: FactsBuilder::default(),
            function,
            draft,
            flow,
            phi_homes: (0..)
                .zip(&function.blocks)
                .flat_map(|(node, block)| block.phis.iter().map(move |phi| (phi.result(), node)))
                .collect(),
            next: structure.next_id(),
            structure,
            values: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    fn run(&mut self) {
        let function = self.function;
        self.facts.function_name(THIS, function.name.as_str());
        self.facts.function_property(THIS, "shader");
        if matches!(function.definition.operands[0], Operand::FunctionControl(control) if control.contains(FunctionControl::OPT_NONE_EXT))
        {
            self.facts.function_property(THIS, "optimise-none");
        }
        self.structure.emit(&mut self.facts, |_| false);
        for (position, parameter) in (0..).zip(&function.parameters) {
            let value = self.number(parameter.result());
            self.facts.argument(value, THIS, position);
            self.describe(value, parameter);
        }
        let (mut listed, mut block_positions) = (Vec::new(), FxHashMap::default());
        for (block, node) in self.structure.blocks().collect::<Vec<_>>() {
            let (source, mut position) = (&function.blocks[node as usize], None);
            for each in source.instructions() {
                position = self.position_after(each, position);
                if !self.is_left_out(each) {
                    listed.push((self.number(each.result()), block, node, each, position));
                }
            }
            block_positions.extend(position.map(|position| (node, position)));
            self.facts.block(block, THIS, Value(self.next - 1));
            self.facts
                .ir_name(block, self.module.name_or_number(source.label).as_str());
        }
        self.position(THIS, listed.iter().find_map(|&(.., position)| position));
        for (value, block, node, each, position) in listed {
            self.instruction(value, block, node, each);
            self.position(value, position);
            self.branch(block, each);
        }
        for id in super::merging::unmergeable_values(function, self.module) {
            if let Some(&value) = self.values.get(&id) {
                self.facts.value_property(value, "unmergeable");
            }
        }
        for (id, header) in self.structure.loops().collect::<Vec<_>>() {
            self.position(id, block_positions.get(&header).copied());
            self.structured_loop(id, header);
        }
    }

    fn is_left_out(&self, each: &Instruction) -> bool {
        let variable = if each.op() == Op::Store {
            each.id(0)
        } else {
            each.result()
        };
        matches!(each.op(), Op::LoopMerge | Op::SelectionMerge | Op::Undef)
            || self.module.is_debug(each)
            || self.draft.shadows.contains(&variable)
            || self.is_copy(each)
    }

    /// The result is its operand, but for signedness.
    fn is_copy(&self, each: &Instruction) -> bool {
        let bits = |type_id| self.module.bits(type_id);
        match each.op() {
            Op::CopyObject => true,
            Op::Bitcast => {
                bits(each.type_id()).is_some_and(|own| Some(own) == bits(self.type_of(each.id(0))))
            }
            _ => false,
        }
    }

    fn number(&mut self, id: Id) -> Value {
        let value = Value(self.next);
        self.next += 1;
        self.values.extend((id != 0).then_some((id, value)));
        value
    }

    fn definition(&self, id: Id) -> Option<&'a Instruction> {
        self.definitions
            .get(&id)
            .copied()
            .or_else(|| self.draft.global(id))
    }

    pub fn type_of(&self, id: Id) -> Id {
        self.definition(id).map_or(0, Operands::type_id)
    }

    pub fn block(&self, label: Id) -> Option<Block> {
        self.structure.block(self.flow.find(label)?)
    }

    pub fn uncopied(&self, mut id: Id) -> Id {
        while let Some(copy) = self.definitions.get(&id).filter(|each| self.is_copy(each)) {
            id = copy.id(0);
        }
        id
    }

    /// A global or constant gets its number and its facts when it is first mentioned.
    pub fn value(&mut self, id: Id) -> Value {
        let id = self.uncopied(id);
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        if let Some((bits, constant)) = self
            .module
            .bits(self.type_of(id))
            .zip(self.module.integer(id))
        {
            return self.constant(bits, constant);
        }
        let value = self.number(id);
        let definition = self.definition(id);
        match definition.map(|each| (each.op(), each)) {
            Some((Op::Variable, variable)) => {
                let kind = match self.module.is_read_only(variable) {
                    true => "constant",
                    false if self.module.is_aliased(id) => "alias",
                    false => "variable",
                };
                self.facts.global(value, kind);
                self.facts.value_property(value, "uniform");
            }
            Some((Op::Undef, _)) => self.facts.other_constant(value, "undefined"),
            _ => {
                self.facts.other_constant(value, "other");
                self.facts.value_property(value, "uniform");
            }
        }
        definition.inspect(|definition| self.describe(value, definition));
        value
    }

    pub fn constant(&mut self, bits: u32, constant: i64) -> Value {
        if let Some(&value) = self.constants.get(&(bits, constant)) {
            return value;
        }
        let value = self.number(0);
        self.constants.insert((bits, constant), value);
        self.facts.integer_constant(value, constant);
        self.facts.integer(value, bits.into());
        value
    }

    /// Adds the value's type and names.
    pub fn describe(&mut self, value: Value, definition: &Instruction) {
        let (id, type_id) = (definition.result(), definition.type_id());
        if let Some(bits) = self.module.bits(type_id) {
            self.facts.integer(value, bits.into());
        } else if self.module.pointer(type_id).is_some() {
            self.facts.pointer(value, 64, 0);
            match definition.op() {
                Op::Variable => {
                    let size = self.layout.size(self.pointee(id));
                    size.inspect(|&bytes| self.facts.dereferenceable(value, bytes));
                }
                Op::FunctionParameter if self.module.has(id, Decoration::Restrict) => {
                    self.facts.value_property(value, "noalias")
                }
                _ => {}
            }
        } else {
            let kind = match self.module.op(type_id) {
                Op::Nop | Op::TypeVoid => return,
                Op::TypeFloat => "float",
                Op::TypeVector => "vector",
                Op::TypeMatrix | Op::TypeArray | Op::TypeStruct => "aggregate",
                _ => "other",
            };
            self.facts.other_type(value, kind);
        }
        let name = self.facts.unshared_symbol(&self.module.name_or_number(id));
        self.facts.ir_name(value, name);
        // A buffer with no name of its own goes by that of its block.
        let block = self
            .module
            .name(self.module.block_type(definition), None)
            .filter(|_| definition.op() == Op::Variable);
        let promoted = self.draft.variables.get(&id).map(String::as_str);
        if let Some(variable) = self.module.name(id, None).or(promoted).or(block) {
            self.facts.variable_name(value, variable);
        }
    }

    fn branch(&mut self, block: Block, each: &Instruction) {
        match (each.op(), self.block(each.id(1)), self.block(each.id(2))) {
            (Op::BranchConditional, Some(if_true), Some(if_false)) => {
                let condition = self.value(each.id(0));
                self.facts.branch(block, condition, if_true, if_false);
            }
            (Op::Switch, Some(otherwise), _) => {
                let selector = self.value(each.id(0));
                self.facts.switch(block, selector, otherwise);
                let unused = 64 - self.module.bits(self.type_of(each.id(0))).unwrap_or(64);
                for at in (2..each.operands.len()).step_by(2) {
                    let constant = (each.literal(at) as i64) << unused >> unused;
                    (self.block(each.id(at + 1)))
                        .inspect(|&target| self.facts.switch_case(block, constant, target));
                }
            }
            _ => {}
        }
    }

    fn structured_loop(&mut self, id: Loop, header: u32) {
        let construct = self
            .flow
            .construct(self.function, header)
            .unwrap_or_default();
        for block in construct
            .into_iter()
            .filter_map(|node| self.structure.block(node))
        {
            self.facts.loop_construct(id, block);
        }
        let Some(merge) = self.function.blocks[header as usize].loop_merge() else {
            return;
        };
        let asks = |flag| matches!(merge.operands[2], Operand::LoopControl(control) if control.contains(flag));
        let hints = [
            ("unroll.enable", asks(LoopControl::UNROLL)),
            ("unroll.disable", asks(LoopControl::DONT_UNROLL)),
            (
                REWRITTEN_HINT,
                self.module.name(merge.id(0), None) == Some(REWRITTEN_HINT),
            ),
        ];
        for (hint, _) in hints.into_iter().filter(|(_, given)| *given) {
            self.facts.loop_hint(id, hint, 1);
        }
    }

    fn position_after(
        &self,
        each: &Instruction,
        before: Option<Position<'a>>,
    ) -> Option<Position<'a>> {
        let module = self.module;
        let is_debug_info = module.extended_set(each) == Some("NonSemantic.Shader.DebugInfo.100");
        match (each.op(), each.literal(1)) {
            (Op::Line, line) => Some((
                module.global(each.id(0))?.text(0),
                line as i64,
                each.literal(2) as i64,
            )),
            (Op::NoLine, _) => None,
            (_, DEBUG_NO_LINE) if is_debug_info => None,
            (_, DEBUG_LINE) if is_debug_info => {
                let file = module.global(module.global(each.id(2))?.id(2))?.text(0);
                Some((
                    file,
                    module.integer(each.id(3))?,
                    module.integer(each.id(5))?,
                ))
            }
            _ => before,
        }
    }

    fn position(&mut self, thing: impl Into<Thing>, position: Option<Position>) {
        if let Some((file, line @ 1.., column)) = position {
            self.facts.source(thing.into(), file, line, column);
        }
    }
}

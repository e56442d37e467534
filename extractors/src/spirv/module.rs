//! A parsed module, and what it says about each id.

use super::{Function, Id, Operands};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub struct Module {
    /// The whole binary.
    pub words: Vec<u32>,
    pub big_endian: bool,
    /// The instructions outside functions, each with its place in `words`.
    pub globals: Vec<(Instruction, Range<usize>)>,
    pub functions: Vec<Function>,
    global_index: FxHashMap<Id, usize>,
    function_index: FxHashMap<Id, usize>,
    /// By id and member.
    names: FxHashMap<(Id, Option<u64>), String>,
    decorations: FxHashMap<Id, Vec<Decorated>>,
    /// The variables that share a descriptor with one that can be written.
    shared_bindings: FxHashSet<Id>,
    /// Types of which no phi may carry a value.
    pub(super) unmergeable_types: FxHashSet<Id>,
}

#[derive(Clone, Copy)]
struct Decorated {
    member: Option<u64>,
    decoration: Decoration,
    argument: u64,
}

impl Module {
    pub(super) fn new(
        words: Vec<u32>,
        big_endian: bool,
        globals: Vec<(Instruction, Range<usize>)>,
        functions: Vec<Function>,
    ) -> Self {
        let results = globals.iter().enumerate();
        let mut module = Self {
            words,
            big_endian,
            global_index: results
                .filter_map(|(at, (each, _))| Some((each.result_id?, at)))
                .collect(),
            function_index: functions
                .iter()
                .map(|f| f.definition.result())
                .zip(0..)
                .collect(),
            globals,
            functions,
            names: FxHashMap::default(),
            decorations: FxHashMap::default(),
            shared_bindings: FxHashSet::default(),
            unmergeable_types: FxHashSet::default(),
        };
        module.index_annotations();
        module.shared_bindings = module.find_shared_bindings();
        module.unmergeable_types = module.find_unmergeable_types();
        module.name_functions();
        module
    }

    fn index_annotations(&mut self) {
        for (each, _) in &self.globals {
            let member =
                matches!(each.op(), Op::MemberName | Op::MemberDecorate).then(|| each.literal(1));
            let at = 1 + usize::from(member.is_some());
            match (each.op(), each.operands.get(at)) {
                (Op::Name | Op::MemberName, _) if !each.text(at).is_empty() => {
                    self.names
                        .insert((each.id(0), member), each.text(at).to_owned());
                }
                (Op::Decorate | Op::MemberDecorate, Some(&Operand::Decoration(decoration))) => {
                    let argument = match each.operands.get(at + 1) {
                        Some(&Operand::BuiltIn(built_in)) => built_in as u64,
                        _ => each.literal(at + 1),
                    };
                    self.decorations
                        .entry(each.id(0))
                        .or_default()
                        .push(Decorated {
                            member,
                            decoration,
                            argument,
                        });
                }
                (op @ (Op::GroupDecorate | Op::GroupMemberDecorate), _) => {
                    let mut group = self
                        .decorations
                        .get(&each.id(0))
                        .cloned()
                        .unwrap_or_default();
                    // Only the first of each kind is ever read, and repeats would multiply.
                    group.sort_by_key(|one| one.decoration);
                    group.dedup_by_key(|one| one.decoration);
                    let is_target = |id| id != 0 && id != each.id(0);
                    for at in (1..each.operands.len()).filter(|&at| is_target(each.id(at))) {
                        let member = (op == Op::GroupMemberDecorate).then(|| each.literal(at + 1));
                        let applied = group.iter().map(|&one| Decorated { member, ..one });
                        self.decorations
                            .entry(each.id(at))
                            .or_default()
                            .extend(applied);
                    }
                }
                _ => {}
            }
        }
    }

    fn find_shared_bindings(&self) -> FxHashSet<Id> {
        let mut views = FxHashMap::<_, Vec<&Instruction>>::default();
        for (variable, _) in (self.globals.iter()).filter(|(each, _)| each.op() == Op::Variable) {
            let argument = |wanted| self.decoration(variable.result(), None, wanted);
            if let Some(binding) = argument(Decoration::Binding) {
                let set = argument(Decoration::DescriptorSet).unwrap_or(0);
                views.entry((set, binding)).or_default().push(variable);
            }
        }
        views.retain(|_, all| all.len() > 1 && !all.iter().all(|each| self.is_read_only(each)));
        views
            .into_values()
            .flatten()
            .map(Operands::result)
            .collect()
    }

    /// Another variable or parameter may be the same memory.
    pub(super) fn is_aliased(&self, id: Id) -> bool {
        self.has(id, Decoration::Aliased) || self.shared_bindings.contains(&id)
    }

    /// Whether an instruction outside functions has this operand, such as a capability.
    pub(super) fn declares(&self, operand: &Operand) -> bool {
        let mut heading = (self.globals.iter()).take_while(|(each, _)| !each.op().is_type());
        heading.any(|(each, _)| each.operands.contains(operand))
    }

    fn name_functions(&mut self) {
        let mut taken = FxHashSet::default();
        for at in 0..self.functions.len() {
            let id = self.functions[at].definition.result();
            let mut name = self.name_or_number(id);
            while !taken.insert(name.clone()) {
                name = format!("{name}.{id}");
            }
            self.functions[at].name = name;
        }
    }

    /// Every id is below this.
    pub fn bound(&self) -> Id {
        self.words[3]
    }

    /// Such as "spirv1.3".
    pub fn target(&self) -> String {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        format!("spirv{major}.{minor}")
    }

    /// The definition of a type, constant, global variable or function.
    pub fn global(&self, id: Id) -> Option<&Instruction> {
        let function = || Some(&self.functions[*self.function_index.get(&id)?].definition);
        self.global_index
            .get(&id)
            .map(|&at| &self.globals[at].0)
            .or_else(function)
    }

    pub(super) fn op(&self, id: Id) -> Op {
        self.global(id).map_or(Op::Nop, Operands::op)
    }

    pub(super) fn name(&self, id: Id, member: Option<u64>) -> Option<&str> {
        self.names.get(&(id, member)).map(String::as_str)
    }

    pub(super) fn name_or_number(&self, id: Id) -> String {
        self.name(id, None)
            .map_or_else(|| id.to_string(), str::to_owned)
    }

    /// The argument of a decoration, which is 0 if it takes none.
    pub(super) fn decoration(
        &self,
        id: Id,
        member: Option<u64>,
        wanted: Decoration,
    ) -> Option<u64> {
        let mut all = self.decorations.get(&id)?.iter();
        all.find(|each| each.member == member && each.decoration == wanted)
            .map(|each| each.argument)
    }

    /// Whether the id, or any member of it, has the decoration.
    pub(super) fn has(&self, id: Id, wanted: Decoration) -> bool {
        (self.decorations.get(&id))
            .is_some_and(|all| all.iter().any(|each| each.decoration == wanted))
    }

    /// The width of a scalar integer type. A boolean has one bit.
    pub fn bits(&self, type_id: Id) -> Option<u32> {
        let definition = self.global(type_id)?;
        match definition.op() {
            Op::TypeBool => Some(1),
            Op::TypeInt => {
                Some(definition.literal(0) as u32).filter(|bits| (8..=64).contains(bits))
            }
            _ => None,
        }
    }

    /// A scalar constant that cannot be specialised, read as signed, so that true is -1.
    pub fn integer(&self, id: Id) -> Option<i64> {
        let definition = self.global(id)?;
        let unused = 64 - self.bits(definition.type_id())?;
        match definition.op() {
            Op::Constant => Some((definition.literal(0) as i64) << unused >> unused),
            Op::ConstantTrue => Some(-1),
            Op::ConstantFalse | Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    /// The storage class and pointee of a pointer type.
    pub(super) fn pointer(&self, type_id: Id) -> Option<(StorageClass, Id)> {
        let definition = self
            .global(type_id)
            .filter(|each| each.op() == Op::TypePointer)?;
        match definition.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(pointee)] => Some((class, pointee)),
            _ => None,
        }
    }

    /// The name of the set that an extended instruction belongs to.
    pub(super) fn extended_set(&self, instruction: &Instruction) -> Option<&str> {
        matches!(
            instruction.op(),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
        )
        .then(|| {
            self.global(instruction.id(0))
                .map_or("", |import| import.text(0))
        })
    }

    /// The instruction only describes the source.
    pub(super) fn is_debug(&self, instruction: &Instruction) -> bool {
        matches!(instruction.op(), Op::Line | Op::NoLine | Op::Nop)
            || self
                .extended_set(instruction)
                .is_some_and(|set| set.contains("DebugInfo"))
    }

    /// The struct of a buffer variable, or of an array of them.
    pub(super) fn block_type(&self, variable: &Instruction) -> Id {
        let pointee = self
            .pointer(variable.type_id())
            .map_or(0, |(_, pointee)| pointee);
        let array = self
            .global(pointee)
            .filter(|each| matches!(each.op(), Op::TypeArray | Op::TypeRuntimeArray));
        array.map_or(pointee, |array| array.id(0))
    }

    /// The variable, or some member of it, may change with no store that the shader shows.
    pub(super) fn is_volatile(&self, variable: &Instruction) -> bool {
        let built_in = self.decoration(variable.result(), None, Decoration::BuiltIn);
        built_in == Some(rspirv::spirv::BuiltIn::HelperInvocation as u64)
            || [variable.result(), self.block_type(variable)]
                .iter()
                .any(|&id| self.has(id, Decoration::Volatile))
    }

    /// Nothing can write the global variable while the shader runs.
    pub(super) fn is_read_only(&self, variable: &Instruction) -> bool {
        let read_only = match self.pointer(variable.type_id()) {
            Some((
                StorageClass::Input | StorageClass::PushConstant | StorageClass::UniformConstant,
                _,
            )) => true,
            Some((StorageClass::Uniform, _)) => {
                self.has(self.block_type(variable), Decoration::Block)
            }
            _ => false,
        };
        read_only && !self.is_volatile(variable) && !self.is_aliased(variable.result())
    }
}

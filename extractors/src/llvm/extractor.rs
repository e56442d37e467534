//! The walk over one function, and what is remembered between functions.

use std::path::Path;
use std::rc::Rc;

use loopfacts_facts::{Block, FactsBuilder, Function, FunctionFacts, Symbol, Tag, Value};
use loopfacts_llvm_api::{self as llvm, Ir, MetadataKind, Node, Opcode, Position, Scope};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{Attributes, Callee};
use super::numbering::Shape;
use super::type_tag::TypeTag;
use super::types::Types;
use super::{Numbering, Stage};

/// Extracts the functions of one module. What is slow to learn about a type, attribute, callee or
/// metadata node is learnt once.
pub struct Extractor<'a, 'm> {
    pub(super) ir: &'a Ir<'m>,
    pub(super) kinds: Kinds<'m>,
    pub(super) types: Types<'m>,
    pub(super) attributes: FxHashMap<llvm::Attribute<'m>, Attributes>,
    pub(super) callees: FxHashMap<llvm::Function<'m>, Rc<Callee>>,
    pub(super) type_tags: FxHashMap<Node<'m>, Option<Rc<TypeTag<'m>>>>,
    pub(super) node_lists: FxHashMap<Node<'m>, Rc<[Node<'m>]>>,
    pub(super) domains: FxHashMap<Node<'m>, Option<Node<'m>>>,
    pub(super) unnamed_globals: Option<FxHashMap<llvm::Value<'m>, usize>>,
}

pub(super) struct Kinds<'m> {
    pub access_group: MetadataKind<'m>,
    pub alias_scope: MetadataKind<'m>,
    pub dereferenceable: MetadataKind<'m>,
    pub invariant_load: MetadataKind<'m>,
    pub loop_id: MetadataKind<'m>,
    pub noalias: MetadataKind<'m>,
    pub nonnull: MetadataKind<'m>,
    pub noundef: MetadataKind<'m>,
    pub profile: MetadataKind<'m>,
    pub range: MetadataKind<'m>,
    pub tbaa: MetadataKind<'m>,
}

impl<'a, 'm> Extractor<'a, 'm> {
    pub fn new(ir: &'a Ir<'m>) -> Self {
        let kinds = Kinds {
            access_group: ir.metadata_kind("llvm.access.group"),
            alias_scope: ir.metadata_kind("alias.scope"),
            dereferenceable: ir.metadata_kind("dereferenceable"),
            invariant_load: ir.metadata_kind("invariant.load"),
            loop_id: ir.metadata_kind("llvm.loop"),
            noalias: ir.metadata_kind("noalias"),
            nonnull: ir.metadata_kind("nonnull"),
            noundef: ir.metadata_kind("noundef"),
            profile: ir.metadata_kind("prof"),
            range: ir.metadata_kind("range"),
            tbaa: ir.metadata_kind("tbaa"),
        };
        Self {
            ir,
            kinds,
            types: Types::new(&ir.data_layout()),
            attributes: FxHashMap::default(),
            callees: FxHashMap::default(),
            type_tags: FxHashMap::default(),
            node_lists: FxHashMap::default(),
            domains: FxHashMap::default(),
            unnamed_globals: None,
        }
    }

    /// The facts of a defined function that has reached `stage`.
    pub fn facts(&mut self, function: llvm::Function<'m>, stage: Stage) -> FunctionFacts {
        let shape = Shape::of(function);
        let mut facts = self.walk(function, &shape).facts;
        facts.function_stage(Function::THIS, stage.name());
        facts.finish()
    }

    /// The same facts but for the stage, with what their ids stand for.
    pub fn numbered(&mut self, function: llvm::Function<'m>) -> (FunctionFacts, Numbering<'m>) {
        let shape = Shape::of(function);
        let Walk { facts, ids, .. } = self.walk(function, &shape);
        (facts.finish(), Numbering::new(&shape, ids))
    }

    fn walk<'w>(
        &'w mut self,
        function: llvm::Function<'m>,
        shape: &'w Shape<'m>,
    ) -> Walk<'w, 'a, 'm> {
        let mut walk = Walk {
            module: self,
            shape,
            facts: FactsBuilder::default(),
            next_id: shape.structure.next_id(),
            ids: FxHashMap::default(),
            undescribed: Vec::new(),
            tags: FxHashMap::default(),
            described_type_tags: FxHashMap::default(),
            named_types: FxHashSet::default(),
            files: SourceFiles::default(),
        };
        walk.function(function);
        walk
    }
}

impl<'m> Extractor<'_, 'm> {
    pub(super) fn summary(&mut self, attributes: Vec<llvm::Attribute<'m>>) -> Attributes {
        attributes
            .into_iter()
            .fold(Attributes::default(), |summary, attribute| {
                let parse = || Attributes::parse(&self.ir.attribute_text(attribute));
                summary.and(*self.attributes.entry(attribute).or_insert_with(parse))
            })
    }
}

/// The state of one function's extraction. Each kind of fact has its methods in a file of its own.
pub(super) struct Walk<'w, 'a, 'm> {
    pub module: &'w mut Extractor<'a, 'm>,
    pub shape: &'w Shape<'m>,
    pub facts: FactsBuilder,
    next_id: u32,
    pub ids: FxHashMap<llvm::Value<'m>, Value>,
    /// Constants that have an id but no facts yet. A queue, since they nest to any depth.
    undescribed: Vec<(Value, llvm::Value<'m>)>,
    tags: FxHashMap<Node<'m>, Tag>,
    pub described_type_tags: FxHashMap<Node<'m>, Option<Tag>>,
    pub named_types: FxHashSet<Tag>,
    pub files: SourceFiles<'m>,
}

impl<'m> Walk<'_, '_, 'm> {
    /// Constants and globals are numbered when first mentioned.
    pub fn id(&mut self, value: llvm::Value<'m>) -> Value {
        *self.ids.entry(value).or_insert_with(|| {
            let id = Value(self.next_id);
            self.next_id += 1;
            self.undescribed.push((id, value));
            id
        })
    }

    pub fn tag(&mut self, node: Node<'m>) -> Tag {
        *self.tags.entry(node).or_insert_with(|| {
            self.next_id += 1;
            Tag(self.next_id - 1)
        })
    }

    fn function(&mut self, function: llvm::Function<'m>) {
        let shape = self.shape;
        let address_taken = |node: u32| shape.blocks[node as usize].is_address_taken();
        shape.structure.emit(&mut self.facts, address_taken);
        let attributes = self.module.summary(function.attributes(Position::Function));
        for property in attributes.function_properties() {
            self.facts.function_property(Function::THIS, property);
        }
        for property in target_properties(&self.module.ir.target()) {
            self.facts.function_property(Function::THIS, property);
        }
        self.function_source(function);

        let instructions: Vec<_> = (shape.reachable())
            .flat_map(|(id, block)| block.instructions().map(move |each| (id, each)))
            .collect();
        self.ids.reserve(2 * instructions.len());
        for value in function
            .parameters()
            .chain(instructions.iter().map(|(_, each)| each.value()))
        {
            self.ids.insert(value, Value(self.next_id));
            self.next_id += 1;
        }
        for (position, parameter) in (0..).zip(function.parameters()) {
            let id = self.id(parameter);
            self.facts.argument(id, Function::THIS, position.into());
            let class = self.value_type(id, parameter);
            let attributes = self
                .module
                .summary(function.attributes(Position::Parameter(position)));
            self.value_attributes(id, class, attributes);
        }
        for &(block, instruction) in &instructions {
            self.instruction(block, instruction);
        }
        while let Some((id, constant)) = self.undescribed.pop() {
            self.constant(id, constant);
        }
        self.loops();
        self.names(function);
        self.variable_names(instructions.iter().map(|&(_, instruction)| instruction));
    }

    fn instruction(&mut self, block: Block, instruction: llvm::Instruction<'m>) {
        let (value, opcode) = (instruction.value(), instruction.opcode());
        let id = self.id(value);
        self.facts.instruction(id, block, opcode.name());
        let class = self.value_type(id, value);
        self.source(id.into(), instruction.location());
        match opcode {
            Opcode::Phi => self.phi(id, instruction),
            Opcode::Br | Opcode::Switch => self.operands(id, instruction.condition()),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.call(id, class, instruction),
            _ => self.operands(id, value.operands()),
        }
        self.operation(id, class, opcode, value);
        self.memory(id, class, opcode, instruction);
        if instruction.is_terminator() {
            self.terminator(block, id, instruction);
        }
    }
}

fn target_properties(target: &str) -> impl Iterator<Item = &'static str> {
    // Other processors may tag memory, or have no pages, whatever the program was compiled with.
    let is_x86 = ["x86_64", "i386", "i586", "i686"].map(|each| target.starts_with(each));
    let systems = ["-linux", "bsd", "-apple-", "-windows"].map(|each| target.contains(each));
    let is_paged = is_x86.contains(&true) && systems.contains(&true);
    [(is_paged, "paged-memory"), (is_x86[0], "x86-64")]
        .into_iter()
        .filter_map(|(holds, property)| holds.then_some(property))
}

/// The files that a function's positions have named so far.
#[derive(Default)]
pub(super) struct SourceFiles<'m> {
    /// That of the function's own file.
    pub folder: Option<&'m Path>,
    pub by_scope: FxHashMap<Scope<'m>, Option<Symbol>>,
    pub by_name: FxHashMap<String, Symbol>,
}

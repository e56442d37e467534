//! Infers the types of one rule.
//!
//! Every value has a slot. Slots that must share a primitive type are unified. Declared types
//! flow from positive atoms, functor results and casts, and narrow through equalities; a literal
//! or the result of arithmetic has none, and fits any type of its kind.

use super::types::{Type, Types, UNTYPED_RECORD};
use crate::Kind;
use crate::error::Fault;
use crate::source::{Source, Span};

pub(super) type Slot = usize;

/// A set of [`Kind`]s.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kinds {
    /// One for each primitive, and one for records.
    bits: u8,
    /// The only record kind among them, once that is known.
    record: Option<Kind>,
}

impl Kinds {
    pub const INTEGER: Kinds = Kinds::of(0b00011);
    pub const NUMERIC: Kinds = Kinds::of(0b00111);
    pub const PRIMITIVE: Kinds = Kinds::of(0b01111);
    pub const RECORD: Kinds = Kinds::of(0b10000);
    pub const ANY: Kinds = Kinds::of(0b11111);

    const fn of(bits: u8) -> Self {
        Self { bits, record: None }
    }

    pub fn only(kind: Kind) -> Self {
        match kind {
            Kind::Record(_) => Self {
                record: Some(kind),
                ..Self::RECORD
            },
            _ => Self::of(1 << kind.type_index()),
        }
    }

    fn first(self) -> Kind {
        let primitive = Kind::PRIMITIVE.get(self.bits.trailing_zeros() as usize);
        (primitive.copied().or(self.record)).unwrap_or(UNTYPED_RECORD)
    }

    fn meet(self, other: Self) -> Option<Self> {
        let (bits, record) = (self.bits & other.bits, self.record.or(other.record));
        (bits != 0 && other.record.is_none_or(|it| Some(it) == record))
            .then_some(Self { bits, record })
    }

    fn describe(self) -> &'static str {
        match self {
            Kinds::INTEGER => "an integer",
            Kinds::NUMERIC => "a number",
            Kinds::PRIMITIVE => "a number or symbol",
            _ => ["a number", "an unsigned", "a float", "a symbol", "a record"]
                [self.bits.trailing_zeros() as usize],
        }
    }
}

/// A value as it is written at one place.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub slot: Slot,
    pub span: Span,
}

/// How a value relates to the declared type of its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The place supplies the value, and so narrows its type.
    Source,
    /// The place receives the value, and must admit its whole type.
    Sink,
    /// The place is searched for the value, and must admit some of its type.
    Probe,
}

struct State {
    parent: Slot,
    kinds: Kinds,
    declared: Option<Type>,
}

pub(super) struct Inference<'a> {
    sources: &'a [Source],
    slots: Vec<State>,
    equalities: Vec<(Use, Use)>,
    inequalities: Vec<(Use, Use)>,
    demands: Vec<(Use, Type, Role)>,
    pub faults: Vec<Fault>,
}

impl<'a> Inference<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        Self {
            sources,
            slots: Vec::with_capacity(32),
            equalities: Vec::new(),
            inequalities: Vec::new(),
            demands: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn slot(&mut self, kinds: Kinds) -> Slot {
        self.slots.push(State {
            parent: self.slots.len(),
            kinds,
            declared: None,
        });
        self.slots.len() - 1
    }

    fn root(&self, mut slot: Slot) -> Slot {
        while self.slots[slot].parent != slot {
            slot = self.slots[slot].parent;
        }
        slot
    }

    /// Where several kinds would do, the first of them.
    pub fn kind(&self, slot: Slot) -> Kind {
        self.slots[self.root(slot)].kinds.first()
    }

    pub fn are_unified(&self, left: Use, right: Use) -> bool {
        self.root(left.slot) == self.root(right.slot)
    }

    pub fn has_type(&self, value: Use) -> bool {
        self.slots[value.slot].declared.is_some()
    }

    pub fn type_of(&self, slot: Slot) -> Type {
        self.slots[slot]
            .declared
            .unwrap_or(self.kind(slot).type_index())
    }

    pub fn restrict(&mut self, value: Use, kinds: Kinds) -> bool {
        let root = self.root(value.slot);
        let found = self.slots[root].kinds;
        let Some(both) = found.meet(kinds) else {
            let text = value.span.text(self.sources);
            let message = format!(
                "`{text}` is {}, but {} is needed here",
                found.describe(),
                if found.bits == kinds.bits {
                    "one of another type"
                } else {
                    kinds.describe()
                }
            );
            self.faults.push(Fault::new(value.span, message));
            return false;
        };
        self.slots[root].kinds = both;
        true
    }

    /// Gives `value` the kind of `other`.
    pub fn unify(&mut self, other: Slot, value: Use) -> bool {
        let (kept, merged) = (self.root(other), self.root(value.slot));
        let agree = self.restrict(value, self.slots[kept].kinds);
        if agree {
            self.slots[kept].kinds = self.slots[merged].kinds;
            self.slots[merged].parent = kept;
        }
        agree
    }

    pub fn equate(&mut self, left: Use, right: Use) {
        if self.unify(left.slot, right) {
            self.equalities.push((left, right));
        }
    }

    pub fn distinguish(&mut self, left: Use, right: Use) {
        if self.unify(left.slot, right) {
            self.inequalities.push((left, right));
        }
    }

    pub fn place(&mut self, types: &mut Types, value: Use, declared: Option<Type>, role: Role) {
        let Some(declared) = declared else { return };
        if !self.restrict(value, Kinds::only(types.kind(declared))) {
            return;
        }
        if role != Role::Source {
            return self.demands.push((value, declared, role));
        }
        let found = self.slots[value.slot].declared.unwrap_or(declared);
        match types.meet(found, declared) {
            Some(both) => self.slots[value.slot].declared = Some(both),
            None => self
                .faults
                .push(self.mismatch(types, value, found, declared)),
        }
    }

    fn mismatch(&self, types: &Types, value: Use, found: Type, needed: Type) -> Fault {
        let (text, found, needed) = (
            value.span.text(self.sources),
            types.name(found),
            types.name(needed),
        );
        Fault::new(
            value.span,
            format!("`{text}` has type {found}, but {needed} is needed here"),
        )
        .help(format!("if that is meant, write `as({text}, {needed})`"))
    }

    /// Checks what could not be checked before the whole rule was seen.
    pub fn finish(&mut self, types: &mut Types) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(left, right) in &self.equalities {
                let both = match (
                    self.slots[left.slot].declared,
                    self.slots[right.slot].declared,
                ) {
                    (Some(left), Some(right)) => types.meet(left, right),
                    (left, right) => left.or(right),
                };
                for slot in [left.slot, right.slot]
                    .into_iter()
                    .filter(|_| both.is_some())
                {
                    let old = std::mem::replace(&mut self.slots[slot].declared, both);
                    // Two names for one type are no progress.
                    changed |= old
                        .zip(both)
                        .is_none_or(|(old, new)| !types.is_within(old, new));
                }
            }
        }
        let pairs = self.equalities.iter().chain(&self.inequalities);
        let compared = pairs.filter_map(|&(left, right)| {
            Some((right, self.slots[left.slot].declared?, Role::Probe))
        });
        for (value, needed, role) in compared.chain(self.demands.iter().copied()) {
            let Some(found) = self.slots[value.slot].declared else {
                continue;
            };
            let fits = if role == Role::Sink {
                types.is_within(found, needed)
            } else {
                types.meet(found, needed).is_some()
            };
            if !fits {
                let fault = self.mismatch(types, value, found, needed);
                self.faults.push(fault);
            }
        }
    }
}

//! Infers the types of one rule.
//!
//! Every value has a slot. Slots that must share a primitive type are unified. Declared types
//! flow from positive atoms, functor results and casts, and narrow through equalities; a literal
//! or the result of arithmetic has none, and fits any type of its kind.

use super::types::{Type, Types};
use crate::Kind;
use crate::error::Fault;
use crate::source::{Source, Span};

pub(super) type Slot = usize;

/// A set of [`Kind`]s.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const INTEGER: Kinds = Kinds(0b0011);
    pub const NUMERIC: Kinds = Kinds(0b0111);
    pub const ANY: Kinds = Kinds(0b1111);

    pub fn only(kind: Kind) -> Self {
        Kinds(1 << kind as u8)
    }

    fn members(self) -> impl Iterator<Item = Kind> {
        Kind::ALL
            .into_iter()
            .filter(move |&kind| self.0 & Kinds::only(kind).0 != 0)
    }

    fn describe(self) -> &'static str {
        match self {
            Kinds::INTEGER => "an integer",
            Kinds::NUMERIC => "a number",
            _ => {
                ["a number", "an unsigned", "a float", "a symbol"][self.0.trailing_zeros() as usize]
            }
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
        self.slots[self.root(slot)]
            .kinds
            .members()
            .next()
            .unwrap_or(Kind::Number)
    }

    pub fn type_of(&self, slot: Slot) -> Type {
        self.slots[slot].declared.unwrap_or(self.kind(slot) as Type)
    }

    pub fn restrict(&mut self, value: Use, kinds: Kinds) -> bool {
        let root = self.root(value.slot);
        let found = self.slots[root].kinds;
        if found.0 & kinds.0 == 0 {
            let text = value.span.text(self.sources);
            let message = format!(
                "`{text}` is {}, but {} is needed here",
                found.describe(),
                kinds.describe()
            );
            self.faults.push(Fault::new(value.span, message));
            return false;
        }
        self.slots[root].kinds = Kinds(found.0 & kinds.0);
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

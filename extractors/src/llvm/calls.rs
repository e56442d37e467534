//! Facts about calls, including what the callee declares.

use std::rc::Rc;

use loopfacts_facts::Value;
use loopfacts_llvm_api::{self as llvm, Instruction, Position, ValueKind};

use super::Extractor;
use super::attributes::{Callee, Effects};
use super::extractor::Walk;
use super::types::Class;

impl<'m> Extractor<'_, 'm> {
    fn callee(&mut self, function: llvm::Function<'m>) -> Rc<Callee> {
        if let Some(callee) = self.callees.get(&function) {
            return callee.clone();
        }
        let positions = (0..function.parameters().count() as u32).map(Position::Parameter);
        let name = self.global_name(function.value());
        let callee = Rc::new(Callee {
            is_square_root: matches!(&*name, "sqrt" | "sqrtf") && !function.is_internal(),
            name,
            intrinsic: function.intrinsic_name(),
            function: self.summary(function.attributes(Position::Function)),
            result: self.summary(function.attributes(Position::Result)),
            parameters: positions
                .map(|at| self.summary(function.attributes(at)))
                .collect(),
        });
        self.callees.insert(function, callee.clone());
        callee
    }
}

/// What operand bundles add to the effects that the callee declares.
fn bundle_effects(tags: &[String], intrinsic: Option<&str>) -> Effects {
    let of_tag = |tag: &String| match tag.as_str() {
        _ if intrinsic == Some("assume") => 0,
        "ptrauth" | "kcfi" | "convergencectrl" => 0,
        "deopt" | "funclet" => Effects::READS.0,
        _ => Effects::ALL.0,
    };
    Effects(tags.iter().map(of_tag).fold(0, |all, one| all | one))
}

impl<'m> Walk<'_, '_, 'm> {
    pub fn call(&mut self, id: Value, class: Class, call: Instruction<'m>) {
        let Some(target) = call.callee() else { return };
        let known = call
            .called_function()
            .map(|function| self.module.callee(function));
        let kind = self.call_kind(id, known.as_deref(), target);
        self.facts.call(id, kind);
        // The callee is the last operand.
        let count = call.value().operands().count() - usize::from(kind != "indirect");
        self.operands(id, call.value().operands().take(count));

        let unknown = Callee::default();
        let callee = known.as_deref().unwrap_or(&unknown);
        let bundles: Vec<String> = call.bundle_tags().collect();
        let added = bundle_effects(&bundles, callee.intrinsic.as_deref());
        let mut declared = callee.function;
        declared.effects.0 |= added.0;
        let mut attributes = self
            .module
            .summary(call.attributes(Position::Function))
            .and(declared);
        attributes.effects.0 |= self.call_arguments(id, call, callee, added).0;
        for (memory, mode) in attributes.effects.rows() {
            self.facts.call_effect(id, memory, mode);
        }
        let others = [
            call.is_must_tail().then_some("must-tail"),
            target
                .is_assembly_with_side_effects()
                .then_some("side-effect"),
            (callee.is_square_root && call.argument_count() == 1).then_some("square-root"),
            (target.as_function().and_then(|it| it.blocks().next()))
                .is_some_and(|entry| Some(&entry) == self.shape.blocks.first())
                .then_some("recursive"),
            (!bundles.is_empty()).then_some("bundles"),
        ];
        for property in attributes
            .call_properties()
            .chain(others.into_iter().flatten())
        {
            self.facts.call_property(id, property);
        }
        if class != Class::Void {
            let result = self
                .module
                .summary(call.attributes(Position::Result))
                .and(callee.result);
            let result = result.and(self.result_metadata(class, call));
            self.value_attributes(id, class, result);
        }
        if let Some(name) = &callee.intrinsic {
            self.intrinsic(id, name, call);
        }
    }

    fn call_kind(
        &mut self,
        id: Value,
        known: Option<&Callee>,
        target: llvm::Value<'m>,
    ) -> &'static str {
        if let Some(callee) = known {
            self.facts.callee_name(id, callee.name.as_str());
            return if callee.intrinsic.is_some() {
                "intrinsic"
            } else {
                "direct"
            };
        }
        match target.kind() {
            ValueKind::InlineAssembly => return "assembly",
            // An alias, or a function called with another type: its declaration does not apply.
            ValueKind::Function | ValueKind::OtherGlobal => {
                self.facts
                    .callee_name(id, self.module.global_name(target).as_str());
            }
            _ => {}
        }
        "indirect"
    }

    /// Returns the effects of passing the arguments.
    fn call_arguments(
        &mut self,
        id: Value,
        call: Instruction<'m>,
        callee: &Callee,
        bundles: Effects,
    ) -> Effects {
        let mut effects = Effects(0);
        for (position, argument) in (0..call.argument_count()).zip(call.value().operands()) {
            if !matches!(self.class(argument), Class::Pointer { .. }) {
                continue;
            }
            let mut attributes = self
                .module
                .summary(call.attributes(Position::Parameter(position)));
            // A bundle can touch what the callee's own declaration says it leaves alone.
            if let (Some(&declared), Effects(0)) =
                (callee.parameters.get(position as usize), bundles)
            {
                attributes = attributes.and(declared);
            }
            if attributes
                .value_properties()
                .any(|property| property == "byval")
            {
                // The caller makes the copy, whatever the callee then does with it.
                effects = Effects::READS_ARGUMENTS;
            }
            let copied = |property| property == "no-read" && effects == Effects::READS_ARGUMENTS;
            for property in attributes
                .argument_properties()
                .filter(|&property| !copied(property))
            {
                self.facts
                    .call_argument_property(id, position.into(), property);
            }
        }
        effects
    }

    fn intrinsic(&mut self, id: Value, name: &str, call: Instruction<'m>) {
        self.facts.intrinsic(id, name);
        match name {
            "smin" | "smax" | "umin" | "umax" | "usub.sat" => {
                if let Some([left, right]) = self.scalar_operands(call.value()) {
                    self.facts.arithmetic(id, name, left, right);
                }
            }
            "memcpy" | "memcpy.inline" | "memmove" => self.memory_intrinsic(id, call, true),
            "memset" | "memset.inline" => self.memory_intrinsic(id, call, false),
            "experimental.noalias.scope.decl" => self.scope_declaration(id, call),
            _ => {}
        }
    }
}

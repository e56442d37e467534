//! Builds vector and floating-point instructions, with no flags.

use crate::builder::UNNAMED;
use crate::library::api;
use crate::{Builder, Function, Instruction, Opcode, Type, TypeKind, Value};

impl<'m> Builder<'_, 'm> {
    fn vector(&self, element: Type<'m>, lanes: u32) -> Type<'m> {
        use TypeKind::{Float, Integer, Pointer};
        assert!(lanes > 0 && matches!(element.kind(), Integer { .. } | Float | Pointer { .. }));
        Type::new(unsafe { (api().LLVMVectorType)(element.raw, lanes) })
    }

    /// A vector with the scalar in each lane.
    pub fn splat(&self, scalar: Value<'m>, lanes: u32) -> Value<'m> {
        let empty = self.ir.poison(self.vector(scalar.ty(), lanes));
        let (first, mask) = (self.ir.integer(32, 0), self.ir.integer_type(32));
        Value::new(unsafe {
            let insert = api().LLVMBuildInsertElement;
            let one = insert(self.at(), empty.raw, scalar.raw, first.raw, UNNAMED);
            let mask = (api().LLVMConstNull)(self.vector(mask, lanes).raw);
            (api().LLVMBuildShuffleVector)(self.at(), one, empty.raw, mask, UNNAMED)
        })
    }

    /// Loads adjacent elements, and freezes them. With `past_the_end` some may lie outside the
    /// object: the load is volatile, and the optimiser cannot see where it points.
    pub fn load_lanes(
        &self,
        (element, lanes): (Type<'m>, u32),
        mut pointer: Value<'m>,
        past_the_end: bool,
    ) -> Value<'m> {
        if past_the_end {
            pointer = self.assembly(pointer.ty(), "=r,0", Some(pointer), false);
        }
        let load = self.load(self.vector(element, lanes), pointer, 1);
        unsafe { (api().LLVMSetVolatile)(load.raw, past_the_end.into()) };
        self.freeze(load.value())
    }

    /// What a scalar operation that cannot trap gives for vectors of its operands.
    pub fn in_lanes(
        &self,
        scalar: Instruction<'m>,
        operands: &[Value<'m>],
        lanes: u32,
    ) -> Option<Value<'m>> {
        use Opcode::*;
        let (api, at, opcode) = (api(), self.at(), scalar.opcode());
        let mut pairs = operands.iter().zip(scalar.value().operands());
        assert!(pairs.all(|(wide, own)| wide.ty() == self.vector(own.ty(), lanes)));
        let ty = self.vector(scalar.value().ty(), lanes);
        let intrinsic = scalar.called_function().and_then(Function::intrinsic_name);
        let call = |name: &str, arguments: &[Value<'m>]| unsafe {
            (self.call_intrinsic(&format!("llvm.{name}"), &[ty], arguments)).raw
        };
        Some(Value::new(unsafe {
            match (opcode, intrinsic.as_deref(), operands) {
                (Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor, _, [left, right])
                | (FAdd | FSub | FMul, _, [left, right]) => {
                    (api.LLVMBuildBinOp)(at, opcode as i32, left.raw, right.raw, UNNAMED)
                }
                (Trunc | ZExt | SExt | SiToFp | UiToFp | FpExt | BitCast, _, [source]) => {
                    (api.LLVMBuildCast)(at, opcode as i32, source.raw, ty.raw, UNNAMED)
                }
                (ICmp, _, [left, right]) => {
                    let predicate = scalar.predicate()? as i32;
                    (api.LLVMBuildICmp)(at, predicate, left.raw, right.raw, UNNAMED)
                }
                (FCmp, _, [left, right]) => {
                    let predicate = (api.LLVMGetFCmpPredicate)(scalar.raw);
                    (api.LLVMBuildFCmp)(at, predicate, left.raw, right.raw, UNNAMED)
                }
                (Select, _, [test, yes, no]) => {
                    (api.LLVMBuildSelect)(at, test.raw, yes.raw, no.raw, UNNAMED)
                }
                (Call, Some(name @ ("smin" | "smax" | "umin" | "umax")), [_, _])
                | (Call, Some(name @ "fabs"), [_]) => call(name, operands),
                (Call, Some("abs"), &[source, _]) => call("abs", &[source, self.ir.integer(1, 0)]),
                _ => return None,
            }
        }))
    }

    /// One bit for each lane of the vector: whether it equals the integer.
    pub fn lanes_equal(&self, vector: Value<'m>, integer: Value<'m>, lanes: u32) -> Value<'m> {
        const EQUAL: i32 = crate::Predicate::Eq as i32;
        let (wanted, bits) = (self.splat(integer, lanes), self.ir.integer_type(lanes));
        assert!(vector.ty() == wanted.ty() && integer.ty().integer_bits().is_some());
        Value::new(unsafe {
            let equal = (api().LLVMBuildICmp)(self.at(), EQUAL, vector.raw, wanted.raw, UNNAMED);
            let equal = self.freeze(Value::new(equal));
            let cast = Opcode::BitCast as i32;
            (api().LLVMBuildCast)(self.at(), cast, equal.raw, bits.raw, UNNAMED)
        })
    }

    pub fn float(&self, ty: Type<'m>, value: f64) -> Value<'m> {
        assert_eq!(ty.kind(), TypeKind::Float);
        Value::new(unsafe { (api().LLVMConstReal)(ty.raw, value) })
    }

    pub fn float_product(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty() && left.ty().kind() == TypeKind::Float);
        let build = api().LLVMBuildBinOp;
        Value::new(unsafe { build(self.at(), Opcode::FMul as i32, left.raw, right.raw, UNNAMED) })
    }

    /// The square root, which leaves `errno` alone, and whether the operand is below zero.
    pub fn square_root(&self, operand: Value<'m>) -> [Value<'m>; 2] {
        const ORDERED_LESS: i32 = 4;
        let zero = self.float(operand.ty(), 0.0);
        unsafe {
            let compare = api().LLVMBuildFCmp;
            let negative = compare(self.at(), ORDERED_LESS, operand.raw, zero.raw, UNNAMED);
            let root = self.call_intrinsic("llvm.sqrt", &[operand.ty()], &[operand]);
            [root, Value::new(negative)]
        }
    }
}

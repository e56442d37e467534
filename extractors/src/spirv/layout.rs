//! Sizes and offsets in bytes: those that the module declares, and otherwise packed ones.

use super::{Id, Module, Operands};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

/// A matrix has no size here, since its layout belongs to the struct that holds it.
#[derive(Default)]
pub(super) struct Layout {
    sizes: FxHashMap<Id, i64>,
    strides: FxHashMap<Id, i64>,
    /// By struct and member.
    offsets: FxHashMap<(Id, i64), i64>,
}

/// A constant offset, and indexes with their scales.
pub(super) type Offset = (i64, Vec<(Id, i64)>);

impl Layout {
    pub fn new(module: &Module) -> Self {
        let mut layout = Self::default();
        for (each, _) in &module.globals {
            let size = layout.measure(module, each);
            layout.sizes.extend(size.map(|size| (each.result(), size)));
        }
        layout
    }

    pub fn size(&self, type_id: Id) -> Option<i64> {
        self.sizes.get(&type_id).copied()
    }

    fn measure(&mut self, module: &Module, each: &Instruction) -> Option<i64> {
        let id = each.result();
        match each.op() {
            Op::TypeBool => Some(4),
            Op::TypeInt | Op::TypeFloat => Some(each.literal(0).div_ceil(8) as i64),
            Op::TypePointer | Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => Some(8),
            Op::TypeVector | Op::TypeArray | Op::TypeRuntimeArray => {
                let declared = module.decoration(id, None, Decoration::ArrayStride);
                // Two elements of an array of descriptors may be one buffer.
                let packed = self.size(each.id(0)).filter(|_| {
                    ![Decoration::Block, Decoration::BufferBlock]
                        .iter()
                        .any(|&kind| module.has(each.id(0), kind))
                });
                let stride = declared.map(|stride| stride as i64).or(packed)?;
                self.strides.insert(id, stride);
                let length = if each.op() == Op::TypeVector {
                    each.literal(1) as i64
                } else {
                    module.integer(each.id(1))?
                };
                stride.checked_mul(length).filter(|&size| size > 0)
            }
            Op::TypeStruct => {
                let mut end = Some(0);
                for (member, type_id) in (0..).zip(each.ids()) {
                    let declared = module.decoration(id, Some(member as u64), Decoration::Offset);
                    let offset = declared.map(|offset| offset as i64).or(end);
                    self.offsets
                        .extend(offset.map(|offset| ((id, member), offset)));
                    let own_end = offset.and_then(|offset| offset.checked_add(self.size(type_id)?));
                    end = end.zip(own_end).map(|(end, own)| end.max(own));
                }
                end
            }
            _ => None,
        }
    }

    /// Where the indexes of an access chain lead, from the start of a value of that type.
    pub fn offset(
        &self,
        module: &Module,
        mut type_id: Id,
        indexes: impl Iterator<Item = Id>,
    ) -> Option<Offset> {
        let (mut offset, mut terms) = (0i64, Vec::new());
        for index in indexes {
            let (outer, constant) = (module.global(type_id)?, module.integer(index));
            if outer.op() == Op::TypeStruct {
                offset = offset.checked_add(*self.offsets.get(&(type_id, constant?))?)?;
                type_id = outer.id(constant? as usize);
                continue;
            }
            let stride = *self.strides.get(&type_id)?;
            match constant {
                Some(constant) => offset = offset.checked_add(constant.checked_mul(stride)?)?,
                None => terms.push((index, stride)),
            }
            type_id = outer.id(0);
        }
        Some((offset, terms))
    }
}

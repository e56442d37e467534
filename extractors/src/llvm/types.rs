//! What the facts say about a type.

use loopfacts_llvm_api::{Ir, Type, TypeKind};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Void,
    Integer {
        bits: u32,
    },
    Pointer {
        format: PointerFormat,
        address_space: u32,
    },
    Other(&'static str),
    /// Blocks and metadata, which are operands to LLVM but not to us.
    NotData,
}

impl Class {
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Pointer { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PointerFormat {
    pub offset_bits: u32,
    /// Whether the pointer is a stable address of that width and nothing more.
    pub integral: bool,
}

/// In bytes.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub stored: i64,
    pub allocated: i64,
}

pub(super) struct Types<'m> {
    pointers: FxHashMap<u32, PointerFormat>,
    non_integral: Vec<u32>,
    classes: FxHashMap<Type<'m>, Class>,
    sizes: FxHashMap<Type<'m>, Option<Size>>,
    field_offsets: FxHashMap<(Type<'m>, u32), Option<u64>>,
}

impl<'m> Types<'m> {
    /// The C API gives neither offset widths nor non-integral spaces, so they are read from text.
    pub fn new(data_layout: &str) -> Self {
        let mut pointers = FxHashMap::default();
        pointers.insert(
            0,
            PointerFormat {
                offset_bits: 64,
                integral: true,
            },
        );
        let mut non_integral = Vec::new();
        for specification in data_layout.split('-') {
            let mut fields = specification.split(':');
            let head = fields.next().unwrap_or_default();
            let numbers: Vec<u32> = fields.filter_map(|field| field.parse().ok()).collect();
            if head == "ni" {
                non_integral.extend(numbers);
            } else if let (Some(rest), Some(&size)) = (head.strip_prefix('p'), numbers.first()) {
                // `p[flags][space][(name)]:size:alignment[:preferred[:offset width]]`
                let rest = rest.split('(').next().unwrap_or_default();
                let space = rest.trim_start_matches(char::is_alphabetic);
                let offset_bits = numbers.get(3).copied().unwrap_or(size);
                let integral = offset_bits == size && space.len() == rest.len();
                pointers.insert(
                    space.parse().unwrap_or(0),
                    PointerFormat {
                        offset_bits,
                        integral,
                    },
                );
            }
        }
        let (classes, sizes, field_offsets) = Default::default();
        Self {
            pointers,
            non_integral,
            classes,
            sizes,
            field_offsets,
        }
    }

    pub fn class(&mut self, ty: Type<'m>) -> Class {
        *self.classes.entry(ty).or_insert_with(|| match ty.kind() {
            TypeKind::Void => Class::Void,
            TypeKind::Integer { bits } => Class::Integer { bits },
            TypeKind::Pointer { address_space } => {
                let mut format = *self
                    .pointers
                    .get(&address_space)
                    .unwrap_or(&self.pointers[&0]);
                format.integral &= !self.non_integral.contains(&address_space);
                Class::Pointer {
                    format,
                    address_space,
                }
            }
            TypeKind::Float => Class::Other("float"),
            TypeKind::Vector => Class::Other("vector"),
            TypeKind::ScalableVector => Class::Other("scalable"),
            TypeKind::Struct | TypeKind::Array => Class::Other("aggregate"),
            TypeKind::Token => Class::Other("token"),
            TypeKind::Other => Class::Other("other"),
            TypeKind::Label | TypeKind::Metadata => Class::NotData,
        })
    }

    pub fn size(&mut self, ir: &Ir<'m>, ty: Type<'m>) -> Option<Size> {
        *self.sizes.entry(ty).or_insert_with(|| {
            let stored = ir.store_size(ty)?.try_into().ok()?;
            Some(Size {
                stored,
                allocated: ir.allocation_size(ty)?.try_into().ok()?,
            })
        })
    }

    pub fn field_offset(&mut self, ir: &Ir<'m>, ty: Type<'m>, field: u32) -> Option<u64> {
        *self
            .field_offsets
            .entry((ty, field))
            .or_insert_with(|| ir.field_offset(ty, field))
    }
}

/// The low `bits` of `value`, read as signed.
pub(super) fn sign_extend(value: i64, bits: u32) -> i64 {
    let spare = 64 - bits.clamp(1, 64);
    value << spare >> spare
}

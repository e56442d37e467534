//! What a set of attributes declares.

use super::types::sign_extend;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Function,
    Call,
    Value,
    Argument,
}

/// The feature of 256-bit vectors, and the levels that rustc names without their features.
const WIDE_VECTORS: [&str; 3] = [
    "+avx",
    "\"target-cpu\"=\"x86-64-v3\"",
    "\"target-cpu\"=\"x86-64-v4\"",
];

/// Vectors are turned off, or the function cannot hand its work to another.
const FIXED_TARGET: [&str; 11] = [
    "-sse",
    "-sse2",
    "-avx",
    "-avx2",
    "+soft-float",
    "noimplicitfloat",
    "naked",
    "strictfp",
    "alwaysinline",
    "\"interrupt\"",
    "\"loopfacts.dispatches\"",
];

const SANITISERS: [&str; 6] = [
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_thread",
    "sanitize_type",
];

/// Each property of the schema, with the attributes that declare it.
const PROPERTIES: &[(Subject, &str, &[&str])] = &[
    (Subject::Function, "must-progress", &["mustprogress"]),
    (Subject::Function, "will-return", &["willreturn"]),
    (Subject::Function, "optimise-none", &["optnone"]),
    (Subject::Function, "optimise-size", &["optsize", "minsize"]),
    (Subject::Function, "skip-scops", &["\"polly.skip.fn\""]),
    (
        Subject::Function,
        "null-is-valid",
        &["null_pointer_is_valid"],
    ),
    (Subject::Function, "coroutine", &["presplitcoroutine"]),
    (Subject::Function, "wide-vectors", &WIDE_VECTORS),
    (Subject::Function, "fixed-target", &FIXED_TARGET),
    (Subject::Function, "sanitised", &SANITISERS),
    (Subject::Call, "no-unwind", &["nounwind"]),
    (Subject::Call, "will-return", &["willreturn"]),
    (Subject::Call, "no-return", &["noreturn"]),
    (Subject::Call, "speculatable", &["speculatable"]),
    (Subject::Call, "convergent", &["convergent"]),
    (Subject::Call, "no-duplicate", &["noduplicate"]),
    (Subject::Call, "returns-twice", &["returns_twice"]),
    (Subject::Call, "cold", &["cold"]),
    (Subject::Call, "no-free", &["nofree"]),
    (Subject::Call, "no-sync", &["nosync"]),
    (Subject::Value, "noalias", &["noalias"]),
    (Subject::Value, "byval", &["byval"]),
    (Subject::Value, "readonly", &["readonly", "readnone"]),
    (Subject::Value, "nonnull", &["nonnull"]),
    (Subject::Value, "noundef", &["noundef"]),
    (Subject::Value, "swifterror", &["swifterror"]),
    (
        Subject::Argument,
        "no-capture",
        &["nocapture", "captures(none)"],
    ),
    (Subject::Argument, "no-write", &["readonly", "readnone"]),
    (Subject::Argument, "no-read", &["writeonly", "readnone"]),
    (Subject::Argument, "returned", &["returned"]),
];

/// Whether each kind of memory may be read and written: bit `2 * kind` and the one after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Effects(pub u8);

impl Effects {
    pub const ALL: Self = Self(0b11_11_11);
    pub const READS: Self = Self(0b01_01_01);
    pub const READS_ARGUMENTS: Self = Self(0b01);
    const KINDS: [&str; 3] = ["argument", "inaccessible", "other"];

    /// From the inside of `memory(...)`: a default, then exceptions by location.
    fn parse(text: &str) -> Self {
        let modes = |name| {
            ["none", "read", "write"]
                .iter()
                .position(|&m| m == name)
                .unwrap_or(3)
        };
        let (mut kinds, mut extra) = ([0; 3], [0; 3]);
        for item in text.split(", ") {
            match item.split_once(": ") {
                None => kinds = [modes(item); 3],
                Some(("argmem", mode)) => kinds[0] = modes(mode),
                Some(("inaccessiblemem", mode)) => kinds[1] = modes(mode),
                // Newer versions split locations off the last two.
                Some((location, mode)) if location.starts_with("target_mem") => {
                    extra[1] |= modes(mode);
                }
                Some((_, mode)) => extra[2] |= modes(mode),
            }
        }
        Self(
            (0..3)
                .map(|kind| ((kinds[kind] | extra[kind]) as u8) << (2 * kind))
                .sum(),
        )
    }

    /// Pairs of a kind of memory and a mode.
    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let set = (0..6).filter(move |bit| self.0 >> bit & 1 == 1);
        set.map(|bit| (Self::KINDS[bit / 2], ["read", "write"][bit % 2]))
    }
}

/// The default declares nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attributes {
    /// One bit for each of `PROPERTIES`.
    properties: u64,
    pub effects: Effects,
    /// Signed and inclusive.
    pub range: Option<(i64, i64)>,
    pub dereferenceable: i64,
}

impl Default for Attributes {
    fn default() -> Self {
        Self {
            properties: 0,
            effects: Effects::ALL,
            range: None,
            dereferenceable: 0,
        }
    }
}

impl Attributes {
    /// One attribute, as written in textual IR.
    pub fn parse(text: &str) -> Self {
        let name = text.split(['(', '=']).next().unwrap_or_default();
        let inside = text[name.len()..].trim_matches(['(', ')']);
        let mut parsed = Self::default();
        let features = text
            .strip_prefix("\"target-features\"=")
            .unwrap_or_default();
        let words = Vec::from_iter(features.split(['"', ',']).chain([name, text]));
        for (bit, (_, _, spellings)) in PROPERTIES.iter().enumerate() {
            parsed.properties |=
                u64::from(spellings.iter().any(|each| words.contains(each))) << bit;
        }
        match name {
            "memory" => parsed.effects = Effects::parse(inside),
            "dereferenceable" => parsed.dereferenceable = inside.parse().unwrap_or(0),
            "range" => parsed.range = parse_range(inside),
            _ => {}
        }
        parsed
    }

    /// What holds when both do.
    pub fn and(self, other: Self) -> Self {
        let range = match (self.range, other.range) {
            (Some(a), Some(b)) if a.0.max(b.0) <= a.1.min(b.1) => {
                Some((a.0.max(b.0), a.1.min(b.1)))
            }
            (a, b) => a.or(b),
        };
        Self {
            properties: self.properties | other.properties,
            effects: Effects(self.effects.0 & other.effects.0),
            range,
            dereferenceable: self.dereferenceable.max(other.dereferenceable),
        }
    }

    fn properties(self, subject: Subject) -> impl Iterator<Item = &'static str> {
        let mut rest = self.properties;
        let set = std::iter::from_fn(move || {
            let property = PROPERTIES.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(property)
        });
        set.filter(move |property| property.0 == subject)
            .map(|property| property.1)
    }

    pub fn function_properties(self) -> impl Iterator<Item = &'static str> {
        self.properties(Subject::Function)
    }

    pub fn call_properties(self) -> impl Iterator<Item = &'static str> {
        self.properties(Subject::Call)
    }

    pub fn value_properties(self) -> impl Iterator<Item = &'static str> {
        self.properties(Subject::Value)
    }

    pub fn argument_properties(self) -> impl Iterator<Item = &'static str> {
        self.properties(Subject::Argument)
    }
}

/// From `i64 0, 10`.
fn parse_range(text: &str) -> Option<(i64, i64)> {
    let (bits, bounds) = text.strip_prefix('i')?.split_once(' ')?;
    let (start, end) = bounds.split_once(", ")?;
    signed_range(bits.parse().ok()?, start.parse().ok()?, end.parse().ok()?)
}

/// LLVM's ranges leave out their end and may wrap. One that wraps as signed has no bounds to give.
pub(super) fn signed_range(bits: u32, start: i128, end: i128) -> Option<(i64, i64)> {
    let low = sign_extend(start as i64, bits);
    let high = sign_extend((end as i64).wrapping_sub(1), bits);
    (bits <= 64 && low <= high).then_some((low, high))
}

/// What a function that is called declares.
#[derive(Default)]
pub(super) struct Callee {
    pub name: String,
    /// It has the C library's name for that.
    pub is_square_root: bool,
    pub intrinsic: Option<String>,
    pub function: Attributes,
    pub result: Attributes,
    pub parameters: Vec<Attributes>,
}

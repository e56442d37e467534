//! The index of a thing within its function, as a distinct type for each kind of thing.

use serde::{Deserialize, Serialize};

/// Anything that has an index in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Thing(pub u32);

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl From<$name> for Thing {
            fn from(id: $name) -> Thing {
                Thing(id.0)
            }
        }
    )*};
}

ids! {
    /// The function itself.
    Function,
    /// A basic block.
    Block,
    /// An instruction, argument, global or constant.
    Value,
    /// A natural loop.
    Loop,
    /// A canonical single-entry single-exit region.
    Region,
    /// A piece of alias metadata.
    Tag,
    /// A module, in the facts of its globals.
    ModuleId,
    /// A global as one module defines or declares it.
    GlobalId
}

impl ModuleId {
    pub const THIS: ModuleId = ModuleId(0);
}

impl Function {
    /// Every function has index 0 in its own facts.
    pub const THIS: Function = Function(0);
}

impl Thing {
    /// The id that rules see for this thing, in the function that was given `key`.
    pub fn in_function(self, key: u32) -> i64 {
        i64::from(key) << 32 | i64::from(self.0)
    }

    /// The function key and the thing behind an id that rules see.
    pub fn split(id: i64) -> (u32, Thing) {
        ((id >> 32) as u32, Thing(id as u32))
    }
}

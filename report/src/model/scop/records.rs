//! The record of a SCoP.

use loopfacts_names::Location;
use std::sync::Arc;

records! {
    /// A maximal static control part. Its sets and maps are in isl notation, in which a loop's
    /// dimension counts iterations from 0.
    pub struct Scop {
        pub entry: String,
        /// The first block after it.
        pub exit: String,
        pub profitable: bool,
        pub loops: Vec<String>,
        pub parameters: Vec<Parameter>,
        pub arrays: Vec<Array>,
        pub scalars: Vec<Scalar>,
        /// One for each block.
        pub statements: Vec<Statement>,
        /// From each statement's iterations to their times, which are in lexicographic order.
        pub schedule: String,
        /// A set that holds every value that the parameters can have on entry.
        pub context: String,
        pub assumptions: Vec<Assumption>,
    }

    pub struct Parameter {
        /// What it stands for: a value, or a formula of values.
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
    }

    pub struct Array {
        /// Of its base pointer.
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
        /// In bytes.
        pub element_size: i64,
        /// One for each dimension, from the outermost, which has none.
        pub sizes: Vec<Option<String>>,
    }

    /// A value that passes between statements or iterations in a register. It has one element.
    pub struct Scalar {
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
    }

    pub struct Statement {
        pub block: String,
        /// Its name in isl notation.
        pub id: String,
        /// The iterations in which the block runs, once the SCoP is entered.
        pub domain: String,
        /// False if the domain may hold more than those.
        pub exact: bool,
        /// In the order they happen: scalars are read first, and written last.
        pub accesses: Vec<Access>,
    }

    pub struct Access {
        pub name: Arc<str>,
        pub location: Option<Location>,
        /// "read" or "write".
        pub mode: String,
        /// The `id` of the array or scalar.
        pub array: String,
        /// From the outermost dimension. A scalar has none.
        pub subscripts: Vec<String>,
        /// From the statement's iterations to the elements touched.
        pub relation: String,
        /// False if the relation may hold more than those.
        pub exact: bool,
    }

    pub struct Assumption {
        pub kind: String,
        pub message: String,
        pub location: Option<Location>,
    }
}

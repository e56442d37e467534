//! Typed descriptions of a rewrite. Rules decide them; a rewriter only carries them out.
//!
//! A loop that a step copies has a preheader and one latch, its values are used outside it only by
//! phis on its exit edges, and all its instructions can be duplicated. Its exit blocks may have
//! other predecessors.
//!
//! Steps come outer loop first, and on one loop `WidenGuard`, then `Version`, then `Split`, `Runs` or
//! `Reorder`. The original blocks become the improved copy, or after the last two the fall-back, so
//! later steps can still name them. A [`Target`] names a loop in one of the other copies.
//!
//! Every copy of every loop in a copied nest gets the hint [`REWRITTEN_HINT`], which makes a second
//! run leave it alone. After `Version`, each also gets LLVM's `licm_versioning.disable`.

use crate::ids::{Block, Loop, Value};
use serde::{Deserialize, Serialize};

/// The `loop_hint` on loops that a rewrite produced.
pub const REWRITTEN_HINT: &str = "loopfacts.rewritten";

/// What to do to one function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The function's name in the IR.
    pub function: String,
    /// The steps, in the order they apply.
    pub steps: Vec<Step>,
}

/// One change to a loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// See [`Version`].
    Version(Version),
    /// See [`Split`].
    Split(Split),
    /// See [`WidenGuard`].
    WidenGuard(WidenGuard),
    /// See [`Reorder`].
    Reorder(Box<Reorder>),
    /// See [`Runs`].
    Runs(Box<Runs>),
    /// After all other steps, the loop's function gets a copy for x86-64-v3 without FMA, and calls
    /// that where it can run.
    WideCopy(Target),
}

impl Step {
    /// The loop that the step changes.
    pub fn target(&self) -> &Target {
        match self {
            Self::Version(Version { target, .. })
            | Self::Split(Split { target, .. })
            | Self::WidenGuard(WidenGuard { target, .. })
            | Self::WideCopy(target) => target,
            Self::Reorder(step) => &step.target,
            Self::Runs(step) => &step.target,
        }
    }
}

/// A loop of the function, or what earlier steps made of one. The values, blocks and loops that a
/// step names are those of the function, and stand for their counterparts in the same copy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target {
    /// Each copy lies in the one before, and is given by the loop that was copied and its role.
    pub copies: Vec<(Loop, Role)>,
    /// The loop in the function.
    pub original: Loop,
}

impl From<Loop> for Target {
    fn from(original: Loop) -> Self {
        Self {
            copies: Vec::new(),
            original,
        }
    }
}

/// A copy that a step adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    /// What runs when the precondition of a [`Version`] fails.
    Fallback,
    /// The first copy of a [`Split`].
    First,
    /// The last copy of a [`Split`].
    Last,
}

/// Runs a fast copy of a nest when a precondition holds, and an untouched copy otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// The outermost loop to copy.
    pub target: Target,
    /// Evaluated in the preheader; the fast copy runs unless it fails.
    pub precondition: Recipe,
    /// Conditions with a known outcome in the fast copy.
    pub fixed: Vec<FixedCondition>,
    /// Indexes that do not wrap around in the fast copy.
    pub unwrapped: Vec<Unwrapped>,
    /// Sets of loads and stores, none in two sets.
    pub groups: Vec<Vec<Value>>,
    /// Pairs of indexes into `groups` that touch no common byte during one run of the fast copy.
    /// The marks must not outlive that run, whatever is later inlined or unrolled.
    pub disjoint: Vec<(usize, usize)>,
}

/// An extension of a narrow counter, which itself grows by `step` in each iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unwrapped {
    /// A `zext` or `sext` to 64 bits.
    pub index: Value,
    /// The loop that it lies directly in.
    pub within: Loop,
    /// A constant.
    pub step: i64,
}

/// Shares a loop's iterations, counted from 0, among up to three consecutive copies.
///
/// Every copy keeps the loop's own exits, and hands its header phis' next values to the following
/// copy when it has run its share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// The loop to split.
    pub target: Target,
    /// A first copy runs the iterations before this one. With 0 there is no such copy.
    pub first: u32,
    /// The middle copy stops before the iteration that this recipe's last operation gives, and a
    /// last copy runs the rest. The middle copy is skipped if the recipe, evaluated in the
    /// preheader, fails or gives no more than `first`. With `None` there is no last copy.
    pub end: Option<Recipe>,
    /// Conditions with a known outcome in the first copy.
    pub fixed_first: Vec<FixedCondition>,
    /// Conditions with a known outcome in the middle copy.
    pub fixed_middle: Vec<FixedCondition>,
}

/// Does the iterations of an innermost loop in runs, each in a copy made for what holds throughout
/// it. The loop itself stays as it is, to run what is left when no further run is tried.
///
/// Recipes are evaluated between two iterations, and read the header's phis as the later one starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    /// The loop to split.
    pub target: Target,
    /// Its last operation estimates how many iterations are left.
    pub remaining: Option<Recipe>,
    /// The fewest iterations in a run: at least `block`.
    pub least: u32,
    /// No run is tried in a loop that starts with fewer iterations.
    pub worthwhile: u32,
    /// A block of single iterations comes first, whatever the count. `patience` is not 0.
    pub starts_singly: bool,
    /// A run is whole blocks of that many iterations.
    pub block: u32,
    /// The loop over a block is unrolled.
    pub unrolled: bool,
    /// Where no run starts, up to that many blocks of iterations are done singly before another is tried.
    pub patience: u32,
    /// The latch is a two-way branch, which can leave only in the last iteration of a run.
    pub ends_at_latch: bool,
    /// What each block is tested for.
    pub probe: Option<Probe>,
    /// Calls of `sqrt`. A run does without them, and sets `errno` when it ends if one would have.
    /// No run with such calls leaves the loop early.
    pub roots: Vec<Value>,
    /// The kinds of run, in the order they are tried.
    pub runs: Vec<Run>,
}

/// One kind of run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Its last operation gives how many iterations the run may have.
    pub length: Recipe,
    /// Conditions with a known outcome in it.
    pub fixed: Vec<FixedCondition>,
    /// Values that it computes in a simpler way.
    pub inductions: Vec<Induction>,
    /// As in [`Version`].
    pub groups: Vec<Vec<Value>>,
    /// As in [`Version`].
    pub disjoint: Vec<(usize, usize)>,
}

/// In iteration `k` of a run, an integer is `start + step * k`, modulo its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Induction {
    /// A phi of the header may also be a pointer, and starts as it did.
    pub value: Value,
    /// An operation of the run's `length`.
    pub start: Slot,
    /// What each iteration adds.
    pub step: i64,
    /// Unless 0, the sum is not negative and is taken modulo this, which divides a block.
    pub period: u32,
}

/// Conditions on data, which are tested for a whole block before it runs. If one has the other
/// outcome, the run ends ahead of that block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    /// Each is computed from values outside the loop, and from loads that the block's first iteration
    /// does, that move by their own size, and that no store of the run changes.
    pub tests: Vec<FixedCondition>,
    /// The loop may end before it has read all that the probe does. That lies in the same pages.
    pub reads_ahead: bool,
    /// The loads move towards lower addresses.
    pub backward: bool,
}

/// Makes a guard or widenable branch test a precondition, in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WidenGuard {
    /// The loop that gains. It is not copied and gets no hint.
    pub target: Target,
    /// The guard call, or the branch instruction.
    pub guard: Value,
    /// The precondition is evaluated at the end of this block, which dominates the guard, or just
    /// before the guard if that is in it. It has no `Load`, so it needs no control flow.
    pub block: Block,
    /// The guard's condition becomes: this does not fail, nor does that of an earlier step on the
    /// same guard, and each of `kept` holds.
    pub precondition: Recipe,
    /// The rest of the new condition. A widenable condition comes last, and stays a direct operand
    /// of the outermost `and`.
    pub kept: Vec<Value>,
    /// Conditions with a known outcome in `target` once the guard has passed.
    pub fixed: Vec<FixedCondition>,
}

/// Runs a loop's iterations in strips, if a precondition holds. The iterations of a strip are its
/// lanes. The body is cut into segments where a sunk loop starts or ends, and each segment runs
/// for all lanes, in their order, before the next one starts. The loop itself stays as it is, to
/// run what the strips do not.
///
/// With the dead edges gone, each iteration runs each sunk loop, and every loop leaves only at its
/// latch. A header phi of the target either steps by a value from outside, or is not read before
/// the segment that computes its next value, which no sunk loop holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reorder {
    /// The loop to cut into strips.
    pub target: Target,
    /// Its last operation gives how many iterations the strips may run. It fails if they are too
    /// few to gain, and comes first so that a short nest pays for no more.
    pub iterations: Recipe,
    /// What else must hold.
    pub precondition: Recipe,
    /// What must hold for each row, of a nest that reads its rows' addresses from memory.
    pub rows: Option<Rows>,
    /// The most iterations in a strip.
    pub lanes: u32,
    /// Strips are always full, and the loops over their lanes are unrolled.
    pub unrolled: bool,
    /// A lane runs that many iterations of an innermost sunk loop in each turn, while more follow.
    pub rounds: u32,
    /// Loops inside the target that run once for a whole strip. All lanes agree on their counts.
    pub sunk: Vec<Loop>,
    /// The last sunk loop, if lanes disagree on its count.
    pub triangle: Option<Triangle>,
    /// For a loop with no choices in it: the instructions of each segment but the last.
    pub passes: Vec<Vec<Value>>,
    /// Edges that the precondition rules out. Their blocks have one other successor.
    pub dead_edges: Vec<(Block, Block)>,
    /// Loads that give all lanes one value, through a pointer from outside the nest. They are done ahead of the strips.
    pub hoisted: Vec<Value>,
    /// Within sunk loops, no lane touches what another writes.
    pub independent: bool,
    /// As in [`Version`].
    pub groups: Vec<Vec<Value>>,
    /// As in [`Version`].
    pub disjoint: Vec<(usize, usize)>,
}

/// A sunk loop that stops before the last iteration of its shortest lane. Each lane then runs the
/// rest of it, and all that follows, by itself. The first and the last iteration of the target,
/// for which the loop may be empty, are in no strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Triangle {
    /// It holds no other loop.
    pub inner: Loop,
    /// The first lane is the shortest, and not the last.
    pub grows: bool,
}

/// A precondition that is tested once for each iteration of a loop of the nest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rows {
    /// In `precondition`, this loop's `Iteration` is the number of the row.
    pub of: Loop,
    /// Its last operation gives the number of the last row.
    pub last: Recipe,
    /// What must hold.
    pub precondition: Recipe,
}

/// A boolean is replaced with a constant: at every use if the loop computes it, and else at the uses
/// inside the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FixedCondition {
    /// The boolean, defined inside the loop or ahead of it. Or a switch, which takes none of its cases.
    pub condition: Value,
    /// Its value.
    pub outcome: bool,
}

/// Straight-line arithmetic on signed 64-bit integers that can fail but never trap.
///
/// On a target with narrower registers, products and quotients also fail on operands past 32 bits.
/// No operation may produce poison. After a failure, results are arbitrary and no `Load` runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// Each operation uses only earlier ones.
    pub operations: Vec<Operation>,
}

/// The index of an operation in its recipe.
pub type Slot = usize;

/// One operation of a [`Recipe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// A number.
    Constant(i64),
    /// An integer or pointer of at most 64 bits that is available here: frozen, then sign-extended
    /// if `signed` and zero-extended if not.
    Read { value: Value, signed: bool },
    /// The number of the current iteration, from 0, of a loop around this place. It counts across
    /// the copies of a [`Split`], so the counter is added before any step applies.
    Iteration(Loop),
    /// Does the load `like` ahead of time, at `base` plus `offset` bytes, with its type and
    /// alignment and none of its metadata. The result is as for `Read`. `base` is a pointer that is
    /// available here, or the `like` of an earlier `Load`, which stands for what that one loaded.
    Load {
        like: Value,
        base: Value,
        offset: Slot,
        signed: bool,
    },
    /// Wraps, or if `checked` fails on signed overflow.
    Arithmetic {
        operator: Operator,
        left: Slot,
        right: Slot,
        checked: bool,
    },
    /// Rounds towards minus infinity. Fails unless the divisor is positive.
    Divide(Slot, Slot),
    /// The smaller.
    Min(Slot, Slot),
    /// The larger.
    Max(Slot, Slot),
    /// The low `bits` (under 64), sign-extended if `signed` and zero-extended if not.
    Wrap {
        value: Slot,
        bits: u32,
        signed: bool,
    },
    /// A boolean: the first is at most the second.
    AtMost(Slot, Slot),
    /// A boolean: both hold.
    Both(Slot, Slot),
    /// A boolean: at least one holds.
    Either(Slot, Slot),
    /// Fails unless the boolean holds. Has no result.
    Require(Slot),
}

/// The operator of [`Operation::Arithmetic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    /// Sum.
    Add,
    /// Difference.
    Subtract,
    /// Product.
    Multiply,
}

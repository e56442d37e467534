//! The order in which a SCoP's statements run, as points in time.

use super::isl::Notation;
use super::model::Model;
use loopfacts_datalog::Cell;
use rustc_hash::FxHashMap;

/// For each of `blocks`, which ascend, its time: its place among its siblings and its iteration
/// number at each level in turn, padded with zeros. Times are in lexicographic order.
pub(super) fn times(model: Model, notation: &Notation, blocks: &[Cell]) -> Vec<Vec<String>> {
    // Blocks are in reverse post-order, so siblings are first met in an order that they can run in.
    let mut places = FxHashMap::<Option<Cell>, FxHashMap<Cell, usize>>::default();
    let mut place = |parent, child| {
        let siblings = places.entry(parent).or_default();
        let next = siblings.len();
        siblings.entry(child).or_insert(next).to_string()
    };
    let time = |&block: &Cell| {
        let (mut time, mut parent) = (Vec::new(), None);
        for id in model.loops_around(block) {
            time.extend([place(parent, id), notation.iterator(id)]);
            parent = Some(id);
        }
        time.push(place(parent, block));
        time
    };
    let mut times: Vec<Vec<String>> = blocks.iter().map(time).collect();
    let longest = times.iter().map(Vec::len).max().unwrap_or(0);
    for time in &mut times {
        time.resize(longest, "0".into());
    }
    times
}

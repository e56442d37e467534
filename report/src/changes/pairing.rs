//! Finds which files, functions and loops of two reports are the same ones.

use super::outline::Outline;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

/// An old thing and a new one. One is missing where a thing came or went.
pub(super) type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

/// A function that more files have says nothing of which file is which.
const MOST_NAMESAKES: usize = 32;

type Key<'k, T> = &'k dyn Fn(&T, Side) -> Option<String>;

/// Pairs each of `new` with the first free one of `old` that has the same key, trying the keys in
/// turn. Those of `old` that are left come last.
pub(super) fn pairs<'a, T>(old: &[&'a T], new: &[&'a T], keys: &[Key<T>]) -> Vec<Pair<'a, T>> {
    let mut left: Vec<Option<&T>> = old.iter().copied().map(Some).collect();
    let mut paired: Vec<_> = new.iter().map(|&each| (None, Some(each))).collect();
    for key in keys {
        let mut free = FxHashMap::<String, Vec<usize>>::default();
        for (at, each) in left.iter().enumerate().rev() {
            if let Some(key) = each.and_then(|each| key(each, Side::Old)) {
                free.entry(key).or_default().push(at);
            }
        }
        for ((partner, _), each) in paired.iter_mut().zip(new) {
            if partner.is_none() {
                let at = key(each, Side::New).and_then(|key| free.get_mut(&key)?.pop());
                *partner = at.and_then(|at| left[at].take());
            }
        }
    }
    paired.extend(left.into_iter().flatten().map(|each| (Some(each), None)));
    paired
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Old,
    New,
}

/// Functions are matched by name within a file. One that has moved to another file must be
/// exported, or have the same loops.
pub(super) fn functions<'a>(
    old: &[&'a Outline<'a>],
    new: &[&'a Outline<'a>],
) -> Vec<Pair<'a, Outline<'a>>> {
    let successors = files(old, new);
    let in_file = |each: &Outline, side, name: &str| {
        let file = match side {
            Side::Old => successors.get(each.file())?,
            Side::New => each.file(),
        };
        Some(format!("{file}\0{name}"))
    };
    // Overloads share a demangled name, and a Rust symbol changes with its crate's hash.
    pairs(
        old,
        new,
        &[
            &|each, side| in_file(each, side, &each.name),
            &|each, side| in_file(each, side, &each.demangled),
            &|each, _| (!each.internal).then(|| each.name.clone()),
            &|each, _| (!each.internal).then(|| each.demangled.clone()),
            &|each, _| Some(signature(each)),
        ],
    )
}

fn signature(function: &Outline) -> String {
    let loops = function.loops.iter().map(|each| &*each.id);
    Vec::from_iter([&*function.demangled].into_iter().chain(loops)).join("\0")
}

/// By path, the functions of the files that have no partner yet.
type Files<'a> = BTreeMap<&'a str, Vec<&'a Outline<'a>>>;

/// The new path of each old file that is still there.
fn files<'a>(old: &[&'a Outline<'a>], new: &[&'a Outline<'a>]) -> FxHashMap<&'a str, &'a str> {
    let [mut old, mut new] = [old, new].map(|functions| {
        let mut files = Files::new();
        for &function in functions {
            files.entry(function.file()).or_default().push(function);
        }
        files
    });
    if old.len() == 1 && new.len() == 1 {
        return old.into_keys().zip(new.into_keys()).collect();
    }
    let mut successors = FxHashMap::default();
    let mut settle = |old: &mut Files<'a>, new: &mut Files<'a>, found: Vec<(&'a str, &'a str)>| {
        for (before, after) in found {
            if old.contains_key(before) && new.remove(after).is_some() {
                old.remove(before);
                successors.insert(before, after);
            }
        }
    };
    let depths = old.keys().map(|path| Path::new(path).components().count());
    for length in (1..=depths.max().unwrap_or(0)).rev() {
        let found = with_same_ending(&old, &new, length);
        settle(&mut old, &mut new, found);
    }
    let found = with_same_functions(&old, &new);
    settle(&mut old, &mut new, found);
    successors
}

/// The files that alone on each side have the same last `length` parts in their paths.
fn with_same_ending<'a>(
    old: &Files<'a>,
    new: &Files<'a>,
    length: usize,
) -> Vec<(&'a str, &'a str)> {
    let mut by_ending = BTreeMap::<_, [Vec<&str>; 2]>::new();
    for (side, files) in [old, new].into_iter().enumerate() {
        for &path in files.keys() {
            let ending = Vec::from_iter(Path::new(path).components().rev().take(length));
            by_ending.entry(ending).or_default()[side].push(path);
        }
    }
    let unique = by_ending
        .into_values()
        .filter(|sides| sides.iter().all(|paths| paths.len() == 1));
    unique.map(|[old, new]| (old[0], new[0])).collect()
}

/// The files that may have been renamed, likeliest first.
fn with_same_functions<'a>(old: &Files<'a>, new: &Files<'a>) -> Vec<(&'a str, &'a str)> {
    let mut by_trait = FxHashMap::<String, [Vec<&str>; 2]>::default();
    for (side, files) in [old, new].into_iter().enumerate() {
        for (&path, functions) in files {
            for function in functions {
                let verdicts = function.loops.iter().flat_map(|each| {
                    [
                        &each.scop.verdict,
                        &each.version.verdict,
                        &each.predicate.verdict,
                    ]
                });
                let words = String::from_iter(verdicts.map(|verdict| verdict.outcome));
                let exported = (!function.internal).then(|| function.demangled.clone());
                let traits = [signature(function), signature(function) + "\0" + &words];
                for each in traits.into_iter().chain(exported) {
                    by_trait.entry(each).or_default()[side].push(path);
                }
            }
        }
    }
    let mut shared = BTreeMap::<(&str, &str), usize>::new();
    for [old, new] in by_trait.into_values() {
        for &before in old.iter().filter(|_| old.len() <= MOST_NAMESAKES) {
            for &after in &new {
                *shared.entry((before, after)).or_default() += 1;
            }
        }
    }
    let mut ranked = Vec::from_iter(shared);
    ranked.sort_by_key(|&(_, traits)| Reverse(traits));
    ranked.into_iter().map(|(pair, _)| pair).collect()
}

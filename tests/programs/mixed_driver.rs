use std::cell::Cell;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};

type T = ELEMENT;
type Array<'a> = &'a [Cell<T>];
thread_local!(static HASH: Cell<u64> = const { Cell::new(1) });

fn mix(value: u64) {
    HASH.set((HASH.get() ^ value).wrapping_mul(1099511628211).rotate_left(29));
}

/// The sign and payload of a NaN may differ.
#[inline(never)]
fn note(value: T) {
    mix(if value == value { (value as f64).to_bits() } else { 5 });
}

struct Guard(*const T);
impl Drop for Guard {
    fn drop(&mut self) {
        note(unsafe { *self.0 });
    }
}

#[inline(never)]
fn may_fail(at: usize) {
    mix(at as u64);
    assert!(at % 4 != 3, "{at}");
}

/// Every array lies in one arena, which goes on after it.
#[inline(always)]
fn beyond<'a>(array: Array<'a>, at: usize) -> &'a Cell<T> {
    unsafe { &*array.as_ptr().add(at) }
}

#[inline(always)]
fn byte(cell: Array) -> &Cell<u8> {
    unsafe { &*cell.as_ptr().cast() }
}

fn least(one: usize, other: usize) -> usize { one.min(other) }
fn small(cell: Array) -> usize { byte(cell).get() as usize & 63 }
fn advance(cell: Array) -> usize { byte(cell).replace(byte(cell).get().wrapping_add(1)).into() }
fn root(value: T) -> T { (value as f64).sqrt() as T }
// LOOPS

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let kernels: &[fn(Array, Array, Array, Array, [usize; 6]) -> T] = &[NAMES];
    let fresh = Vec::from_iter((0..2048).map(|i: usize| Cell::new((10 + i * 7 % 200) as T)));
    for kernel in black_box(kernels) {
        let mut seed = 1_u32;
        let mut one_of = |all: &[usize]| {
            seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
            all[(seed >> 8) as usize % all.len()]
        };
        HASH.set(1);
        for _ in 0..48 {
            let (arena, n) = (fresh.clone(), one_of(&[0, 1, 2, 3, 9, 12, 12, 33, 70]));
            let a = &arena[50..][..one_of(&[500, 500, 500, 10, n])];
            let b = &arena[one_of(&[600, 600, 600, 600, 50, 51, 49, 41, 70])..][..one_of(&[500, 500, 500, 30, n])];
            let (limit, cursor) = (&arena[one_of(&[0, 0, 0, 0, 52, 57])..], &arena[one_of(&[1, 1, 1, 54, 70])..]);
            let wild = one_of(&[0, 0, 1, usize::MAX, usize::MAX - 4, 250, 65530, 1 << 62]);
            let sizes = [n, one_of(&[1, 5, 12, 12]), one_of(&[0, 1, 3, 20]), one_of(&[1, 3, 16, 40]), one_of(&[1, 1, 2, 0]), wild];
            beyond(b, one_of(&[0, 5, 17, 39])).set(7 as T);
            byte(limit).set(n as u8);
            byte(cursor).set(one_of(&[0, 3, 250]) as u8);
            match panic::catch_unwind(AssertUnwindSafe(|| kernel(a, b, limit, cursor, sizes))) {
                Ok(result) => note(result),
                Err(payload) => payload.downcast_ref::<String>().unwrap().bytes().map(u64::from).for_each(mix),
            }
            arena[..1200].iter().for_each(|each| note(each.get()));
        }
        println!("{:x}", HASH.get());
    }
}

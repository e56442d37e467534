// Sums the products of pairs; the checks on a short last chunk become a switch.
use std::hint::black_box;

#[inline(never)]
#[no_mangle]
pub fn kernel(pairs: &[i16]) -> i32 {
    let mut total = 0i32;
    for pair in pairs.chunks(2) {
        total = total.wrapping_add(pair[0] as i32 * pair[1] as i32);
    }
    total
}

fn main() {
    let pairs = Vec::from_iter(0..4000);
    let totals = (0..150000).map(|round| kernel(black_box(&pairs[round % 16 * 2..])));
    println!("{}", totals.fold(0, i32::wrapping_add));
}

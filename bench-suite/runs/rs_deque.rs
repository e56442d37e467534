// Adds a deque to a slice by index; each access tests for the wrap-around.
use std::collections::VecDeque;
use std::hint::black_box;

#[inline(never)]
#[no_mangle]
pub fn kernel(totals: &mut [u32], window: &VecDeque<u32>) {
    for i in 0..window.len() {
        totals[i] = totals[i].wrapping_add(window[i]);
    }
}

fn main() {
    let (mut totals, mut window) = (vec![0; 2000], VecDeque::from_iter(0..2000));
    for round in 0..120000 {
        window.pop_front();
        window.push_back(round);
        kernel(black_box(&mut totals), black_box(&window));
    }
    println!("{}", totals.iter().fold(0, |all, each| all ^ each));
}

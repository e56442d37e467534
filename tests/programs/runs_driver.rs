use std::collections::VecDeque;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
// LOOPS
type Kernel = fn(&mut [T], &[T], &mut Vec<T>, &mut VecDeque<T>, [usize; 3]) -> usize;

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let kernels: &[Kernel] = &[NAMES];
    for kernel in black_box(kernels) {
        let (mut seed, mut hash) = (1_u32, 1_u32);
        let mut one_of = |all: &[usize]| {
            seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
            all[(seed >> 8) as usize % all.len()]
        };
        let mut mix = |value: u32| hash = (hash ^ value).wrapping_mul(16777619) ^ hash >> 15;
        for _ in 0..50 {
            let ramp = |count, step| Vec::from_iter((0..count).map(|i: usize| (10 + i * step % 200) as T));
            let (mut a, mut b) = (ramp(one_of(&[70, 301, 301]), 3), ramp(one_of(&[101, 400, 400]), 7));
            b[one_of(&[0, 40, 69, 100])] = one_of(&[7, 253, 50]) as T;
            let mut out = Vec::with_capacity(one_of(&[0, 20, 64, 129, 400]));
            let mut queue = VecDeque::with_capacity(one_of(&[320, 500]));
            queue.extend(ramp(300, 5));
            for _ in 0..one_of(&[0, 60, 250]) {
                let moved = queue.pop_front().unwrap();
                queue.push_back(moved);
            }
            let sizes = [one_of(&[0, 1, 9, 64, 101, 130, 300]), one_of(&[0, 0, 3, 50]), one_of(&[0, 3, 31, 63, 100])];
            let ran = panic::catch_unwind(AssertUnwindSafe(|| kernel(&mut a, &b, &mut out, &mut queue, sizes)));
            let message = |payload: Box<dyn std::any::Any + Send>| payload.downcast::<String>().map_or(0, |text| text.bytes().map(usize::from).sum());
            mix(ran.unwrap_or_else(message) as u32);
            mix((out.capacity() + queue.capacity()) as u32);
            a.iter().chain(&out).chain(&queue).for_each(|&value| mix(value.into()));
        }
        println!("{hash:08x}");
    }
}

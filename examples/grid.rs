//! Loops for loopfacts to look at: `loopfacts analyze examples/grid.rs`.

use std::hint::black_box;

/// Every index is checked, and each store might change the length of a row.
#[inline(never)]
pub fn add_rows(sum: &mut [Vec<u32>], grid: &[Vec<u32>], rows: usize, columns: usize) {
    for i in 0..rows {
        for j in 0..columns {
            sum[i][j] = sum[i][j].wrapping_add(grid[i][j]);
        }
    }
}

fn main() {
    let (rows, columns) = black_box((16, 200));
    let grid = vec![vec![3; columns]; rows];
    let mut sum = vec![vec![0; columns]; rows];
    add_rows(black_box(&mut sum), black_box(&grid), rows, columns);
    println!("{}", sum[rows - 1][columns - 1]);
}

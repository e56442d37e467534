pub struct Image {
    pub to: Vec<u8>,
    pub from: Vec<u8>,
    pub table: Box<[u8; 256]>,
}

//? vectorise uncheckable-overlap look_up
#[unsafe(no_mangle)]
pub fn look_up(image: &mut Image) {
    for byte in &mut image.to {
        *byte = image.table[*byte as usize];
    }
}
#[unsafe(no_mangle)]
pub fn look_up_helped(to: &mut [u8], table: &[u8; 256]) {
    for byte in to {
        *byte = table[*byte as usize];
    }
}

//? parallel may-overlap add
#[unsafe(no_mangle)]
pub fn add(image: &mut Image) {
    for (to, from) in image.to.iter_mut().zip(&image.from) {
        *to ^= from;
    }
}
#[unsafe(no_mangle)]
pub fn add_helped(to: &mut [u8], from: &[u8]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to ^= from;
    }
}

//? vectorise unknown-count spaces
#[unsafe(no_mangle)]
pub unsafe fn spaces(mut text: *const u8) -> u32 {
    let mut sum = 0;
    while unsafe { *text } != 0 {
        sum += u32::from(unsafe { *text } == b' ');
        text = unsafe { text.add(1) };
    }
    sum
}
#[unsafe(no_mangle)]
pub fn spaces_helped(text: &[u8]) -> u32 {
    let end = text
        .iter()
        .position(|&byte| byte == 0)
        .unwrap_or(text.len());
    text[..end]
        .iter()
        .map(|&byte| u32::from(byte == b' '))
        .sum()
}

//? vectorise early-exit any
#[unsafe(no_mangle)]
pub fn any(a: &[i32]) -> bool {
    a.iter().any(|&x| x < 0)
}
#[unsafe(no_mangle)]
pub fn any_helped(a: &[i32]) -> bool {
    let negative = |chunk: &[i32]| chunk.iter().fold(false, |found, &x| found | (x < 0));
    a.chunks(256).any(negative)
}

//? vectorise check-may-fail gather
#[unsafe(no_mangle)]
pub fn gather(to: &mut [u32], table: &[u32; 64]) {
    for x in to {
        *x = table[*x as usize];
    }
}
#[unsafe(no_mangle)]
pub fn gather_helped(to: &mut [u32], table: &[u32; 64]) {
    for x in to {
        *x = table[*x as usize & 63];
    }
}

//? vectorise bound-reloaded row
#[unsafe(no_mangle)]
pub fn row(rows: &mut Vec<Vec<u8>>, n: usize) {
    let mut i = n;
    while i < rows[0].len() {
        rows[0][i] ^= 1;
        i += 1;
    }
}
#[unsafe(no_mangle)]
pub fn row_helped(rows: &mut Vec<Vec<u8>>, n: usize) {
    let row = &mut rows[0][..];
    for i in n..row.len() {
        row[i] ^= 1;
    }
}

//? vectorise float-order total
#[unsafe(no_mangle)]
pub fn total(a: &[f32]) -> f32 {
    a.iter().sum()
}
#[unsafe(no_mangle)]
pub fn total_helped(a: &[f32]) -> f32 {
    let mut sums = [0.0; 64];
    for chunk in a.chunks(64) {
        sums.iter_mut().zip(chunk).for_each(|(sum, x)| *sum += x);
    }
    sums.iter().sum()
}

//? vectorise float-extreme-order peak
#[unsafe(no_mangle)]
pub fn peak(a: &[f32]) -> f32 {
    a.iter()
        .fold(0.0, |most, &x| if x > most { x } else { most })
}
#[unsafe(no_mangle)]
pub fn peak_helped(a: &[f32]) -> f32 {
    a.iter().fold(0.0, |most, &x| most.max(x))
}

//? vectorise buffer-may-grow squares
#[unsafe(no_mangle)]
pub fn squares(to: &mut Vec<u32>, n: u32) {
    for i in 0..n {
        to.push(i * i);
    }
}
#[unsafe(no_mangle)]
pub fn squares_helped(to: &mut Vec<u32>, n: u32) {
    to.extend((0..n).map(|i| i * i));
}

//? vectorise value-reloaded fill
#[unsafe(no_mangle)]
pub fn fill(rows: &mut Vec<Vec<u8>>, n: usize) {
    for i in 0..n {
        rows[0][i] ^= 1;
    }
}
#[unsafe(no_mangle)]
pub fn fill_helped(rows: &mut Vec<Vec<u8>>, n: usize) {
    let row = &mut rows[0][..n];
    for i in 0..n {
        row[i] ^= 1;
    }
}

//? vectorise load-not-hoisted add_row
#[unsafe(no_mangle)]
pub fn add_row(sum: &mut [Vec<u32>], grid: &[Vec<u32>], i: usize, n: usize) {
    for j in 0..n {
        sum[i][j] ^= grid[i][j];
    }
}
#[unsafe(no_mangle)]
pub fn add_row_helped(sum: &mut [Vec<u32>], grid: &[Vec<u32>], i: usize, n: usize) {
    let (sum, row) = (&mut sum[i][..n], &grid[i][..n]);
    for j in 0..n {
        sum[j] ^= row[j];
    }
}

//? vectorise inclusive-range span
#[unsafe(no_mangle)]
pub fn span(a: &mut [u32], first: usize, last: usize) {
    for i in first..=last {
        a[i] ^= 1;
    }
}
#[unsafe(no_mangle)]
pub fn span_helped(a: &mut [u32], first: usize, last: usize) {
    for i in first..last + 1 {
        a[i] ^= 1;
    }
}

//? parallel counter-may-wrap narrow
#[unsafe(no_mangle)]
pub fn narrow(a: &[u32; 256], n: usize) -> u32 {
    let (mut i, mut all) = (0u8, 0);
    while usize::from(i) < n {
        all ^= a[usize::from(i)];
        i = i.wrapping_add(1);
    }
    all
}
#[unsafe(no_mangle)]
pub fn narrow_helped(a: &[u32; 256], n: usize) -> u32 {
    (0..n).fold(0, |all, i| all ^ a[i % 256])
}

//? parallel subscripts-may-meet rows
#[unsafe(no_mangle)]
pub fn rows(a: &mut [u32], n: usize, used: usize, width: usize) {
    for i in 0..n {
        for j in 0..used {
            unsafe { *a.get_unchecked_mut(i * width + j) ^= 1 };
        }
    }
}
#[unsafe(no_mangle)]
pub fn rows_helped(a: &mut [u32], used: usize, width: usize) {
    for row in a.chunks_exact_mut(width) {
        row[..used].iter_mut().for_each(|x| *x ^= 1);
    }
}

//? vectorise counted-check channel
#[unsafe(no_mangle)]
pub fn channel(a: &[u32], n: usize, stride: usize) -> u32 {
    (0..n).fold(0, |all, i| all ^ a[i * stride])
}
#[unsafe(no_mangle)]
pub fn channel_helped(a: &[u32], n: usize) -> u32 {
    a[..2 * n].chunks_exact(2).fold(0, |all, pair| all ^ pair[0])
}

#[inline(never)]
fn elsewhere(x: u32) -> u32 {
    x * x
}
#[inline]
fn here(x: u32) -> u32 {
    x * x
}

//? vectorise scalar-call curve
#[unsafe(no_mangle)]
pub fn curve(a: &mut [u32]) {
    a.iter_mut().for_each(|x| *x = elsewhere(*x));
}
#[unsafe(no_mangle)]
pub fn curve_helped(a: &mut [u32]) {
    a.iter_mut().for_each(|x| *x = here(*x));
}

fn apply_each(a: &mut [u32], f: impl Fn(u32) -> u32) {
    a.iter_mut().for_each(|x| *x = f(*x));
}

//? vectorise indirect-call apply
#[unsafe(no_mangle)]
pub fn apply(a: &mut [u32], f: &dyn Fn(u32) -> u32) {
    a.iter_mut().for_each(|x| *x = f(*x));
}
#[unsafe(no_mangle)]
pub fn apply_helped(a: &mut [u32]) {
    apply_each(a, here);
}

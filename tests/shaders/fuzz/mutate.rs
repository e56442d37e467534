//! Changes a SPIR-V module in ways that often keep it readable.

use fastrand::Rng;

const HEADER_WORDS: usize = 5;
const EXTREMES: [u32; 9] = [0, 1, 2, 31, 32, 64, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

pub fn mutant(module: &[u8], random: &mut Rng) -> Vec<u8> {
    let words = Vec::from_iter(module.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut code: Vec<Vec<u32>> = Vec::new();
    while let Some(first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at((first >> 16) as usize);
        code.push(instruction.to_vec());
    }
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..code.len()), random.usize(..code.len()));
        let like = |same: &dyn Fn(&Vec<u32>) -> bool, random: &mut Rng| {
            let candidates = Vec::from_iter(code.iter().filter(|each| same(each)));
            random.choice(candidates).unwrap().clone()
        };
        let twin = like(&|each| each[0] as u16 == code[at][0] as u16, random);
        let peer = like(&|each| each.len() == code[at].len(), random);
        let (length, near) = (code[at].len(), (at + random.usize(..6)).min(code.len() - 1));
        let word = random.usize(1..length.max(2)).min(length - 1);
        match random.u8(..13) {
            0 => drop(code.remove(at)),
            1 => code.insert(at, code[from].clone()),
            2 => code.swap(at, near),
            3 => code[at][0] = peer[0],
            4 => code[at][0] = code[at][0].wrapping_add_signed(random.i32(-4..5)),
            5 => code[at][word] = random.u32(..header[3]),
            6 => code[at][word] = random.choice(EXTREMES).unwrap(),
            7 => code[at][word] = code[at][word].wrapping_add_signed(random.i32(-2..3)),
            8 => code[at].swap(word, length - 1),
            9 if length > 1 && random.bool() => drop(code[at].pop()),
            9 => code[at].push(random.u32(..header[3])),
            _ => code[at][word] = twin[word.min(twin.len() - 1)],
        }
    }
    for each in &mut code {
        each[0] = (each.len() as u32) << 16 | each[0] & 0xffff;
    }
    let words = header.iter().chain(code.iter().flatten());
    words.flat_map(|word| word.to_le_bytes()).collect()
}

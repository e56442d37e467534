//! `ascent|crepe|flowlog PROGRAM FOLDER` runs one of `programs/` on the fact files of the folder,
//! and prints the size of its result.

use std::{env, fs};

/// The names of an engine and a program, and the function that runs it.
type Peer = (&'static str, &'static str, fn() -> usize);

include!(concat!(env!("OUT_DIR"), "/peers.rs"));

fn read(relation: &str) -> Vec<(i64, i64)> {
    let text = fs::read_to_string(format!("{relation}.facts")).expect("each input has a file");
    let pair = |line: &str| {
        let (left, right) = line.split_once('\t')?;
        Some((left.parse().ok()?, right.parse().ok()?))
    };
    text.lines()
        .map(|line| pair(line).expect("a row is two numbers"))
        .collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [engine, program, folder] = &Vec::from_iter(env::args().skip(1))[..] else {
        return Err("usage: ascent|crepe|flowlog PROGRAM FOLDER".into());
    };
    env::set_current_dir(folder)?;
    let peer = PEERS.iter().find(|it| it.0 == engine && it.1 == program);
    println!("result\t{}", peer.ok_or("no such engine or program")?.2());
    Ok(())
}

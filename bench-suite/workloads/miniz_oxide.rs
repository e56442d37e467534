//! Compresses the start of a file at several levels, and expands it again, whole and damaged.

use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib};
use std::io::Write;

fn main() -> std::io::Result<()> {
    let mut text = std::fs::read(std::env::args().nth(1).expect("a file"))?;
    text.truncate(4 << 20);
    let mut out = std::io::stdout().lock();
    for level in [0, 1, 3, 6, 9] {
        let mut packed = compress_to_vec_zlib(&text, level);
        out.write_all(&packed)?;
        assert!(decompress_to_vec_zlib(&packed).is_ok_and(|unpacked| unpacked == text));
        packed[1000] ^= 0x55;
        out.write_all(&decompress_to_vec_zlib(&packed).unwrap_or_else(|error| error.output))?;
    }
    Ok(())
}

//! Encodes and decodes a recording at each bit rate. Prints every packet and sample.

use codec2::{Codec2, Codec2Mode::*};
use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args().nth(1).ok_or("expected a recording")?)?;
    let speech = Vec::from_iter(
        bytes
            .chunks_exact(2)
            .map(|each| i16::from_le_bytes([each[0], each[1]])),
    );
    let mut out = std::io::BufWriter::new(std::io::stdout());
    for mode in [
        MODE_3200, MODE_2400, MODE_1600, MODE_1400, MODE_1300, MODE_1200,
    ] {
        let (mut encoder, mut decoder) = (Codec2::new(mode), Codec2::new(mode));
        let mut packet = vec![0; encoder.bits_per_frame().div_ceil(8)];
        let mut decoded = vec![0; encoder.samples_per_frame()];
        for frame in speech.chunks_exact(decoded.len()) {
            encoder.encode(&mut packet, frame);
            decoder.decode(&mut decoded, &packet);
            out.write_all(&packet)?;
            out.write_all(
                Vec::from_iter(decoded.iter().map(|each| each.to_le_bytes())).as_flattened(),
            )?;
        }
    }
    Ok(out.flush()?)
}

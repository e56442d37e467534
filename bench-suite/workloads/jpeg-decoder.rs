//! Decodes each image at full, half, quarter and eighth size, and prints the pixels.

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let file = std::fs::read(path)?;
        for round in 0..16 {
            let mut decoder = jpeg_decoder::Decoder::new(&file[..]);
            decoder.read_info()?;
            let info = decoder.info().ok_or("no frame")?;
            decoder.scale(info.width >> (round % 4), info.height >> (round % 4))?;
            let pixels = decoder.decode()?;
            if round < 4 {
                std::io::stdout().write_all(&pixels)?;
            }
        }
    }
    Ok(())
}

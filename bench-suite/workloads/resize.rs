//! Scales a picture up and down with each filter, in colour and as one plane of a video. Prints the pixels.

use resize::{px::Gray, px::RGB, Pixel, Type};
use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, width, height] = &Vec::from_iter(std::env::args())[..] else {
        return Err("expected a file of RGB bytes, its width and its height".into());
    };
    let (width, height): (usize, usize) = (width.parse()?, height.parse()?);
    let bytes = std::fs::read(path)?;
    let colours = Vec::from_iter(
        bytes
            .chunks_exact(3)
            .map(|each| RGB::new(each[0], each[1], each[2])),
    );
    let plane = Vec::from_iter(colours.iter().map(|each| Gray::new(each.g)));
    let filters: [fn() -> Type; 4] = [
        || Type::Triangle,
        || Type::Catrom,
        || Type::Mitchell,
        || Type::Lanczos3,
    ];
    for filter in filters {
        for eighths in [1, 4, 10] {
            let (across, down) = (width * eighths / 8, height * eighths / 8);
            let mut scaled = vec![RGB::new(0, 0, 0); across * down];
            resize::new(width, height, across, down, Pixel::RGB8, filter())?
                .resize(&colours, &mut scaled)?;
            std::io::stdout().write_all(
                Vec::from_iter(scaled.iter().map(|each| [each.r, each.g, each.b])).as_flattened(),
            )?;
            let mut scaled = vec![Gray::new(0); across * down];
            resize::new(width, height, across, down, Pixel::Gray8, filter())?
                .resize(&plane, &mut scaled)?;
            std::io::stdout().write_all(&Vec::from_iter(scaled.iter().map(|each| each.value())))?;
        }
    }
    Ok(())
}

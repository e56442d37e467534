//! Resizes, blurs, sharpens, turns and adjusts a picture. Prints the pixels of each result.

use image::{imageops::FilterType, DynamicImage, RgbImage};
use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, width, height] = &Vec::from_iter(std::env::args())[..] else {
        return Err("expected a file of RGB bytes, its width and its height".into());
    };
    let (width, height) = (width.parse()?, height.parse()?);
    let pixels = RgbImage::from_raw(width, height, std::fs::read(path)?).ok_or("too few pixels")?;
    let picture = DynamicImage::from(pixels);
    let results = [
        picture.resize(width / 2, height / 2, FilterType::Lanczos3),
        picture.resize(width / 3, height / 3, FilterType::CatmullRom),
        picture.resize(width / 5, height / 5, FilterType::Triangle),
        picture.thumbnail(width / 8, height / 8),
        picture.blur(2.0),
        picture.unsharpen(1.0, 4),
        picture.filter3x3(&[0.0, -1.0, 0.0, -1.0, 5.0, -1.0, 0.0, -1.0, 0.0]),
        picture.rotate90(),
        picture.fliph(),
        picture.brighten(20),
        picture.grayscale(),
    ];
    for result in results {
        std::io::stdout().write_all(result.as_bytes())?;
    }
    Ok(())
}

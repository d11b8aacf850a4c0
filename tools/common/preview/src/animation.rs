//! Previews that move, as animated PNG files.

use anyhow::{Context, Result};
use png::{ColorType, Compression, Encoder};

use crate::Canvas;

/// A frame's time is stored as a count of these parts of a second. The usual frame rates divide it.
const TICKS_PER_SECOND: u16 = 6000;

/// An animated PNG that loops. It takes `count` pictures of one size, one at a time, each with the seconds it shows for.
pub fn encode_animation(count: usize, frames: impl Iterator<Item = Result<(Canvas, f64)>>) -> Result<Vec<u8>> {
    let mut frames = frames.take(count);
    let first = frames.next().context("an animation needs a frame")??;
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, first.0.image.width(), first.0.image.height());
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(Compression::Fast);
    encoder.set_animated(count.try_into()?, 0)?;

    let mut writer = encoder.write_header()?;
    for frame in [Ok(first)].into_iter().chain(frames) {
        let (canvas, seconds) = frame?;
        writer.set_frame_delay((seconds * f64::from(TICKS_PER_SECOND)).round() as u16, TICKS_PER_SECOND)?;
        writer.write_image_data(&canvas.image)?;
    }
    writer.finish()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::AnimationDecoder;
    use image::codecs::png::PngDecoder;

    use super::*;

    #[test]
    fn each_frame_is_read_back_with_its_time() {
        let frames = [10, 200].map(|grey| Ok((Canvas::from_fn(4, 3, |_, _| [grey; 3]), 0.025)));
        let file = encode_animation(2, frames.into_iter()).unwrap();
        let decoder = PngDecoder::new(Cursor::new(file)).unwrap().apng().unwrap();
        let describe = |frame: image::Frame| (frame.buffer()[(3, 2)][0], frame.delay().numer_denom_ms());
        let read: Vec<_> = decoder.into_frames().map(|frame| describe(frame.unwrap())).collect();
        assert_eq!(read, [(10, (25, 1)), (200, (25, 1))]);
    }
}

//! Turns an image upright, by its EXIF or TIFF orientation.

use image::metadata::Orientation;

use crate::Image;

/// Whether an orientation transposes an image, and then whether it flips the source's columns and its rows.
fn flips_of(orientation: Orientation) -> (bool, bool, bool) {
    match orientation {
        Orientation::NoTransforms => (false, false, false),
        Orientation::FlipHorizontal => (false, true, false),
        Orientation::Rotate180 => (false, true, true),
        Orientation::FlipVertical => (false, false, true),
        Orientation::Rotate90FlipH => (true, false, false),
        Orientation::Rotate90 => (true, false, true),
        Orientation::Rotate270FlipH => (true, true, true),
        Orientation::Rotate270 => (true, true, false),
    }
}

/// The width and height of a stored image once it is upright.
pub fn upright_size([width, height]: [usize; 2], orientation: Orientation) -> [usize; 2] {
    if flips_of(orientation).0 { [height, width] } else { [width, height] }
}

pub fn turn_upright(mut image: Image, orientation: Orientation) -> Image {
    match orientation {
        Orientation::NoTransforms => image,
        Orientation::FlipVertical => {
            image.flip_vertically();
            image
        }
        _ => {
            let (transposed, flip_x, flip_y) = flips_of(orientation);
            let [width, height] = upright_size([image.width, image.height], orientation);
            Image::from_fn(width, height, image.depth(), |x, y| {
                let column = if transposed { y } else { x };
                let row = if transposed { x } else { y };
                let source_x = if flip_x { image.width - 1 - column } else { column };
                let source_y = if flip_y { image.height - 1 - row } else { row };
                image.get(source_x, source_y)
            })
        }
    }
}

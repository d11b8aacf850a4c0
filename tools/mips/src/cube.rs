//! Finds a cube's faces: among files by their names, and in an image that holds all six.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_texture::{CUBE_FACES, Image};

/// The words that end the names of the faces +X, -X, +Y, -Y, +Z and -Z.
const FACE_NAMES: [&[&str]; CUBE_FACES] = [
    &["px", "posx", "xpos", "right"],
    &["nx", "negx", "xneg", "left"],
    &["py", "posy", "ypos", "top", "up"],
    &["ny", "negy", "yneg", "bottom", "down"],
    &["pz", "posz", "zpos", "front"],
    &["nz", "negz", "zneg", "back"],
];

/// The columns and rows of an image that holds a cube, and the column and row of each face.
type Net = ([usize; 2], [[usize; 2]; CUBE_FACES]);

/// Its -Z is upside down, since the cross folds over the bottom to reach it.
const VERTICAL_CROSS: Net = ([3, 4], [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [1, 3]]);
const NETS: [Net; 4] = [
    ([4, 3], [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [3, 1]]),
    VERTICAL_CROSS,
    ([6, 1], [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]),
    ([1, 6], [[0, 0], [0, 1], [0, 2], [0, 3], [0, 4], [0, 5]]),
];

/// Sorts each six files whose names say which face each is. Others stay in the order given.
pub fn sort_faces(paths: &mut [PathBuf]) {
    let face_of = |path: &Path| {
        let stem = path.file_stem()?.to_string_lossy().to_lowercase().replace(['_', '-', ' ', '.'], "");
        FACE_NAMES.iter().position(|names| names.iter().any(|name| stem.ends_with(name)))
    };
    for faces in paths.chunks_mut(CUBE_FACES) {
        if (0..CUBE_FACES).all(|face| faces.iter().any(|path| face_of(path) == Some(face))) {
            faces.sort_by_key(|path| face_of(path));
        }
    }
}

/// The six faces in a cross or a strip; or the image itself if it is square, and so one face.
pub fn split_into_faces(image: Image) -> Result<Vec<Image>> {
    let Image { width, height, .. } = image;
    if width == height {
        return Ok(vec![image]);
    }
    let fits = |&([columns, rows], _): &Net| width * rows == height * columns;
    let Some(net @ ([columns, _], cells)) = NETS.into_iter().find(fits) else {
        bail!("{width} x {height} is neither a square face, a cross of 4 x 3 or 3 x 4 faces, nor a strip of 6");
    };
    let side = width / columns;
    let face = |(face, cell): (usize, [usize; 2])| {
        let is_upside_down = net == VERTICAL_CROSS && face == CUBE_FACES - 1;
        let along = |step: usize| if is_upside_down { side - 1 - step } else { step };
        let [columns, rows] = cell.map(|cell| Vec::from_iter((0..side).map(|step| cell * side + along(step))));
        image.gather(&columns, &rows)
    };
    Ok(cells.into_iter().enumerate().map(face).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faces_are_sorted_only_if_their_names_say_which_is_which() {
        let sorted = |names: [&str; 6]| {
            let mut paths = names.map(PathBuf::from);
            sort_faces(&mut paths);
            paths.map(|path| path.display().to_string())
        };
        let named = ["sky_neg_x.png", "sky_NY.png", "sky-back.png", "sky_px.png", "sky up.png", "posz.png"];
        assert_eq!(sorted(named), [3, 0, 4, 1, 5, 2].map(|index| named[index]));
        let unclear = ["left.png", "right.png", "c.png", "d.png", "e.png", "f.png"];
        assert_eq!(sorted(unclear), unclear);
    }
}

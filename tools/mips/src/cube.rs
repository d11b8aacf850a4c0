//! Finds a cube's faces: among files by their names, and in an image that holds all six.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bakehouse_geometry::Wrap;
use bakehouse_texture::{CUBE_FACES, Image};

use crate::settings::Settings;

/// A cell of a cross is blank if it varies by less than this, which allows for JPEG.
const MAX_BLANK_DIFFERENCE: f32 = 0.02;
/// It is sampled at so many places each way.
const BLANK_SAMPLES: usize = 8;

/// The words that end the names of the faces +X, -X, +Y, -Y, +Z and -Z.
const FACE_NAMES: [&[&str]; CUBE_FACES] = [
    &["px", "posx", "positivex", "xpos", "right"],
    &["nx", "negx", "negativex", "xneg", "left"],
    &["py", "posy", "positivey", "ypos", "top", "up"],
    &["ny", "negy", "negativey", "yneg", "bottom", "down"],
    &["pz", "posz", "positivez", "zpos", "front"],
    &["nz", "negz", "negativez", "zneg", "back"],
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

/// Refuses what would part the faces at their edges.
pub fn check_settings(settings: &Settings) -> Result<()> {
    ensure!(!settings.flip_v, "every engine reads a cube's faces from the top; leave out --flip-v");
    ensure!(
        settings.cells == [1, 1] && settings.wrap == (Wrap::Clamp, Wrap::Clamp),
        "a cube's faces neither repeat nor have cells; leave out --wrap and --cells"
    );
    Ok(())
}

/// Sorts the faces of each cube whose names say which each is. Others stay in the order given. Returns whether all were
/// named, or differ only in their numbers.
pub fn sort_faces(paths: &mut [PathBuf], files_per_face: usize) -> bool {
    let mut is_order_known = true;
    for cube in paths.chunks_exact_mut(CUBE_FACES * files_per_face) {
        let faces: Vec<&[PathBuf]> = cube.chunks(files_per_face).collect();
        let stem_of = |files: &&[PathBuf]| {
            files[0].file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace(['_', '-', ' ', '.'], "")
        };
        let stems = without_shared_ending(faces.iter().map(stem_of).collect());
        let files_of = |names: &&[&str]| {
            stems.iter().position(|stem| names.iter().any(|name| stem.ends_with(name))).map(|face| faces[face])
        };
        match FACE_NAMES.iter().map(files_of).collect::<Option<Vec<_>>>().map(|sorted| sorted.concat()) {
            Some(sorted) => cube.clone_from_slice(&sorted),
            None => {
                let letters = |stem: &String| stem.replace(char::is_numeric, "");
                is_order_known &= stems.iter().all(|stem| letters(stem) == letters(&stems[0]));
            }
        }
    }
    is_order_known
}

/// Leaves out what follows a face's name in all of them, such as `1k`.
fn without_shared_ending(mut stems: Vec<String>) -> Vec<String> {
    while let Some(last) = stems[0].chars().last().filter(|&last| stems.iter().all(|stem| stem.ends_with(last))) {
        stems.iter_mut().for_each(|stem| stem.truncate(stem.len() - last.len_utf8()));
    }
    stems
}

/// The six faces in a cross or a strip; or the image itself if it is square, and so one face.
pub fn split_into_faces(image: Image) -> Result<Vec<Image>> {
    let Image { width, height, .. } = image;
    if width == height {
        return Ok(vec![image]);
    }
    let fits = |&([columns, rows], _): &Net| width * rows == height * columns;
    let Some(net @ ([columns, rows], cells)) = NETS.into_iter().find(fits) else {
        bail!("{width} x {height} is neither a square face, a cross of 4 x 3 or 3 x 4 faces, nor a strip of 6");
    };
    let side = width / columns;
    let blank_poles = |column: usize| [0, 2].map(|row| is_blank(&image, [column, row], side));
    if columns.min(rows) > 1
        && blank_poles(1) == [true; 2]
        && (0..columns).any(|column| blank_poles(column) == [false; 2])
    {
        bail!("its top and bottom are not in the second column, so it is unclear how they are turned; give six images");
    }
    let face = |(face, cell): (usize, [usize; 2])| {
        let is_upside_down = net == VERTICAL_CROSS && face == CUBE_FACES - 1;
        let along = |step: usize| if is_upside_down { side - 1 - step } else { step };
        let [columns, rows] = cell.map(|cell| Vec::from_iter((0..side).map(|step| cell * side + along(step))));
        image.gather(&columns, &rows)
    };
    Ok(cells.into_iter().enumerate().map(face).collect())
}

fn is_blank(image: &Image, [column, row]: [usize; 2], side: usize) -> bool {
    let along = |cell: usize, step: usize| cell * side + (2 * step + 1) * side / (2 * BLANK_SAMPLES);
    let sample = |index: usize| image.get(along(column, index % BLANK_SAMPLES), along(row, index / BLANK_SAMPLES));
    (0..BLANK_SAMPLES * BLANK_SAMPLES).all(|index| sample(index).abs_diff_eq(sample(0), MAX_BLANK_DIFFERENCE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faces_are_sorted_only_if_their_names_say_which_is_which() {
        let sorted = |names: [&str; 6]| {
            let mut paths = names.map(PathBuf::from);
            sort_faces(&mut paths, 1);
            paths.map(|path| path.display().to_string())
        };
        let named = ["sky_neg_x.png", "sky_NY.png", "sky-back.png", "sky_px.png", "sky up.png", "posz.png"];
        assert_eq!(sorted(named), [3, 0, 4, 1, 5, 2].map(|index| named[index]));
        let suffixed = ["nx", "negative_y", "nz", "px", "py", "pz"].map(|face| format!("{face}_1k.png"));
        assert_eq!(
            sorted(suffixed.each_ref().map(String::as_str)),
            [3, 0, 4, 1, 5, 2].map(|index| &suffixed[index][..])
        );
        let unclear = ["left.png", "right.png", "c.png", "d.png", "e.png", "f.png"];
        assert_eq!(sorted(unclear), unclear);
    }
}

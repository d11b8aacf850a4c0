//! Arrays and cube maps.

/// The most layers that Direct3D 11 and 12 take, with a cube counting as six.
pub const MAX_LAYERS: usize = 2048;
/// A cube's faces, which come in the order +X, -X, +Y, -Y, +Z, -Z.
pub const CUBE_FACES: usize = 6;

/// What a texture's layers are.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Shape {
    /// Whether it is an array, even of one element.
    pub is_array: bool,
    /// Whether each six layers are a cube.
    pub is_cube: bool,
}

impl Shape {
    /// The layers of each element.
    pub fn faces(self) -> usize {
        if self.is_cube { CUBE_FACES } else { 1 }
    }
}

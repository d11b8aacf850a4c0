//! Wavefront OBJ, with its MTL material libraries.
//!
//! `lexer` splits the text into words, and `parser` hands its statements to one of two visitors: `scene` keeps
//! everything, and `frame` keeps only positions and faces, since a simulation has hundreds of large files.
//! `model`, `meshes` and `mtl` convert a scene to a model.
//!
//! Names stay bytes until they are shown, so that two which differ only in a Latin-1 accent remain two.

mod frame;
mod lexer;
mod meshes;
pub(crate) mod model;
mod mtl;
mod parser;
mod scene;
mod smoothing;

pub use self::frame::parse_mesh;

//! Wavefront OBJ, with its MTL material libraries.
//!
//! `lexer` splits the text into words, and `parser` hands its statements to one of two visitors: `scene` keeps
//! everything, and `frame` keeps only positions and faces, since a simulation has hundreds of large files.
//! `model`, `meshes`, `smoothing` and `mtl` convert a scene to a model.
//!
//! ufbx reads OBJ too, but does not name a faulty line, and joins two names that differ only in a Latin-1 accent. Here
//! names stay bytes until they are shown.

mod frame;
mod lexer;
mod meshes;
pub(crate) mod model;
mod mtl;
mod parser;
mod scene;
mod smoothing;

pub use self::frame::parse_mesh;

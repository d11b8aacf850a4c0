//! Buffer views. Accessors of one use and layout share a view, which keeps the JSON short and compresses well.

use anyhow::{Result, bail};
use serde_json::{Value, json};

/// What a view's bytes are for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Usage {
    /// A vertex attribute, by its name.
    Attribute(&'static str),
    Indices,
    /// Animation or skin data, by a name that only sorts it.
    Data(&'static str),
    /// An image file, which has a view to itself and is stored as it is.
    File,
}

/// An EXT_meshopt_compression filter that the bytes have already been through.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Filter {
    None,
    Exponential,
    Quaternion,
}

pub struct Pool {
    pub usage: Usage,
    pub filter: Filter,
    /// Bytes an element.
    pub stride: usize,
    pub bytes: Vec<u8>,
}

impl Pool {
    /// The view's JSON, for bytes that start at `offset` in `buffer`.
    pub fn view(&self, buffer: usize, offset: usize) -> Value {
        let mut view = json!({"buffer": buffer, "byteOffset": offset, "byteLength": self.bytes.len()});
        match self.usage {
            Usage::Attribute(_) => (view["byteStride"], view["target"]) = (json!(self.stride), json!(34962)),
            Usage::Indices => view["target"] = json!(34963),
            Usage::Data(_) | Usage::File => {}
        }
        view
    }

    /// The compressed bytes, and the extension's JSON for when they start at `offset` in the first buffer.
    pub fn compressed(&self, offset: usize) -> Result<(Vec<u8>, Value)> {
        let (mode, bytes) = match (self.usage, self.stride) {
            (Usage::Indices, _) => ("TRIANGLES", self.compressed_indices()?),
            (_, 4) => ("ATTRIBUTES", self.compressed_elements::<4>()?),
            (_, 8) => ("ATTRIBUTES", self.compressed_elements::<8>()?),
            (_, 12) => ("ATTRIBUTES", self.compressed_elements::<12>()?),
            (_, 16) => ("ATTRIBUTES", self.compressed_elements::<16>()?),
            (_, 64) => ("ATTRIBUTES", self.compressed_elements::<64>()?),
            (_, stride) => bail!("elements of {stride} bytes cannot be compressed"),
        };
        let mut extension = json!({
            "buffer": 0, "byteOffset": offset, "byteLength": bytes.len(),
            "byteStride": self.stride, "count": self.bytes.len() / self.stride, "mode": mode,
        });
        match self.filter {
            Filter::None => {}
            Filter::Exponential => extension["filter"] = json!("EXPONENTIAL"),
            Filter::Quaternion => extension["filter"] = json!("QUATERNION"),
        }
        Ok((bytes, extension))
    }

    fn compressed_elements<const STRIDE: usize>(&self) -> Result<Vec<u8>> {
        // The extension allows only version 0 of the codec, which is not the library's default.
        Ok(meshopt::encode_vertex_buffer_level(self.bytes.as_chunks::<STRIDE>().0, 2, Some(0))?)
    }

    fn compressed_indices(&self) -> Result<Vec<u8>> {
        let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        let indices: Vec<u32> = self.bytes.chunks(self.stride).map(index).collect();
        let vertices = indices.iter().max().map_or(0, |&last| last as usize + 1);
        Ok(meshopt::encode_index_buffer(&indices, vertices)?)
    }
}

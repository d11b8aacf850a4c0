//! Buffer views. Accessors of one use and layout share a view, which keeps the JSON short and compresses well.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::document::Document;

const MESHOPT: &str = "EXT_meshopt_compression";
/// The extension allows only this version of the vertex codec, which is not the library's default.
const MESHOPT_CODEC_VERSION: i32 = 0;
/// The library's default trade of encoding time for size, from 0 to 3.
const MESHOPT_LEVEL: i32 = 2;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// The buffer that is the file's binary chunk.
const STORED_BUFFER: usize = 0;
/// The buffer that compressed views are unpacked into.
const FALLBACK_BUFFER: usize = 1;

/// What a view's bytes are for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Usage {
    /// A vertex attribute, by its semantic and the number of its set.
    Attribute(&'static str, usize),
    TriangleIndices,
    LineIndices,
    /// Animation, skin or instance data, by a name that only groups it.
    Data(&'static str),
    /// An image file, which has a view to itself and is stored as it is.
    File,
}

/// An EXT_meshopt_compression filter that the bytes have already been through.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptFilter {
    None,
    Exponential,
    Quaternion,
}

pub struct BufferView {
    pub usage: Usage,
    pub filter: MeshoptFilter,
    /// The bytes of one element.
    pub stride: usize,
    pub bytes: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferViewJson {
    buffer: usize,
    byte_offset: usize,
    byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    byte_stride: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    extensions: BTreeMap<&'static str, Compression>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Compression {
    buffer: usize,
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: &'static str,
    filter: MeshoptFilter,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    byte_length: usize,
    #[serde(skip_serializing_if = "Value::is_null")]
    extensions: Value,
}

/// Lists the views and their buffers in the document, and gives the pieces of the binary chunk.
pub fn lay_out(views: Vec<BufferView>, is_compressed: bool, document: &mut Document) -> Result<Vec<Vec<u8>>> {
    let mut binary = Vec::new();
    let mut stored_length = 0;
    let mut fallback_length = 0;
    for view in views {
        let mut bytes = if is_compressed && view.usage != Usage::File {
            let (bytes, compression) = view.compress(stored_length)?;
            let extensions = BTreeMap::from([(MESHOPT, compression)]);
            document.buffer_views.push(BufferViewJson { extensions, ..view.to_json(FALLBACK_BUFFER, fallback_length) });
            fallback_length += view.bytes.len().next_multiple_of(4);
            bytes
        } else {
            document.buffer_views.push(view.to_json(STORED_BUFFER, stored_length));
            view.bytes
        };
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        stored_length += bytes.len();
        binary.push(bytes);
    }
    if stored_length > 0 {
        document.buffers.push(Buffer { byte_length: stored_length, extensions: Value::Null });
    }
    if fallback_length > 0 {
        document
            .buffers
            .push(Buffer { byte_length: fallback_length, extensions: json!({MESHOPT: {"fallback": true}}) });
        document.require(MESHOPT);
    }
    Ok(binary)
}

impl BufferView {
    fn to_json(&self, buffer: usize, byte_offset: usize) -> BufferViewJson {
        let (byte_stride, target) = match self.usage {
            Usage::Attribute(..) => (Some(self.stride), Some(ARRAY_BUFFER)),
            Usage::TriangleIndices | Usage::LineIndices => (None, Some(ELEMENT_ARRAY_BUFFER)),
            Usage::Data(_) | Usage::File => (None, None),
        };
        BufferViewJson {
            buffer,
            byte_offset,
            byte_length: self.bytes.len(),
            byte_stride,
            target,
            extensions: BTreeMap::new(),
        }
    }

    /// The compressed bytes, and the extension's data for when they start at `byte_offset` in the binary chunk.
    fn compress(&self, byte_offset: usize) -> Result<(Vec<u8>, Compression)> {
        let (mode, bytes) = match (self.usage, self.stride) {
            (Usage::TriangleIndices, _) => ("TRIANGLES", self.compress_indices(meshopt::encode_index_buffer)?),
            (Usage::LineIndices, _) => ("INDICES", self.compress_indices(meshopt::encode_index_sequence)?),
            (_, 4) => ("ATTRIBUTES", self.compress_elements::<4>()?),
            (_, 8) => ("ATTRIBUTES", self.compress_elements::<8>()?),
            (_, 12) => ("ATTRIBUTES", self.compress_elements::<12>()?),
            (_, 16) => ("ATTRIBUTES", self.compress_elements::<16>()?),
            (_, 64) => ("ATTRIBUTES", self.compress_elements::<64>()?),
            (_, stride) => bail!("elements of {stride} bytes cannot be compressed"),
        };
        let compression = Compression {
            buffer: STORED_BUFFER,
            byte_offset,
            byte_length: bytes.len(),
            byte_stride: self.stride,
            count: self.bytes.len() / self.stride,
            mode,
            filter: self.filter,
        };
        Ok((bytes, compression))
    }

    fn compress_elements<const STRIDE: usize>(&self) -> meshopt::Result<Vec<u8>> {
        meshopt::encode_vertex_buffer_level(
            self.bytes.as_chunks::<STRIDE>().0,
            MESHOPT_LEVEL,
            Some(MESHOPT_CODEC_VERSION),
        )
    }

    fn compress_indices(&self, encode: fn(&[u32], usize) -> meshopt::Result<Vec<u8>>) -> meshopt::Result<Vec<u8>> {
        let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        let indices: Vec<u32> = self.bytes.chunks(self.stride).map(index).collect();
        let vertices = indices.iter().max().map_or(0, |&last| last as usize + 1);
        encode(&indices, vertices)
    }
}

//! Binary data: in the GLB, in data URIs and in other files.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::{Inputs, nearby};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::budget::MemoryBudget;
use super::document::{BufferView, Document, lookup};
use super::meshopt;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub struct Buffers<'a>(Vec<Cow<'a, [u8]>>);

/// What a URI leads to.
pub enum Uri {
    Data(Vec<u8>),
    /// A path, percent-decoded.
    File(String),
}

impl<'a> Buffers<'a> {
    /// Loads the buffers that views read, which leaves out the fallbacks of compressed views.
    pub fn load(
        document: &Document,
        binary_chunk: Option<&'a [u8]>,
        path: &Path,
        inputs: &Inputs,
        budget: &MemoryBudget,
    ) -> Result<Self> {
        let mut needed = vec![false; document.buffers.len()];
        for view in &document.buffer_views {
            let buffer = view.extensions.meshopt.as_ref().map_or(view.buffer, |packed| packed.buffer);
            if let Some(is_needed) = needed.get_mut(buffer) {
                *is_needed = true;
            }
        }
        let mut seen = HashSet::new();
        let mut read_file = |written: &str| {
            let Some(file) = nearby::find(path, written, inputs) else {
                bail!("the file `{written}` is missing; copy it along with the model, or export a GLB");
            };
            let bytes = inputs.read(&file)?;
            if seen.insert(file.canonicalize().unwrap_or(file)) {
                budget.add_stored_bytes(bytes.len());
            }
            budget.reserve(bytes.len(), 1).map(|()| bytes)
        };
        let mut load = |index: usize| match (&document.buffers[index].uri, binary_chunk) {
            _ if !needed[index] => Ok(Cow::Borrowed(&[][..])),
            (Some(uri), _) => match Uri::parse(uri)? {
                Uri::Data(bytes) => Ok(Cow::Owned(bytes)),
                Uri::File(written) => read_file(&written).map(Cow::Owned),
            },
            (None, Some(chunk)) => Ok(Cow::Borrowed(chunk)),
            (None, None) => bail!("it has no data; export the file again"),
        };
        let buffers = (0..needed.len()).map(|index| load(index).with_context(|| format!("buffer {index}")));
        Ok(Self(buffers.collect::<Result<_>>()?))
    }

    /// A view's bytes, decompressed.
    pub fn read_view(&self, view: &BufferView, budget: &MemoryBudget) -> Result<Cow<'_, [u8]>> {
        Ok(match &view.extensions.meshopt {
            None => Cow::Borrowed(self.range(view.buffer, view.byte_offset, view.byte_length)?),
            Some(packed) => {
                let stored = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                budget.reserve(packed.count, packed.byte_stride)?;
                Cow::Owned(meshopt::decode(stored, packed)?)
            }
        })
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = lookup(&self.0, buffer, "buffer")?;
        let end = offset.saturating_add(length);
        bytes.get(offset..end).with_context(|| {
            format!(
                "it ends at byte {end}, but buffer {buffer} has only {}; copy or export the model again",
                bytes.len()
            )
        })
    }
}

impl Uri {
    pub fn parse(uri: &str) -> Result<Self> {
        let Some((kind, payload)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) else {
            let path = uri.strip_prefix("file://").unwrap_or(uri);
            return Ok(Self::File(percent_decode_str(path).decode_utf8_lossy().into_owned()));
        };
        let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
        if !kind.ends_with(";base64") {
            return Ok(Self::Data(bytes));
        }
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        let decoded =
            BASE64.decode(bytes).map_err(|error| anyhow!("its data URI is damaged ({error}); export the file again"));
        decoded.map(Self::Data)
    }
}

//! What all of an Alembic file's objects share: the container, time samplings and metadata.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::ogawa::{Fields, Link, Ogawa};
use super::time::Sampling;

/// The metadata index that means "written out here instead".
const INLINE_METADATA: usize = 0xFF;

pub struct Archive {
    pub ogawa: Ogawa,
    /// The nameless object above all others.
    pub top: Link,
    pub samplings: Vec<Arc<Sampling>>,
    metadata: Metadata,
    shared_metadata: Vec<Metadata>,
}

/// Pairs written as `key=value;key=value`.
#[derive(Clone, Default)]
pub struct Metadata(Arc<str>);

impl Metadata {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

impl Archive {
    pub fn open(file: File) -> Result<Self> {
        let (ogawa, root) = Ogawa::open(file)?;
        let [_layout_version, _library_version, top, metadata, samplings, shared, ..] = ogawa.group(root)?[..] else {
            bail!("the file holds no Alembic archive, or is damaged; export it again");
        };
        let samplings = parse_list(&ogawa, samplings, |fields| Ok(Arc::new(Sampling::parse(fields)?)))?;
        let mut shared_metadata = parse_list(&ogawa, shared, |fields| Ok(Metadata(fields.text(1)?.into())))?;
        shared_metadata.insert(0, Metadata::default());
        let metadata = Metadata(String::from_utf8_lossy(&ogawa.block(metadata)?).into());
        Ok(Self { ogawa, top, samplings, metadata, shared_metadata })
    }

    /// The frames a second of the scene that was exported, if the writer noted them.
    pub fn frame_rate(&self) -> Option<f64> {
        let rate = |key| self.metadata.get(key)?.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
        rate("_ai_DCC_FPS").or_else(|| rate("FramesPerTimeUnit"))
    }

    /// The metadata that a header refers to. If it follows in `fields`, its length takes `width` bytes.
    pub fn metadata(&self, index: usize, fields: &mut Fields, width: usize) -> Result<Metadata> {
        if index == INLINE_METADATA {
            return Ok(Metadata(fields.text(width)?.into()));
        }
        self.shared_metadata.get(index).cloned().ok_or_else(|| fields.damaged("a header's metadata is missing"))
    }
}

fn parse_list<T>(ogawa: &Ogawa, block: Link, parse: impl Fn(&mut Fields) -> Result<T>) -> Result<Vec<T>> {
    let bytes = ogawa.block(block)?;
    let mut fields = Fields::new(&bytes, block);
    std::iter::from_fn(|| (!fields.is_empty()).then(|| parse(&mut fields))).collect()
}

//! An object's properties: named series of samples, and compounds that group them.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;

use super::archive::Archive;
use super::ogawa::{Fields, Link, damaged};
use super::time::Sampling;

/// Each sample starts with a hash of its contents.
const HASH_BYTES: u64 = 16;

/// The format's numbers for the types of value that schemas use.
const BOOL: usize = 0;
const U8: usize = 1;
const I8: usize = 2;
const U32: usize = 5;
const I32: usize = 6;
const F32: usize = 10;
const F64: usize = 11;
const TEXT: usize = 12;

/// The headers of some properties.
pub struct Compound<'a> {
    archive: &'a Archive,
    entries: Vec<PropertyHeader>,
}

struct PropertyHeader {
    name: String,
    link: Link,
    /// `None` for a compound.
    layout: Option<SampleLayout>,
}

#[derive(Clone)]
struct SampleLayout {
    /// An array's sample is two blocks: its values, and its dimensions, which the values' size already tells.
    blocks_per_sample: usize,
    value_type: usize,
    samples: usize,
    /// Only sample 0 and these samples are stored; the others repeat the one before.
    first_changed: usize,
    last_changed: usize,
    sampling: Arc<Sampling>,
}

/// A series with at least one sample.
pub struct Property {
    name: String,
    link: Link,
    layout: SampleLayout,
    blocks: Vec<Link>,
}

impl<'a> Compound<'a> {
    /// The properties directly on an object.
    pub fn of_object(archive: &'a Archive, object: Link) -> Result<Self> {
        match archive.ogawa.group(object)?.first() {
            Some(&link) if !link.is_block() => Self::read(archive, link),
            _ => Ok(Self { archive, entries: Vec::new() }),
        }
    }

    fn read(archive: &'a Archive, link: Link) -> Result<Self> {
        let mut entries = Vec::new();
        if let [ref links @ .., headers] = archive.ogawa.group(link)?[..] {
            let bytes = archive.ogawa.block(headers)?;
            let mut fields = Fields::new(&bytes, headers);
            entries =
                links.iter().map(|&link| PropertyHeader::parse(archive, &mut fields, link)).collect::<Result<_>>()?;
        }
        Ok(Self { archive, entries })
    }

    fn entry(&self, name: &str) -> Option<&PropertyHeader> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// A compound within this one. One that is missing has no properties.
    pub fn compound(&self, name: &str) -> Result<Self> {
        match self.entry(name) {
            Some(PropertyHeader { link, layout: None, .. }) => Self::read(self.archive, *link),
            _ => Ok(Self { archive: self.archive, entries: Vec::new() }),
        }
    }

    /// A property, if it is there and has samples.
    pub fn property(&self, name: &str) -> Result<Option<Property>> {
        match self.entry(name) {
            Some(&PropertyHeader { link, layout: Some(ref layout), .. }) if layout.samples > 0 => {
                let blocks = self.archive.ogawa.group(link)?;
                Ok(Some(Property { name: name.to_owned(), link, layout: layout.clone(), blocks }))
            }
            _ => Ok(None),
        }
    }
}

impl PropertyHeader {
    fn parse(archive: &Archive, fields: &mut Fields, link: Link) -> Result<Self> {
        let info = fields.count(4)?;
        // Bits 0-1 are the shape (compound, scalar or array), 2-3 the width of counts, 4-7 the type of value, 8, 9 and
        // 11 flags, and 20-27 the index of the metadata.
        let bits = |first: u32, count: u32| info >> first & ((1 << count) - 1);
        let shape = bits(0, 2);
        let value_type = bits(4, 4);
        let metadata = bits(20, 8);
        let [states_sampling, states_changes, constant] = [8, 9, 11].map(|bit| bits(bit, 1) == 1);
        let width = 1 << bits(2, 2).min(2);
        let mut layout = None;
        if shape != 0 {
            let samples = fields.count(width)?;
            let (first_changed, last_changed) = match (states_changes, constant) {
                (true, _) => (fields.count(width)?, fields.count(width)?),
                (false, true) => (0, 0),
                (false, false) => (1, samples.saturating_sub(1)),
            };
            let sampling = archive.samplings.get(if states_sampling { fields.count(width)? } else { 0 });
            let sampling = sampling.cloned().ok_or_else(|| fields.damaged("a property's times are missing"))?;
            let blocks_per_sample = shape.min(2);
            layout =
                Some(SampleLayout { blocks_per_sample, value_type, samples, first_changed, last_changed, sampling });
        }
        let name = fields.text(width)?;
        archive.metadata(metadata, fields, width)?;
        Ok(Self { name, link, layout })
    }
}

impl Property {
    pub fn samples(&self) -> usize {
        self.layout.samples
    }

    pub fn sampling(&self) -> &Sampling {
        &self.layout.sampling
    }

    /// The sample in force at a moment, and how far that lies toward the next.
    pub fn locate(&self, seconds: f64) -> (usize, f64) {
        self.sampling().locate(seconds, self.samples())
    }

    /// Indices or counts. Negative ones become very large.
    pub fn indices(&self, archive: &Archive, sample: usize) -> Result<Vec<u32>> {
        self.values(archive, sample, &[I32, U32], u32::from_le_bytes)
    }

    /// Flags and codes.
    pub fn signed_bytes(&self, archive: &Archive, sample: usize) -> Result<Vec<i8>> {
        self.values(archive, sample, &[BOOL, U8, I8], i8::from_le_bytes)
    }

    pub fn floats(&self, archive: &Archive, sample: usize) -> Result<Vec<f64>> {
        match self.layout.value_type {
            F32 => self.values(archive, sample, &[F32], |bytes| f32::from_le_bytes(bytes).into()),
            _ => self.values(archive, sample, &[F64], f64::from_le_bytes),
        }
    }

    pub fn vectors(&self, archive: &Archive, sample: usize) -> Result<Vec<Vec3>> {
        let single = |bytes: [u8; 12]| bytemuck::cast::<_, [_; 3]>(bytes).map(f32::from_le_bytes).into();
        let double =
            |bytes: [u8; 24]| bytemuck::cast::<_, [_; 3]>(bytes).map(|word| f64::from_le_bytes(word) as f32).into();
        match self.layout.value_type {
            F64 => self.values(archive, sample, &[F64], double),
            _ => self.values(archive, sample, &[F32], single),
        }
    }

    pub fn text(&self, archive: &Archive, sample: usize) -> Result<String> {
        let bytes = self.values(archive, sample, &[TEXT], |[byte]| byte)?;
        Ok(bakehouse_files::text::decode(bytes.strip_suffix(&[0]).unwrap_or(&bytes)).into_owned())
    }

    fn values<const BYTES: usize, T>(
        &self,
        archive: &Archive,
        sample: usize,
        types: &[usize],
        convert: impl Fn([u8; BYTES]) -> T,
    ) -> Result<Vec<T>> {
        let SampleLayout { blocks_per_sample, value_type, first_changed, last_changed, .. } = self.layout;
        let name = &self.name;
        if !types.contains(&value_type) {
            bail!("the property `{name}` does not have the standard type; export the file again");
        }
        let stored = if last_changed == 0 { 0 } else { (sample.min(last_changed) + 1).saturating_sub(first_changed) };
        let Some(&block) = self.blocks.get(stored * blocks_per_sample) else {
            return Err(damaged(self.link.offset(), &format!("a sample of `{name}` is missing")));
        };
        match archive.ogawa.block_after(block, HASH_BYTES)?.as_chunks() {
            (values, []) => Ok(values.iter().map(|&value| convert(value)).collect()),
            _ => Err(damaged(block.offset(), &format!("a sample of `{name}` ends within a value"))),
        }
    }
}

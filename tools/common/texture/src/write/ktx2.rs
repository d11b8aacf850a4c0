//! KTX2 out.

use std::io::{self, SeekFrom, Write};
use std::num::NonZeroU8;

use anyhow::{Context, Result, anyhow};
use bakehouse_files::WriteSeek;
use ktx2::dfd::{Basic, Block, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries, Header, Index, LevelIndex, SupercompressionScheme};

use crate::Shape;
use crate::format_ids::VULKAN;
use crate::storage::{SampleType, Storage};

/// It names no version, so that a release which bakes the same texels writes the same file.
const WRITER: (&str, &str) = ("KTXwriter", "Bakehouse");
/// The key that says which way columns and rows run. Without it, that is to the right and down.
pub const ORIENTATION_KEY: &str = "KTXorientation";
const BOTTOM_UP: (&str, &str) = (ORIENTATION_KEY, "ru");
/// The channel ids of a UASTC descriptor's one sample.
const UASTC_RGB: u8 = 0;
pub const UASTC_RGBA: u8 = 3;
/// The channel ids of an ETC1S descriptor's samples: the colour, and the alpha if there is any.
const ETC1S_CHANNELS: [u8; 2] = [0, 15];
const ETC1S_SLICE_BITS: NonZeroU8 = NonZeroU8::new(64).unwrap();
const GLOBAL_DATA_ALIGNMENT: usize = 8;

/// Writes all layers of the level with this number.
type WriteLevel<'a> = &'a dyn Fn(usize, &mut dyn Write) -> io::Result<()>;

/// Writes levels under a header with these fields.
pub struct Ktx2Writer<'a> {
    pub storage: Storage,
    pub width: usize,
    pub height: usize,
    /// Zero unless it is a 3D texture.
    pub depth: usize,
    pub shape: Shape,
    /// With a cube counting as six.
    pub layers: usize,
    pub srgb: bool,
    /// Whether the texels are colour. glTF's Basis extension requires that other data has no primaries.
    pub has_primaries: bool,
    pub premultiplied: bool,
    pub is_bottom_up: bool,
    pub zstd_level: Option<i32>,
    /// That of ETC1S.
    pub global_data: &'a [u8],
}

/// A 3D texture of linear RGBA bytes, without mips.
pub fn volume_ktx2([width, height, depth]: [usize; 3], bytes: &[u8]) -> Result<Vec<u8>> {
    let writer = Ktx2Writer { depth, ..Ktx2Writer::new(Storage::Plain(SampleType::U8, "rgba"), width, height) };
    let mut file = io::Cursor::new(Vec::new());
    writer.write(&[bytes.len()], &|_, out| out.write_all(bytes), &mut file)?;
    Ok(file.into_inner())
}

impl Ktx2Writer<'_> {
    /// For one linear picture, without supercompression.
    pub fn new(storage: Storage, width: usize, height: usize) -> Self {
        Self {
            storage,
            width,
            height,
            depth: 0,
            shape: Shape::default(),
            layers: 1,
            srgb: false,
            has_primaries: false,
            premultiplied: false,
            is_bottom_up: false,
            zstd_level: None,
            global_data: &[],
        }
    }

    /// Writes a file whose levels have these lengths before Zstandard, without holding any of them.
    pub fn write(&self, level_bytes: &[usize], write_level: WriteLevel, out: &mut dyn WriteSeek) -> Result<()> {
        let mut start = self.start(level_bytes.len())?;
        out.write_all(&start)?;

        // Levels are stored smallest first.
        let alignment = if self.supercompression().is_some() { 1 } else { self.storage.block_bytes() as u64 };
        let mut end = start.len() as u64;
        for (level, &bytes) in level_bytes.iter().enumerate().rev() {
            let byte_offset = end.next_multiple_of(alignment);
            out.write_all(&vec![0; (byte_offset - end) as usize])?;
            match self.zstd_level {
                Some(effort) => {
                    let mut encoder = zstd::Encoder::new(&mut *out, effort)?;
                    encoder.set_pledged_src_size(Some(bytes as u64))?;
                    write_level(level, &mut encoder)?;
                    encoder.finish()?;
                }
                None => write_level(level, out)?,
            }
            end = out.stream_position()?;
            let uncompressed_byte_length = if self.is_etc1s() { 0 } else { bytes as u64 };
            let entry = LevelIndex { byte_offset, byte_length: end - byte_offset, uncompressed_byte_length };
            start[Header::LENGTH + level * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
                .copy_from_slice(&entry.as_bytes());
        }
        out.seek(SeekFrom::Start(0))?;
        Ok(out.write_all(&start)?)
    }

    fn is_etc1s(&self) -> bool {
        matches!(self.storage, Storage::Etc1s { .. })
    }

    fn supercompression(&self) -> Option<SupercompressionScheme> {
        let zstd = self.zstd_level.map(|_| SupercompressionScheme::Zstandard);
        if self.is_etc1s() { Some(SupercompressionScheme::BasisLZ) } else { zstd }
    }

    /// All that comes before the levels, with their index left empty.
    fn start(&self, level_count: usize) -> Result<Vec<u8>> {
        let (descriptor, type_size) = self.descriptor()?;
        let mut file = vec![0; Header::LENGTH + level_count * LevelIndex::LENGTH];
        let dfd_byte_offset = file.len() as u32;
        let dfd_byte_length = descriptor.len() as u32 + 4;
        file.extend(dfd_byte_length.to_le_bytes().into_iter().chain(descriptor));

        let kvd_byte_offset = file.len() as u32;
        // Keys are sorted.
        for (key, value) in self.is_bottom_up.then_some(BOTTOM_UP).into_iter().chain([WRITER]) {
            let pair = format!("{key}\0{value}\0");
            file.extend((pair.len() as u32).to_le_bytes().into_iter().chain(pair.bytes()));
            file.resize(file.len().next_multiple_of(4), 0);
        }
        let kvd_byte_length = file.len() as u32 - kvd_byte_offset;

        let mut sgd_byte_offset = 0;
        if !self.global_data.is_empty() {
            file.resize(file.len().next_multiple_of(GLOBAL_DATA_ALIGNMENT), 0);
            sgd_byte_offset = file.len() as u64;
            file.extend(self.global_data);
        }

        let header = Header {
            format: VULKAN.id(self.storage, self.srgb),
            type_size,
            pixel_width: self.width.try_into()?,
            pixel_height: self.height.try_into()?,
            pixel_depth: self.depth.try_into()?,
            layer_count: if self.shape.is_array { (self.layers / self.shape.faces()).try_into()? } else { 0 },
            face_count: self.shape.faces().try_into()?,
            level_count: level_count.try_into()?,
            supercompression_scheme: self.supercompression(),
            index: Index {
                dfd_byte_offset,
                dfd_byte_length,
                kvd_byte_offset,
                kvd_byte_length,
                sgd_byte_offset,
                sgd_byte_length: self.global_data.len() as u64,
            },
        };
        file[..Header::LENGTH].copy_from_slice(&header.as_bytes());
        Ok(file)
    }

    /// The data format descriptor's one block, and the size of the format's numbers.
    fn descriptor(&self) -> Result<(Vec<u8>, u32)> {
        // The Basis formats have no Vulkan format, and are described as ASTC is but for their models and samples.
        let is_basis = matches!(self.storage, Storage::Uastc { .. } | Storage::Etc1s { .. });
        let described_as = if is_basis { Storage::Astc(4, 4) } else { self.storage };
        let format = VULKAN.id(described_as, self.srgb).context("KTX2 has no such format")?;
        let (mut basic, type_size) = Basic::from_format(format).map_err(|error| anyhow!("{error}"))?;
        if let Storage::Uastc { alpha } = self.storage {
            basic.color_model = Some(ColorModel::UASTC);
            basic.sample_information[0].channel_type = if alpha { UASTC_RGBA } else { UASTC_RGB };
        }
        if let Storage::Etc1s { alpha } = self.storage {
            let like = basic.sample_information[0];
            let sample = |(&channel_type, slice): (&u8, u16)| {
                let bit_offset = slice * u16::from(ETC1S_SLICE_BITS.get());
                SampleInformation { bit_offset, bit_length: ETC1S_SLICE_BITS, channel_type, ..like }
            };
            let channels = &ETC1S_CHANNELS[..1 + usize::from(alpha)];
            basic.color_model = Some(ColorModel::ETC1S);
            basic.sample_information = channels.iter().zip(0..).map(sample).collect();
            basic.bytes_planes[..channels.len()].fill(ETC1S_SLICE_BITS.get() / 8);
        }
        basic.color_primaries = self.has_primaries.then_some(ColorPrimaries::BT709);
        basic.flags.set(DataFormatFlags::ALPHA_PREMULTIPLIED, self.premultiplied);
        Ok((Block::Basic(basic).to_vec(), type_size))
    }
}

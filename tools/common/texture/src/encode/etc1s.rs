//! ETC1S, by the Basis Universal encoder. All levels and layers share two code books, so they are encoded together.
//!
//! The encoder writes a `.basis` file, whose parts are laid out anew as the KTX 2.0 specification has them for BasisLZ.

use anyhow::{Context, Result, anyhow, ensure};
use basis_universal::{BasisTextureFormat, ColorSpace, Compressor, CompressorImageRef, CompressorParams};

use crate::{Alpha, Encoding, Format, Image, Quality, Texture};

/// A little-endian number in a `.basis` file: its offset in a record, and its bytes.
type Field = (usize, usize);

// Of the header.
const SLICE_COUNT: Field = (14, 3);
const ENDPOINT_COUNT: Field = (39, 2);
const SELECTOR_COUNT: Field = (48, 2);
const SLICE_TABLE: Field = (65, 4);
/// The offset and the length of the endpoints, the selectors and the Huffman tables.
const SHARED_SECTIONS: [[Field; 2]; 3] = [[(41, 4), (45, 3)], [(50, 4), (54, 3)], [(57, 4), (61, 4)]];
// Of a slice, which is the colour or the alpha of one level of one layer.
const SLICE_BYTES: usize = 23;
const SLICE_SECTION: [Field; 2] = [(13, 4), (17, 4)];

/// Fills in a texture's blocks and global data.
pub fn encode(texture: &mut Texture) -> Result<()> {
    let file = compress(&texture.encoding, &texture.layers)?;
    lay_out(texture, &file).context("the ETC1S encoder wrote a file that cannot be read")
}

#[allow(unsafe_code)]
fn compress(encoding: &Encoding, layers: &[&[Image]]) -> Result<Vec<u8>> {
    let mut settings = CompressorParams::new();
    settings.set_basis_format(BasisTextureFormat::ETC1S);
    settings.set_color_space(if encoding.is_srgb() { ColorSpace::Srgb } else { ColorSpace::Linear });
    settings.set_print_status_to_stdout(false);
    // This sets the size of the code books, up to 255.
    settings.set_etc1s_quality_level(match encoding.quality {
        Quality::Fast => 96,
        Quality::Balanced => 176,
        Quality::Best => 255,
    });
    if encoding.normal_map {
        settings.tune_for_normal_maps();
    }
    let as_bytes = Encoding { format: Format::Rgba8, ..*encoding };
    let fill = |mut target: CompressorImageRef, image: &Image| {
        target.init(&as_bytes.encode_plain(image, 0..image.height), image.width as u32, image.height as u32, 4);
    };
    for (levels, layer) in layers.iter().zip(0..) {
        fill(settings.source_image_mut(layer), &levels[0]);
        for (level, index) in levels[1..].iter().zip(0..) {
            fill(settings.source_mipmap_image_mut(layer, index), level);
        }
    }

    // With more threads, the code books would depend on their timing.
    let mut compressor = Compressor::new(1);
    // SAFETY: `settings` is alive and holds whole images, and `process` runs only after `init` has accepted it.
    unsafe {
        ensure!(compressor.init(&settings), "the ETC1S encoder refused its settings");
        compressor.process().map_err(|code| anyhow!("the ETC1S encoder failed: {code:?}"))?;
    }
    Ok(compressor.basis_file().to_vec())
}

fn lay_out(texture: &mut Texture, file: &[u8]) -> Option<()> {
    let number = |record: usize, (offset, bytes): Field| {
        Some(file.get(record + offset..)?.get(..bytes)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let section =
        |record: usize, [start, length]: [Field; 2]| file.get(number(record, start)?..)?.get(..number(record, length)?);
    let shared: Vec<&[u8]> = SHARED_SECTIONS.iter().map(|&fields| section(0, fields)).collect::<Option<_>>()?;
    let slice = |index: usize| section(number(0, SLICE_TABLE)? + index * SLICE_BYTES, SLICE_SECTION);

    // The encoder leaves alpha out if it is 255 everywhere, which a nearly opaque image of 16 bits may be.
    let level_count = texture.level_count();
    let has_alpha = number(0, SLICE_COUNT)? > level_count * texture.layers.len();
    if !has_alpha {
        texture.encoding.alpha = Alpha::Opaque;
    }

    let mut global = Vec::new();
    for count in [ENDPOINT_COUNT, SELECTOR_COUNT] {
        global.extend((number(0, count)? as u16).to_le_bytes());
    }
    let extended_length = 0;
    global
        .extend(shared.iter().map(|section| section.len() as u32).chain([extended_length]).flat_map(u32::to_le_bytes));
    for level in 0..level_count {
        let mut pictures: Vec<Vec<u8>> = Vec::new();
        let mut offset = 0;
        for layer in 0..texture.layers.len() {
            let first = (layer * level_count + level) * (1 + usize::from(has_alpha));
            let colour = slice(first)?;
            let alpha = if has_alpha { slice(first + 1)? } else { &[] };
            let flags = 0;
            let alpha_offset = if has_alpha { offset + colour.len() } else { 0 };
            global.extend(
                [flags, offset, colour.len(), alpha_offset, alpha.len()]
                    .into_iter()
                    .flat_map(|word| (word as u32).to_le_bytes()),
            );
            offset += colour.len() + alpha.len();
            pictures.push([colour, alpha].concat());
        }
        texture.blocks.push(pictures);
    }
    texture.global_data = [global, shared.concat()].concat();
    Some(())
}

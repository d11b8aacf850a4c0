//! Pictures.

use std::io::Cursor;

use anyhow::{Result, anyhow, bail};
use image::{ImageFormat, ImageReader};

use super::Subject;
use crate::Facts;

/// The chunk that closes every PNG, with its checksum.
const PNG_END: &[u8] = b"IEND\xAE\x42\x60\x82";

pub fn png(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let (bytes, shown) = (subject.inputs.read(subject.path)?, subject.path.display());
    let size = ImageReader::with_format(Cursor::new(&bytes), ImageFormat::Png).into_dimensions();
    let (width, height) = size.map_err(|error| anyhow!("{shown}: this is not a whole PNG ({error}); save it again"))?;
    if !bytes.windows(PNG_END.len()).rev().any(|window| window == PNG_END) {
        bail!("{shown}: the PNG is cut short; copy or save it again");
    }
    facts.set("width", width);
    facts.set("height", height);
    Ok(())
}

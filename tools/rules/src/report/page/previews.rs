//! The previews that the page holds, as JPEGs that are the smaller the more there are.

use std::fs;
use std::path::{Path, PathBuf};

use bakehouse_files::TileCache;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat};
use rayon::prelude::*;
use serde::Serialize;

use crate::execute::attachments::Attachment;
use crate::paths;
use crate::report::{JobReport, has_current_attachments};

/// How many of the first previews may have each longer side, in pixels. The report starts with what needs a look.
const SIDES: [(usize, u32); 3] = [(40, 1280), (400, 400), (usize::MAX, 64)];
const JPEG_QUALITY: u8 = 78;
/// Of all together, so that a browser can still open the page.
const MAX_EMBEDDED_BYTES: usize = 48 << 20;
/// An output that is itself a PNG serves as its preview if it is smaller than this.
const MAX_OWN_PICTURE_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
pub struct Preview {
    /// None if the page has no room for more.
    embedded: Option<String>,
    /// The names on the way from the page to the whole picture, which it shows if that is still there.
    original: Vec<String>,
}

/// One for each job.
pub fn gather(jobs: &[JobReport], page: &Path) -> Vec<Option<Preview>> {
    let files: Vec<(usize, String)> =
        jobs.iter().enumerate().filter_map(|(index, job)| Some((index, find_file(job)?))).collect();
    // Shrinking thousands takes a minute, so each job's last is kept.
    let folder = PathBuf::from(format!("{}/previews", paths::STATE_FOLDER));
    let kept = TileCache::new(&folder);
    let shrink = |(rank, (index, file)): (usize, &(usize, String))| {
        let (_, side) = SIDES.into_iter().find(|&(count, _)| rank < count)?;
        shrink_once(file, side, &kept, &paths::short_hash(jobs[*index].name))
    };
    let jpegs: Vec<Option<Vec<u8>>> = files.par_iter().enumerate().map(shrink).collect();

    let mut previews: Vec<Option<Preview>> = jobs.iter().map(|_| None).collect();
    let mut embedded_bytes = 0;
    for ((index, file), jpeg) in files.into_iter().zip(jpegs) {
        let Some(jpeg) = jpeg else { continue };
        embedded_bytes += jpeg.len();
        let embedded = (embedded_bytes <= MAX_EMBEDDED_BYTES).then(|| bakehouse_page::data_url("image/jpeg", &jpeg));
        previews[index] = Some(Preview { embedded, original: way_to(&file, page).unwrap_or_default() });
    }
    previews
}

fn find_file(asset: &JobReport) -> Option<String> {
    let drawn = Attachment::Preview.path(asset.job).filter(|_| has_current_attachments(asset.job, asset.outcome));
    let mut own = asset.outputs.iter().filter(|output| output.path.to_lowercase().ends_with(".png"));
    let own = own.find(|picture| picture.bytes < MAX_OWN_PICTURE_BYTES).map(|picture| picture.path.to_owned());
    drawn.filter(|path| Path::new(path).is_file()).or(own)
}

/// None if the file is no PNG.
fn shrink_once(file: &str, side: u32, kept: &TileCache, key: &str) -> Option<Vec<u8>> {
    let png = fs::read(file).ok()?;
    let stamp = [&blake3::hash(&png).as_bytes()[..], &side.to_le_bytes()].concat();
    if let Some(jpeg) = kept.get(key).as_deref().and_then(|entry| entry.strip_prefix(&stamp[..])) {
        return Some(jpeg.to_vec());
    }
    let mut picture = image::load_from_memory_with_format(&png, ImageFormat::Png).ok()?;
    if picture.width().max(picture.height()) > side {
        picture = picture.thumbnail(side, side);
    }
    let mut jpeg = Vec::new();
    over_black(picture).write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)).ok()?;
    kept.put(key, &[stamp, jpeg.clone()].concat());
    Some(jpeg)
}

fn over_black(picture: DynamicImage) -> DynamicImage {
    let mut black = image::RgbaImage::from_pixel(picture.width(), picture.height(), [0, 0, 0, u8::MAX].into());
    image::imageops::overlay(&mut black, &picture, 0, 0);
    DynamicImage::from(black).into_rgb8().into()
}

fn way_to(file: &str, page: &Path) -> Option<Vec<String>> {
    let page = std::path::absolute(page).ok()?;
    let way = pathdiff::diff_paths(std::path::absolute(file).ok()?, page.parent()?).filter(|way| way.is_relative())?;
    Some(way.iter().map(|name| name.to_string_lossy().into_owned()).collect())
}

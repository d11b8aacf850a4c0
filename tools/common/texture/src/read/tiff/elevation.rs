//! What GIS tools note of a TIFF's heights: GeoTIFF's keys, and GDAL's own tags.

use anyhow::{Context, Result, bail};
use tiff::tags::{SampleFormat, Tag};

use super::picture::Picture;
use super::tags::{GDAL_METADATA, Tags};

/// `VerticalUnitsGeoKey`.
const VERTICAL_UNITS_KEY: u64 = 4099;
/// Each unit's EPSG code, its length in metres, and what GDAL calls it.
const UNITS: [(u64, f64, &[&str]); 4] = [
    (9001, 1.0, &["m", "metre", "metres", "meter", "meters"]),
    (9002, 0.3048, &["ft", "foot", "feet"]),
    (9003, 1200.0 / 3937.0, &["us survey foot", "us-ft", "ftus"]),
    (1033, 0.01, &["cm", "centimetre", "centimeter"]),
];

pub struct Elevation {
    no_data: Option<f64>,
    geo_keys: Vec<u64>,
    metadata: Option<String>,
}

/// Metres from a sample.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub scale: f64,
    pub offset: f64,
}

impl Elevation {
    pub fn new(tags: &Tags, picture: &Picture) -> Self {
        let no_data = tags.text(Tag::GdalNodata).and_then(|text| text.trim().parse::<f64>().ok());
        let is_single = picture.format == SampleFormat::IEEEFP && picture.bits == 32;
        Self {
            // The text may have more or fewer digits than a sample.
            no_data: no_data.map(|value| if is_single { f64::from(value as f32) } else { value }),
            geo_keys: tags.numbers(Tag::GeoKeyDirectoryTag),
            metadata: tags.text(GDAL_METADATA),
        }
    }

    pub fn has_no_data(&self) -> bool {
        self.no_data.is_some()
    }

    pub fn is_georeferenced(&self) -> bool {
        !self.geo_keys.is_empty()
    }

    #[inline]
    pub fn is_void(&self, sample: f64) -> bool {
        sample.is_nan() || self.no_data == Some(sample)
    }

    /// `None` if the file leaves open what its samples measure.
    pub fn conversion(&self) -> Result<Option<Conversion>> {
        let document = self.metadata.as_deref().map(roxmltree::Document::parse).transpose();
        let document = document.context("its GDAL metadata is damaged; save it again")?;
        let item = |role: &str| {
            let mut items = document.iter().flat_map(roxmltree::Document::descendants);
            let item = items.find(|item| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0"));
            item?.text().map(str::trim)
        };
        let number = |role: &str| {
            let parse = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
            item(role).map(|text| parse(text).with_context(|| format!("its {role} is not a number; save it again")))
        };
        let scale = number("scale").transpose()?.filter(|&scale| scale != 1.0);
        let offset = number("offset").transpose()?.filter(|&offset| offset != 0.0);
        let unit_m = self.unit_m(item("unittype"))?;

        let is_stated = scale.or(offset).or(unit_m).is_some();
        let unit_m = unit_m.unwrap_or(1.0);
        Ok(is_stated
            .then(|| Conversion { scale: scale.unwrap_or(1.0) * unit_m, offset: offset.unwrap_or(0.0) * unit_m }))
    }

    fn unit_m(&self, name: Option<&str>) -> Result<Option<f64>> {
        // A key is its id, where its value is (0 for in place), a count and the value.
        let mut keys = self.geo_keys.as_chunks().0.iter().skip(1);
        let code = keys.find(|&&[id, place, ..]: &&[u64; 4]| id == VERTICAL_UNITS_KEY && place == 0).map(|key| key[3]);
        let is_unit = |(known_code, _, names): &&(u64, f64, &[&str])| match name {
            Some(name) => names.iter().any(|known| known.eq_ignore_ascii_case(name)),
            None => code == Some(*known_code),
        };
        match (UNITS.iter().find(is_unit), name.map(str::to_owned).or(code.map(|code| format!("EPSG:{code}")))) {
            (None, Some(unit)) => bail!("the unit of its heights, `{unit:.40}`, is not known; convert them to metres"),
            (found, _) => Ok(found.map(|&(_, metres, _)| metres)),
        }
    }
}

//! What GIS tools note of a TIFF's heights: in GeoTIFF's tags and keys, in GDAL's own tags, and in its `.aux.xml` file.

use anyhow::{Context, Result, bail};
use roxmltree::{Document, Node};
use tiff::tags::{SampleFormat, Tag};

use super::picture::Picture;
use super::tags::{GDAL_METADATA, Tags};
use crate::heights::Conversion;

/// `VerticalGeoKey`, the EPSG code of what heights are measured from, and `VerticalUnitsGeoKey`.
const VERTICAL_SYSTEM_KEY: u64 = 4096;
const VERTICAL_UNITS_KEY: u64 = 4099;

struct Unit {
    metres: f64,
    epsg_code: u64,
    /// In lower case.
    names: &'static [&'static str],
    /// EPSG's vertical systems that have it. All others have metres.
    systems: &'static [u64],
}

const UNITS: [Unit; 6] = [
    Unit { metres: 1.0, epsg_code: 9001, names: &["m", "metre", "metres", "meter", "meters"], systems: &[] },
    Unit {
        metres: 0.3048,
        epsg_code: 9002,
        names: &["ft", "foot", "feet", "international feet"],
        systems: &[5754, 6130, 6131, 6132, 8050, 8228],
    },
    Unit {
        metres: 1200.0 / 3937.0,
        epsg_code: 9003,
        names: &["us survey foot", "us survey feet", "us-ft", "ftus", "foot_us"],
        systems: &[5702, 6360, 8052, 10_919],
    },
    Unit { metres: 1000.0, epsg_code: 9036, names: &["km", "kilometre", "kilometer"], systems: &[] },
    Unit { metres: 0.01, epsg_code: 1033, names: &["cm", "centimetre", "centimeter"], systems: &[] },
    Unit { metres: 0.001, epsg_code: 1025, names: &["mm", "millimetre", "millimeter"], systems: &[] },
];

/// Notes on the first band, as they are written. They are checked only if they are used.
#[derive(Clone)]
pub struct Elevation {
    no_data: Option<f64>,
    has_single_floats: bool,
    geo_keys: Vec<u64>,
    scale: Option<String>,
    offset: Option<String>,
    unit: Option<String>,
    has_damaged_metadata: bool,
}

impl Elevation {
    pub fn new(tags: &Tags, picture: &Picture) -> Self {
        let metadata = tags.text(GDAL_METADATA);
        let document = metadata.as_deref().map(Document::parse);
        let item = |role: &str| {
            let is_wanted = |item: &Node| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0");
            text_of(document.as_ref()?.as_ref().ok()?.descendants().find(is_wanted))
        };
        let mut elevation = Self {
            no_data: tags.text(Tag::GdalNodata).and_then(|text| text.trim().parse().ok()),
            has_single_floats: picture.format == SampleFormat::IEEEFP && picture.bits == 32,
            geo_keys: tags.numbers(Tag::GeoKeyDirectoryTag),
            scale: item("scale"),
            offset: item("offset"),
            unit: item("unittype"),
            has_damaged_metadata: matches!(document, Some(Err(_))),
        };
        // With a vertical system, the scale and a tie point have a Z as well.
        if let (&[_, _, scale], &[_, _, sample, _, _, height, ..]) =
            (&tags.floats(Tag::ModelPixelScaleTag)[..], &tags.floats(Tag::ModelTiepointTag)[..])
            && scale != 0.0
            && elevation.geo_key(VERTICAL_SYSTEM_KEY).is_some()
            && elevation.scale.is_none()
            && elevation.offset.is_none()
        {
            elevation.scale = Some(scale.to_string());
            elevation.offset = Some((height - sample * scale).to_string());
        }
        elevation
    }

    pub fn with_side_file(&self, text: Option<&str>) -> Result<Self> {
        let document = text.map(Document::parse).transpose().context("its .aux.xml file is damaged; delete it")?;
        let is_first_band = |node: &Node| node.has_tag_name("PAMRasterBand") && node.attribute("band") == Some("1");
        let band = document.as_ref().and_then(|document| document.descendants().find(is_first_band));
        let note = |name: &str| text_of(band?.children().find(|child| child.has_tag_name(name)));
        let own = self.clone();
        Ok(Self {
            no_data: note("NoDataValue").and_then(|text| text.parse().ok()).or(own.no_data),
            scale: note("Scale").or(own.scale),
            offset: note("Offset").or(own.offset),
            unit: note("UnitType").or(own.unit),
            ..own
        })
    }

    pub fn has_no_data(&self) -> bool {
        self.no_data.is_some()
    }

    pub fn is_georeferenced(&self) -> bool {
        !self.geo_keys.is_empty()
    }

    #[inline]
    pub fn is_void(&self, sample: f64) -> bool {
        // The text may have more or fewer digits than a sample.
        let is_equal = |void: f64| if self.has_single_floats { void as f32 == sample as f32 } else { void == sample };
        sample.is_nan() || self.no_data.is_some_and(is_equal)
    }

    /// `None` if the file leaves open what its samples measure.
    pub fn conversion(&self) -> Result<Option<Conversion>> {
        if self.has_damaged_metadata {
            bail!("its GDAL metadata is damaged; save it again");
        }
        let number = |text: &Option<String>, default: f64| match text.as_deref().map(str::parse::<f64>) {
            None => Ok(default),
            Some(Ok(number)) if number.is_finite() => Ok(number),
            Some(_) => bail!("its scale or offset is not a number; save it again"),
        };
        let scale = number(&self.scale, 1.0)?;
        let offset = number(&self.offset, 0.0)?;
        let unit_m = self.unit_m()?.or((scale != 1.0 || offset != 0.0).then_some(1.0));
        Ok(unit_m.map(|unit_m| Conversion { scale: scale * unit_m, offset: offset * unit_m }))
    }

    fn unit_m(&self) -> Result<Option<f64>> {
        let find = |fits: &dyn Fn(&Unit) -> bool| UNITS.iter().find(|unit| fits(unit)).map(|unit| unit.metres);
        let (found, name) = match (&self.unit, self.geo_key(VERTICAL_UNITS_KEY), self.geo_key(VERTICAL_SYSTEM_KEY)) {
            (Some(name), ..) => (find(&|unit| unit.names.contains(&name.to_lowercase().as_str())), name.clone()),
            (_, Some(code), _) => (find(&|unit| unit.epsg_code == code), format!("EPSG:{code}")),
            (_, _, system) => return Ok(system.map(|code| find(&|unit| unit.systems.contains(&code)).unwrap_or(1.0))),
        };
        found
            .map(Some)
            .with_context(|| format!("the unit of its heights, `{name:.40}`, is not known; convert them to metres"))
    }

    /// After a header, each key is its id, where its value is (0 for in place), a count and the value, 0 if undefined.
    fn geo_key(&self, wanted: u64) -> Option<u64> {
        let mut keys = self.geo_keys.as_chunks().0.iter().skip(1);
        keys.find_map(|&[id, place, _, value]| (id == wanted && place == 0 && value != 0).then_some(value))
    }
}

fn text_of(element: Option<Node>) -> Option<String> {
    element?.text().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

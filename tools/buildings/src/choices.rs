//! The lots, and a picture of a house in each style, for `bake-picker`.

use anyhow::Result;
use bakehouse_city::choices::{Built, Choices, HouseChoice, Lot, Picture};
use bakehouse_city::plane::Rect;
use bakehouse_city::records::Place;
use bakehouse_city::{Area, AreaKind, Layout, rounded};
use bakehouse_command::Stages;
use bakehouse_world::Thumbnails;
use glam::DVec2;
use rayon::prelude::*;
use serde_json::json;

use crate::kit::{Catalogue, RoofForm};
use crate::massing::Building;
use crate::settings::LotBlocks;
use crate::{BakedBuildings, Edits, Settings};

/// The house that is shown, on the showroom's block.
const SHOWN_CORNERS: [DVec2; 2] = [DVec2::new(-5.0, 5.7), DVec2::new(5.0, 14.0)];
const SHOWN_FLOORS: u32 = 3;

fn roof_name(roof: RoofForm) -> String {
    json!(roof).as_str().unwrap_or_default().to_owned()
}

fn draw_house(catalogue: &Catalogue, style: &str, roof: RoofForm, thumbnails: &Thumbnails) -> Result<HouseChoice> {
    let properties = [("style", json!(style)), ("roof", json!(roof)), ("floors", json!(SHOWN_FLOORS))];
    let mut layout = Layout::showroom();
    layout.areas.push(Area {
        kind: AreaKind::Building,
        id: "house".to_owned(),
        properties: properties.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        shapes: vec![vec![Rect::around(SHOWN_CORNERS).ring()]],
    });
    let settings = Settings { lots: LotBlocks::None, instancing: false, seed: 0 };
    let glb = crate::bake(&layout, catalogue, &Edits::default(), &settings, &Stages::default())?.glb.to_bytes()?;
    Ok(HouseChoice { style: Picture::new(style, thumbnails.draw(&glb)?), roof: roof_name(roof) })
}

impl BakedBuildings<'_> {
    /// What `--choices-output` writes.
    pub fn choices(&self) -> Result<Choices> {
        let catalogue = self.site.catalogue;
        let thumbnails = Thumbnails::default();
        let roofs = [RoofForm::Flat, RoofForm::Pitched, RoofForm::Hipped];
        let pairs = Vec::from_iter(catalogue.styles.iter().flat_map(|style| roofs.map(|roof| (style.name(), roof))));
        let houses: Vec<_> =
            pairs.into_par_iter().map(|(style, roof)| draw_house(catalogue, style, roof, &thumbnails)).collect();

        let lots: Vec<Lot> = self.buildings.iter().map(|building| self.describe_lot(building)).collect();
        let mut choices = Choices {
            houses: houses.into_iter().collect::<Result<_>>()?,
            lot_edits: self.lots.edits.clone(),
            problems: self.problems.clone(),
            ..Choices::default()
        };
        for lot in &lots {
            let styles = || {
                catalogue
                    .zoning(Some(&lot.district))
                    .styles
                    .iter()
                    .map(|&style| catalogue.styles[style].name().to_owned())
            };
            choices.district_styles.entry(lot.district.clone()).or_insert_with(|| styles().collect());
        }
        Ok(Choices { lots, ..choices })
    }

    fn describe_lot(&self, building: &Building) -> Lot {
        let lot = &building.lot;
        let built = || Built {
            style: building.style.name().to_owned(),
            roof: roof_name(building.roof),
            floors: building.floors.rows.len(),
        };
        Lot {
            id: lot.id.clone(),
            rings: lot.shape.iter().map(|ring| ring.iter().copied().map(Place).collect()).collect(),
            raised_at: lot.is_raised().then(|| rounded(building.base_m + building.height_m() / 2.0)),
            district: self.site.district(lot.centre()).unwrap_or_default().to_owned(),
            built: building.model.is_none().then(built),
        }
    }
}

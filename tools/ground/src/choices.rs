//! A picture of a street in each style, for `bake-picker`.

use anyhow::Result;
use bakehouse_city::choices::{Choices, Picture};
use bakehouse_city::{Layout, Road};
use bakehouse_command::Stages;
use bakehouse_world::Thumbnails;

use crate::{BakedGround, Settings};

impl BakedGround<'_> {
    /// What `--choices-output` writes.
    pub fn choices(&self) -> Result<Choices> {
        let thumbnails = Thumbnails::default();
        let settings = Settings { puddles: 0.0, ..bakehouse_command::defaults() };
        let draw = |style: &str| {
            let mut layout = Layout::showroom();
            layout.roads[0].properties.insert("style".to_owned(), style.into());
            // The block behind the street would take most of the picture.
            layout.faces.retain(|face| face.road.is_some());
            let glb = crate::bake(&layout, &[], self.styles, &settings, &Stages::default())?.into_glb()?.to_bytes()?;
            Ok(Picture::new(style, thumbnails.draw(&glb)?))
        };
        let own_style = |road: &Road| Some((road.id.clone(), road.text("style")?.to_lowercase()));
        Ok(Choices {
            street_styles: self.styles.names().map(draw).collect::<Result<_>>()?,
            road_styles: self.layout.outer_roads().filter_map(own_style).collect(),
            problems: self.problems.clone(),
            ..Choices::default()
        })
    }
}

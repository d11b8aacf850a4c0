//! Gives features their ids, and lets a later file correct an earlier one's.

use std::path::Path;

use anyhow::{Context, Result};
use bakehouse_city::Random;
use bakehouse_city::geojson::Fields;
use bakehouse_files::text;
use foldhash::HashMap;

use super::{Feature, Figure};

/// A feature with its id, whose place now names its file too.
pub struct Named {
    pub id: String,
    pub feature: Feature,
}

/// A feature with an earlier file's id replaces that one's shape, if it has a shape, and the properties that it gives.
pub fn lay_over(below: &mut Vec<Named>, features: Vec<Feature>, file: &Path, warnings: &mut Vec<String>) -> Result<()> {
    let mut earlier = HashMap::<String, Vec<usize>>::default();
    for (index, named) in below.iter().enumerate() {
        earlier.entry(named.id.clone()).or_default().push(index);
    }
    let mut is_replaced = vec![false; below.len()];
    for feature in features {
        let mut fields = Fields(feature.properties);
        fields.0.retain(|_, value| !value.is_null() && value != "");
        let given = fields.text("id");
        let name = fields.0.get("name").and_then(|name| name.as_str()).map(str::to_owned);
        let id = given.clone().or(name).unwrap_or_else(|| id_of_shape(&feature.figure));
        let place = format!("{}: {}", file.display(), feature.place);
        let is_removal = fields.switch("remove").with_context(|| format!("{place} `{id}`"))? == Some(true);
        let has_shape = !matches!(feature.figure, Figure::None);

        match given.and_then(|id| earlier.get(&id)) {
            Some(indices) if is_removal || has_shape => {
                indices.iter().for_each(|&index| is_replaced[index] = true);
                let mut properties = below[indices[0]].feature.properties.clone();
                properties.extend(fields.0);
                below.extend((!is_removal).then_some(Named { id, feature: Feature { place, properties, ..feature } }));
            }
            Some(indices) => {
                for &index in indices {
                    below[index].feature.properties.extend(fields.0.clone());
                    below[index].feature.place.clone_from(&place);
                }
            }
            None if is_removal || !has_shape => {
                let nearest = text::nearest(&id, below[..is_replaced.len()].iter().map(|named| named.id.as_str()));
                let hint = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
                warnings.push(format!("{place} `{id}` changes nothing, since no earlier plan has that id{hint}"));
            }
            None => below.push(Named { id, feature: Feature { place, properties: fields.0, ..feature } }),
        }
    }
    let mut is_replaced = is_replaced.into_iter();
    below.retain(|_| is_replaced.next() != Some(true));
    Ok(())
}

/// An id that stays the same while other features come and go.
fn id_of_shape(figure: &Figure) -> String {
    let spelled: String = figure.points().map(|point| format!("{:.2},{:.2} ", point.x, point.y)).collect();
    format!("{:08x}", Random::new(0, &spelled, "id").bits() as u32)
}

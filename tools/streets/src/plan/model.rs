//! Plans that are drawn in a modelling program: curves and loose edges, flat shapes, boxes and empties, with extras.

use anyhow::Result;
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Shape};
use bakehouse_city::{AreaKind, on_map, rounded};
use bakehouse_files::text;
use bakehouse_model::{Instance, Model};
use foldhash::HashMap;
use glam::{DVec3, I64Vec3};

use super::typed::{self, Kind};
use super::{Feature, Figure, Layer, unraised};

pub fn read(model: &Model) -> Result<Layer> {
    let mut layer = Layer::default();
    let mut add = |node: usize, figure, properties| {
        layer.features.push(Feature { place: format!("node {node}"), figure, properties, is_imported: false });
    };
    let on_plan = |point: DVec3| on_map(point).extend(point.y);
    // A plan that lies wholly at height zero has no heights, and can follow a terrain.
    let points = |(instance, lines): (&Instance, &bakehouse_model::Lines)| -> Vec<DVec3> {
        lines
            .positions
            .iter()
            .map(|position| on_plan(instance.transform.transform_point3(position.as_dvec3())))
            .collect()
    };
    let has_heights = model.drawn_lines().flat_map(points).any(|point| rounded(point.z) != 0.0);
    for (instance, lines) in model.drawn_lines() {
        let points = points((instance, lines));
        let segments = lines.segments.iter().map(|ends| ends.map(|end| points[end as usize]));
        let mut chains = chain(&segments.collect::<Vec<_>>());
        chains.iter_mut().flatten().filter(|_| !has_heights).for_each(|point| point.z = f64::NAN);
        add(instance.node, Figure::Lines(chains), properties_of(model, instance.node, Some(instance.mesh)));
    }

    let mut scenery = Vec::new();
    for instance in model.instances.iter().filter(|instance| !model.meshes[instance.mesh].primitives.is_empty()) {
        let mut properties = properties_of(model, instance.node, Some(instance.mesh));
        // Other meshes are scenery that the plan was drawn over.
        if !properties.contains_key("kind")
            || matches!(typed::kind_of(&properties), Some(Kind::Street | Kind::Alley | Kind::Path))
        {
            scenery.push(&model.nodes[instance.node].name);
            continue;
        }
        let mut shadows: Vec<Shape> = Vec::new();
        let mut heights_m = [f64::INFINITY, f64::NEG_INFINITY];
        for primitive in &model.meshes[instance.mesh].primitives {
            let points: Vec<DVec3> = instance.points(primitive).collect();
            heights_m = points.iter().fold(heights_m, |[low, high], point| [low.min(point.y), high.max(point.y)]);
            let shadow = |corners: [u32; 3]| {
                vec![plane::anticlockwise(corners.map(|corner| on_map(points[corner as usize])).to_vec())]
            };
            shadows.extend(instance.triangles(primitive).map(shadow));
        }
        let [base_m, top_m] = heights_m.map(rounded);
        if typed::kind_of(&properties) == Some(Kind::Area(AreaKind::Building)) && top_m > base_m {
            if !properties.contains_key("base") {
                properties.entry("elevation").or_insert(base_m.into());
            }
            properties.entry("height").or_insert(rounded(top_m - base_m).into());
        }
        let raise = |shape: Shape| shape.into_iter().map(|ring| ring.into_iter().map(unraised).collect()).collect();
        add(instance.node, Figure::Polygons(plane::union(&shadows).into_iter().map(raise).collect()), properties);
    }

    let drawn: foldhash::HashSet<usize> = model.instances.iter().map(|instance| instance.node).collect();
    for (index, node) in
        model.nodes.iter().enumerate().filter(|(index, node)| node.children.is_empty() && !drawn.contains(index))
    {
        let properties = properties_of(model, index, None);
        if matches!(typed::kind_of(&properties), Some(Kind::Crossing | Kind::Junction | Kind::Restriction)) {
            add(index, Figure::Points(vec![on_plan(node.world.w_axis.truncate())]), properties);
        }
    }
    if let Some(first) = scenery.first() {
        let meshes = text::counted(scenery.len(), "mesh is", "meshes are");
        layer.warnings.push(format!(
            "{meshes} left out, first `{first}`; give a polygon a `kind`, and a street's curve no bevel"
        ));
    }
    Ok(layer)
}

/// The extras of its parents, its mesh and itself, with its name as its id.
fn properties_of(model: &Model, node: usize, mesh: Option<usize>) -> Properties {
    let mut properties = Properties::new();
    for ancestor in model.ancestry(node).collect::<Vec<_>>().into_iter().rev() {
        properties.retain(|key, _| key != "id" && key != "name");
        if let Some(kind) =
            typed::kind_in_name(&model.nodes[ancestor].name).filter(|_| ancestor != node || mesh.is_none())
        {
            properties.insert("kind".into(), kind.into());
        }
        let of_mesh = mesh.filter(|_| ancestor == node).map(|mesh| &model.meshes[mesh].extras);
        for extras in of_mesh.into_iter().chain([&*model.nodes[ancestor].extras]) {
            properties.extend(extras.as_object().cloned().unwrap_or_default());
        }
    }
    properties.entry("id").or_insert(model.nodes[node].name.clone().into());
    properties
}

/// Joins segments, which exporters store in any order, into lines that end where other than two meet. Each runs as
/// its first segment does.
fn chain(segments: &[[DVec3; 2]]) -> Vec<Vec<DVec3>> {
    let key = |point: DVec3| (point * plane::UNITS_PER_M).round().as_i64vec3();
    let mut meeting = HashMap::<I64Vec3, Vec<(usize, usize)>>::default();
    for (number, ends) in segments.iter().enumerate() {
        (0..2).for_each(|end| meeting.entry(key(ends[end])).or_default().push((number, end)));
    }
    let mut is_used = vec![false; segments.len()];
    let mut lines = Vec::new();
    for (first, ends) in segments.iter().enumerate() {
        if std::mem::replace(&mut is_used[first], true) {
            continue;
        }
        let mut line = ends.to_vec();
        for _ in 0..2 {
            while let pair @ [_, _] = &meeting[&key(line[line.len() - 1])][..]
                && let Some(&(next, end)) = pair.iter().find(|(number, _)| !is_used[*number])
            {
                is_used[next] = true;
                line.push(segments[next][1 - end]);
            }
            line.reverse();
        }
        lines.push(line);
    }
    lines
}

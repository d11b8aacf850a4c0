//! Ids for junctions and roads, from those of their streets. They stay the same while streets move.

use std::collections::BTreeSet;

use bakehouse_city::{Form, make_unique};

use super::Network;
use crate::graph::Arm;

/// A junction's id names no more streets than this.
const MAX_NAMED_STREETS: usize = 4;

pub fn assign(network: &mut Network) {
    let street_at = |&Arm { link, end }: &Arm| {
        let streets = &network.roads[link].streets;
        streets[if end == 0 { 0 } else { streets.len() - 1 }].clone()
    };
    let streets_at =
        |members: &Vec<usize>| members.iter().flat_map(|&node| &network.nodes[node].arms).map(street_at).collect();
    let streets: Vec<BTreeSet<String>> = network.members.iter().map(streets_at).collect();
    let end_name = |end: usize| if end == 0 { "start" } else { "end" };

    for (index, junction) in network.junctions.iter_mut().enumerate() {
        junction.id = streets[index].iter().take(MAX_NAMED_STREETS).cloned().collect::<Vec<_>>().join("+");
        if streets[index].len() == 1 {
            let end = network.nodes[network.members[index][0]].arms[0].end;
            junction.id += &format!(
                "+{}",
                if matches!(junction.form, Form::DeadEnd | Form::Exit) { end_name(end) } else { "itself" }
            );
        }
    }
    for (road, ends) in network.roads.iter_mut().zip(&network.ends) {
        let met = streets[network.nodes[ends[0]].junction].iter().find(|street| !road.streets.contains(street));
        let own = road.streets.iter().min().map_or("", String::as_str);
        road.id =
            format!("{own}@{}{}", met.map_or(end_name(0), String::as_str), if road.inner { "/inner" } else { "" });
    }

    // Those that are named alike are told apart from west to east.
    let mut junctions: Vec<_> = network.junctions.iter_mut().collect();
    junctions.sort_by(|a, b| a.at.x.total_cmp(&b.at.x).then(a.at.y.total_cmp(&b.at.y)));
    let mut roads: Vec<_> =
        network.roads.iter_mut().map(|road| (road.line.at(road.line.length() / 2.0), road)).collect();
    roads.sort_by(|(a, _), (b, _)| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    make_unique(
        junctions.into_iter().map(|junction| &mut junction.id).chain(roads.into_iter().map(|(_, road)| &mut road.id)),
    );
    for (road, ends) in network.roads.iter_mut().zip(&network.ends) {
        for (end, &node) in road.ends.iter_mut().zip(ends) {
            end.junction.clone_from(&network.junctions[network.nodes[node].junction].id);
        }
    }
}

//! Says which district each road and junction is in. A street keeps one from junction to junction.

use bakehouse_city::{Area, Districts, Form};
use bakehouse_geometry::UnionFind;
use foldhash::HashMap;

use crate::junctions::Network;

pub fn assign(network: &mut Network, areas: &[Area]) {
    let districts = Districts::new(areas);
    let mut chains = UnionFind::new(network.roads.len());
    for junction in (0..network.junctions.len()).filter(|&junction| network.junctions[junction].form != Form::Junction)
    {
        if let [a, b] = network.outer_arms(junction)[..] {
            chains.join(a.link as u32, b.link as u32);
        }
    }
    let chains = chains.into_roots();
    let mut longest: Vec<usize> = (0..network.roads.len()).collect();
    for (road, &chain) in chains.iter().enumerate() {
        if network.roads[road].line.length() > network.roads[longest[chain as usize]].line.length() {
            longest[chain as usize] = road;
        }
    }
    for (road, &chain) in chains.iter().enumerate() {
        let line = &network.roads[longest[chain as usize]].line;
        network.roads[road].district =
            districts.at(line.beside(line.length() / 2.0, 0.0)).map(|area| area.name().to_owned());
    }
    let by_road: HashMap<&str, &Option<String>> =
        network.roads.iter().map(|road| (road.id.as_str(), &road.district)).collect();
    for junction in &mut network.junctions {
        junction.district = by_road[junction.main[0].as_str()].clone();
    }
}

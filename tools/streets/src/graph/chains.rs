//! Joins links that only go on as each other.

use bakehouse_city::{Line, plane};

use super::{Arm, Graph, Link, Node};

/// A map's street changes its lanes or its name for less than this only by accident of how it was mapped.
const MIN_IMPORTED_LENGTH_M: f64 = 30.0;
/// 110 degrees.
const MAX_ROUNDED_TURN: f64 = 1.92;

/// Afterwards, a node with two arms marks a change of profile or a sharp corner, or parts a ring.
pub fn join(graph: &mut Graph) {
    let arms = graph.arms();
    let mut left: Vec<Option<Link>> = graph.links.drain(..).map(Some).collect();
    let starts = arms.iter().filter(|arms| arms.len() != 2).chain(arms.iter().filter(|arms| arms.len() == 2));
    for &start in starts.flatten() {
        let mut chain: Vec<Link> = Vec::new();
        let mut next = Some(start);
        let mut turned = Vec::new();
        while let Some(Arm { link: index, end }) = next
            && let Some(link) = left[index].take()
        {
            let link = if end == 0 { link } else { link.reversed() };
            let arrival = Arm { link: index, end: 1 - end };
            next = Some(&arms[link.nodes[1]])
                .filter(|arms| arms.len() == 2)
                .and_then(|arms| arms.iter().copied().find(|&arm| arm != arrival));
            turned.push((link.streets[0].clone(), end == 1));
            chain.push(link);
        }
        for link in merged(chain) {
            // A road runs as the street that it is named after was drawn.
            let first = link.streets.iter().min().cloned();
            let is_turned = turned
                .iter()
                .find(|(street, _)| Some(street) == first.as_ref())
                .is_some_and(|&(_, is_turned)| is_turned);
            add(graph, if is_turned { link.reversed() } else { link });
        }
    }
}

/// A link is cut at each corner that is too sharp to round, which then becomes a junction of two arms. A ring is cut
/// in two, so that no road begins where it ends.
fn add(graph: &mut Graph, link: Link) {
    let length_m = link.line.length();
    let apart_m = 2.0 * link.profile.width_m;
    let corners = link.line.points().array_windows().zip(&link.line.stations()[1..]);
    let sharp =
        corners.filter(|&(&[a, b, c], _)| plane::turn((b - a).truncate(), (c - b).truncate()).abs() > MAX_ROUNDED_TURN);
    let mut cuts = vec![0.0];
    for (_, &station) in sharp {
        cuts.extend((station - cuts[cuts.len() - 1] > apart_m && length_m - station > apart_m).then_some(station));
    }
    cuts.extend((cuts.len() == 1 && link.nodes[0] == link.nodes[1]).then_some(length_m / 2.0));
    cuts.push(length_m);

    let mut start = link.nodes[0];
    for &[from, to] in cuts.array_windows() {
        let end = if to == length_m { link.nodes[1] } else { graph.nodes.len() };
        graph.nodes.extend((to != length_m).then(|| Node { at: link.line.beside(to, 0.0), is_on_boundary: false }));
        graph.links.extend(Line::new(link.line.points_between(from, to)).map(|line| Link {
            nodes: [start, end],
            line,
            ..link.clone()
        }));
        start = end;
    }
}

fn merged(chain: Vec<Link>) -> Vec<Link> {
    let mut links = joined_where_alike(chain);
    loop {
        // Each short link, with a longer neighbour that can take it over.
        let pairs = (1..links.len()).flat_map(|index| [[index - 1, index], [index, index - 1]]);
        let length_m = |index: usize| links[index].line.length();
        let fitting = pairs.filter(|&[short, long]| {
            let [a, b] = [short, long].map(|index| &links[index].profile);
            let is_alike = (a.level, a.roundabout, a.lanes_forward > 0, a.lanes_backward > 0)
                == (b.level, b.roundabout, b.lanes_forward > 0, b.lanes_backward > 0);
            is_alike
                && links[short].is_imported
                && length_m(short) < MIN_IMPORTED_LENGTH_M
                && length_m(short) <= length_m(long)
        });
        let Some([short, long]) = fitting.min_by(|a, b| length_m(a[0]).total_cmp(&length_m(b[0]))) else {
            return links;
        };
        links[short].profile = links[long].profile.clone();
        links[short].properties = links[long].properties.clone();
        links[short].is_imported = links[long].is_imported;
        links = joined_where_alike(links);
    }
}

fn joined_where_alike(chain: Vec<Link>) -> Vec<Link> {
    let runs = chain.chunk_by(|a, b| a.profile == b.profile && a.properties == b.properties);
    let join = |run: &[Link]| {
        let mut streets: Vec<String> = run.iter().flat_map(|link| link.streets.clone()).collect();
        streets.dedup();
        let line = Line::new(run.iter().flat_map(|link| link.line.points().iter().copied()))?;
        Some(Link { nodes: [run[0].nodes[0], run[run.len() - 1].nodes[1]], line, streets, ..run[0].clone() })
    };
    runs.filter_map(join).collect()
}

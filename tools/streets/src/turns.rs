//! Decides which lane leads to which through each junction.

use bakehouse_city::{Direction, Form, LaneId, Problem, Side, Turn, plane};
use rayon::prelude::*;

use crate::Plan;
use crate::graph::Arm;
use crate::junctions::Network;
use crate::plan::{Note, Restriction, Says};

/// Within 45 degrees of straight on, and more than 150 degrees round.
const MAX_STRAIGHT_TURN: f64 = std::f64::consts::FRAC_PI_4;
const MIN_U_TURN: f64 = 2.62;

/// A way from one road to another.
struct Movement {
    from: Arm,
    to: Arm,
    /// Inner roads, by the end at which each is entered.
    via: Vec<Arm>,
    /// Positive to the left.
    angle: f64,
    direction: Direction,
}

/// The lanes that arrive at an arm's end, and those that leave from it.
fn lane_counts(network: &Network, arm: Arm) -> [usize; 2] {
    let profile = &network.roads[arm.link].profile;
    let counts = [profile.lanes_backward, profile.lanes_forward].map(usize::from);
    [counts[arm.end], counts[1 - arm.end]]
}

/// `index` counts from the middle of the road.
fn lane(network: &Network, arm: Arm, is_leaving: bool, index: usize) -> LaneId {
    let sign = if is_leaving == (arm.end == 0) { 1 } else { -1 };
    LaneId(network.roads[arm.link].id.clone(), sign * (index as i8 + 1))
}

pub fn connect(network: &mut Network, plan: &Plan, drive_on: Side, problems: &mut Vec<Problem>) {
    let mut restrictions = vec![Vec::new(); network.junctions.len()];
    for note in &plan.notes {
        if let Says::Restriction(restriction) = &note.says
            && let Some(node) = network.node_of(note, problems)
        {
            restrictions[network.nodes[node].junction].push((note, restriction));
        }
    }
    let connect_one = |(junction, restrictions): (usize, &Vec<(&Note, &Restriction)>)| {
        let mut problems = Vec::new();
        let movements = allowed_movements(network, junction, restrictions, &mut problems);
        (assign_lanes(network, &movements, drive_on), problems)
    };
    let all: Vec<(Vec<Turn>, Vec<Problem>)> = restrictions.par_iter().enumerate().map(connect_one).collect();
    for (junction, (turns, found)) in network.junctions.iter_mut().zip(all) {
        junction.turns = turns;
        problems.extend(found);
    }
}

fn allowed_movements(
    network: &Network,
    junction: usize,
    restrictions: &[(&Note, &Restriction)],
    problems: &mut Vec<Problem>,
) -> Vec<Movement> {
    let arms = network.outer_arms(junction);
    let arriving: Vec<Arm> = arms.iter().copied().filter(|&arm| lane_counts(network, arm)[0] > 0).collect();
    let mut movements: Vec<Movement> = arriving.iter().flat_map(|&from| movements_from(network, from)).collect();

    movements.retain(|movement| !lacks_room(network, movement));

    let mut is_allowed = vec![true; movements.len()];
    for &(note, restriction) in restrictions {
        let distance_m = |arm: &&Arm| network.roads[arm.link].line.nearest(note.at).1;
        let nearest = arriving.iter().min_by(|a, b| distance_m(a).total_cmp(&distance_m(b))).copied();
        let matches: Vec<Option<bool>> =
            movements.iter().map(|movement| matches(network, movement, restriction, nearest)).collect();
        if matches.contains(&Some(true)) {
            is_allowed
                .iter_mut()
                .zip(matches)
                .for_each(|(is_allowed, found)| *is_allowed &= found != Some(!restriction.only));
        } else if !note.is_imported {
            let message = format!(
                "junction `{}` has no such turn; check `from`, `to` and `turn`",
                network.junctions[junction].id
            );
            problems.push(Problem::new(&note.id, note.at, message));
        }
    }
    let mut is_allowed = is_allowed.into_iter();
    movements.retain(|_| is_allowed.next() == Some(true));

    // A driver turns back only where there is no other way on.
    let is_hairpin = |movement: &Movement| movement.direction == Direction::UTurn && movement.via.is_empty();
    let goes_on: Vec<Arm> =
        movements.iter().filter(|movement| !is_hairpin(movement)).map(|movement| movement.from).collect();
    let is_fed: Vec<Arm> =
        movements.iter().filter(|movement| !is_hairpin(movement)).map(|movement| movement.to).collect();
    movements.retain(|movement| {
        !is_hairpin(movement) || !goes_on.contains(&movement.from) || !is_fed.contains(&movement.to)
    });

    let form = network.junctions[junction].form;
    for from in arriving.into_iter().filter(|&from| movements.iter().all(|movement| movement.from != from)) {
        // A map's one-way streets end wherever the extract does.
        let is_drawn_one_way = !network.is_imported[from.link] && !network.roads[from.link].profile.is_two_way();
        if form != Form::Exit && (form != Form::DeadEnd || is_drawn_one_way) {
            let road = &network.roads[from.link];
            let at = road.line.beside(road.stops()[from.end], 0.0);
            problems.push(Problem::new(
                &road.id,
                at,
                "its traffic has no way on; check one-way streets and restrictions",
            ));
        }
    }
    movements
}

/// Whether it turns round in a stub that is too short for that, or leads into such a stub that is a dead end.
fn lacks_room(network: &Network, movement: &Movement) -> bool {
    let is_cramped = |arm: Arm| network.cramped_ends.contains(&arm);
    let far_end = Arm { end: 1 - movement.to.end, ..movement.to };
    movement.from == movement.to && is_cramped(movement.to)
        || is_cramped(far_end) && network.node(far_end).form == Form::DeadEnd
}

/// `None` if a restriction is for traffic from elsewhere, and else whether it names this movement.
fn matches(network: &Network, movement: &Movement, restriction: &Restriction, nearest: Option<Arm>) -> Option<bool> {
    let route: Vec<Arm> =
        [movement.from].into_iter().chain(movement.via.iter().copied()).chain([movement.to]).collect();
    let is_of = |arm: &Arm, street: &String| network.roads[arm.link].streets.contains(street);
    let start = match &restriction.from {
        Some(street) => route[..route.len() - 1].iter().position(|arm| is_of(arm, street))?,
        None => (Some(movement.from) == nearest).then_some(0)?,
    };
    let is_to = restriction.to.as_ref().is_none_or(|street| route[start + 1..].iter().any(|arm| is_of(arm, street)));
    Some(is_to && restriction.direction.is_none_or(|direction| direction == movement.direction))
}

/// The shortest way to each road that can be reached, from the sharpest left to the sharpest right.
fn movements_from(network: &Network, from: Arm) -> Vec<Movement> {
    let mut movements = Vec::new();
    let mut reached = Vec::new();
    let mut pending = vec![(0.0, network.ends[from.link][from.end], Vec::<Arm>::new())];
    while let Some(nearest) = (0..pending.len()).min_by(|&a, &b| f64::total_cmp(&pending[a].0, &pending[b].0)) {
        let (distance_m, node, via) = pending.remove(nearest);
        if reached.contains(&node) {
            continue;
        }
        reached.push(node);
        for &arm in network.nodes[node].arms.iter().filter(|&&arm| lane_counts(network, arm)[1] > 0) {
            let road = &network.roads[arm.link];
            if road.inner {
                pending.push((
                    distance_m + road.line.length(),
                    network.ends[arm.link][1 - arm.end],
                    [&via[..], &[arm]].concat(),
                ));
            } else {
                let angle = plane::turn(-network.leaving(from), network.leaving(arm));
                let is_back = arm == from || angle.abs() > MIN_U_TURN;
                let direction = if is_back {
                    Direction::UTurn
                } else if angle > 0.0 {
                    Direction::Left
                } else {
                    Direction::Right
                };
                movements.push(Movement { from, to: arm, via: via.clone(), angle, direction });
            }
        }
    }
    let onward = movements.iter().filter(|movement| movement.direction != Direction::UTurn);
    let max_turn =
        if onward.clone().count() == 1 && network.node(from).arms.len() == 2 { MIN_U_TURN } else { MAX_STRAIGHT_TURN };
    if let Some(straight) = onward
        .map(|movement| movement.angle)
        .filter(|angle| angle.abs() < max_turn)
        .min_by(|a, b| a.abs().total_cmp(&b.abs()))
    {
        for movement in movements.iter_mut().filter(|movement| movement.direction != Direction::UTurn) {
            movement.direction = match movement.angle.total_cmp(&straight) {
                std::cmp::Ordering::Greater => Direction::Left,
                std::cmp::Ordering::Equal => Direction::Straight,
                std::cmp::Ordering::Less => Direction::Right,
            };
        }
    }
    movements.sort_by(|a, b| b.angle.total_cmp(&a.angle));
    movements
}

/// Every lane that arrives gets a way on, and every lane that leaves a way in, without paths from one road crossing.
fn assign_lanes(network: &Network, movements: &[Movement], drive_on: Side) -> Vec<Turn> {
    let nearside = if drive_on == Side::Right { Direction::Right } else { Direction::Left };
    // A movement, with the index of a lane at each end.
    let mut pairs: Vec<(&Movement, usize, usize)> = Vec::new();
    for group in movements.chunk_by(|a, b| a.from == b.from) {
        let count = lane_counts(network, group[0].from)[0];
        let has_nearside = group.iter().any(|movement| movement.direction == nearside);
        let has_offside = group
            .iter()
            .any(|movement| ![nearside, Direction::Straight, Direction::UTurn].contains(&movement.direction));
        let straight = group.iter().find(|movement| movement.direction == Direction::Straight);
        // Lanes that the road ahead has no room for are turning lanes.
        let spare = straight.map_or(count, |straight| count.saturating_sub(lane_counts(network, straight.to)[1]));
        let [offside_lanes, nearside_lanes] = match (has_offside, has_nearside) {
            (true, true) => [spare.div_ceil(2), spare / 2],
            (true, false) => [spare, 0],
            (false, true) => [0, spare],
            (false, false) => [if straight.is_some() { 0 } else { count }, 0],
        };
        for movement in group {
            let exits = lane_counts(network, movement.to)[1];
            let (sources, targets) = match movement.direction {
                Direction::Straight => (offside_lanes..count - nearside_lanes, 0..exits),
                Direction::UTurn if group.len() == 1 => (0..count, 0..exits),
                Direction::UTurn => (0..1, exits - 1..exits),
                direction if direction == nearside => {
                    (count - nearside_lanes.max(1)..count, exits.saturating_sub(nearside_lanes.max(1))..exits)
                }
                _ => (0..offside_lanes.max(1), 0..offside_lanes.clamp(1, exits)),
            };
            let steps = sources.len().max(targets.len());
            let pair = |step: usize| {
                (movement, sources.start + step * sources.len() / steps, targets.start + step * targets.len() / steps)
            };
            pairs.extend((0..steps).map(pair));
        }
    }
    for movement in movements {
        for target in 0..lane_counts(network, movement.to)[1] {
            let into = pairs.iter().filter(|(other, ..)| other.to == movement.to);
            if let Some(&(movement, source, fed)) =
                into.min_by_key(|(other, _, fed)| (fed.abs_diff(target), other.direction == Direction::UTurn))
                && fed != target
            {
                pairs.push((movement, source, target));
            }
        }
    }
    let turn = |(movement, source, target): (&Movement, usize, usize)| Turn {
        from: lane(network, movement.from, false, source),
        to: lane(network, movement.to, true, target),
        direction: movement.direction,
        via: movement
            .via
            .iter()
            .map(|&arm| lane(network, arm, true, target.min(lane_counts(network, arm)[1] - 1)))
            .collect(),
    };
    let mut turns: Vec<Turn> = pairs.into_iter().map(turn).collect();
    turns.sort_by(|a, b| (&a.from.0, a.from.1, &a.to.0, a.to.1).cmp(&(&b.from.0, b.from.1, &b.to.0, b.to.1)));
    turns
}

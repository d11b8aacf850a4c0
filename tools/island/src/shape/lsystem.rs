//! The skeleton: a stochastic L-system, drawn by a turtle (Prusinkiewicz and Lindenmayer, "The Algorithmic Beauty of
//! Plants", 1990).

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Quat, Vec3};
use serde::Deserialize;

use super::random::around;
use crate::spec::{Between, Count, Share};

const MAX_SYMBOLS: usize = 100_000;
const DEFAULT_ITERATIONS: usize = 3;
const DEFAULT_ANGLE_DEGREES: f32 = 30.0;
const DEFAULT_SHRINK: f32 = 0.75;
const DEFAULT_JITTER: f32 = 0.2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    axiom: String,
    #[serde(default)]
    rules: BTreeMap<String, Successors>,
    iterations: Option<Count<0, 64>>,
    angle: Option<Between<-180_000, 180_000>>,
    shrink: Option<Between<100, 1000>>,
    jitter: Option<Share>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected symbols in quotes, or a list of such to choose from")]
enum Successors {
    One(String),
    Any(Vec<String>),
}

/// Its brackets match, and it grows no longer than the limit whatever is chosen.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Written")]
pub struct LSystem {
    axiom: String,
    rules: BTreeMap<char, Vec<String>>,
    iterations: usize,
    angle_radians: f32,
    shrink: f32,
    jitter: f32,
}

/// One step of the turtle.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub from: Vec3,
    pub to: Vec3,
    /// 1 on the trunk, and less in each pair of brackets.
    pub scale: f32,
}

#[derive(Clone, Copy)]
struct Turtle {
    position: Vec3,
    /// It heads along its +X.
    rotation: Quat,
    scale: f32,
}

impl TryFrom<Written> for LSystem {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let mut rules = BTreeMap::new();
        for (name, successors) in written.rules {
            let symbol = name.parse().ok().filter(|symbol| !"[]".contains(*symbol));
            let symbol: char =
                symbol.ok_or(format!("a rule replaces one symbol other than a bracket, not `{name}`"))?;
            let successors = match successors {
                Successors::One(only) => vec![only],
                Successors::Any(any) if any.is_empty() => {
                    return Err(format!("rule `{name}` has nothing to choose from"));
                }
                Successors::Any(any) => any,
            };
            successors.iter().try_for_each(|successor| check_symbols(successor, &format!("rule `{name}`")))?;
            rules.insert(symbol, successors);
        }
        check_symbols(&written.axiom, "the axiom")?;
        let system = Self {
            axiom: written.axiom,
            rules,
            iterations: written.iterations.map_or(DEFAULT_ITERATIONS, |count| count.0),
            angle_radians: written.angle.map_or(DEFAULT_ANGLE_DEGREES, |angle| angle.0).to_radians(),
            shrink: written.shrink.map_or(DEFAULT_SHRINK, |shrink| shrink.0),
            jitter: written.jitter.map_or(DEFAULT_JITTER, |jitter| jitter.0),
        };
        system.check_growth()?;
        Ok(system)
    }
}

fn check_symbols(symbols: &str, owner: &str) -> Result<(), String> {
    if symbols.contains('(') {
        return Err(format!("{owner} has a parameter in round brackets; repeat a symbol to go farther or turn more"));
    }
    let depth = symbols.chars().try_fold(0_usize, |depth, symbol| match symbol {
        '[' => Some(depth + 1),
        ']' => depth.checked_sub(1),
        _ => Some(depth),
    });
    if depth == Some(0) { Ok(()) } else { Err(format!("the brackets of {owner} do not match")) }
}

impl LSystem {
    /// Counts what each symbol can grow to, without growing it.
    fn check_growth(&self) -> Result<(), String> {
        let mut lengths: BTreeMap<char, usize> = BTreeMap::new();
        for iteration in 0..=self.iterations {
            let length = |symbols: &String| {
                symbols.chars().map(|symbol| lengths.get(&symbol).copied().unwrap_or(1)).fold(0, usize::saturating_add)
            };
            let total = length(&self.axiom);
            if total > MAX_SYMBOLS {
                return Err(format!(
                    "the L-system can grow to {total} symbols in {iteration} iterations, and the most is {MAX_SYMBOLS}; \
                     lower `iterations`"
                ));
            }
            let longest = |successors: &Vec<String>| successors.iter().map(length).max().unwrap_or_default();
            lengths = self.rules.iter().map(|(&symbol, successors)| (symbol, longest(successors))).collect();
        }
        Ok(())
    }

    fn rewrite(&self, random: &mut Rng) -> String {
        let mut symbols = self.axiom.clone();
        for _ in 0..self.iterations {
            for symbol in std::mem::take(&mut symbols).chars() {
                match self.rules.get(&symbol) {
                    Some(successors) => symbols += &successors[random.u32(..successors.len() as u32) as usize],
                    None => symbols.push(symbol),
                }
            }
        }
        symbols
    }

    /// The branches, from the origin outward. They start level, in any direction.
    pub fn grow(&self, random: &mut Rng) -> Vec<Branch> {
        let mut turtle =
            Turtle { position: Vec3::ZERO, rotation: Quat::from_rotation_y(random.f32() * TAU), scale: 1.0 };
        let mut saved = Vec::new();
        let mut branches = Vec::new();
        for symbol in self.rewrite(random).chars() {
            let variation = around(1.0, self.jitter, random);
            let angle = self.angle_radians * variation;
            match symbol {
                'F' | 'f' | 'G' => {
                    let from = turtle.position;
                    turtle.position += turtle.rotation * Vec3::X * turtle.scale * variation;
                    branches.push(Branch { from, to: turtle.position, scale: turtle.scale });
                }
                '+' => turtle.turn(Vec3::Y, angle),
                // Books print a minus sign and a wedge, and word processors make dashes.
                '-' | '−' | '–' | '—' => turtle.turn(Vec3::Y, -angle),
                '&' => turtle.turn(Vec3::Z, -angle),
                '^' | '∧' => turtle.turn(Vec3::Z, angle),
                '/' => turtle.turn(Vec3::X, angle),
                '\\' => turtle.turn(Vec3::X, -angle),
                '|' => turtle.turn(Vec3::Y, PI),
                '[' => {
                    saved.push(turtle);
                    turtle.scale *= self.shrink;
                }
                ']' => turtle = saved.pop().unwrap_or(turtle),
                _ => {}
            }
        }
        branches
    }
}

impl Turtle {
    fn turn(&mut self, axis: Vec3, radians: f32) {
        self.rotation = (self.rotation * Quat::from_axis_angle(axis, radians)).normalize();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_algae_of_lindenmayer_grow_as_published() {
        let algae: LSystem = toml::from_str("axiom = 'A'\nrules = { A = 'AB', B = 'A' }\niterations = 4").unwrap();
        assert_eq!(algae.rewrite(&mut Rng::with_seed(1)), "ABAABABA");
    }

    #[test]
    fn a_branch_shrinks_and_pitches_down_and_the_trunk_goes_on_from_where_it_was() {
        let system: LSystem = toml::from_str("axiom = 'F[&F]F'\nangle = 90\nshrink = 0.5\njitter = 0").unwrap();
        let [first, down, last] = system.grow(&mut Rng::with_seed(1))[..] else { panic!() };
        assert!(down.to.abs_diff_eq(first.to - Vec3::Y * 0.5, 1e-5));
        assert!(last.to.abs_diff_eq(first.to * 2.0, 1e-5));
    }

    #[test]
    fn signs_from_a_book_turn_as_typed_ones_do() {
        let end = |axiom| {
            let system: LSystem = toml::from_str(&format!("axiom = '{axiom}'")).unwrap();
            system.grow(&mut Rng::with_seed(1))[2].to
        };
        assert_eq!(end("F−F–∧F"), end("F-F-^F"));
    }

    #[test]
    fn growth_is_counted_for_the_longest_choice() {
        let parse =
            |count| toml::from_str::<LSystem>(&format!("axiom = 'F'\nrules.F = ['F', 'FF']\niterations = {count}"));
        assert!(parse(16).is_ok());
        assert!(parse(64).unwrap_err().message().contains("131072 symbols in 17 iterations"));
    }
}

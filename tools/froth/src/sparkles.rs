//! White dots on black, spaced as blue noise on a torus.

use bakehouse_texture::{Depth, Image};
use fastrand::Rng;
use glam::{IVec2, Vec3};

/// Places that are tried for each dot. The one farthest from the others is taken (Mitchell 1991).
const CANDIDATES: usize = 48;
/// Each pass gives every dot a chance to move away from its nearest neighbour (Schlömer, Heck and Deussen 2011).
const RELAXATION_PASSES: usize = 6;

pub struct Sparkles {
    side: i32,
    dots: Vec<IVec2>,
}

/// The shortest way between two texels of a tile, along each axis.
fn gap(a: IVec2, b: IVec2, side: i32) -> IVec2 {
    (a - b).abs().min(side - (a - b).abs())
}

impl Sparkles {
    pub fn scatter(count: usize, side: usize, random: &mut Rng) -> Self {
        let side = side as i32;
        let mut dots: Vec<IVec2> = Vec::new();
        let room =
            |place: IVec2, others: &[IVec2]| others.iter().map(|&other| gap(place, other, side).length_squared()).min();
        let reach = ((side * side / count as i32).isqrt() / 3).max(1);
        for _ in 0..count {
            let candidates = (0..CANDIDATES).map(|_| IVec2::new(random.i32(0..side), random.i32(0..side)));
            dots.extend(candidates.max_by_key(|&place| room(place, &dots)));
        }
        for _ in 0..count * RELAXATION_PASSES {
            let dot = dots.remove(0);
            let steps = (0..CANDIDATES).map(|_| IVec2::new(random.i32(-reach..=reach), random.i32(-reach..=reach)));
            let candidates = steps.map(|step| (dot + step).rem_euclid(IVec2::splat(side))).chain([dot]);
            dots.extend(candidates.max_by_key(|&place| room(place, &dots)));
        }
        Self { side, dots }
    }

    pub fn image(&self) -> Image {
        let mut image =
            Image::from_fn(self.side as usize, self.side as usize, Depth::U8, |_, _| Vec3::ZERO.extend(1.0));
        self.dots.iter().for_each(|dot| image.set(dot.x as usize, dot.y as usize, glam::Vec4::ONE));
        image
    }

    /// The gaps between all pairs of dots, in a mip level of this side.
    fn gaps(&self, side: i32) -> impl Iterator<Item = IVec2> {
        let texel = move |dot: IVec2| (2 * dot + 1) * side / (2 * self.side);
        let pairs =
            self.dots.iter().enumerate().flat_map(|(index, a)| self.dots[..index].iter().map(move |b| [*a, *b]));
        pairs.map(move |[a, b]| gap(texel(a), texel(b), side))
    }

    /// The least distance between two dots, over that in a hexagonal lattice of as many. White noise has about 0.1.
    pub fn spacing(&self) -> f32 {
        let nearest = self.gaps(self.side).map(|gap| gap.as_vec2().length()).fold(self.side as f32, f32::min);
        nearest / self.side as f32 / (2.0 / (3.0_f32.sqrt() * self.dots.len() as f32)).sqrt()
    }

    /// The side of the smallest mip level in which no two dots touch, even at a corner.
    pub fn min_apart_texels(&self) -> i32 {
        let sides = std::iter::successors(Some(self.side), |side| (*side > 1).then_some(side / 2));
        sides.take_while(|&side| self.gaps(side).all(|gap| gap.max_element() > 1)).last().unwrap_or(self.side)
    }
}

//! A rectangle of samples in ray space, and the filters that run over it.

use bakehouse_geometry::{Bilinear, View};
use glam::{IVec2, Vec2, Vec3};

/// A rectangle of a lattice that is fixed in ray space, so that still water gives the same samples in every frame.
/// Samples are stored in slices, which run along y as the grid's columns do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Its first sample, in steps from the origin.
    first: IVec2,
    /// Metres from slice to slice, and from sample to sample.
    pub step: Vec2,
    pub slice_count: usize,
    pub slice_length: usize,
}

/// Which way a line of samples runs.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Axis {
    Across,
    Along,
}

impl Window {
    /// The samples from `min` to `max`, and `margin` more on each side.
    pub fn around(min: Vec2, max: Vec2, step: Vec2, margin: IVec2) -> Self {
        let first = (min / step).floor().as_ivec2() - margin;
        let counts = (max / step).ceil().as_ivec2() + margin + 1 - first;
        Self { first, step, slice_count: counts.x as usize, slice_length: counts.y as usize }
    }

    pub fn len(&self) -> usize {
        self.slice_count * self.slice_length
    }

    /// The slice and the place in it of a sample.
    #[inline]
    pub fn coordinates(&self, index: usize) -> Vec2 {
        // Division is faster in 32 bits.
        let length = self.slice_length as u32;
        Vec2::new((index as u32 / length) as f32, (index as u32 % length) as f32)
    }

    /// The x and y in ray space of some coordinates.
    #[inline]
    pub fn position(&self, coordinates: Vec2) -> Vec2 {
        (self.first.as_vec2() + coordinates) * self.step
    }

    /// The index of each sample that both windows have: in this one, and in the other.
    pub fn shared_samples(&self, other: &Self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let end = |window: &Self| window.first + IVec2::new(window.slice_count as i32, window.slice_length as i32);
        let min = self.first.max(other.first);
        let max = if self.step == other.step { end(self).min(end(other)) } else { min };
        let windows = [*self, *other];
        (min.x..max.x).flat_map(move |x| {
            let [own, others] = windows.map(|window| {
                let start = IVec2::new(x, min.y) - window.first;
                start.x as usize * window.slice_length + start.y as usize
            });
            (0..(max.y - min.y).max(0) as usize).map(move |offset| (own + offset, others + offset))
        })
    }

    /// An orthographic view of ray space along +z or -z, whose pixels are the samples.
    pub fn view(&self, forward: Vec3) -> View {
        let counts = Vec2::new(self.slice_count as f32, self.slice_length as f32);
        let half_size = counts * self.step * 0.5;
        View {
            origin: self.position((counts - 1.0) * 0.5).extend(0.0),
            right: Vec3::Y,
            up: Vec3::NEG_X,
            forward,
            half_extent: Vec2::new(half_size.y, half_size.x),
            perspective: false,
            width: self.slice_length,
            height: self.slice_count,
        }
    }

    /// Interpolates bilinearly, and holds the edge's values beyond it.
    pub fn sample(&self, values: &[f32], coordinates: Vec2) -> f32 {
        let tap = |([slice, place], weight): ([i64; 2], f32)| {
            let slice = slice.clamp(0, self.slice_count as i64 - 1) as usize;
            let place = place.clamp(0, self.slice_length as i64 - 1) as usize;
            values[slice * self.slice_length + place] * weight
        };
        Bilinear::at(coordinates).taps().into_iter().map(tap).sum()
    }

    /// The indices of each line of samples that runs along an axis.
    pub fn lines(&self, axis: Axis) -> impl Iterator<Item = std::iter::StepBy<std::ops::Range<usize>>> + use<> {
        let Self { slice_count, slice_length, .. } = *self;
        let (count, spacing, length, stride) = match axis {
            Axis::Across => (slice_length, 1, slice_count, slice_length),
            Axis::Along => (slice_count, slice_length, slice_length, 1),
        };
        (0..count).map(move |line| (line * spacing..line * spacing + (length - 1) * stride + 1).step_by(stride))
    }

    /// Blurs with a binomial kernel, whose variance is half a squared sample for each pass.
    pub fn blur(&self, values: &mut [f32], passes: usize) {
        let passes = IVec2::splat(passes as i32);
        self.filter(values, passes, |before, middle, after| (before + after) * 0.25 + middle * 0.5);
    }

    /// Gives each sample the lowest value within `radius` samples along each axis.
    pub fn erode(&self, values: &mut [f32], radius: IVec2) {
        let min = |a: f32, b: f32| if a < b { a } else { b };
        self.filter(values, radius, |before, middle, after| min(min(before, after), middle));
    }

    /// Gives each sample the highest value within `radius` samples along each axis.
    pub fn dilate(&self, values: &mut [f32], radius: IVec2) {
        let max = |a: f32, b: f32| if a > b { a } else { b };
        self.filter(values, radius, |before, middle, after| max(max(before, after), middle));
    }

    /// Runs a kernel of three samples along each axis, some number of times. The window's rim stays as it is.
    fn filter(&self, values: &mut [f32], passes: IVec2, kernel: impl Fn(f32, f32, f32) -> f32) {
        let run = |new: &mut [f32], old: &[f32], stride: usize| {
            let neighbourhoods = old.iter().zip(&old[stride..]).zip(&old[2 * stride..]);
            for (value, ((&before, &middle), &after)) in new[stride..].iter_mut().zip(neighbourhoods) {
                *value = kernel(before, middle, after);
            }
        };
        let mut old = values.to_vec();
        for _ in 0..passes.x {
            run(values, &old, self.slice_length);
            old.copy_from_slice(values);
        }
        for _ in 0..passes.y {
            for (new, old) in values.chunks_mut(self.slice_length).zip(old.chunks(self.slice_length)) {
                run(new, old, 1);
            }
            old.copy_from_slice(values);
        }
    }

    /// Gives the samples that are not finite values from those that are.
    pub fn fill_gaps(&self, values: &mut [f32]) {
        for line in self.lines(Axis::Along).chain(self.lines(Axis::Across)) {
            fill_line(values, line);
        }
    }
}

/// Interpolates the values of a line that are not finite, and holds the outermost known ones to its ends.
pub fn fill_line(values: &mut [f32], line: impl Iterator<Item = usize>) {
    let mut gap = Vec::new();
    let mut before = None;
    for index in line {
        let value = values[index];
        if !value.is_finite() {
            gap.push(index);
            continue;
        }
        let from = before.unwrap_or(value);
        let steps = gap.len() as f32 + 1.0;
        for (step, index) in gap.drain(..).enumerate() {
            values[index] = from + (value - from) * (step as f32 + 1.0) / steps;
        }
        before = Some(value);
    }
    for index in gap {
        values[index] = before.unwrap_or(values[index]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_windows_share_the_samples_that_lie_at_one_place() {
        let step = Vec2::new(0.5, 0.25);
        let one = Window::around(Vec2::ZERO, Vec2::ONE, step, IVec2::ZERO);
        let other = Window::around(Vec2::new(0.6, -1.0), Vec2::new(3.0, 0.2), step, IVec2::ZERO);
        let position = |window: &Window, index: usize| window.position(window.coordinates(index));
        assert_eq!(one.shared_samples(&other).count(), 4);
        assert!(one.shared_samples(&other).all(|(own, others)| position(&one, own) == position(&other, others)));
        assert_eq!(one.shared_samples(&Window::around(Vec2::Y * 9.0, Vec2::splat(10.0), step, IVec2::ZERO)).count(), 0);
    }

    #[test]
    fn gaps_are_bridged_and_ends_are_held() {
        let mut values = [f32::NAN, 1.0, f32::NAN, f32::NAN, 4.0, f32::NEG_INFINITY];
        fill_line(&mut values, 0..6);
        assert_eq!(values, [1.0, 1.0, 2.0, 3.0, 4.0, 4.0]);
    }
}

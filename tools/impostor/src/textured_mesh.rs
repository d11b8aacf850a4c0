//! Draws an impostor as an engine would, from the texels of its page or of its probes.

use bakehouse_geometry::View;
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use glam::{Vec2, Vec3, Vec4};

use crate::charted_mesh::ChartedMesh;
use crate::charts::{Chart, ChartTransform};
use crate::octahedral::OctahedralGrid;
use crate::outline::{Fill, Mask};
use crate::planar::bounding_box;
use crate::render::{Fragment, Render};
use crate::texels::{ALPHA_CUTOFF, Interpolated, Texel, TexelGrid};

/// How many times a frame's depth corrects where a ray meets it. The reference shader takes as many steps.
const PARALLAX_STEPS: usize = 2;

/// One building's geometry with its texels.
pub struct TexturedMesh<'a> {
    pub geometry: &'a ChartedMesh,
    /// For each chart, the texels that it lies in, and where.
    textures: Vec<(&'a TexelGrid, ChartTransform)>,
    tracer: Tracer,
    chart_of_triangle: Vec<usize>,
    /// For each triangle, its corners in texels, and whether there is a hole near it.
    texel_corners: Vec<[Vec2; 3]>,
    has_holes: Vec<bool>,
}

impl<'a> TexturedMesh<'a> {
    pub fn new(geometry: &'a ChartedMesh, textures: Vec<(&'a TexelGrid, ChartTransform)>) -> Self {
        let mesh = &geometry.mesh;
        let mut chart_of_triangle = vec![0; mesh.triangles.len()];
        let mut texel_corners = vec![[Vec2::ZERO; 3]; mesh.triangles.len()];
        let mut has_holes = vec![false; mesh.triangles.len()];
        for (index, (chart, (grid, transform))) in geometry.charts.iter().zip(&textures).enumerate() {
            for &triangle in &chart.triangles {
                chart_of_triangle[triangle] = index;
                texel_corners[triangle] = mesh.corners(triangle).map(|corner| transform.uv_to_texel(chart.uv(corner)));
                has_holes[triangle] = grid.has_hole_near(bounding_box(texel_corners[triangle]));
            }
        }
        Self { geometry, textures, tracer: Tracer::new(mesh), chart_of_triangle, texel_corners, has_holes }
    }

    /// Renders the impostor with the view and shading of a render of its source.
    pub fn render_like(&self, source_render: &Render) -> Render {
        source_render.retrace(|origin, direction| match self.geometry.octahedral {
            Some(grid) => self.trace_octahedral(grid, origin, direction),
            None => self.trace_proxy(&Ray::new(origin, direction)),
        })
    }

    /// Its silhouette in an orthographic view.
    pub fn draw_mask(&self, view: &View) -> Mask {
        if let Some(grid) = self.geometry.octahedral {
            let weights = grid.blend_weights(-view.forward);
            return Mask::from_fn(view, |x, y| {
                self.blend_alpha(weights, view.ray(x, y).0, view.forward) >= ALPHA_CUTOFF
            });
        }
        let fill_of = |triangle: usize, is_front: bool| match self.has_holes[triangle] {
            _ if !is_front && !self.chart(triangle).kind.is_double_sided() => Fill::None,
            true => Fill::Tested,
            false => Fill::Solid,
        };
        Mask::draw(&self.geometry.mesh, view, fill_of, |triangle, weights| self.passes_alpha_test(triangle, weights))
    }

    #[inline]
    fn chart(&self, triangle: usize) -> &Chart {
        &self.geometry.charts[self.chart_of_triangle[triangle]]
    }

    #[inline]
    fn passes_alpha_test(&self, triangle: usize, weights: Vec3) -> bool {
        let [a, b, c] = self.texel_corners[triangle];
        let (grid, _) = self.textures[self.chart_of_triangle[triangle]];
        grid.sample_bilinear(a * weights.x + b * weights.y + c * weights.z, Texel::alpha) >= ALPHA_CUTOFF
    }

    /// The nearest face that is neither culled nor cut out.
    fn trace_proxy(&self, ray: &Ray) -> Option<Fragment> {
        let is_drawn = |hit: &Hit| {
            let triangle = hit.triangle as usize;
            (hit.front || self.chart(triangle).kind.is_double_sided())
                && (!self.has_holes[triangle] || self.passes_alpha_test(triangle, hit.barycentrics))
        };
        let hit = self.tracer.nearest_where(ray, is_drawn)?;
        let chart = self.chart_of_triangle[hit.triangle as usize];
        let uv = self.geometry.charts[chart].uv(ray.at(hit.distance));
        let normal = self.sample_normal(chart, uv) * if hit.front { 1.0 } else { -1.0 };
        let emission = self.sample(chart, uv, Texel::linear_emission);
        Some(Fragment { colour: self.sample_colour(chart, uv).truncate(), emission, normal })
    }

    /// The alpha of [`Self::trace_octahedral`] alone.
    fn blend_alpha(&self, weights: [(usize, f32); 3], origin: Vec3, direction: Vec3) -> f32 {
        let alpha_of = |(frame, weight): (usize, f32)| {
            Some(self.sample(frame, self.parallax_uv(frame, origin, direction)?, Texel::alpha) * weight)
        };
        weights.into_iter().filter_map(alpha_of).sum()
    }

    /// Blends the three frames nearest to the ray's direction, as `shaders/octahedral.js` does.
    fn trace_octahedral(&self, grid: OctahedralGrid, origin: Vec3, direction: Vec3) -> Option<Fragment> {
        let mut premultiplied = Vec4::ZERO;
        let mut normal = Vec3::ZERO;
        let mut emission = Vec3::ZERO;
        for (frame, weight) in grid.blend_weights(-direction) {
            if let Some(uv) = self.parallax_uv(frame, origin, direction) {
                let colour = self.sample_colour(frame, uv);
                premultiplied += colour.with_w(1.0) * colour.w * weight;
                emission += self.sample(frame, uv, Texel::linear_emission) * colour.w * weight;
                normal += self.sample_normal(frame, uv) * colour.w * weight;
            }
        }
        let alpha = premultiplied.w;
        (alpha >= ALPHA_CUTOFF).then(|| Fragment {
            colour: premultiplied.truncate() / alpha,
            emission: emission / alpha,
            normal,
        })
    }

    /// Where a ray meets the surface that a frame's depths describe, if that is on its card.
    fn parallax_uv(&self, frame: usize, origin: Vec3, direction: Vec3) -> Option<Vec2> {
        let chart = &self.geometry.charts[frame];
        let outward = chart.frame.z_axis;
        let card_offset = (self.geometry.source_bounds.centre() - origin).dot(outward);
        let uv_at_depth = |depth: f32| chart.uv(origin + direction * ((card_offset + depth) / direction.dot(outward)));

        let mut uv = uv_at_depth(0.0);
        for _ in 0..PARALLAX_STEPS {
            let depth = self.sample(frame, uv.clamp(Vec2::ZERO, Vec2::ONE), Texel::signed_depth);
            uv = uv_at_depth(depth * self.geometry.source_radius);
        }
        (uv.min_element() >= 0.0 && uv.max_element() <= 1.0).then_some(uv)
    }

    #[inline]
    fn sample_colour(&self, chart: usize, uv: Vec2) -> Vec4 {
        self.sample(chart, uv, Texel::linear_colour)
    }

    /// The normal in the source's normalised space.
    #[inline]
    fn sample_normal(&self, chart: usize, uv: Vec2) -> Vec3 {
        let normal = self.sample(chart, uv, Texel::tangent_normal);
        self.textures[chart].1.tangent_frame(&self.geometry.charts[chart]) * normal
    }

    #[inline]
    fn sample<T: Interpolated>(&self, chart: usize, uv: Vec2, decode: impl Fn(&Texel) -> T) -> T {
        let (grid, transform) = self.textures[chart];
        grid.sample_bilinear(transform.uv_to_texel(uv), decode)
    }
}

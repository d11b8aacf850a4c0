//! Ray-traces a finished impostor as an engine would draw it, from the texels of its page.

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use glam::{Vec2, Vec3, Vec4};

use crate::charted_mesh::ChartedMesh;
use crate::charts::ChartTransform;
use crate::octahedral::OctahedralGrid;
use crate::render::{Fragment, Render};
use crate::texels::{ALPHA_CUTOFF, Texel, TexelGrid};

/// How many times a frame's depth corrects where a ray meets it. The reference shader takes as many steps.
const PARALLAX_STEPS: usize = 2;

/// One building's geometry with its texels.
pub struct TexturedMesh<'a> {
    geometry: &'a ChartedMesh,
    /// Where each chart lies on the page.
    transforms: &'a [ChartTransform],
    page: &'a TexelGrid,
    tracer: Tracer,
    chart_of_triangle: Vec<usize>,
}

impl<'a> TexturedMesh<'a> {
    pub fn new(geometry: &'a ChartedMesh, transforms: &'a [ChartTransform], page: &'a TexelGrid) -> Self {
        let mut chart_of_triangle = vec![0; geometry.mesh.triangles.len()];
        for (index, chart) in geometry.charts.iter().enumerate() {
            for &triangle in &chart.triangles {
                chart_of_triangle[triangle] = index;
            }
        }
        Self { geometry, transforms, page, tracer: Tracer::new(&geometry.mesh), chart_of_triangle }
    }

    /// Renders the impostor with the view and shading of each of these renders of its source.
    pub fn render_matching(&self, source_renders: &[Render]) -> Vec<Render> {
        let trace_ray = |origin, direction| match self.geometry.octahedral {
            Some(grid) => self.trace_octahedral(grid, origin, direction),
            None => self.trace_proxy(&Ray::new(origin, direction)),
        };
        source_renders.iter().map(|render| render.retrace(trace_ray)).collect()
    }

    /// The nearest front face that passes the alpha test.
    fn trace_proxy(&self, ray: &Ray) -> Option<Fragment> {
        let chart_and_uv = |hit: &Hit| {
            let chart = self.chart_of_triangle[hit.triangle as usize];
            (chart, self.geometry.charts[chart].uv(ray.at(hit.distance)))
        };
        let passes_alpha_test = |(chart, uv)| self.sample_colour(chart, uv).w >= ALPHA_CUTOFF;
        let hit = self.tracer.nearest_where(ray, |hit| hit.front && passes_alpha_test(chart_and_uv(hit)))?;
        let (chart, uv) = chart_and_uv(&hit);
        Some(Fragment { colour: self.sample_colour(chart, uv).truncate(), normal: self.sample_normal(chart, uv) })
    }

    /// Blends the three frames nearest to the ray's direction, as `shaders/octahedral.js` does.
    fn trace_octahedral(&self, grid: OctahedralGrid, origin: Vec3, direction: Vec3) -> Option<Fragment> {
        let mut premultiplied = Vec4::ZERO;
        let mut normal = Vec3::ZERO;
        for (frame, weight) in grid.blend_weights(-direction) {
            let uv = self.parallax_uv(frame, origin, direction);
            if uv.min_element() >= 0.0 && uv.max_element() <= 1.0 {
                let colour = self.sample_colour(frame, uv);
                premultiplied += colour.with_w(1.0) * colour.w * weight;
                normal += self.sample_normal(frame, uv) * colour.w * weight;
            }
        }
        let alpha = premultiplied.w;
        (alpha >= ALPHA_CUTOFF).then(|| Fragment { colour: premultiplied.truncate() / alpha, normal })
    }

    /// Where a ray meets the surface that a frame's depths describe.
    fn parallax_uv(&self, frame: usize, origin: Vec3, direction: Vec3) -> Vec2 {
        let chart = &self.geometry.charts[frame];
        let outward = chart.frame.z_axis;
        let card_offset = (self.geometry.source_bounds.centre() - origin).dot(outward);
        let uv_at_depth = |depth: f32| chart.uv(origin + direction * ((card_offset + depth) / direction.dot(outward)));

        let mut uv = uv_at_depth(0.0);
        for _ in 0..PARALLAX_STEPS {
            let depth = self.sample(frame, uv.clamp(Vec2::ZERO, Vec2::ONE), |texel| Vec4::splat(texel.signed_depth()));
            uv = uv_at_depth(depth.x * self.geometry.source_radius);
        }
        uv
    }

    #[inline]
    fn sample_colour(&self, chart: usize, uv: Vec2) -> Vec4 {
        self.sample(chart, uv, Texel::linear_colour)
    }

    /// The normal in the source's normalised space.
    #[inline]
    fn sample_normal(&self, chart: usize, uv: Vec2) -> Vec3 {
        let normal = self.sample(chart, uv, |texel| texel.tangent_normal().extend(0.0)).truncate();
        self.transforms[chart].tangent_frame(&self.geometry.charts[chart]) * normal
    }

    #[inline]
    fn sample(&self, chart: usize, uv: Vec2, decode: impl Fn(&Texel) -> Vec4) -> Vec4 {
        self.page.sample_bilinear(self.transforms[chart].uv_to_texel(uv), decode)
    }
}

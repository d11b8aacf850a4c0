//! An object's world transform and visibility, which depend on its ancestors too.

use anyhow::{Result, bail};
use glam::{DMat4, DVec3};

use super::archive::Archive;
use super::objects::Object;
use super::property::{Compound, Property};

/// Values of `visible`. Any other shows the object.
const HIDDEN: i8 = 0;
const AS_PARENT: i8 = -1;

/// The transforms and visibilities of an object and its ancestors. Both lists run from the object upward.
pub struct TransformStack {
    transforms: Vec<Transform>,
    visibilities: Vec<Property>,
}

struct Transform {
    operations: Vec<Operation>,
    /// The operations' numbers, one after another.
    channels: Option<Property>,
    inherits: Option<Property>,
}

#[derive(Clone, Copy)]
enum Operation {
    Scale,
    Translate,
    /// An axis, then degrees.
    Rotate,
    Matrix,
    /// Degrees about a fixed axis.
    RotateAbout(DVec3),
}

impl TransformStack {
    /// `lineage` is the object, followed by its ancestors.
    pub fn read(archive: &Archive, lineage: &[&Object]) -> Result<Self> {
        let mut stack = Self { transforms: Vec::new(), visibilities: Vec::new() };
        for object in lineage {
            let properties = Compound::of_object(archive, object.link)?;
            stack.visibilities.extend(properties.property("visible")?);
            if object.kind() == Some("Xform") {
                stack.transforms.push(Transform::read(archive, &properties.compound(".xform")?)?);
            }
        }
        Ok(stack)
    }

    /// The properties that may move, show or hide the object.
    pub fn properties(&self) -> impl Iterator<Item = &Property> {
        self.transforms.iter().flat_map(|transform| &transform.channels).chain(&self.visibilities)
    }

    pub fn is_visible(&self, archive: &Archive, seconds: f64) -> Result<bool> {
        for visibility in &self.visibilities {
            match read_flag(visibility, archive, seconds)? {
                None | Some(AS_PARENT) => {}
                Some(value) => return Ok(value != HIDDEN),
            }
        }
        Ok(true)
    }

    /// From the object's space to the file's.
    pub fn matrix(&self, archive: &Archive, seconds: f64) -> Result<DMat4> {
        let mut matrix = DMat4::IDENTITY;
        for transform in &self.transforms {
            matrix = transform.matrix(archive, seconds)? * matrix;
            if let Some(inherits) = &transform.inherits
                && read_flag(inherits, archive, seconds)? == Some(0)
            {
                break;
            }
        }
        Ok(matrix)
    }
}

fn read_flag(property: &Property, archive: &Archive, seconds: f64) -> Result<Option<i8>> {
    Ok(property.signed_bytes(archive, property.locate(seconds).0)?.first().copied())
}

impl Transform {
    fn read(archive: &Archive, schema: &Compound) -> Result<Self> {
        let codes = schema.property(".ops")?.map(|codes| codes.signed_bytes(archive, 0)).transpose()?;
        let operations = codes.into_iter().flatten().map(Operation::from_code).collect::<Result<_>>()?;
        Ok(Self { operations, channels: schema.property(".vals")?, inherits: schema.property(".inherits")? })
    }

    fn matrix(&self, archive: &Archive, seconds: f64) -> Result<DMat4> {
        let Some(channels) = &self.channels else { return Ok(DMat4::IDENTITY) };
        let (sample, fraction) = channels.locate(seconds);
        let before = channels.floats(archive, sample)?;
        let after = if fraction > 0.0 { &channels.floats(archive, sample + 1)? } else { &before };
        let mut matrix = DMat4::IDENTITY;
        let mut first = 0;
        for operation in &self.operations {
            let range = first..first + operation.channels();
            let Some((before, after)) = before.get(range.clone()).zip(after.get(range.clone())) else {
                bail!("a transform has too few numbers for its operations; export the file again");
            };
            matrix *= operation.matrix(before, after, fraction);
            first = range.end;
        }
        Ok(matrix)
    }
}

impl Operation {
    /// The low four bits only say what the exporter called the operation.
    fn from_code(code: i8) -> Result<Self> {
        Ok(match code.cast_unsigned() >> 4 {
            0 => Self::Scale,
            1 => Self::Translate,
            2 => Self::Rotate,
            3 => Self::Matrix,
            axis @ 4..=6 => Self::RotateAbout(DVec3::AXES[usize::from(axis - 4)]),
            other => bail!("a transform uses the unknown operation {other}; export the file in world space"),
        })
    }

    fn channels(self) -> usize {
        match self {
            Self::RotateAbout(_) => 1,
            Self::Scale | Self::Translate => 3,
            Self::Rotate => 4,
            Self::Matrix => 16,
        }
    }

    fn matrix(self, before: &[f64], after: &[f64], fraction: f64) -> DMat4 {
        let channel = |index: usize| before[index] + (after[index] - before[index]) * fraction;
        let vector = || DVec3::new(channel(0), channel(1), channel(2));
        let rotation = |axis: DVec3, degrees: f64| DMat4::from_axis_angle(axis, degrees.to_radians());
        match self {
            Self::Scale => DMat4::from_scale(vector()),
            Self::Translate => DMat4::from_translation(vector()),
            Self::Rotate => vector().try_normalize().map_or(DMat4::IDENTITY, |axis| rotation(axis, channel(3))),
            Self::RotateAbout(axis) => rotation(axis, channel(0)),
            // Alembic stores rows and multiplies row vectors, which comes to the same numbers.
            Self::Matrix => blend(DMat4::from_cols_slice(before), DMat4::from_cols_slice(after), fraction),
        }
    }
}

/// Blends the rotations apart from the rest, since blending whole matrices shrinks an object as it rotates.
fn blend(before: DMat4, after: DMat4, fraction: f64) -> DMat4 {
    if fraction == 0.0 {
        return before;
    }
    let [(rotation_before, rest_before), (rotation_after, rest_after)] = [before, after].map(|matrix| {
        let rotation =
            Some(matrix.to_scale_rotation_translation().1.normalize()).filter(|rotation| rotation.is_finite());
        let rotation = rotation.unwrap_or_default();
        (rotation, DMat4::from_quat(rotation.inverse()) * matrix)
    });
    let rest = rest_before * (1.0 - fraction) + rest_after * fraction;
    let rotated = DMat4::from_quat(rotation_before.slerp(rotation_after, fraction)) * rest;
    DMat4::from_cols(rotated.x_axis, rotated.y_axis, rotated.z_axis, before.w_axis.lerp(after.w_axis, fraction))
}

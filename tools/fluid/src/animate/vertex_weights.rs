//! The joints that influence one vertex.

/// What glTF's first set of weights holds.
pub const MAX_INFLUENCES: usize = 4;

/// One vertex's joints and weights.
#[derive(Clone, Copy, Debug)]
pub struct VertexWeights {
    pub joints: [u32; MAX_INFLUENCES],
    /// They sum to one. Those that are zero come last.
    pub weights: [f32; MAX_INFLUENCES],
}

impl VertexWeights {
    /// All the weight on one joint.
    pub fn rigid(joint: usize) -> Self {
        Self { joints: [joint as u32; MAX_INFLUENCES], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// Each joint whose weight is not zero, with that weight.
    #[inline]
    pub fn influences(&self) -> impl Iterator<Item = (usize, f32)> {
        let used = self.joints.iter().zip(&self.weights).take_while(|(_, weight)| **weight > 0.0);
        used.map(|(&joint, &weight)| (joint as usize, weight))
    }

    /// The weights as they are stored: they sum to 255, and the first makes up for the others' rounding.
    pub fn weight_bytes(&self) -> [u8; MAX_INFLUENCES] {
        let mut bytes = self.weights.map(|weight| (weight * 255.0).round() as u8);
        bytes[0] = 255 - bytes[1..].iter().sum::<u8>();
        bytes
    }

    /// The same joints, with the weights that an engine will read back.
    pub fn quantized(&self) -> Self {
        Self { weights: self.weight_bytes().map(|byte| f32::from(byte) / 255.0), ..*self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_weights_sum_to_255_and_leave_out_a_joint_that_rounds_to_nothing() {
        let weights = VertexWeights { joints: [7, 3, 5, 9], weights: [0.4, 0.31, 0.289, 0.001] };
        assert_eq!(weights.weight_bytes(), [102, 79, 74, 0]);
        assert_eq!(weights.quantized().weight_bytes(), [102, 79, 74, 0]);
        assert_eq!(weights.quantized().influences().map(|(joint, _)| joint).collect::<Vec<_>>(), [7, 3, 5]);
    }
}

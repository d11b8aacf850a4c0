//! What the colours of a drawn map mean.

/// What is painted somewhere.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Paint {
    Nothing,
    Street,
    Path,
    /// A polygon of this `kind`.
    Area(&'static str),
}

/// A colour whose channels differ by less, of 255, is a grey.
const MIN_CHROMA: f32 = 40.0;
/// A grey that is darker is ink.
const MAX_INK: f32 = 128.0;

/// By hue alone, so that any green is a park.
pub fn meaning(colour: [u8; 3]) -> Paint {
    let [red, green, blue] = colour.map(f32::from);
    let max = red.max(green).max(blue);
    let chroma = max - red.min(green).min(blue);
    if chroma < MIN_CHROMA {
        return if max < MAX_INK { Paint::Street } else { Paint::Nothing };
    }
    let sixths = match max {
        _ if max == red => (green - blue) / chroma,
        _ if max == green => (blue - red) / chroma + 2.0,
        _ => (red - green) / chroma + 4.0,
    };
    match (sixths * 60.0).rem_euclid(360.0) {
        25.0..75.0 => Paint::Area("plaza"),
        75.0..170.0 => Paint::Area("park"),
        170.0..265.0 => Paint::Area("water"),
        265.0..335.0 => Paint::Path,
        _ => Paint::Area("building"),
    }
}

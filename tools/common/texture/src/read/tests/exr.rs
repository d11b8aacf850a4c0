//! OpenEXR.

use ::exr::prelude::{self as openexr, WritableImage};

use super::*;

/// Two texels of data at `left`, in a display window.
pub fn exr_file(window: (usize, usize), left: i32, channels: &[(&str, [f32; 2])]) -> Vec<u8> {
    let channel =
        |(name, values): &(&str, [f32; 2])| openexr::AnyChannel::new(*name, openexr::FlatSamples::F32(values.to_vec()));
    let channels = openexr::AnyChannels::sort(channels.iter().map(channel).collect());
    let place = openexr::LayerAttributes::default().with_position(openexr::Vec2(left, 0));
    let layer = openexr::Layer::new((2, 1), place, openexr::Encoding::FAST_LOSSLESS, channels);
    let mut file = Cursor::new(Vec::new());
    openexr::Image::new(openexr::ImageAttributes::with_size(window), layer).write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

fn exr(left: i32, channels: &[(&str, [f32; 2])]) -> Vec<Vec4> {
    let image = decode(&exr_file((3, 1), left, channels)).unwrap();
    (0..image.width).map(|x| image.get(x, 0)).collect()
}

#[test]
fn an_exr_is_placed_in_its_window_unpremultiplied_and_made_finite() {
    let grey = |value, alpha| Vec4::new(value, value, value, alpha);
    assert_eq!(exr(1, &[("Y", [2.0, 3.0]), ("A", [0.5, 0.0])]), [Vec4::ZERO, grey(4.0, 0.5), grey(3.0, 0.0)]);
    assert_eq!(exr(0, &[("Y", [f32::NAN, f32::INFINITY])]), [Vec4::W, grey(65_504.0, 1.0), Vec4::W]);
    assert_eq!(exr(0, &[("Ci.r", [1.0; 2]), ("a", [0.5; 2])])[0], grey(2.0, 0.5));
    let passes = [("View.Albedo.R", [1.0; 2]), ("View.Combined.R", [5.0, 7.0])];
    assert_eq!(exr(-1, &passes), [grey(7.0, 1.0), Vec4::W, Vec4::W]);
}

/// The first texel of a file of named parts. Each channel holds its number, counting through all parts from 1.
fn first_of_parts(parts: &[(&str, &str)]) -> Result<[f32; 3]> {
    let mut numbers = 1u8..;
    let mut layer = |&(name, channels): &(&str, &str)| {
        let samples = |number: u8| openexr::FlatSamples::F32(vec![number.into()]);
        let channels =
            channels.split(' ').zip(&mut numbers).map(|(name, number)| openexr::AnyChannel::new(name, samples(number)));
        let attributes = if name.is_empty() { Default::default() } else { openexr::LayerAttributes::named(name) };
        openexr::Layer::new(
            (1, 1),
            attributes,
            openexr::Encoding::UNCOMPRESSED,
            openexr::AnyChannels::sort(channels.collect()),
        )
    };
    let layers: Vec<_> = parts.iter().map(&mut layer).collect();
    let mut file = Cursor::new(Vec::new());
    openexr::Image::from_layers(openexr::ImageAttributes::with_size((1, 1)), layers).write().to_buffered(&mut file)?;
    Ok(decode(file.get_ref())?.get(0, 0).truncate().into())
}

#[test]
fn colour_is_found_among_the_passes_of_a_render() {
    let cases: [&[(&str, &str)]; 9] = [
        &[("", "N.X N.Y N.Z beauty.R beauty.G beauty.B")],
        &[("", "P.x P.y P.z lit.red lit.green lit.blue")],
        &[("", "X Y Z lit.R lit.G lit.B")],
        &[("", "albedo.R albedo.G albedo.B R G B Z")],
        &[("N", "R G B"), ("lit", "R G B")],
        &[(
            "",
            "Back.Combined.R Back.Combined.G Back.Combined.B Composite.Combined.R Composite.Combined.G Composite.Combined.B",
        )],
        &[(
            "",
            "V.AO.left.R V.AO.left.G V.AO.left.B V.Combined.left.R V.Combined.left.G V.Combined.left.B V.Combined.right.R",
        )],
        &[("albedo", "R G B"), ("rgba", "R G B")],
        &[("depth", "Z"), ("mist", "Y"), ("mask", "A"), ("a", "View.Combined.R View.Combined.G View.Combined.B")],
    ];
    for parts in cases {
        assert_eq!(first_of_parts(parts).unwrap(), [4.0, 5.0, 6.0], "{parts:?}");
    }
}

#[test]
fn a_lone_pass_is_read_and_a_choice_between_passes_is_refused() {
    assert_eq!(first_of_parts(&[("", "N.X N.Y N.Z")]).unwrap(), [1.0, 2.0, 3.0]);
    assert_eq!(first_of_parts(&[("depth", "Z")]).unwrap(), [1.0; 3]);
    for (channels, names) in [("diffuse.R specular.R", "`diffuse`, `specular`"), ("N.X N.Y depth.Z", "`N`, `depth`")] {
        assert!(first_of_parts(&[("", channels)]).unwrap_err().to_string().contains(names));
    }
}

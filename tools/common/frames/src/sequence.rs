//! Finds the files of a cache, given a folder, a pattern or one file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_files::{FramePattern, Inputs};

use super::blender;
use super::format::{self, Format, file_name};
use super::numbering;

/// From this many files, an even step between frame numbers is taken as intended, not as missing frames.
const MIN_FILES_FOR_STEP: usize = 4;
/// How many patterns an error lists.
const MAX_LISTED: usize = 8;

/// One or more files of one format, in the order of their frame numbers.
pub struct Sequence {
    pub format: Format,
    pub files: Vec<(i64, PathBuf)>,
}

impl Sequence {
    pub fn find(frames: &Path, inputs: &Inputs) -> Result<Self> {
        let mut sequence = if frames.is_dir() {
            find_in_folder(frames, inputs)?
        } else if let Some(pattern) = FramePattern::parse(&file_name(frames)).filter(|_| !frames.exists()) {
            find_by_pattern(frames, &pattern, inputs)?
        } else {
            from_single_file(frames)?
        };
        sequence.files.sort();
        Ok(sequence)
    }

    /// Keeps the files within a range, and checks that each frame there has exactly one.
    pub fn restrict_to(&mut self, range: &RangeInclusive<i64>) -> Result<()> {
        let step = self.regular_step();
        for [(number, file), (next_number, next)] in self.files.array_windows() {
            let file = file.display();
            let next = file_name(next);
            if number == next_number {
                if range.contains(number) {
                    bail!("{file}: frame {number} is also in {next}; remove one of them");
                }
                continue;
            }
            let first = (number + 1).max(*range.start());
            let last = (next_number - 1).min(*range.end());
            if first <= last && Some(next_number.abs_diff(*number)) != step {
                let missing =
                    if first == last { format!("frame {first} is") } else { format!("frames {first} to {last} are") };
                bail!(
                    "{file}: {missing} missing between this file and {next}; export what is missing, or choose a \
                     frame range without the gap"
                );
            }
        }
        self.files.retain(|(number, _)| range.contains(number));
        Ok(())
    }

    /// The step from each frame to the next, if it is too regular to be an accident, as in an export on twos.
    fn regular_step(&self) -> Option<u64> {
        let mut steps = self.files.array_windows().map(|[(number, _), (next, _)]| next.abs_diff(*number));
        steps.next().filter(|&first| self.files.len() >= MIN_FILES_FOR_STEP && steps.all(|step| step == first))
    }
}

fn from_single_file(file: &Path) -> Result<Sequence> {
    if !file.exists() {
        bail!(
            "{}: no such file or folder; check the path, and put a pattern such as 'water_$F4.ply' in single quotes",
            file.display()
        );
    }
    let format = Format::of(file)?;
    let name = file_name(file);
    let stem = Format::split(&name).map_or("", |(stem, _)| stem);
    let number = numbering::split_at_frames(&[stem]).pop().flatten().map_or(0, |(_, number)| number);
    Ok(Sequence { format, files: vec![(number, file.to_owned())] })
}

fn find_by_pattern(frames: &Path, pattern: &FramePattern, inputs: &Inputs) -> Result<Sequence> {
    let format = Format::of(frames)?;
    let entries = inputs.list(frames.parent().unwrap_or(Path::new("")))?;
    let numbered = |path: PathBuf| Some((pattern.number(&file_name(&path))?, path));
    let files: Vec<_> = entries.into_iter().filter_map(numbered).collect();
    if files.is_empty() {
        bail!("{}: no file matches this pattern; check it, or name the folder instead", frames.display());
    }
    Ok(Sequence { format, files })
}

fn find_in_folder(folder: &Path, inputs: &Inputs) -> Result<Sequence> {
    let entries = inputs.list(folder)?.into_iter().map(|path| (file_name(&path), path));
    let entries: Vec<_> = entries.filter(|(name, path)| !name.starts_with('.') && !path.is_dir()).collect();
    let mut sequences = group_sequences(&entries);
    let best = sequences.keys().map(|(format, _)| format.rank()).min();
    sequences.retain(|(format, _), _| Some(format.rank()) == best);
    if sequences.len() > 1 {
        let shown = sequences.iter().take(MAX_LISTED).map(|((_, pattern), files)| {
            let name = file_name(&files[0].1);
            let stem = Format::split(&name).map_or("", |(stem, _)| stem);
            format!("{}####{}{}", pattern.before, pattern.after, &name[stem.len()..])
        });
        let shown: Vec<String> = shown.collect();
        bail!(
            "{}: this folder holds {} sequences ({}); name one by its pattern, such as '{}'",
            folder.display(),
            sequences.len(),
            shown.join(", "),
            folder.join(&shown[0]).display()
        );
    }
    if let Some(((format, _), files)) = sequences.pop_first() {
        return Ok(Sequence { format, files });
    }
    find_unnumbered(folder, &entries, inputs)
}

/// The cache in a folder that has no numbered files: its one cache file, or a folder of Blender's within it.
fn find_unnumbered(folder: &Path, entries: &[(String, PathBuf)], inputs: &Inputs) -> Result<Sequence> {
    // An Alembic file may be a whole cache, so an OBJ or PLY beside it does not outrank it.
    let rank = |name: &str| Format::split(name).map(|(_, format)| format.rank().max(Format::Alembic.rank()));
    let best = entries.iter().filter_map(|(name, _)| rank(name)).min();
    let readable: Vec<_> = entries.iter().filter(|(name, _)| best.is_some() && rank(name) == best).collect();
    if readable.is_empty()
        && let Some(inner) = blender::frames_folder(folder, inputs)?
    {
        return find_in_folder(&inner, inputs);
    }
    let shown = folder.display();
    match (&readable[..], entries.iter().find_map(|(name, _)| format::find_unsupported(name))) {
        ([(_, only)], _) => from_single_file(only),
        ([(name, _), ..], _) => bail!("{shown}: no file here has a frame number; name one cache file, such as {name}"),
        ([], Some((format, way_out))) => bail!("{shown}: this folder holds {format}, which is not read; {way_out}"),
        ([], None) => bail!("{shown}: this folder holds no cache files; name the one with the frames"),
    }
}

/// Sorts a folder's numbered files into sequences.
fn group_sequences(entries: &[(String, PathBuf)]) -> BTreeMap<(Format, FramePattern), Vec<(i64, PathBuf)>> {
    let mut by_template = BTreeMap::<_, (Vec<&str>, Vec<&PathBuf>)>::new();
    for (name, path) in entries {
        if let Some((stem, format)) = Format::split(name) {
            by_template.entry((format, numbering::strip_numbers(stem))).or_default().extend([(stem, path)]);
        }
    }
    let mut sequences = BTreeMap::<_, Vec<_>>::new();
    for ((format, _), (stems, paths)) in by_template {
        for (split, path) in numbering::split_at_frames(&stems).into_iter().zip(paths) {
            if let Some((pattern, number)) = split {
                sequences.entry((format, pattern)).or_default().push((number, path.clone()));
            }
        }
    }
    sequences
}

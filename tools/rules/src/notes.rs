//! What a baker says about an asset for the bake's report, when its rule does not ask for that itself.

use std::fs;

use crate::job::Job;
use crate::{journal, paths};

/// They are kept in the state until the job runs again. They are not in its key, since they change no output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    Report,
    Preview,
}

impl Note {
    pub const ALL: [Self; 2] = [Self::Report, Self::Preview];

    fn option(self) -> &'static str {
        if self == Self::Report { "report" } else { "preview" }
    }

    /// Where the rule has the baker write it.
    pub fn stated<'a>(self, job: &'a Job) -> Option<&'a str> {
        let mut words = job.arguments.iter().filter(|_| job.is_tool());
        words.find_map(|word| word.strip_prefix("--")?.strip_prefix(self.option())?.strip_prefix('='))
    }

    /// Where it is kept otherwise, if the job's program can write it. A config file may name its own.
    pub fn kept(self, job: &Job) -> Option<String> {
        job.program.as_ref()?.description.as_ref()?.options.iter().find(|option| option.key == self.option())?;
        let is_free = self.stated(job).is_none() && !job.arguments.iter().any(|word| word.starts_with("--config="));
        is_free.then(|| format!("{}/notes/{}.{}", journal::FOLDER, paths::tag(&job.name), self.option()))
    }

    pub fn read(self, job: &Job) -> Option<Vec<u8>> {
        fs::read(self.stated(job).map(str::to_owned).or_else(|| self.kept(job))?).ok()
    }

    pub fn forget(job: &Job) {
        Self::ALL.into_iter().filter_map(|note| note.kept(job)).for_each(|path| drop(fs::remove_file(path)));
    }

    /// Forgets a job's notes, and gives the options that ask for new ones. A preview takes time.
    pub fn ask_anew(job: &Job, wants_preview: bool) -> Vec<String> {
        Self::forget(job);
        let wanted = Self::ALL.into_iter().filter(|&note| note == Self::Report || wants_preview);
        let words: Vec<String> =
            wanted.filter_map(|note| Some(format!("--{}={}", note.option(), note.kept(job)?))).collect();
        if !words.is_empty() {
            // A baker that cannot write there says so itself.
            let _ = fs::create_dir_all(format!("{}/notes", journal::FOLDER));
        }
        words
    }
}

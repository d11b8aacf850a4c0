//! The report and preview that a baker writes for the bake's own report, when its rule does not name a path for them.

use std::fs;

use crate::paths;
use crate::plan::job::Job;

/// They are kept in the state until the job runs again. They are not in its key, since they change no output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attachment {
    Report,
    Preview,
}

impl Attachment {
    pub const ALL: [Self; 2] = [Self::Report, Self::Preview];

    fn option(self) -> &'static str {
        if self == Self::Report { "report" } else { "preview" }
    }

    /// Where the rule has the baker write it.
    pub fn stated_path<'a>(self, job: &'a Job) -> Option<&'a str> {
        let mut words = job.arguments.iter().filter(|_| job.is_tool());
        words.find_map(|word| word.strip_prefix("--")?.strip_prefix(self.option())?.strip_prefix('='))
    }

    /// Where it is kept otherwise, if the job's program can write it. A config file may name its own.
    pub fn state_path(self, job: &Job) -> Option<String> {
        job.program.as_ref()?.description.as_ref()?.options.iter().find(|option| option.key == self.option())?;
        let is_free =
            self.stated_path(job).is_none() && !job.arguments.iter().any(|word| word.starts_with("--config="));
        is_free.then(|| format!("{}/notes/{}.{}", paths::STATE_FOLDER, paths::short_hash(&job.name), self.option()))
    }

    pub fn path(self, job: &Job) -> Option<String> {
        self.stated_path(job).map(str::to_owned).or_else(|| self.state_path(job))
    }

    pub fn read(self, job: &Job) -> Option<Vec<u8>> {
        fs::read(self.path(job)?).ok()
    }

    pub fn forget(job: &Job) {
        for path in Self::ALL.into_iter().filter_map(|attachment| attachment.state_path(job)) {
            let _ = fs::remove_file(path);
        }
    }

    /// Removes a job's attachments, and gives the options that write new ones. A preview is slow, so it is optional.
    pub fn request_arguments(job: &Job, wants_preview: bool) -> Vec<String> {
        Self::forget(job);
        let wanted = Self::ALL.into_iter().filter(|&attachment| attachment == Self::Report || wants_preview);
        let words: Vec<String> = wanted
            .filter_map(|attachment| Some(format!("--{}={}", attachment.option(), attachment.state_path(job)?)))
            .collect();
        if !words.is_empty() {
            // A baker that cannot write there says so itself.
            let _ = fs::create_dir_all(format!("{}/notes", paths::STATE_FOLDER));
        }
        words
    }
}

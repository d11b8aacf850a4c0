//! Which jobs make the files that another was found to read, or to look for.

use std::sync::OnceLock;

use bakehouse_files::lookup::folded;
use foldhash::HashMap;

use super::Plan;
use super::job::JobId;
use crate::paths;
use crate::state::record::Records;

pub struct Producers<'a> {
    plan: &'a Plan<'a>,
    records: &'a Records,
    /// Built on first use, since bakes whose jobs discover nothing never need it.
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// By folded path, since readers find a file in any case. With the outputs that only depfiles name.
    files: HashMap<String, JobId>,
    /// By folder: the jobs that write directly into it.
    folders: HashMap<String, Vec<JobId>>,
}

impl<'a> Producers<'a> {
    pub fn new(plan: &'a Plan, records: &'a Records) -> Self {
        Self { plan, records, index: OnceLock::new() }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for id in self.plan.ids() {
                let job = self.plan.job(id);
                let written = self.records.get(&job.name).into_iter().flat_map(|record| &record.outputs);
                let unlisted = written.map(|file| &file.path).filter(|path| self.plan.claimant(path).is_none());
                for path in job.all_outputs().chain(unlisted) {
                    index.files.insert(folded(path), id);
                    index.folders.entry(paths::split(path).0.to_owned()).or_default().push(id);
                }
            }
            index
        })
    }

    /// The job that makes the file at `path`, unless that is the `reader`.
    pub fn of_file(&self, reader: JobId, path: &str) -> Option<JobId> {
        let producer = |path: &str| self.index().files.get(&folded(path)).copied();
        producer(path)
            .or_else(|| producer(&self.plan.links.output_behind(path, false)?))
            .filter(|&producer| producer != reader)
    }

    /// The job that makes the file at `path`, or those that write into the folder there. A `reader` that writes into
    /// that folder itself gets none, since such jobs could only wait for each other.
    pub fn of(&self, reader: JobId, path: &str) -> impl Iterator<Item = JobId> {
        let writers = self.index().folders.get(path).filter(|writers| writers.binary_search(&reader).is_err());
        self.of_file(reader, path).into_iter().chain(writers.into_iter().flatten().copied())
    }
}

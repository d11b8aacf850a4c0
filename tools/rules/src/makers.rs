//! Which jobs make the files that another was found to read, or to look for.

use std::sync::OnceLock;

use bakehouse_files::lookup::folded;
use foldhash::HashMap;

use crate::job::JobId;
use crate::paths;
use crate::plan::Plan;
use crate::record::Records;

pub struct Makers<'a> {
    plan: &'a Plan<'a>,
    records: &'a Records,
    /// Bakes whose jobs discover nothing never need it.
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// By folded path, since readers find a file in any case. With the outputs that only depfiles name.
    files: HashMap<String, JobId>,
    /// The jobs that write directly into each.
    folders: HashMap<String, Vec<JobId>>,
}

impl<'a> Makers<'a> {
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
                for path in job.outputs.iter().chain(unlisted) {
                    index.files.insert(folded(path), id);
                    index.folders.entry(paths::split(path).0.to_owned()).or_default().push(id);
                }
            }
            index
        })
    }

    /// The job that makes the file at `path`, unless that is the `reader`.
    pub fn of_file(&self, reader: JobId, path: &str) -> Option<JobId> {
        let maker = |path: &str| self.index().files.get(&folded(path)).copied();
        maker(path).or_else(|| maker(&self.plan.links.output_behind(path, false)?)).filter(|&maker| maker != reader)
    }

    /// The same, or the jobs that write into the folder at `path`. Those that all list the folder which they write
    /// into could only wait for each other.
    pub fn of(&self, reader: JobId, path: &str) -> impl Iterator<Item = JobId> {
        let writers = self.index().folders.get(path).filter(|writers| writers.binary_search(&reader).is_err());
        self.of_file(reader, path).into_iter().chain(writers.into_iter().flatten().copied())
    }
}

//! The jobs as a graph in Graphviz's language.

use std::collections::BTreeSet;

use crate::plan::Plan;
use crate::plan::job::JobId;
use crate::state::record::Records;

/// Files are notes and jobs are boxes. What a job was found to read when it last ran is dashed.
pub fn render(plan: &Plan, wanted: &[JobId], records: &Records) -> String {
    let mut lines = vec!["digraph bake {".to_owned(), "  rankdir=LR;".to_owned(), "  node [shape=note];".to_owned()];
    for &id in wanted {
        let job = plan.job(id);
        let record = records.get(&plan.job(id).name);
        // No path has two slashes in its middle.
        let node = format!("\"job//{}\"", id.0);
        lines.push(format!("  {node} [label={}, shape=box, style=filled];", quoted(&job.rule.name)));
        let stated: BTreeSet<&String> = job.inputs.iter().collect();
        lines.extend(stated.iter().map(|input| format!("  {} -> {node};", quoted(input))));
        let discovered = record.into_iter().flat_map(|record| &record.discovered).filter(|path| !stated.contains(path));
        lines.extend(discovered.map(|input| format!("  {} -> {node} [style=dashed];", quoted(input))));
        // A folder or frame pattern stands between the job and the outputs in it.
        let dependencies = job.dependencies.iter().map(|&dependency| plan.job(dependency));
        let through = dependencies.filter(|producer| producer.outputs.iter().all(|output| !stated.contains(output)));
        lines.extend(through.map(|producer| format!("  {} -> {node} [style=dotted];", quoted(&producer.name))));
        lines.extend(job.outputs.iter().map(|output| format!("  {node} -> {};", quoted(output))));
    }
    lines.join("\n") + "\n}\n"
}

/// Graphviz also reads HTML's entities in a label.
fn quoted(text: &str) -> String {
    let text = bakehouse_files::text::printable(text);
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('&', "&amp;"))
}

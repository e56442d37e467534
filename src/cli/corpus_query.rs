//! `loopfacts corpus query`

use super::corpus_cluster::Joining;
use super::query::Asking;
use loopfacts_corpus::Store;
use loopfacts_corpus::query::Inquiry;
use loopfacts_engine::{Error, Options};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder of the store
    #[arg(long, value_name = "DIR")]
    store: PathBuf,
    #[command(flatten)]
    asking: Asking,
    /// Leave out each function that is a copy of an earlier one, as inline functions and generics are
    #[arg(long)]
    distinct: bool,
    #[command(flatten)]
    joining: Joining,
}

pub(super) fn run(arguments: Arguments, options: Options) -> Result<ExitCode, Error> {
    let (pipeline, asking) = (super::console::pipeline(options)?, &arguments.asking);
    let hosts = Vec::from_iter(arguments.joining.hosts().map(PathBuf::from));
    let key = || loopfacts_corpus::key_to_read(&arguments.store);
    let answer = arguments.joining.run(key, |cluster| {
        let store = Store::open(&arguments.store)?;
        store.check_options(&pipeline)?;
        let catalogue = store.catalogue(&pipeline)?;
        let inquiry = Inquiry {
            pipeline: &pipeline,
            store: &store,
            catalogue: &catalogue,
            query: &asking.query(&catalogue, &hosts)?,
            limits: asking.limits.limits(),
            input_folder: &asking.fact_dir,
            distinct: arguments.distinct,
            names_ids: asking.names_ids(),
        };
        Ok(inquiry.run(cluster)?.map(|tables| (tables, store.gaps())))
    });
    pipeline.progress.finish_and_clear();
    if let Some((tables, gaps)) = answer? {
        super::console::warnings(&arguments.store, &gaps);
        asking.print(&tables)?;
    }
    Ok(ExitCode::SUCCESS)
}

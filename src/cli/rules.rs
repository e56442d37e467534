//! `loopfacts rules`

use super::console;
use crate::{Analyzer, Error, Options};
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A folder that is new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(Arguments { folder }: Arguments, options: Options) -> Result<ExitCode, Error> {
    if options.rules.is_some() {
        return Err(Error::Usage(
            "`rules` writes the built-in rules; leave out --rules".into(),
        ));
    }
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::file(&folder, "the folder is not empty"));
    }
    for source in Analyzer::new(options)?.rules.sources() {
        let path = folder.join(&*source.name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| loopfacts_worker::write_atomically(&path, source.text.as_bytes()))
            .map_err(|error| Error::file(&path, format!("cannot write it: {error}")))?;
    }
    console::note(|out| {
        writeln!(
            out,
            "Edit the rules, then pass --rules {}",
            folder.display()
        )
    });
    Ok(ExitCode::SUCCESS)
}

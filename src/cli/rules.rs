//! `loopfacts rules`

use super::console;
use loopfacts_engine::{Error, Options, Pipeline, output};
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
    if !output::holds_only(&folder, &[]) {
        return Err(Error::file(
            &folder,
            "the folder is not empty; name a new one",
        ));
    }
    for source in Pipeline::new(options)?.rules.sources() {
        let path = folder.join(&*source.name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .map_err(|error| output::unwritable(&path, error))?;
        output::write(&path, source.text.as_bytes())?;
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

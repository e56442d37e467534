//! `loopfacts datalog`

use super::console::{self, Content};
use indicatif::HumanCount;
use loopfacts_datalog::{Database, DirectiveKind, Program, Settings};
use loopfacts_engine::fact_files::delimited::{Layout, read_by, read_inputs, read_text};
use loopfacts_engine::{Error, Limits, Options, output, query};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A program in Soufflé's syntax
    #[arg(value_name = "PROGRAM.dl")]
    program: PathBuf,
    /// The folder of the `.input` files
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    fact_dir: PathBuf,
    /// The folder for the `.output` files, or - for standard output
    #[arg(short = 'D', long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,
    #[command(flatten)]
    limits: super::limits::Limiting,
}

pub(super) fn run(arguments: Arguments, options: Options) -> Result<ExitCode, Error> {
    // An include may be the schema that lies beside the facts.
    let loader = |name: &str| {
        read_text(Path::new(name))
            .or_else(|error| read_text(&arguments.fact_dir.join(name)).map_err(|_| error))
    };
    let entry = arguments.program.to_string_lossy();
    let program = Program::load(&entry, &|name| {
        if name == entry {
            read_text(&arguments.program)
        } else {
            loader(name)
        }
    });
    let program = program.map_err(|error| Error::Rules(error.to_string()))?;

    // A size has no layout.
    let mut outputs: Vec<(usize, Option<Layout>)> = Vec::new();
    for (index, relation) in program.relations().iter().enumerate() {
        for directive in relation
            .directives
            .iter()
            .filter(|each| each.kind != DirectiveKind::Input)
        {
            let layout = (directive.kind == DirectiveKind::Output)
                .then(|| Layout::of(relation, directive, &arguments.output_dir));
            outputs.push((index, layout.transpose()?));
        }
    }
    let mut inputs = read_by(&program, &arguments.fact_dir);
    inputs.push(arguments.program.clone());
    for file in outputs.iter().filter_map(|(_, it)| it.as_ref()?.file()) {
        output::check(file, output::Kind::Rows, &inputs)?;
    }
    if outputs.is_empty() {
        console::warning(format!(
            "{entry}: it has no `.output`, so nothing is written"
        ));
    }
    let mut wanted: Vec<usize> = outputs.iter().map(|(index, _)| *index).collect();
    wanted.dedup();
    let (mut input, mut symbols) = (Database::new(&program), program.symbols());
    for (index, _) in
        (program.needed_for(&wanted).into_iter().enumerate()).filter(|(_, is_needed)| *is_needed)
    {
        read_inputs(
            &program.relations()[index],
            &arguments.fact_dir,
            input.table_mut(index),
            &mut symbols,
        )?;
    }
    let bar = console::spinner();
    let progress = |relation: &str, rows| {
        if !bar.is_hidden() {
            bar.set_message(format!("{} rows, deriving {relation}", HumanCount(rows)));
        }
    };
    let settings = Settings {
        limits: arguments.limits.or(Limits::of_machine()).of_rules(),
        threads: match options.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        },
        profile: options.profile.as_deref(),
        progress: Some(&progress),
    };
    let derived = query::evaluate(&program, input, &mut symbols, &wanted, settings);
    bar.finish_and_clear();
    let derived = derived?;

    for (index, layout) in outputs {
        let (relation, table) = (&program.relations()[index], derived.table(index));
        let file = layout.as_ref().and_then(Layout::file);
        if let Some(folder) = file.and_then(Path::parent) {
            std::fs::create_dir_all(folder)
                .map_err(|error| Error::file(folder, format!("cannot create it: {error}")))?;
        }
        console::emit(file, Content::Data, |out| match &layout {
            None => writeln!(out, "{}\t{}", relation.name, table.len()),
            Some(layout) if file.is_some() => layout.write(out, &relation.columns, table, &symbols),
            Some(layout) => {
                writeln!(out, "---------------\n{}\n===============", relation.name)?;
                layout.write(out, &relation.columns, table, &symbols)?;
                writeln!(out, "===============")
            }
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

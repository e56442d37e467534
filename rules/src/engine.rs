//! Loads a rule set and runs it on one of the two engines.

use loopfacts_datalog::{
    Database, Error, Functors, Profile, Program, RunError, Settings, Source, Symbols,
};
use std::sync::Arc;
use std::{fs, io, path::Path, rc::Rc};

const ENTRY: &str = "main.dl";
const SCHEMA: &str = "schema.dl";

/// The name and text of each built-in file.
#[cfg(not(feature = "compiled"))]
static BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

#[cfg(feature = "compiled")]
static COMPILED: loopfacts_datalog::compiled::Compiled =
    include!(concat!(env!("OUT_DIR"), "/compiled.rs"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Rust and Ascent code, generated from the built-in rules at build time.
    Compiled,
    /// The interpreter, which runs rule text.
    Interpreted,
}

/// Why a folder of rules cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Text(#[from] Error),
    /// Rust would misread the relations that these lines name.
    #[error(
        "the rules do not fit this version of loopfacts; `loopfacts rules FOLDER` writes ones that do\n{}",
        .0.join("\n")
    )]
    Misfit(Vec<String>),
}

/// A checked program and the engine that runs it. Threads may share one.
#[derive(Debug)]
pub struct RuleSet {
    program: Program,
    engine: Engine,
    profile: Option<Arc<Profile>>,
}

impl RuleSet {
    /// The built-in rules, compiled. Their text is parsed only if a proof or the other engine needs it.
    #[cfg(feature = "compiled")]
    pub fn built_in() -> Self {
        Self {
            program: COMPILED.program(),
            engine: Engine::Compiled,
            profile: None,
        }
    }

    /// The built-in rules, on the interpreter.
    #[cfg(not(feature = "compiled"))]
    pub fn built_in() -> Self {
        let loader = |name: &str| {
            let found = BUILT_IN.iter().find(|(file, _)| *file == name);
            found
                .map(|(_, text)| (*text).to_owned())
                .ok_or_else(|| io::ErrorKind::NotFound.into())
        };
        let program = Program::load(ENTRY, &loader).expect("the build checks the built-in rules");
        Self {
            program,
            engine: Engine::Interpreted,
            profile: None,
        }
    }

    /// The rules that start at `main.dl` in a folder. Without a `schema.dl` it gets the built-in one.
    pub fn from_folder(folder: &Path) -> Result<Self, LoadError> {
        let loader = |name: &str| match fs::read_to_string(folder.join(name)) {
            Err(error) if name == SCHEMA && error.kind() == io::ErrorKind::NotFound => {
                Ok(loopfacts_facts::SCHEMA.to_owned())
            }
            Err(error) => Err(io::Error::new(
                error.kind(),
                format!("{error}, in {}", folder.display()),
            )),
            text => text,
        };
        let program = Program::load(ENTRY, &loader)?;
        let misfits = crate::boundary::misfits(&program);
        if !misfits.is_empty() {
            return Err(LoadError::Misfit(misfits));
        }
        Ok(Self {
            program,
            engine: Engine::Interpreted,
            profile: None,
        })
    }

    /// The same rules on the interpreter.
    pub fn interpreted(self) -> Self {
        Self {
            engine: Engine::Interpreted,
            ..self
        }
    }

    /// Adds the cost of each run to `profile`.
    pub fn with_profile(self, profile: Option<Arc<Profile>>) -> Self {
        Self { profile, ..self }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The files of the rule set, named from its folder.
    pub fn sources(&self) -> &[Source] {
        self.program().sources()
    }

    /// Derives the `wanted` relations; the other tables come back empty.
    ///
    /// `symbols` must have started as [`Program::symbols`]. Input rows may repeat, and only those
    /// of [`Program::needed_for`] are read.
    pub fn run(
        &self,
        input: Database,
        symbols: &mut Symbols,
        functors: Rc<dyn Functors>,
        wanted: &[usize],
    ) -> Result<Database, RunError> {
        #[cfg(feature = "compiled")]
        if self.engine == Engine::Compiled {
            return COMPILED.evaluate(
                self.program(),
                input,
                symbols,
                functors,
                wanted,
                self.profile.as_deref(),
            );
        }
        loopfacts_datalog::evaluate(
            self.program(),
            input,
            symbols,
            functors,
            wanted,
            Settings {
                profile: self.profile.as_deref(),
                ..Settings::default()
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use loopfacts_datalog::NoFunctors;

    #[test]
    fn threads_can_share_the_built_in_rules() {
        let rules = RuleSet::built_in();
        let entry =
            std::thread::scope(|scope| scope.spawn(|| rules.sources()[0].name.clone()).join());
        assert_eq!(&*entry.unwrap(), ENTRY);
        assert_eq!(
            rules.engine() == Engine::Compiled,
            cfg!(feature = "compiled")
        );
        assert_eq!(rules.interpreted().engine(), Engine::Interpreted);
    }

    #[test]
    fn a_folder_without_a_schema_gets_the_built_in_one() {
        let folder = tempfile::tempdir().unwrap();
        let missing = RuleSet::from_folder(folder.path()).unwrap_err().to_string();
        assert!(
            missing.contains(ENTRY) && missing.contains(&folder.path().display().to_string()),
            "{missing}"
        );

        let text = ".include \"schema.dl\"\n.decl spins(block: Block)\nspins(block) :- edge(block, block).";
        fs::write(folder.path().join(ENTRY), text).unwrap();
        let rules = RuleSet::from_folder(folder.path()).unwrap();
        let [edge, spins] = ["edge", "spins"].map(|name| rules.program().relation(name).unwrap());
        let mut input = Database::new(rules.program());
        input.insert(edge, &[1, 2]);
        input.insert(edge, &[2, 2]);
        let output = rules
            .run(
                input,
                &mut rules.program().symbols(),
                Rc::new(NoFunctors),
                &[spins],
            )
            .unwrap();
        assert_eq!(output.rows(spins).collect::<Vec<_>>(), [[2]]);
    }
}

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use loopfacts_extractors::llvm as extractor;
use loopfacts_facts::plan::{FixedCondition, Operation, Plan, Recipe, Step};
use loopfacts_facts::{Block, FunctionFacts, Loop, Relation, Value};
use loopfacts_llvm_api::{Llvm, Module, libraries};
use loopfacts_rewriters::llvm::{Error, Options, rewrite};

pub fn llvm() -> &'static Llvm {
    let library = libraries()
        .find(|library| library.is_supported())
        .expect("a libLLVM");
    Llvm::load(&library.path).unwrap()
}

pub fn parse(text: &str) -> Module {
    llvm()
        .parse(text.as_bytes(), "test")
        .unwrap_or_else(|error| panic!("{error}"))
}

/// The facts of `@f`, for finding ids by name.
pub struct Names(pub FunctionFacts);

impl Names {
    pub fn of(text: &str, as_is: bool) -> Self {
        let mut found = None;
        let options = extractor::Options {
            as_is,
            cycles_only: false,
            limits: None,
        };
        let keep =
            |facts: FunctionFacts| found = found.take().or((facts.name() == "f").then_some(facts));
        extractor::extract(&mut parse(text), options, keep).unwrap();
        Self(found.expect("a function @f"))
    }

    fn id(&self, name: &str) -> i64 {
        let row = self
            .0
            .rows(Relation::IrName)
            .find(|row| self.0.symbol(row[1]) == name);
        row.unwrap_or_else(|| panic!("nothing is named {name}"))[0]
    }

    fn first_where(&self, relation: Relation, column: usize, name: &str) -> u32 {
        self.0
            .rows(relation)
            .find(|row| row[column] == self.id(name))
            .unwrap()[0] as u32
    }

    pub fn value(&self, name: &str) -> Value {
        Value(self.id(name) as u32)
    }

    pub fn block(&self, name: &str) -> Block {
        Block(self.id(name) as u32)
    }

    pub fn loop_at(&self, header: &str) -> Loop {
        Loop(self.first_where(Relation::LoopHeader, 1, header))
    }

    /// The first instruction with this operand.
    pub fn user_of(&self, name: &str) -> Value {
        Value(self.first_where(Relation::Operand, 2, name))
    }

    pub fn read(&self, name: &str) -> Operation {
        Operation::Read {
            value: self.value(name),
            signed: true,
        }
    }

    pub fn fixed(&self, name: &str, outcome: bool) -> Vec<FixedCondition> {
        vec![FixedCondition {
            condition: self.value(name),
            outcome,
        }]
    }

    /// Passes if the first is at most the second.
    pub fn at_most(&self, first: Operation, second: Operation) -> Recipe {
        Recipe {
            operations: vec![
                first,
                second,
                Operation::AtMost(0, 1),
                Operation::Require(2),
            ],
        }
    }
}

pub const AS_IS: Options = Options {
    as_is: true,
    instrument: false,
};

pub fn try_rewrite(text: &str, options: Options, steps: Vec<Step>) -> Result<String, Error> {
    let mut module = parse(text);
    rewrite(
        &mut module,
        &[Plan {
            function: "f".to_owned(),
            steps,
        }],
        options,
    )?;
    Ok(module.to_text()?)
}

/// Carries out `steps` on `@f`, and checks that LLVM's own tools accept the result.
pub fn rewritten(text: &str, options: Options, steps: Vec<Step>) -> String {
    let output = try_rewrite(text, options, steps).unwrap_or_else(|error| panic!("{error}"));
    tool(
        Command::new("opt-22").args(["-passes=verify", "-disable-output"]),
        &output,
    );
    tool(Command::new("llc-22").args(["-filetype=null"]), &output);
    output
}

/// The output of a command that must succeed without a word on standard error.
pub fn tool(command: &mut Command, input: &str) -> String {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && stderr.is_empty(),
        "{command:?}: {stderr}\n{input}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Builds `module` at `-O3` with a C `main` whose body is given, and returns what it prints.
pub fn run(module: &str, declarations: &str, body: &str) -> String {
    run_in(
        tempfile::tempdir().unwrap().path(),
        module,
        declarations,
        body,
    )
}

/// As [`run`]. Counts go to the file `counts` in `folder`.
pub fn run_in(folder: &Path, module: &str, declarations: &str, body: &str) -> String {
    let (main, program) = (folder.join("main.c"), folder.join("program"));
    let source = format!("int printf(const char *, ...);\n{declarations}\nint main() {{ {body} }}");
    std::fs::write(&main, source).unwrap();
    let mut clang = Command::new("clang-22");
    tool(
        clang
            .args(["-O3", "-w", "-o"])
            .arg(&program)
            .arg(&main)
            .args(["-x", "ir", "-"]),
        module,
    );
    tool(
        Command::new(program).env("LOOPFACTS_COUNTS", folder.join("counts")),
        "",
    )
}

/// The text of the block with this label.
pub fn block<'t>(module: &'t str, label: &str) -> &'t str {
    let (_, rest) = module
        .split_once(&format!("\n{label}:"))
        .unwrap_or_else(|| panic!("{module}"));
    rest.split("\n\n").next().unwrap()
}

//! Analyses IR text in this process, names what the rules derive, and runs programs.

use loopfacts_datalog::Cell;
use loopfacts_extractors::llvm::{Options, extract};
use loopfacts_extractors::spirv;
use loopfacts_facts::expr::{Expressions, Names, Set};
use loopfacts_facts::{FunctionFacts, Relation, Thing};
use loopfacts_llvm_api::{Llvm, libraries};
use loopfacts_rules::{Analysis, RuleSet, Settings};
use std::collections::HashMap;
use std::{fs, path::Path, process::Command, sync::LazyLock};

/// The mutation tests give edited rules.
pub static RULES: LazyLock<RuleSet> = LazyLock::new(|| match std::env::var_os("MUTATED_RULES") {
    Some(folder) => RuleSet::from_folder(Path::new(&folder)).unwrap(),
    None => RuleSet::built_in(),
});

pub fn facts(ir: &str, as_is: bool) -> Vec<FunctionFacts> {
    let library = libraries()
        .find(|library| library.is_supported())
        .expect("a libLLVM");
    let mut module = Llvm::load(&library.path)
        .unwrap()
        .parse(ir.as_bytes(), "test")
        .unwrap();
    let mut functions = Vec::new();
    extract(
        &mut module,
        Options {
            as_is,
            cycles_only: true,
            limits: None,
        },
        |facts| functions.push(facts),
    )
    .unwrap();
    functions
}

/// `compiler` makes a module of the file.
pub fn shader_facts(compiler: &[&str], path: &Path, as_is: bool) -> Vec<FunctionFacts> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(compiler[0]);
    let done = command
        .args(&compiler[1..])
        .arg(path)
        .arg("-o")
        .arg(output.path())
        .output();
    assert!(done.expect(compiler[0]).status.success(), "{path:?}");
    let module = spirv::Module::read(&fs::read(output.path()).unwrap()).unwrap();
    let (options, mut functions) = (
        Options {
            as_is,
            cycles_only: true,
            limits: None,
        },
        Vec::new(),
    );
    spirv::extract(&module, options, |facts| functions.push(facts));
    functions
}

pub fn analyse(
    functions: &[FunctionFacts],
    settings: &[(&str, i64)],
    wanted: &[&str],
) -> Analysis<'static> {
    let settings: Settings = settings
        .iter()
        .map(|&(name, value)| (name.into(), value))
        .collect();
    let wanted: Vec<usize> = wanted
        .iter()
        .map(|name| RULES.program().relation(name).expect(name))
        .collect();
    RULES.analyse(functions, &settings, &wanted).unwrap()
}

/// The function of a batch that an id belongs to.
pub fn owner(id: Cell) -> usize {
    Thing::split(id).0 as usize
}

/// Things by their names in the IR. A loop has its header's, its fall-back adds `.slow`, and a nameless instruction has its opcode.
pub struct Naming(HashMap<Cell, String>);

impl Naming {
    pub fn of(functions: &[FunctionFacts]) -> Naming {
        let mut names = HashMap::new();
        for (key, facts) in (0..).zip(functions) {
            let id = |cell: Cell| Thing(cell as u32).in_function(key);
            for (relation, column) in [
                (Relation::FunctionName, 1),
                (Relation::Instruction, 2),
                (Relation::IrName, 1),
            ] {
                names.extend(
                    facts
                        .rows(relation)
                        .map(|row| (id(row[0]), facts.symbol(row[column]).to_owned())),
                );
            }
            for row in facts.rows(Relation::LoopHeader) {
                names.insert(id(row[0]), names[&id(row[1])].clone());
            }
        }
        // Rules write 0 for no thing.
        names.remove(&0);
        Naming(names)
    }

    /// Each row of a relation as text, with the function that its first id belongs to.
    pub fn rows(&self, analysis: &Analysis, relation: usize) -> Vec<(Option<usize>, Vec<String>)> {
        let columns = &analysis.rules.program().relations()[relation].columns;
        let table: &Expressions = &analysis.arithmetic.table();
        let copies = analysis.rules.program().relation("second_copy").unwrap();
        let copies = analysis.database.rows(copies).map(|row| (row[2], row[1]));
        let originals: HashMap<Cell, Cell> = copies.collect();
        let named = analysis.database.rows(relation).map(|row| {
            let mut function = None;
            let cells =
                row.iter()
                    .zip(columns)
                    .map(|(&cell, column)| match column.type_name.as_str() {
                        "Expr" => table
                            .get(cell)
                            .map_or("?".into(), |expr| table.display(expr, self)),
                        "Known" | "Bindings" => {
                            let members = table.members(Set(cell as u32)).unwrap();
                            members
                                .iter()
                                .map(|&expr| table.display(expr, self) + ";")
                                .collect()
                        }
                        "number" | "symbol" | "Footprint" => {
                            analysis.symbols.format(column.kind, cell)
                        }
                        _ => {
                            let original = *originals.get(&cell).unwrap_or(&cell);
                            function.get_or_insert(owner(original));
                            self.value(original) + if original == cell { "" } else { ".slow" }
                        }
                    });
            let cells = cells.collect();
            (function, cells)
        });
        let mut rows: Vec<_> = named.collect();
        rows.sort();
        rows
    }
}

impl Names for Naming {
    fn value(&self, id: i64) -> String {
        self.0
            .get(&id)
            .cloned()
            .unwrap_or_else(|| Thing::split(id).1.0.to_string())
    }

    fn iteration(&self, id: i64) -> String {
        format!("#{}", self.value(id))
    }
}

/// What the program made of that IR and C prints.
pub fn run(ir: &str, c: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("loops.ll"), ir).unwrap();
    fs::write(folder.path().join("main.c"), c).unwrap();
    let output_of = |command: &mut Command| {
        let done = command
            .current_dir(folder.path())
            .output()
            .expect("clang-22 is installed");
        assert!(
            done.status.success(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
        String::from_utf8(done.stdout).unwrap()
    };
    output_of(Command::new("clang-22").args(["-w", "loops.ll", "main.c", "-o", "program"]));
    output_of(&mut Command::new(folder.path().join("program")))
}

pub fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// `LOOPFACTS_TEST_SEED` picks other programs than the usual ones.
pub fn seeded() -> fastrand::Rng {
    fastrand::Rng::with_seed(
        std::env::var("LOOPFACTS_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()),
    )
}

//! Each program lists its input rows on `//<` lines and the rows it must derive on `//=` lines.

use fastrand::Rng;
use loopfacts_datalog::proof::{Pattern, Premise, Proof, Prover};
use loopfacts_datalog::{Cell, Database, Functors, Program, Settings, Standing, Symbols, evaluate};
use loopfacts_datalog_agreement::{CASES, Case};
use std::rc::Rc;

struct Arithmetic;

impl Functors for Arithmetic {
    fn find(&self, name: &str) -> Option<usize> {
        ["tally", "seven", "half", "add"]
            .iter()
            .position(|known| *known == name)
    }

    fn call(&self, functor: usize, arguments: &[Cell]) -> Option<Cell> {
        match (functor, arguments) {
            (0, [initial, ..]) if *initial >= 0 => {
                Some(100 * arguments.len() as Cell + arguments.iter().sum::<Cell>())
            }
            (1, []) => Some(7),
            (2, [value]) if value % 2 == 0 => Some(value / 2),
            (3, [left, right]) => Some(left + right),
            _ => None,
        }
    }
}

/// The relations and rows on the lines that start with `marker`.
fn listed<'a>(program: &Program, text: &'a str, marker: &str) -> Vec<(usize, Vec<&'a str>)> {
    let entry = |line: &'a str| {
        let (name, rows) = line.strip_prefix(marker)?.split_once(':').unwrap();
        let mut rows: Vec<&str> = rows
            .split(';')
            .map(str::trim)
            .filter(|row| !row.is_empty())
            .collect();
        rows.sort_unstable();
        Some((program.relation(name.trim()).unwrap(), rows))
    };
    text.lines().filter_map(entry).collect()
}

fn printed(
    program: &Program,
    database: &Database,
    symbols: &Symbols,
    relation: usize,
) -> Vec<String> {
    let print = |row: &[Cell]| {
        let cells = program.relations()[relation].columns.iter().zip(row);
        let cells: Vec<String> = cells
            .map(|(column, &cell)| symbols.format(column.kind, cell))
            .collect();
        if row.is_empty() {
            "()".to_owned()
        } else {
            cells.join(" ")
        }
    };
    let mut rows: Vec<String> = database.rows(relation).map(print).collect();
    rows.sort_unstable();
    rows
}

fn on_both_engines(
    case: &Case,
    program: &Program,
    input: &Database,
    symbols: &Symbols,
    wanted: &[usize],
) -> [(Database, Symbols); 2] {
    let (mut first, mut second) = (symbols.clone(), symbols.clone());
    let compiled = case.compiled.evaluate(
        program,
        input.clone(),
        &mut first,
        Rc::new(Arithmetic),
        wanted,
        None,
    );
    let interpreted = evaluate(
        program,
        input.clone(),
        &mut second,
        Rc::new(Arithmetic),
        wanted,
        Settings::default(),
    );
    [(compiled.unwrap(), first), (interpreted.unwrap(), second)]
}

fn on_dataflow(program: &Program, input: &Database, wanted: &[usize]) -> Database {
    let mut standing = Standing::new(program, wanted, Default::default()).unwrap();
    for relation in 0..program.relations().len() {
        let mut table = input.table(relation).clone();
        table.sort();
        (table.rows()).for_each(|row| standing.change(relation, row, true));
    }
    let mut output = Database::new(program);
    for (relation, row, _) in standing.settle().unwrap() {
        output.insert(relation, &row);
    }
    output
}

/// Checks that the proofs are finite, and that their leaves are exactly input rows.
fn assert_well_founded(proof: &Proof, input: &Database) {
    let mut is_founded = vec![false; proof.nodes.len()];
    while let Some(next) = (0..is_founded.len()).rev().find(|&node| {
        !is_founded[node]
            && proof.nodes[node]
                .premises
                .iter()
                .all(|premise| match premise {
                    Premise::Row(row) => is_founded[*row],
                    Premise::Aggregate { rows, .. } => rows.iter().all(|&row| is_founded[row]),
                    _ => true,
                })
    }) {
        is_founded[next] = true;
    }
    for (node, is_founded) in proof.nodes.iter().zip(is_founded) {
        assert!(is_founded, "{node:?} rests on a cycle");
        assert_eq!(
            node.rule.is_none(),
            input
                .rows(node.row.relation)
                .any(|row| row == node.row.cells),
            "{node:?}"
        );
    }
}

/// A proof of every row of every relation.
fn proofs(
    program: &Program,
    input: &Database,
    (output, symbols): &(Database, Symbols),
) -> Vec<Proof> {
    let mut prover = Prover::new(program, output.clone(), symbols, Rc::new(Arithmetic))
        .unwrap()
        .with_input(input);
    let prove = |relation: usize| {
        let proof = prover.why(&Pattern {
            relation,
            cells: vec![None; output.table(relation).arity()],
        });
        assert_eq!(proof.roots.len(), output.table(relation).len());
        assert_well_founded(&proof, input);
        proof
    };
    (0..program.relations().len()).map(prove).collect()
}

#[test]
fn written_programs_give_the_listed_rows() {
    let mut checked = 0;
    for case in CASES {
        let program = case.compiled.program();
        let (mut symbols, mut input) = (program.symbols(), Database::new(&program));
        for (relation, rows) in listed(&program, case.text, "//<") {
            for row in rows {
                let fields = program.relations()[relation]
                    .columns
                    .iter()
                    .zip(row.split(' '));
                let row: Vec<Cell> = fields
                    .map(|(column, field)| symbols.parse(column.kind, field).unwrap())
                    .collect();
                input.insert(relation, &row);
            }
        }
        for (relation, expected) in listed(&program, case.text, "//=") {
            for (engine, (output, symbols)) in
                on_both_engines(case, &program, &input, &symbols, &[relation, relation])
                    .iter()
                    .enumerate()
            {
                let name = &program.relations()[relation].name;
                assert_eq!(
                    printed(&program, output, symbols, relation),
                    expected,
                    "{name} in {}, engine {engine}",
                    case.name
                );
                assert!(
                    (0..program.relations().len())
                        .all(|other| other == relation || output.table(other).is_empty())
                );
            }
            checked += 1;
        }
        let all: Vec<usize> = (0..program.relations().len()).collect();
        for result in on_both_engines(case, &program, &input, &symbols, &all) {
            proofs(&program, &input, &result);
        }
    }
    assert!(checked > 30);
}

#[test]
fn generated_code_restores_its_program() {
    for case in CASES {
        let (restored, parsed) = (
            case.compiled.program(),
            Program::parse(case.name, case.text).unwrap(),
        );
        let describe = |program: &Program| {
            let needed: Vec<_> = (0..program.relations().len())
                .map(|relation| program.needed_for(&[relation]))
                .collect();
            format!(
                "{:?}",
                (
                    program.relations(),
                    program.functors(),
                    program.rules(),
                    needed
                )
            )
        };
        assert_eq!(describe(&restored), describe(&parsed));
    }
}

#[test]
fn random_rules_give_the_same_rows_and_proofs() {
    let case = CASES.iter().find(|case| case.name == "random").unwrap();
    let program = Program::parse(case.name, case.text).unwrap();
    let all: Vec<usize> = (0..program.relations().len()).collect();
    let mut was_derived = vec![false; all.len()];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut input = Database::new(&program);
        for &relation in all
            .iter()
            .filter(|&&relation| program.relations()[relation].is_input())
        {
            let arity = input.table(relation).arity();
            for _ in 0..rng.usize(1..6 * arity) {
                input.insert(
                    relation,
                    &(0..arity).map(|_| rng.i64(0..6)).collect::<Vec<_>>(),
                );
            }
        }
        let [compiled, interpreted] =
            on_both_engines(case, &program, &input, &program.symbols(), &all);
        let followed = on_dataflow(&program, &input, &all);
        for &relation in &all {
            let rows = printed(&program, &compiled.0, &compiled.1, relation);
            assert_eq!(
                rows,
                printed(&program, &interpreted.0, &interpreted.1, relation),
                "r{relation} with seed {seed}"
            );
            assert_eq!(
                rows,
                printed(&program, &followed, &compiled.1, relation),
                "r{relation} with seed {seed}, on differential dataflow"
            );
            was_derived[relation] |= !rows.is_empty();
        }
        assert_eq!(
            proofs(&program, &input, &compiled),
            proofs(&program, &input, &interpreted),
            "seed {seed}"
        );
    }
    assert!(
        was_derived.iter().filter(|&&was| was).count() * 10 >= all.len() * 8,
        "the random rules derive too little"
    );
}

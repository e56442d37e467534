//! What `why` and `why_not` answer.

use loopfacts_datalog::proof::{Binding, Failure, Pattern, Premise, Proof, Prover};
use loopfacts_datalog::{Cell, Database, NoFunctors, Program, Settings, evaluate};
use std::rc::Rc;

const RULES: &str = "\
.decl edge(from: number, to: number) .decl broken(node: number)
.decl reach, blocked, busy(node: number)
reach(1).
// Follow an edge.
reach(b) :- reach(a), edge(a, b), !blocked(b), b < 50.
blocked(n) :- broken(n).
busy(n) :- reach(n), count : edge(n, _) >= 2.";

const EDGES: [[Cell; 2]; 8] = [
    [1, 3],
    [1, 2],
    [2, 1],
    [3, 4],
    [2, 4],
    [4, 2],
    [4, 9],
    [3, 77],
];

fn prover<'a>(program: &'a Program, rows: impl Iterator<Item = (usize, Vec<Cell>)>) -> Prover<'a> {
    let (mut input, mut symbols) = (Database::new(program), program.symbols());
    rows.for_each(|(relation, row)| input.insert(relation, &row));
    let all: Vec<usize> = (0..program.relations().len()).collect();
    let output = evaluate(
        program,
        input,
        &mut symbols,
        Rc::new(NoFunctors),
        &all,
        Settings::default(),
    )
    .unwrap();
    Prover::new(program, output, &symbols, Rc::new(NoFunctors)).unwrap()
}

fn graph(program: &Program) -> Prover<'_> {
    prover(
        program,
        EDGES
            .iter()
            .map(|edge| (0, edge.to_vec()))
            .chain([(1, vec![9])]),
    )
}

fn ask(program: &Program, name: &str, cell: Cell) -> Pattern {
    Pattern {
        relation: program.relation(name).unwrap(),
        cells: vec![Some(cell)],
    }
}

fn values(bindings: &[Binding]) -> String {
    bindings
        .iter()
        .map(|binding| format!(" {}={}", binding.name, binding.cell))
        .collect()
}

fn tree(program: &Program, proof: &Proof, node: usize) -> String {
    let name = |relation: usize| &program.relations()[relation].name;
    let node = &proof.nodes[node];
    let row = format!("{}{:?}", name(node.row.relation), node.row.cells);
    let Some(rule) = &node.rule else { return row };
    let premises = node.premises.iter().map(|premise| match premise {
        Premise::Row(node) => tree(program, proof, *node),
        Premise::Absent(pattern) => format!("no {}{:?}", name(pattern.relation), pattern.cells),
        Premise::Constraint(condition) => {
            format!("`{}`{}", condition.text, values(&condition.bindings))
        }
        Premise::Aggregate { result, rows, .. } => {
            format!(
                "{} from {}",
                result.cell,
                rows.iter()
                    .map(|&row| tree(program, proof, row))
                    .collect::<Vec<_>>()
                    .join(" and ")
            )
        }
    });
    format!(
        "{row}@{}({})",
        rule.location.line,
        premises.collect::<Vec<_>>().join(", ")
    )
}

#[test]
fn the_shortest_and_least_derivation_is_chosen() {
    let program = Program::parse("t.dl", RULES).unwrap();
    let proof = graph(&program).why(&ask(&program, "reach", 4));
    assert_eq!(
        tree(&program, &proof, proof.roots[0]),
        "reach[4]@5(reach[2]@5(reach[1]@3(), edge[1, 2], no blocked[Some(2)], `b < 50` b=2), edge[2, 4], no blocked[Some(4)], `b < 50` b=4)"
    );
    let rule = proof.nodes[0].rule.as_ref().unwrap();
    assert_eq!(
        (&*rule.comment, &*values(&rule.bindings)),
        ("Follow an edge.", " b=4 a=2")
    );
}

#[test]
fn aggregates_list_their_rows_and_subtrees_are_shared() {
    let program = Program::parse("t.dl", RULES).unwrap();
    let mut prover = graph(&program);
    let proof = prover.why(&ask(&program, "busy", 1));
    assert_eq!(
        tree(&program, &proof, 0),
        "busy[1]@7(reach[1]@3(), 2 from edge[1, 2] and edge[1, 3], `count : edge(n, _) >= 2`)"
    );
    let all = prover.why(&Pattern {
        relation: program.relation("reach").unwrap(),
        cells: vec![None],
    });
    assert_eq!((all.roots.len(), all.nodes.len()), (4, 7));
}

#[test]
fn why_not_names_the_first_premise_that_fails() {
    let program = Program::parse("t.dl", RULES).unwrap();
    let mut prover = graph(&program);
    assert_eq!(prover.why(&ask(&program, "reach", 9)), Proof::default());
    assert_eq!(prover.why_not(&ask(&program, "reach", 4)), []);
    let mut only = |cell| {
        <[_; 1]>::try_from(prover.why_not(&ask(&program, "reach", cell))).unwrap()[0].clone()
    };

    let blocked = only(9);
    let Failure::Present(proof) = &blocked.failure else {
        panic!("{blocked:?}")
    };
    assert_eq!(
        tree(&program, proof, proof.roots[0]),
        "blocked[9]@6(broken[9])"
    );
    assert_eq!(
        blocked
            .held
            .iter()
            .map(|row| &row.cells[..])
            .collect::<Vec<_>>(),
        [&[4][..], &[4, 9]]
    );

    let large = only(77);
    assert_eq!(
        (large.failure, &*large.at.text, &*values(&large.at.bindings)),
        (Failure::Constraint, "b < 50", " b=77")
    );
    assert_eq!(
        only(8).failure,
        Failure::Missing(Pattern {
            relation: 0,
            cells: vec![Some(1), Some(8)]
        })
    );
}

#[test]
fn long_chains_need_no_deep_stack() {
    const LENGTH: Cell = 30_000;
    for rule in ["n(x + 1) :- n(x), next(x, _).", "n(y) :- n(x), next(x, y)."] {
        let program = Program::parse(
            "t.dl",
            &format!(".decl next(a: number, b: number) .decl n(x: number) n(0). {rule}"),
        )
        .unwrap();
        let mut evaluated = Database::new(&program);
        (0..LENGTH).for_each(|at| evaluated.insert(0, &[at, at + 1]));
        (0..=LENGTH).for_each(|at| evaluated.insert(1, &[at]));
        let mut prover =
            Prover::new(&program, evaluated, &program.symbols(), Rc::new(NoFunctors)).unwrap();
        assert_eq!(
            prover.why(&ask(&program, "n", LENGTH)).nodes.len(),
            2 * LENGTH as usize + 1
        );
    }
}

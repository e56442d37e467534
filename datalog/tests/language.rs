//! Components, records, branches, subsumption, choice and counters.

use loopfacts_datalog::{Database, NoFunctors, Program, Settings, Symbols, evaluate};
use std::rc::Rc;

fn run(program: &Program, relation: usize) -> (Database, Symbols) {
    let (input, mut symbols) = (Database::new(program), program.symbols());
    let (functors, settings) = (Rc::new(NoFunctors), Settings::default());
    let output = evaluate(
        program,
        input,
        &mut symbols,
        functors,
        &[relation],
        settings,
    );
    (output.unwrap(), symbols)
}

/// The rows of the last head, in order. Heads need no declaration.
fn rows(text: &str) -> String {
    let (program, last) = Program::load_query(("", ""), "t.dl", &|_| Ok(text.into())).unwrap();
    let (output, symbols) = run(&program, last.unwrap());
    let columns = &program.relations()[last.unwrap()].columns;
    let line = |row: &[i64]| {
        let fields = (columns.iter().zip(row)).map(|(it, &cell)| symbols.format(it.kind, cell));
        Vec::from_iter(fields).join(" ")
    };
    let sorted = symbols.sorted(columns, output.table(last.unwrap()));
    Vec::from_iter(sorted.into_iter().map(line)).join("; ")
}

const GRAPH: &str = "
    .comp Graph<Node> {
        .decl edge(from: Node, to: Node)
        .decl reaches(from: Node, to: Node) overridable
        reaches(x, y) :- edge(x, y).
        reaches(x, z) :- reaches(x, y), edge(y, z).
    }
    .comp Undirected<Node> : Graph<Node> { edge(y, x) :- edge(x, y). }
    .comp Near<Node> : Graph<Node> { .override reaches reaches(x, y) :- edge(x, y). }";

#[test]
fn instances_have_their_own_relations_and_types() {
    let of = |component: &str| {
        rows(&format!(
            "{GRAPH} .init g = {component}<number> .init other = Graph<symbol>
            g.edge(1, 2). g.edge(2, 3). other.edge(\"a\", \"b\"). from(y) :- g.reaches(1, y)."
        ))
    };
    assert_eq!(
        ["Graph", "Undirected", "Near"].map(of),
        ["2; 3", "1; 2; 3", "2"]
    );
}

#[test]
fn a_component_nests_takes_components_and_sees_outer_names() {
    let text = ".decl link(a: number, b: number) link(1, 2).
        .comp Over<Kind> {
            .type Id <: number
            .init input = Kind<Id>
            input.edge(as(a, Id), as(b, Id)) :- link(a, b).
            pairs(n) :- n = count : input.reaches(_, _).
        }
        .init both = Over<Undirected> .init one = Over<Graph>
        .decl first(node: one.Id) .output one.input.edge
        r(a, b) :- one.pairs(a), (both.pairs(b); both.input.edge(b, 9)).";
    assert_eq!(rows(&format!("{GRAPH} {text}")), "1 4");
}

const LISTS: &str = ".type List = [head: number, tail: List]
    .type Tree = Leaf {} | Word {text: symbol} | Fork {left: Tree, items: List, weight: float}
    .decl list(l: List) .decl tree(t: Tree)";

#[test]
fn records_are_built_matched_and_ordered() {
    let with = |rules: &str| rows(&format!("{LISTS} list([2, [1, nil]]). list(nil). {rules}"));
    assert_eq!(
        with("list(t) :- list([_, t])."),
        "nil; [1, nil]; [2, [1, nil]]"
    );
    assert_eq!(with("r(a - b) :- list([a, [b, _]])."), "1");
    assert_eq!(
        with("r(x) :- x = range(0, 4), !list([x, [1, nil]])."),
        "0; 1; 3"
    );
    assert_eq!(with("r(n) :- n = count : { list(l), l != nil }."), "1");
    assert_eq!(with("r(b) :- pair = [1, \"a\"], pair = [_, b]."), "a");
    let trees = "tree($Leaf). tree($Word(\"w\")). tree($Fork($Leaf(), l, 0.5)) :- list(l).";
    assert_eq!(with(&format!("{trees} r(t) :- tree($Word(t)).")), "w");
    assert_eq!(
        with(&format!("{trees} r(t) :- tree(t), t != $Word(\"w\").")),
        "$Leaf; $Fork($Leaf, nil, 0.5); $Fork($Leaf, [2, [1, nil]], 0.5)"
    );
}

#[test]
fn the_text_of_a_record_reads_back_however_deep() {
    let program = Program::parse("t.dl", LISTS).unwrap();
    let [list, tree] = [0, 1].map(|at| program.relations()[at].columns[0].kind);
    let symbols = &mut program.symbols();
    let deep = format!("{}nil{}", "[7, ".repeat(100_000), "]".repeat(100_000));
    for (kind, text) in [
        (list, &*deep),
        (tree, "$Fork($Word(two words), [1, nil], 2.5)"),
        (tree, r#"$Word("a, \"b\")")"#),
        (tree, "$Word()"),
    ] {
        let cell = symbols.parse(kind, text).unwrap();
        assert_eq!(symbols.format(kind, cell), text);
    }
    assert_eq!(
        symbols.parse(tree, " $Leaf() "),
        symbols.parse(tree, "$Leaf")
    );
    for text in [
        "",
        "[1]",
        "[1, nil",
        "[a, nil]",
        "[1, nil] x",
        "[1, nil, 2]",
        "$Leaf",
    ] {
        assert_eq!(symbols.parse(list, text), None, "{text}");
    }
}

#[test]
fn subsumption_ends_a_search_that_would_not() {
    let text = "edge(1, 2, 9). edge(1, 3, 1). edge(3, 2, 1). edge(2, 1, 1).
        distance(1, 0).
        distance(to, d + length) :- distance(from, d), edge(from, to, length).
        distance(node, far) <= distance(node, near) :- near <= far.";
    assert_eq!(rows(text), "1 0; 2 2; 3 1");
    assert_eq!(
        rows("r(1, 1). r(1, 0). r(2, 0). r(x, 0) <= r(x, _)."),
        "1 1; 2 0"
    );
}

#[test]
fn a_choice_goes_to_the_earliest_rule_and_then_the_least_row() {
    let tree = ".decl parent(child: number, parent: number) choice-domain child
        edge(1, 3). edge(1, 2). edge(3, 4). edge(2, 4). edge(4, 1).
        parent(1, 9). parent(1, 0).
        parent(to, from) :- parent(from, _), edge(from, to).";
    assert_eq!(rows(tree), "1 9; 2 1; 3 1; 4 2");
    let pairs = ".decl pair(a: symbol, b: number) choice-domain a, (b)
        name(\"z\"). name(\"y\"). name(\"x\"). pair(a, range(0, 2)) :- name(a).";
    assert_eq!(rows(pairs), "x 0; y 1");
}

#[test]
fn an_equivalence_grows_with_the_rules_that_read_it() {
    let text = ".decl same(a: number, b: number) eqrel
        same(x, x + 3) :- x = range(0, 300). same(-1, -1).
        same(1, 2) :- same(299, 2).
        r(x, n) :- x = range(-1, 3), n = count : same(x, _).";
    assert_eq!(rows(text), "-1 1; 0 101; 1 202; 2 202");
}

#[test]
fn a_counter_numbers_each_way_through_a_body() {
    let text = "n(5). n(6). n(7). id(autoinc(), x) :- n(x), x > 5. id(i, 0) :- i = $, n(_).";
    assert_eq!(rows(&format!("{text} r(i) :- id(i, _).")), "0; 1; 2; 3; 4");
}

#[test]
fn real_functions_take_any_number() {
    assert_eq!(
        rows("r(sqrt(2.25), exp(2), cos(0.0), log(1u))."),
        "1.5 7 1 0"
    );
    assert_eq!(rows("r(log(x)) :- x = range(-1, 2)."), "0");
}

#[test]
fn gcd_and_modulo_are_those_of_number_theory() {
    assert_eq!(
        rows("r(gcd(-12, 18), gcd(0, 5), modulo(-1, 8), modulo(-3, 0))."),
        "6 5 7 -3"
    );
}

#[test]
fn a_witness_passes_through_an_enclosing_aggregate() {
    let text = "price(1, \"a\"). price(3, \"b\"). price(1, \"c\"). offer(1). offer(2). offer(5).
        r(shop, n) :- n = count : { offer(x), x > min p : { price(p, shop) } }.";
    assert_eq!(rows(text), "a 2; c 2");
}

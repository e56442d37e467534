//! Compiles the programs in `programs/`, and one made of random rules.

use fastrand::Rng;
use loopfacts_datalog::{Program, compiled};
use std::{env, error::Error, fs, path::PathBuf};

const INPUTS: usize = 5;
const LAYERS: usize = 10;
const LAYER_SIZE: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=programs");
    let mut programs = vec![("random".to_owned(), random_program(&mut Rng::with_seed(1)))];
    for entry in fs::read_dir("programs")? {
        let path = entry?.path();
        programs.push((
            path.file_stem().unwrap_or_default().display().to_string(),
            fs::read_to_string(&path)?,
        ));
    }
    programs.sort();
    let mut cases = String::new();
    for (name, text) in programs {
        let code = compiled::generate(&Program::parse(&name, &text)?)?;
        cases += &format!("Case {{ name: {name:?}, text: {text:?}, compiled: {code} }},\n");
    }
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("cases.rs"),
        format!("&[{cases}]"),
    )?)
}

fn arity(relation: usize) -> usize {
    [2, 1, 3, 2][relation % 4]
}

/// Layers of relations. Each may recurse within its layer, and negate or aggregate earlier ones.
fn random_program(rng: &mut Rng) -> String {
    let mut text = String::new();
    for relation in 0..INPUTS + LAYERS * LAYER_SIZE {
        let columns: Vec<String> = (0..arity(relation))
            .map(|column| format!("c{column}: number"))
            .collect();
        text += &format!(".decl r{relation}({})\n", columns.join(", "));
        let Some(derived) = relation.checked_sub(INPUTS) else {
            text += &format!(".input r{relation}\n");
            continue;
        };
        let earlier = relation - derived % LAYER_SIZE;
        text += &random_rule(rng, relation, earlier, 0..INPUTS);
        text += &random_rule(rng, relation, earlier, 0..earlier);
        text += &random_rule(rng, relation, earlier, earlier - 2..earlier + LAYER_SIZE);
    }
    text
}

fn random_rule(
    rng: &mut Rng,
    head: usize,
    earlier: usize,
    joined: std::ops::Range<usize>,
) -> String {
    let mut bound = Vec::new();
    let mut body = Vec::new();
    for index in 0..rng.usize(2..6) {
        let (complete, positive) = (rng.usize(..earlier), rng.usize(joined.clone()));
        let (left, right) = (known(rng, &bound), known(rng, &bound));
        let result = format!("x{index}");
        body.push(match if index == 0 { 0 } else { rng.u8(..9) } {
            0..5 => atom(rng, positive, Some(("v", &mut bound)), &[]),
            5 => format!("!{}", atom(rng, complete, None, &bound)),
            6 => format!("({left} < {right}; {left} = {})", rng.u8(..6)),
            7 => {
                bound.push(result.clone());
                format!("{result} = ({left} * 2 + {right}) % 6")
            }
            _ => {
                let mut inner = bound.clone();
                let first = atom(rng, complete, Some(("w", &mut inner)), &[]);
                let second = rng.usize(..earlier);
                let second = atom(rng, second, Some(("w", &mut inner)), &[]);
                let value = known(rng, &inner);
                let fold = [
                    "count".into(),
                    format!("sum {value} + 1"),
                    format!("min {value} + 1"),
                    format!("max {value} - 1"),
                ];
                bound.push(result.clone());
                format!(
                    "{result} = ({} : {{ {first}, {second}, {value} != {left} }}) % 6",
                    fold[rng.usize(..4)]
                )
            }
        });
    }
    let terms: Vec<String> = (0..arity(head)).map(|_| known(rng, &bound)).collect();
    format!("r{head}({}) :- {}.\n", terms.join(", "), body.join(", "))
}

fn known(rng: &mut Rng, bound: &[String]) -> String {
    rng.choice(bound)
        .cloned()
        .unwrap_or_else(|| rng.u8(..6).to_string())
}

/// An atom that binds variables with a prefix, or else uses only those that are `bound`.
fn atom(
    rng: &mut Rng,
    relation: usize,
    mut binding: Option<(&str, &mut Vec<String>)>,
    bound: &[String],
) -> String {
    let term = |_| match (rng.u8(..10), &mut binding) {
        (0, _) => "_".to_owned(),
        (1, _) => rng.u8(..6).to_string(),
        (_, None) => known(rng, bound),
        (2..5, Some((_, bound))) if !bound.is_empty() => known(rng, bound),
        (_, Some((prefix, bound))) => {
            bound.push(format!("{prefix}{}", bound.len()));
            bound[bound.len() - 1].clone()
        }
    };
    format!(
        "r{relation}({})",
        (0..arity(relation))
            .map(term)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

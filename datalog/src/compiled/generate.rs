//! Writes a whole program as Rust source.

use super::{MAX_ARITY, emit, outline, split};
use crate::Program;
use crate::builtin::Aggregator;
use crate::error::{Error, Fault};
use crate::ir::{self, Action, Step};
use std::collections::BTreeSet;

/// Strata are gathered into `ascent_run!` blocks of about this many rules. A block is one Rust
/// function, and rustc's time grows faster than a function's size. The blocks share their rows and
/// indices, so the boundaries cost nothing at run time.
const RULES_PER_BLOCK: usize = 60;

#[derive(Default)]
struct Block {
    relations: BTreeSet<usize>,
    derived: BTreeSet<usize>,
    rules: Vec<String>,
}

/// The Rust source of a program's `Compiled` form. Fails if a relation is too wide, or a rule needs the interpreter.
pub fn generate(program: &Program) -> Result<String, Error> {
    let mut arities: Vec<usize> = program
        .relations
        .iter()
        .map(|relation| relation.columns.len())
        .collect();
    check_arities(program, &arities)?;
    if let Some((span, what)) = program.first_extension(&vec![true; arities.len()], false) {
        let fault = Fault::new(span, format!("compiled rules cannot have {what}"));
        return Err(Error::new(vec![fault], &program.sources));
    }
    let (mut blocks, mut counter) = (Vec::<Block>::new(), 0);
    for stratum in &program.strata().order {
        let mut block = blocks
            .pop_if(|last| last.rules.len() < RULES_PER_BLOCK)
            .unwrap_or_default();
        let rules = stratum
            .relations
            .iter()
            .flat_map(|&relation| &program.strata().rules_of[relation]);
        for (index, rule) in rules
            .map(|&rule| (rule, &program.rules()[rule]))
            .filter(|(_, rule)| rule.fact().is_none())
        {
            block.derived.insert(rule.relation());
            for clause in split::clauses(program, rule, &mut arities) {
                block.relations.insert(clause.head.relation);
                ir::visit_atoms(&clause.body, &mut |atom, _, _| {
                    block.relations.extend([atom.relation])
                });
                let name = &program.relations[rule.relation()].name;
                block.rules.push(format!(
                    "// {name}\n{}",
                    emit::rule(&clause, index, rule.relation(), &mut counter)
                ));
            }
        }
        blocks.extend((!block.rules.is_empty()).then_some(block));
    }
    let mut counted = BTreeSet::new();
    program
        .rules()
        .iter()
        .for_each(|rule| find_counted(&rule.body, &mut counted));
    let modules: String = blocks
        .iter()
        .enumerate()
        .map(|(index, block)| block.module(index, &arities))
        .collect();
    let names: Vec<String> = (blocks.iter().enumerate())
        .map(|(index, block)| {
            let derived = Vec::from_iter(&block.derived);
            format!("(&{derived:?}, block{index}::derive)")
        })
        .collect();
    Ok(format!(
        "{{\n{modules}use loopfacts_datalog::compiled::runtime::*;\nCompiled::new({}, &{:?}, &{:?}, &[{}])\n}}\n",
        outline::write(program),
        &arities[program.relations.len()..],
        Vec::from_iter(counted),
        names.join(", "),
    ))
}

fn check_arities(program: &Program, arities: &[usize]) -> Result<(), Error> {
    let mut faults = Vec::new();
    for rule in program.rules() {
        let mut check = |relation: usize, span| {
            if arities[relation] > MAX_ARITY {
                let name = &program.relations[relation].name;
                faults.push(Fault::new(
                    span,
                    format!(
                        "`{name}` has more than the {MAX_ARITY} columns that compiled rules allow"
                    ),
                ));
            }
        };
        check(rule.relation(), rule.span);
        ir::visit_atoms(&rule.body, &mut |atom, _, span| check(atom.relation, span));
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::new(faults, &program.sources))
    }
}

/// Finds the relations where a repeated row would change an aggregate.
fn find_counted(steps: &[Step], counted: &mut BTreeSet<usize>) {
    for step in steps {
        match &step.action {
            Action::Aggregate(inner)
                if matches!(inner.aggregator, Aggregator::Min | Aggregator::Max) =>
            {
                find_counted(&inner.body, counted)
            }
            Action::Aggregate(inner) => ir::visit_atoms(&inner.body, &mut |atom, _, _| {
                counted.extend([atom.relation])
            }),
            _ => {}
        }
    }
}

impl Block {
    /// Each block has a module, and so may have a code generation unit, of its own.
    fn module(&self, index: usize, arities: &[usize]) -> String {
        let declaration = |&relation: &usize| {
            let columns = vec!["i64"; arities[relation]].join(", ");
            format!(
                "relation r{relation}({columns}) = run.attach({relation}, &mut _self.__r{relation}_ind_common);\n"
            )
        };
        let declarations: String = self.relations.iter().map(declaration).collect();
        format!(
            "#[allow(warnings, clippy::all)]\n\
             mod block{index} {{\n\
             use loopfacts_datalog::compiled::{{provider, runtime::*}};\n\
             pub fn derive<'run>(run: &'run Run) {{\n\
             ascent::ascent_run! {{\n\
             #![ds(provider: 'run)]\n\
             struct Block<'run>;\n\
             {declarations}{}\n\
             }};\n}}\n}}\n",
            self.rules.join("\n"),
        )
    }
}

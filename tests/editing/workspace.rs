use crate::harness::{BINARY, Folder};
use loopfacts::{Analyzer, Options, Workspace};
use serde_json::{Value, json};

const QUERIES: [&str; 3] = [
    "outside(l) :- natural_loop(l, _), !in_scop(l, _).",
    "loops(name, n) :- function_name(f, name), n = count : { natural_loop(_, f) }.",
    "reach(a, b) :- calls(a, b). reach(a, c) :- reach(a, b), calls(b, c). hot(a, t) :- reach(a, b), natural_loop(l, b), trip_count(l, t).",
];

#[derive(Clone)]
struct Function {
    name: usize,
    callee: usize,
    bound: usize,
    body: usize,
}

impl Function {
    fn ir(&self) -> String {
        let Self {
            name,
            callee,
            bound,
            body,
        } = self;
        let body = [
            "store i8 1, ptr %at",
            "%v = load i8, ptr %k\nstore i8 %v, ptr %at",
            "call void @log()",
            "",
        ][*body];
        let bound = ["%n", "8", "100", "%i"][*bound];
        let latch = if body.is_empty() {
            "br label %done"
        } else {
            "br i1 %more, label %loop, label %done"
        };
        let again = if body.is_empty() {
            ""
        } else {
            ", [%next, %loop]"
        };
        format!(
            "define void @f{name}(ptr %a, ptr %k, i64 %n) {{\nentry:\ncall void @f{callee}(ptr %a, ptr %k, i64 %n)\nbr label %loop
             loop:\n%i = phi i64 [0, %entry]{again}\n%at = getelementptr inbounds i8, ptr %a, i64 %i\n{body}
             %next = add nsw i64 %i, 1\n%more = icmp slt i64 %next, {bound}\n{latch}\ndone:\nret void\n}}\n"
        )
    }
}

const NAMES: usize = 9;

fn module(functions: &[Function], log_is_pure: bool) -> String {
    let missing = (0..NAMES).filter(|name| functions.iter().all(|function| function.name != *name));
    let declarations: String = missing
        .map(|name| format!("declare void @f{name}(ptr, ptr, i64)\n"))
        .collect();
    let attributes = if log_is_pure {
        "memory(none) nounwind willreturn"
    } else {
        ""
    };
    format!(
        "{declarations}declare void @log() {attributes}\n{}",
        functions.iter().map(Function::ir).collect::<String>()
    )
}

fn analyzer() -> Analyzer {
    let mut options = Options::default();
    options.worker = Some(BINARY.into());
    Analyzer::new(options).unwrap()
}

fn answers(workspace: &Workspace) -> Value {
    json!([0, 1, 2].map(|query| workspace.answer(query).unwrap()))
}

#[test]
fn after_any_edits_the_workspace_equals_a_fresh_run() {
    let (folder, analyzer, mut random) = (Folder::new(), analyzer(), fastrand::Rng::with_seed(1));
    let mut workspace = analyzer.workspace(&QUERIES).unwrap();
    let mut files = [Vec::<Function>::new(), Vec::new()];
    let (mut names, mut log_is_pure, mut reused, mut replayed) =
        (["a.ll", "b.ll"], false, 0, [0; 3]);
    let mut most = [0; 3];
    let steps = if cfg!(feature = "compiled") { 150 } else { 12 };
    for _ in 0..steps {
        let (which, name) = (random.usize(..2), random.usize(..NAMES));
        let fresh = Function {
            name,
            callee: random.usize(..NAMES),
            bound: random.usize(..4),
            body: random.usize(..4),
        };
        let file = &mut files[which];
        match (
            random.u8(..8),
            file.iter().position(|function| function.name == name),
        ) {
            (0, Some(at)) => drop(file.remove(at)),
            (0, None) if !file.is_empty() => file[0].name = name,
            (1, _) => log_is_pure = !log_is_pure,
            (2, _) => names[which] = [["a.ll", "c.ll"], ["b.ll", "d.ll"]][which][random.usize(..2)],
            (_, Some(at)) => file[at] = fresh,
            (_, None) => file.insert(random.usize(..=file.len()), fresh),
        }
        (0..2).for_each(|which| folder.write(names[which], module(&files[which], log_is_pure)));
        let paths = names.map(|name| folder.path(name));

        let update = workspace.refresh(&paths).unwrap();
        assert!(update.errors.is_empty(), "{:?}", update.errors);
        assert_eq!(json!(workspace.report()), json!(analyzer.analyze(&paths)));
        let mut anew = analyzer.workspace(&QUERIES).unwrap();
        anew.refresh(&paths).unwrap();
        assert_eq!(answers(&workspace), answers(&anew));
        let mut facts = analyzer.load(&paths);
        for (query, change) in update.queries.iter().enumerate() {
            replayed[query] = replayed[query] + change.added.len() - change.removed.len();
            most[query] = most[query].max(replayed[query]);
            assert_eq!(
                replayed[query],
                facts.query(QUERIES[query]).unwrap().rows.len()
            );
        }
        reused += update.reused;
    }
    assert!(
        reused > steps && most.iter().all(|&rows| rows > 0),
        "{reused} {most:?}"
    );
}

#[test]
fn only_functions_whose_facts_change_are_analysed() {
    let (folder, analyzer) = (Folder::new(), analyzer());
    let mut workspace = analyzer.workspace(&[]).unwrap();
    let mut after = |name: &str, text: String| {
        folder.write(name, text);
        let update = workspace.refresh(&[folder.path("fill.c")]).unwrap();
        let line = workspace
            .report()
            .modules
            .first()
            .map(|module| module.functions[0].loops[0].location.as_ref().unwrap().line);
        (
            update.analysed,
            update.reused,
            !update.changes.is_empty(),
            update.errors.len(),
            line,
        )
    };
    assert_eq!(
        after("element.h", crate::HARMLESS.into()),
        (0, 0, false, 1, None)
    );
    assert_eq!(
        after("fill.c", crate::FILL.into()),
        (2, 0, true, 0, Some(4))
    );
    assert_eq!(
        after("fill.c", format!("// moved\n\n{}", crate::FILL)),
        (0, 2, false, 0, Some(6))
    );
    assert_eq!(
        after("element.h", crate::ALIASING.into()),
        (1, 1, true, 0, Some(6))
    );
    assert_eq!(
        after("fill.c", "void half(".into()),
        (0, 2, false, 1, Some(6))
    );
    assert_eq!(
        after("fill.c", crate::FILL.into()),
        (0, 2, false, 0, Some(4))
    );
}

#[test]
fn a_module_of_which_only_changed_bodies_are_read_equals_a_fresh_run() {
    let (folder, analyzer, mut random) = (Folder::new(), analyzer(), fastrand::Rng::with_seed(2));
    let mut function = |name| Function {
        name,
        callee: random.usize(..NAMES),
        bound: random.usize(..4),
        body: random.usize(..4),
    };
    for name in ["a.ll", "a.bc"] {
        let (mut workspace, path) = (analyzer.workspace(&[]).unwrap(), folder.path(name));
        let (mut functions, mut earlier) = (Vec::from_iter((0..5).map(&mut function)), None);
        let mut spared = 0;
        for step in 0..12 {
            functions[step % 5] = function(step % 5);
            folder.write("a.ll", module(&functions, step >= 8));
            let mut assemble = std::process::Command::new("llvm-as-22");
            assert!(
                assemble
                    .arg(folder.path("a.ll"))
                    .status()
                    .unwrap()
                    .success()
            );
            assert!(workspace.refresh(&[&path]).unwrap().errors.is_empty());
            assert_eq!(json!(workspace.report()), json!(analyzer.analyze(&[&path])));

            let bodies = loopfacts_engine::Bodies::of(std::fs::read(&path).unwrap()).unwrap();
            let partial = earlier.and_then(|earlier| bodies.without_unchanged(&earlier));
            // A changed declaration bears on every body.
            assert!(step != 8 || partial.is_none());
            if let Some((same, bytes)) = partial {
                let rest = folder
                    .path("rest")
                    .with_extension(path.extension().unwrap());
                std::fs::write(&rest, bytes).unwrap();
                let report = analyzer.analyze(&[rest]);
                assert!(report.modules[0].functions.len() <= 1);
                spared += same.iter().filter(|&&is_same| is_same).count();
            }
            earlier = Some(bodies);
        }
        assert!(spared >= 20, "{name}: {spared}");
    }
}

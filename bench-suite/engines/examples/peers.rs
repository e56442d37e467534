//! `ascent|crepe FOLDER` runs both `.dl` programs, compiled, on those fact files that the folder
//! has. It prints the size of each result that is not empty.

use std::{env, fs, path::Path};

type Pairs = Vec<(i64, i64)>;

fn with_ascent([edge, address, assign, load, store]: [Pairs; 5]) -> [usize; 2] {
    let result = ascent::ascent_run! {
        relation edge(i64, i64) = edge;
        relation address(i64, i64) = address;
        relation assign(i64, i64) = assign;
        relation load(i64, i64) = load;
        relation store(i64, i64) = store;
        relation path(i64, i64);
        relation points_to(i64, i64);
        relation holds(i64, i64);

        path(x, y) <-- edge(x, y);
        path(x, z) <-- path(x, y), edge(y, z);

        points_to(p, o) <-- address(p, o);
        points_to(p, o) <-- assign(p, q), points_to(q, o);
        points_to(p, o) <-- load(p, q), points_to(q, cell), holds(cell, o);
        holds(cell, o) <-- store(p, q), points_to(p, cell), points_to(q, o);
    };
    [result.path.len(), result.points_to.len()]
}

crepe::crepe! {
    @input struct Edge(i64, i64);
    @input struct Address(i64, i64);
    @input struct Assign(i64, i64);
    @input struct Load(i64, i64);
    @input struct Store(i64, i64);
    @output struct Reaches(i64, i64);
    @output struct PointsTo(i64, i64);
    struct Holds(i64, i64);

    Reaches(x, y) <- Edge(x, y);
    Reaches(x, z) <- Reaches(x, y), Edge(y, z);

    PointsTo(p, o) <- Address(p, o);
    PointsTo(p, o) <- Assign(p, q), PointsTo(q, o);
    PointsTo(p, o) <- Load(p, q), PointsTo(q, cell), Holds(cell, o);
    Holds(cell, o) <- Store(p, q), PointsTo(p, cell), PointsTo(q, o);
}

fn with_crepe([edge, address, assign, load, store]: [Pairs; 5]) -> [usize; 2] {
    let mut program = Crepe::new();
    program.extend(edge.into_iter().map(|(x, y)| Edge(x, y)));
    program.extend(address.into_iter().map(|(x, y)| Address(x, y)));
    program.extend(assign.into_iter().map(|(x, y)| Assign(x, y)));
    program.extend(load.into_iter().map(|(x, y)| Load(x, y)));
    program.extend(store.into_iter().map(|(x, y)| Store(x, y)));
    let (path, points_to) = program.run_with_hasher::<rustc_hash::FxBuildHasher>();
    [path.len(), points_to.len()]
}

fn read(file: &Path) -> Pairs {
    let text = fs::read_to_string(file).unwrap_or_default();
    let pair = |line: &str| {
        let (left, right) = line.split_once('\t')?;
        Some((left.parse().ok()?, right.parse().ok()?))
    };
    text.lines()
        .map(|line| pair(line).expect("a row is two numbers"))
        .collect()
}

fn main() -> Result<(), &'static str> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let (run, folder): (fn(_) -> _, _) = match &arguments[..] {
        [engine, folder] if engine == "ascent" => (with_ascent, folder),
        [engine, folder] if engine == "crepe" => (with_crepe, folder),
        _ => return Err("usage: ascent|crepe FOLDER"),
    };
    let inputs = ["edge", "address", "assign", "load", "store"];
    let sizes = run(inputs.map(|name| read(&Path::new(folder).join(format!("{name}.facts")))));
    for (name, size) in ["path", "points_to"].into_iter().zip(sizes) {
        if size > 0 {
            println!("{name}\t{size}");
        }
    }
    Ok(())
}

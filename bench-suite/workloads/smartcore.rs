//! Fits regressions, principal components and clusters to one table, with the default parameters.
//! Prints what each model makes of the table.

use smartcore::cluster::kmeans::{KMeans, KMeansParameters};
use smartcore::decomposition::pca::{PCAParameters, PCA};
use smartcore::linalg::basic::{arrays::Array, matrix::DenseMatrix};
use smartcore::linear::linear_regression::LinearRegression;
use smartcore::linear::logistic_regression::LogisticRegression;
use smartcore::linear::{lasso::Lasso, ridge_regression::RidgeRegression};

const ROWS: usize = 2000;
const FEATURES: usize = 64;
const CLUSTERS: usize = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        f64::from(state) / f64::from(u32::MAX) - 0.5
    };
    let centres = Vec::from_iter((0..CLUSTERS).map(|_| [(); FEATURES].map(|()| random())));
    let rows = Vec::from_iter(
        (0..ROWS).map(|row| centres[row % CLUSTERS].map(|each| each + random()).to_vec()),
    );
    let targets = Vec::from_iter(
        rows.iter()
            .map(|row| row.iter().step_by(3).sum::<f64>() + random()),
    );
    let classes = Vec::from_iter(targets.iter().map(|&each| i32::from(each > 0.0)));
    let table = DenseMatrix::from_2d_vec(&rows)?;

    println!(
        "{:?}",
        LinearRegression::fit(&table, &targets, Default::default())?.predict(&table)?
    );
    println!(
        "{:?}",
        RidgeRegression::fit(&table, &targets, Default::default())?.predict(&table)?
    );
    println!(
        "{:?}",
        Lasso::fit(&table, &targets, Default::default())?.predict(&table)?
    );
    println!(
        "{:?}",
        LogisticRegression::fit(&table, &classes, Default::default())?.predict(&table)?
    );
    let reduced = PCA::fit(&table, PCAParameters::default())?.transform(&table)?;
    println!("{:?}", Vec::from_iter(reduced.iterator(0)));
    let parameters = KMeansParameters {
        seed: Some(1),
        ..KMeansParameters::default().with_k(CLUSTERS)
    };
    let clusters: Vec<u32> = KMeans::fit(&table, parameters)?.predict(&table)?;
    println!("{clusters:?}");
    Ok(())
}

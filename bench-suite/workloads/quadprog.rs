//! Traces the efficient frontier of a portfolio with no short sales and a cap on each asset.
//! Prints the weights of each solution.

const ASSETS: usize = 200;
const FACTORS: usize = 10;
const POINTS: u32 = 30;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        f64::from(state) / f64::from(u32::MAX)
    };
    let loadings = [(); ASSETS].map(|()| [(); FACTORS].map(|()| random() - 0.3));
    let returns = [(); ASSETS].map(|()| random());
    let mut covariance = Vec::new();
    for (row, one) in loadings.iter().enumerate() {
        covariance
            .extend(loadings.map(|other| one.iter().zip(other).map(|(x, y)| x * y).sum::<f64>()));
        covariance[row * ASSETS + row] += 0.5 + random();
    }
    // The weights add up to 1, and each lies between 0 and 0.05.
    let (mut constraints, mut limits) = (vec![1.0; ASSETS], vec![1.0]);
    for asset in 0..ASSETS {
        for (sign, limit) in [(-1.0, 0.0), (1.0, 0.05)] {
            constraints.extend((0..ASSETS).map(|each| if each == asset { sign } else { 0.0 }));
            limits.push(limit);
        }
    }
    for point in 0..POINTS {
        let costs = returns.map(|each| -each * f64::from(point) / 20.0);
        let solution = quadprog::solve_qp(
            &mut covariance.clone(),
            &costs,
            &constraints,
            &limits,
            1,
            false,
        )?;
        println!(
            "{:?} after {}: {:?}",
            solution.obj, solution.iter, solution.sol
        );
    }
    Ok(())
}

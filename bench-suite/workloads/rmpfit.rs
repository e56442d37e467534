//! Fits Lorentzian peaks to noisy spectra, with numerical derivatives. Prints each fit and its errors.

use rmpfit::{MPFitter, MPResult};

const POINTS: usize = 1000;
const PEAKS: usize = 12;
const SPECTRA: usize = 40;

struct Spectrum {
    frequencies: Vec<f64>,
    measured: Vec<f64>,
}

/// A peak has three parameters: its height, centre and width.
fn add_peaks(parameters: &[f64], frequencies: &[f64], sums: &mut [f64]) {
    for peak in parameters.chunks_exact(3) {
        let (centre, squared) = (peak[1], peak[2] * peak[2]);
        let scale = peak[0] * squared;
        for (sum, frequency) in sums.iter_mut().zip(frequencies) {
            *sum += scale / ((frequency - centre).powi(2) + squared);
        }
    }
}

impl MPFitter for Spectrum {
    fn eval(&mut self, parameters: &[f64], deviates: &mut [f64]) -> MPResult<()> {
        for (deviate, measured) in deviates.iter_mut().zip(&self.measured) {
            *deviate = -measured;
        }
        add_peaks(parameters, &self.frequencies, deviates);
        Ok(())
    }

    fn number_of_points(&self) -> usize {
        POINTS
    }
}

fn main() -> Result<(), String> {
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        f64::from(state) / f64::from(u32::MAX) - 0.5
    };
    for _ in 0..SPECTRA {
        let mut parameters =
            Vec::from_iter((0..PEAKS).flat_map(|peak| [5.0, 60.0 + 80.0 * peak as f64, 12.0]));
        let truth = Vec::from_iter(parameters.iter().map(|each| each + 6.0 * random()));
        let frequencies = Vec::from_iter((0..POINTS).map(|point| point as f64));
        let mut measured = Vec::from_iter((0..POINTS).map(|_| 0.2 * random()));
        add_peaks(&truth, &frequencies, &mut measured);
        let status = Spectrum {
            frequencies,
            measured,
        }
        .mpfit(&mut parameters)
        .map_err(|error| error.to_string())?;
        println!("{:?}: {parameters:?} {:?}", status.best_norm, status.xerror);
    }
    Ok(())
}

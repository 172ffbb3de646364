//! The dynamic program that bends an experiment's clock.

use crate::Matrix;
use crate::error::{Result, ensure};

/// Picks a place for each point, in order, to maximise the gains less the cost of changing pace.
///
/// `gains` and `times` are points x places; a row of `times` ascends. A step that should take
/// `expected` and takes `d` costs `stiffness (d - expected)^2 / (expected (expected + tick))`, where
/// `tick` is the distance between places. Of equal paths, that nearest the middle places wins.
pub fn bend(gains: Matrix, times: Matrix, expected: &[f64], stiffness: f64) -> Result<Vec<usize>> {
    let (points, places) = (gains.rows(), gains.columns());
    ensure!(
        (times.rows(), times.columns(), expected.len() + 1) == (points, places, points)
            && places > 1,
        "the gains, times and steps of a placement differ in shape"
    );
    let off_centre = |place: usize| 1e-9 * place.abs_diff(places / 2) as f64;
    let mut totals: Vec<f64> = (0..places).map(|at| gains.get(0, at) - off_centre(at)).collect();
    let mut origins = vec![0; points * places];
    for (point, &expected) in (1..).zip(expected) {
        let tick = times.get(point, 1) - times.get(point, 0);
        let scale = stiffness / (expected * (expected + tick));
        totals = (0..places)
            .map(|to| {
                let steps = times.values(point - 1).map(|from| times.get(point, to) - from);
                let arrivals = steps.take_while(|&step| step >= 0.0).zip(&totals);
                let (origin, total) =
                    best(arrivals.map(|(step, total)| total - scale * (step - expected).powi(2)));
                origins[point * places + to] = origin;
                total + gains.get(point, to)
            })
            .collect();
    }
    let mut path = vec![best(totals.into_iter()).0; points];
    for point in (1..points).rev() {
        path[point - 1] = origins[point * places + path[point]];
    }
    Ok(path)
}

/// The first of the largest values, and its position.
fn best(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values
        .enumerate()
        .fold((0, f64::NEG_INFINITY), |best, own| if own.1 > best.1 { own } else { best })
}

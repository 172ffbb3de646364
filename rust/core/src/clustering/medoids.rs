//! k-medoids by FasterPAM (Schubert and Rousseeuw 2021).
//!
//! Each object in turn is tried in place of every medoid at once, from each object's nearest and
//! second-nearest medoid, and the best swap is made as soon as it lowers the loss.

use crate::error::{Result, ensure};
use crate::parallel::Watch;
use crate::random::Stream;
use crate::simd::float::Float;
use crate::simd::*;
use crate::{Matrix, Runner};

const MOST_SWEEPS: usize = 100;

struct Search<'a> {
    square: &'a [f32],
    n: usize,
    medoids: Vec<usize>,
    /// Per object, the positions among the medoids of its nearest and its second nearest.
    ranks: Vec<[u32; 2]>,
    /// Its distances to those.
    nearest: Vec<f32>,
    second: Vec<f32>,
    /// What removing each medoid would add to the loss.
    removal: Vec<f64>,
}

impl<'a> Search<'a> {
    fn row(&self, object: usize) -> &'a [f32] {
        &self.square[object * self.n..][..self.n]
    }

    fn offer(&mut self, object: usize, position: usize, distance: f32) {
        if distance < self.nearest[object] || object == self.medoids[position] {
            self.ranks[object] = [position as u32, self.ranks[object][0]];
            self.second[object] = std::mem::replace(&mut self.nearest[object], distance);
        } else if distance < self.second[object] {
            (self.ranks[object][1], self.second[object]) = (position as u32, distance);
        }
    }

    fn assign(&mut self, object: usize) {
        (self.nearest[object], self.second[object]) = (f32::INFINITY, f32::INFINITY);
        for position in 0..self.medoids.len() {
            self.offer(object, position, self.row(self.medoids[position])[object]);
        }
    }

    fn count_removals(&mut self) {
        self.removal.fill(0.0);
        for ((ranks, &nearest), &second) in self.ranks.iter().zip(&self.nearest).zip(&self.second) {
            self.removal[ranks[0] as usize] += f64::from(second) - f64::from(nearest);
        }
    }

    /// The medoid that `candidate` best replaces, and the change in the loss.
    #[inline(always)]
    fn best_swap<S: Simd>(&self, simd: S, candidate: usize, bins: &mut [Slot]) -> (usize, f64) {
        bins.fill(Slot::default());
        let (row, whole, mut taken) =
            (self.row(candidate), self.n / LANES * LANES, splat(simd, 0.0));
        let sides = self
            .nearest
            .as_chunks::<LANES>()
            .0
            .iter()
            .zip(self.second.as_chunks::<LANES>().0.iter());
        for ((own, ranks), (nearest, second)) in row
            .as_chunks::<LANES>()
            .0
            .iter()
            .zip(self.ranks.as_chunks::<LANES>().0.iter())
            .zip(sides)
        {
            let (own, nearest, second) =
                (f32::widen(simd, own), f32::widen(simd, nearest), f32::widen(simd, second));
            taken += own.min(nearest) - nearest;
            let saved = (own.max(nearest).min(second) - second).to_array();
            unroll!(lane in [0, 1, 2, 3, 4, 5, 6, 7] { bins[ranks[lane][0] as usize].0[lane] += saved[lane]; });
        }
        let mut taken = sum_lanes(taken);
        for (object, &own) in row.iter().enumerate().skip(whole) {
            let [own, nearest, second] =
                [own, self.nearest[object], self.second[object]].map(f64::from);
            taken += own.min(nearest) - nearest;
            bins[self.ranks[object][0] as usize].0[0] += own.max(nearest).min(second) - second;
        }
        let mut best = (0, f64::INFINITY);
        for (position, (bin, removal)) in bins.iter().zip(&self.removal).enumerate() {
            let change = taken + removal + sum_lanes(bin.load(simd));
            best = if change < best.1 { (position, change) } else { best };
        }
        best
    }

    fn loss(&self) -> f64 {
        self.nearest.iter().copied().map(f64::from).sum()
    }

    fn improve(&mut self, watch: &mut Watch) -> Result<()> {
        (0..self.n).for_each(|object| self.assign(object));
        self.count_removals();
        let (mut bins, mut unchanged) = (vec![Slot::default(); self.medoids.len()], 0);
        let rounding = 1e-12 * self.loss();
        for candidate in (0..self.n).cycle().take(MOST_SWEEPS * self.n) {
            unchanged += 1;
            if unchanged > self.n {
                break;
            }
            watch.spend(self.n as f64)?;
            let (position, change) = dispatch!(simd => self.best_swap(simd, candidate, &mut bins));
            if change < -rounding && self.medoids[self.ranks[candidate][0] as usize] != candidate {
                (self.medoids[position], unchanged) = (candidate, 0);
                for (object, &distance) in self.row(candidate).iter().enumerate() {
                    match self.ranks[object].contains(&(position as u32)) {
                        true => self.assign(object),
                        false => self.offer(object, position, distance),
                    }
                }
                self.count_removals();
            }
        }
        Ok(())
    }
}

/// Each object's cluster, by the best of several random starts on a symmetric matrix.
pub fn fit(
    square: Matrix<f32>,
    k: usize,
    starts: usize,
    seed: u64,
    runner: &Runner,
) -> Result<Vec<u32>> {
    let n = square.rows();
    ensure!((1..=n).contains(&k), "k must be from 1 to the {n} rows, not {k}");
    let cells = square.row_major().filter(|cells| cells.len() == n * n).unwrap_or_default();
    ensure!(
        !cells.is_empty() && !square.any(|distance| !distance.is_finite()),
        "the distances must be square and finite"
    );
    if k == 1 {
        return Ok(vec![0; n]);
    }
    let fits = runner.map((starts * n * n) as f64, 0..starts.max(1), |(), start, watch| {
        let mut medoids: Vec<usize> = (0..n).collect();
        Stream::new(seed, start).shuffle(&mut medoids);
        medoids.truncate(k);
        let (nearest, second, removal) = (vec![0.0; n], vec![0.0; n], vec![0.0; k]);
        let mut search =
            Search { square: cells, n, medoids, ranks: vec![[0; 2]; n], nearest, second, removal };
        search.improve(watch)?;
        Ok((search.loss(), search.ranks))
    })?;
    let (_, ranks) = fits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start");
    Ok(ranks.into_iter().map(|[nearest, _]| nearest).collect())
}

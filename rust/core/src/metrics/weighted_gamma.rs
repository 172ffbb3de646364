//! The weighted Goodman-Kruskal correlation. A pair costs O(n^2).

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, within_correlation_range};
use super::ranks::Ranker;
use crate::simd::*;

/// Features: the raw points, then one over their range.
pub(super) struct WeightedGamma;

impl Formula for WeightedGamma {
    fn width(&self, points: usize) -> usize {
        points + 1
    }

    fn terms(&self, _: usize) -> usize {
        0
    }

    fn work(&self, points: usize) -> f64 {
        0.25 * (points as f64).powi(2)
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        features[..points.len()].copy_from_slice(points);
        features[points.len()].store(Extent::of(simd, points).inverse_range());
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let n = pair.points;
        // Only the ratio of the differences counts, so one side carries both ranges.
        let scale = pair.a.at(simd, n) / pair.b.at(simd, n);
        let (a, b) = (pair.a.part(0, n), pair.b.part(0, n));
        let [mut weights, mut count] = [splat(simd, 0.0); 2];
        for i in 1..n {
            let (x, y) = (a.at(simd, i), b.at(simd, i));
            for j in 0..i {
                let (u, v) = ((x - a.at(simd, j)) * scale, y - b.at(simd, j));
                let swap = u.abs().simd_gt(v.abs());
                let ratio = swap.select(v, u) / swap.select(u, v);
                // Equal differences weigh 1 even when both are 0; one zero or a gap is not counted.
                let weight = u.simd_eq(v).select(splat(simd, 1.0), ratio);
                let counted = weight.abs().simd_gt(0.0);
                weights += counted.select(weight, splat(simd, 0.0));
                count += ones(simd, counted);
            }
            if n > 1000 && pair.watch.spend(4.0 * i as f64).is_err() {
                break;
            }
        }
        within_correlation_range(splat(simd, 1.0) - weights / count)
    }
}

//! Mid-ranks: by counting across lanes for short rows, and by sorting for long ones.

use crate::ladder::sort_key;
use crate::simd::*;

/// Up to here, comparing every two points in vectors beats eight sorts.
const LONGEST_COUNTED: usize = 64;

/// Buffers for ranking.
#[derive(Default)]
pub(crate) struct Ranker {
    copy: Vec<Slot>,
    keys: Vec<u64>,
    packed: Vec<u64>,
    order: Vec<usize>,
}

/// 1 where `x` is above `other`, -1 where below, and 0 for a tie or a NaN.
#[inline(always)]
pub(super) fn comparison<S: Simd>(x: Lanes<S>, other: Lanes<S>) -> Lanes<S> {
    ones(x.simd, x.simd_gt(other)) - ones(x.simd, x.simd_lt(other))
}

impl Ranker {
    /// The positions of the observed values, in groups of equal value, ascending.
    pub fn groups(&mut self, values: &[f64]) -> impl Iterator<Item = &[usize]> + use<'_> {
        // Plain integers sort twice as fast as pairs, so a position takes the key's low bits.
        let low = values.len().next_power_of_two() as u64 - 1;
        let Self { keys, packed, order, .. } = self;
        keys.clear();
        packed.clear();
        for (&value, position) in values.iter().zip(0..) {
            keys.push(sort_key(value));
            if !value.is_nan() {
                packed.push(sort_key(value) & !low | position);
            }
        }
        packed.sort_unstable();
        for close in packed.chunk_by_mut(|a, b| a & !low == b & !low).filter(|run| run.len() > 1) {
            close.sort_unstable_by_key(|entry| keys[(entry & low) as usize]);
        }
        order.clear();
        order.extend(packed.iter().map(|entry| (entry & low) as usize));
        order.chunk_by(|&a, &b| keys[a] == keys[b])
    }

    /// Replaces each observed point by how many lie below it less how many lie above: twice its
    /// centred mid-rank.
    #[inline(always)]
    pub fn rank<S: Simd>(&mut self, simd: S, points: &mut [Slot]) {
        if points.len() > LONGEST_COUNTED {
            return self.rank_by_sorting(points);
        }
        self.copy.clear();
        self.copy.extend_from_slice(points);
        for point in points {
            let x = point.load(simd);
            // A set mask is the integer -1. The offset keeps the count positive.
            let mut balance = fearless_simd::i64x8::splat(simd, LONGEST_COUNTED as i64);
            for other in &self.copy {
                let other = other.load(simd);
                balance += x.simd_lt(other).to_vector() - x.simd_gt(other).to_vector();
            }
            let rank = counts_as_floats(balance.cast_unsigned()) - LONGEST_COUNTED as f64;
            point.store(if_observed(x, rank, f64::NAN));
        }
    }

    fn rank_by_sorting(&mut self, points: &mut [Slot]) {
        // One row at a time stays in cache, where its lane of the panel would not.
        let mut row = Vec::with_capacity(points.len());
        for lane in 0..LANES {
            row.clear();
            row.extend(points.iter().map(|slot| slot.0[lane]));
            let observed = row.iter().filter(|value| !value.is_nan()).count();
            let mut below = 0;
            for group in self.groups(&row) {
                let rank = (2 * below + group.len()) as f64 - observed as f64;
                group.iter().for_each(|&position| row[position] = rank);
                below += group.len();
            }
            points.iter_mut().zip(&row).for_each(|(slot, &rank)| slot.0[lane] = rank);
        }
    }
}

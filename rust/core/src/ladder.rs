//! Finds a key's place among sorted ones, mostly with one table look-up.

/// An integer that sorts as the value does, with both zeros equal.
#[inline(always)]
pub(crate) fn sort_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

/// The value behind a [`sort_key`].
#[inline(always)]
pub(crate) fn key_value(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key })
}

/// Rungs that are compared with a key at once.
const AHEAD: usize = 3;

pub(crate) struct Ladder {
    /// Distinct and ascending, with `AHEAD` on top that no key reaches.
    rungs: Vec<u64>,
    /// How many rungs lie in earlier cells. Cells are equal ranges of keys.
    below_cell: Vec<u32>,
    lowest: u64,
    shift: u32,
}

impl Ladder {
    /// `rungs` are sort keys of numbers, fewer than 2^32 of them.
    pub fn new(mut rungs: Vec<u64>) -> Self {
        rungs.sort_unstable();
        rungs.dedup();
        // Starting at the second keeps a zero, far below the rest in bits, from widening the cells.
        let lowest = rungs.get(1).or(rungs.first()).copied().unwrap_or(0);
        let span = rungs.last().map_or(0, |highest| highest - lowest);
        let shift =
            (span / (8 * rungs.len() as u64 + 1)).checked_ilog2().map_or(0, |bits| bits + 1);
        let mut below_cell = vec![0; (span >> shift) as usize + 2];
        for rung in &rungs {
            below_cell[(rung.saturating_sub(lowest) >> shift) as usize + 1] += 1;
        }
        for cell in 1..below_cell.len() {
            below_cell[cell] += below_cell[cell - 1];
        }
        rungs.extend([u64::MAX; AHEAD]);
        Self { rungs, below_cell, lowest, shift }
    }

    /// How many different answers `climb` has.
    pub fn levels(&self) -> usize {
        self.rungs.len() + 1 - AHEAD
    }

    /// How many rungs are at or below the sort key of a number.
    #[inline(always)]
    pub fn climb(&self, key: u64) -> usize {
        let cell = (key.saturating_sub(self.lowest) >> self.shift) as usize;
        let cell = cell.min(self.below_cell.len() - 2);
        let first = self.below_cell[cell] as usize;
        let next = &self.rungs[first..first + AHEAD];
        // Most cells hold few rungs, which this settles without a hard-to-predict branch.
        if next[AHEAD - 1] > key {
            return first
                + next[..AHEAD - 1].iter().map(|&rung| usize::from(rung <= key)).sum::<usize>();
        }
        let rest = &self.rungs[first..self.below_cell[cell + 1] as usize];
        first + rest.partition_point(|&rung| rung <= key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn climbing_equals_counting() {
        let mut stream = Stream::new(1, 0);
        let mut number = || (stream.below(40) as f64 - 3.0).powi(stream.below(5) as i32);
        for size in 0..60 {
            let mut rungs: Vec<f64> = (0..size).map(|_| number()).collect();
            let ladder = Ladder::new(rungs.iter().copied().map(sort_key).collect());
            rungs.sort_by(f64::total_cmp);
            rungs.dedup();
            for probe in (0..200).map(|_| number()).chain([-0.0, 0.5, f64::INFINITY]) {
                let expected = rungs.iter().filter(|&&rung| rung <= probe).count();
                assert_eq!(ladder.climb(sort_key(probe)), expected);
                assert_eq!(key_value(sort_key(probe)), probe);
            }
        }
    }
}

//! Permutations within blocks: at random, or every distinct one in turn.

use std::ops::Range;

use super::Batch;
use crate::random::Stream;

/// The samples that may change places. They are sorted by block, and within it by label.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Shuffle {
    blocks: Vec<Range<usize>>,
    /// If every arrangement is taken: each sample's label, and each block's number of them.
    exhaustive: Option<(Vec<usize>, Vec<usize>)>,
}

/// In how many distinct orders sorted labels can stand; `None` if in more than `most`.
fn arrangements(labels: &[usize], most: usize) -> Option<usize> {
    let (mut count, mut placed) = (1_u128, 0);
    for run in labels.chunk_by(usize::eq) {
        for copy in 1..=run.len() as u128 {
            placed += 1;
            count = Some(count * placed / copy).filter(|&count| count <= most as u128)?;
        }
    }
    Some(count as usize)
}

/// Writes arrangement `rank` of `total`, as positions among the sorted `labels`.
fn unrank(labels: &[usize], total: usize, rank: usize, order: &mut [usize]) {
    let (mut total, mut rank) = (total as u128, rank as u128);
    let mut unused: Vec<usize> = (0..labels.len()).collect();
    for place in order {
        let mut start = 0;
        for run in unused.chunk_by(|&a, &b| labels[a] == labels[b]) {
            let starting_with_it = total * run.len() as u128 / unused.len() as u128;
            if rank < starting_with_it {
                total = starting_with_it;
                break;
            }
            rank -= starting_with_it;
            start += run.len();
        }
        *place = unused.remove(start);
    }
}

impl Shuffle {
    /// Takes every arrangement of the `(block, label)` samples if there are at most `most_exact`.
    pub fn new(samples: &[(usize, usize)], most_exact: usize) -> Self {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for block in samples.chunk_by(|a, b| a.0 == b.0) {
            let start = blocks.last().map_or(0, |last| last.end);
            blocks.push(start..start + block.len());
        }
        let labels: Vec<usize> = samples.iter().map(|sample| sample.1).collect();
        let counts: Option<Vec<usize>> =
            blocks.iter().map(|block| arrangements(&labels[block.clone()], most_exact)).collect();
        let are_few = |counts: &Vec<usize>| {
            let total = counts.iter().try_fold(1_usize, |total, &count| total.checked_mul(count));
            total.is_some_and(|total| total <= most_exact)
        };
        Self { blocks, exhaustive: counts.filter(are_few).map(|counts| (labels, counts)) }
    }

    /// Random permutations of `n` samples.
    pub fn free(n: usize) -> Self {
        Self::new(&vec![(0, 0); n], 0)
    }

    /// The number of arrangements, if all are taken.
    pub fn exact_count(&self) -> Option<usize> {
        self.exhaustive.as_ref().map(|(_, counts)| counts.iter().product())
    }

    /// The batch's permutations one after another. In each, a sample has another's position.
    pub fn orders(&self, batch: &Batch, seed: u64) -> Vec<usize> {
        let n = self.blocks.last().map_or(0, |last| last.end);
        let mut stream = Stream::new(seed ^ (n as u64) << 32, batch.task);
        let mut order: Vec<usize> = (0..n).collect();
        let mut orders = Vec::with_capacity(n * batch.draws.len());
        for draw in batch.draws.start..batch.draws.end.min(self.exact_count().unwrap_or(usize::MAX))
        {
            let mut rank = draw;
            for (index, block) in self.blocks.iter().enumerate() {
                let part = &mut order[block.clone()];
                if let Some((labels, counts)) = &self.exhaustive {
                    unrank(&labels[block.clone()], counts[index], rank % counts[index], part);
                    part.iter_mut().for_each(|position| *position += block.start);
                    rank /= counts[index];
                } else {
                    stream.shuffle(part);
                }
            }
            orders.extend_from_slice(&order);
        }
        orders
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_arrangement_within_blocks_comes_once() {
        let samples = [(0, 0), (0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 1)];
        let shuffle = Shuffle::new(&samples, 36);
        let orders = shuffle.orders(&Batch { task: 0, draws: 0..99 }, 0);
        let seen: BTreeSet<Vec<_>> =
            orders.chunks(7).map(|order| order.iter().map(|&at| samples[at]).collect()).collect();
        assert_eq!((orders.len(), seen.len()), (36 * 7, 36));
        assert!(seen.iter().all(|order| order[..4].iter().all(|sample| sample.0 == 0)));
        assert_eq!(Shuffle::new(&samples, 35).exact_count(), None);
    }
}

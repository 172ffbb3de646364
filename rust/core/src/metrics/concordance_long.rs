//! Concordance of long rows in O(n log n): walk up one row, counting ranks met in the other.

use fearless_simd::u32x16;

use super::concordance::{Coefficient, Counts};
use super::ranks::Ranker;
use crate::error::{Error, Result, ensure};
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::*;

const MISSING: u32 = u32::MAX;
/// Marks the first position of a group of equal values.
const NEW_VALUE: u32 = 1 << 31;
const FANOUT: usize = 16;

pub(super) struct Sorted {
    coefficient: Coefficient,
    points: usize,
    min_overlap: usize,
}

pub(super) struct Row {
    /// The observed positions by ascending value.
    order: Vec<u32>,
    /// Each position's rank among the distinct values.
    ranks: Vec<u32>,
    distinct: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node([u32; FANOUT]);

/// Row `d` has ones after entry `d`.
const LATER: [Node; FANOUT] = {
    let (mut table, mut cell) = ([Node([0; FANOUT]); FANOUT], 0);
    while cell < FANOUT * FANOUT {
        table[cell / FANOUT].0[cell % FANOUT] = (cell % FANOUT > cell / FANOUT) as u32;
        cell += 1;
    }
    table
};

/// The ranks met so far, in a tree with one level per hexadecimal digit. An entry counts those
/// under its earlier siblings, so a query reads one number a level and an insertion adds one vector.
#[derive(Default)]
pub(super) struct Tally {
    nodes: Vec<Node>,
    /// Where each level starts in `nodes`, leaves first.
    levels: Vec<usize>,
    equal: Vec<u32>,
    pending: Vec<u32>,
}

impl Tally {
    fn reset(&mut self, distinct: usize) {
        self.levels.clear();
        let (mut total, mut entries) = (0, distinct);
        while entries > 1 {
            self.levels.push(total);
            entries = entries.div_ceil(FANOUT);
            total += entries;
        }
        self.nodes.clear();
        self.nodes.resize(total, Node::default());
        self.equal.clear();
        self.equal.resize(distinct, 0);
        self.pending.clear();
    }

    #[inline(always)]
    fn below(&self, mut rank: usize) -> u64 {
        let mut count = 0;
        for start in &self.levels {
            count += self.nodes[start + rank / FANOUT].0[rank % FANOUT];
            rank /= FANOUT;
        }
        count.into()
    }

    /// Inserts the pending ranks, and returns how many ties they make.
    #[inline(always)]
    fn insert_pending<S: Simd>(&mut self, simd: S) -> u64 {
        let mut ties = 0;
        for rank in self.pending.drain(..) {
            let mut rank = rank as usize;
            ties += u64::from(self.equal[rank]);
            self.equal[rank] += 1;
            for start in &self.levels {
                let node = &mut self.nodes[start + rank / FANOUT].0;
                let later = u32x16::load_array_ref(simd, &LATER[rank % FANOUT].0);
                (u32x16::load_array_ref(simd, node) + later).store_array(node);
                rank /= FANOUT;
            }
        }
        ties
    }

    /// The fields of [`Counts`], in order.
    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, a: &Row, b: &Row) -> [u64; 5] {
        self.reset(b.distinct);
        let [mut inserted, mut untied_in_a, mut tied_in_b, mut tied_in_b_only, mut concordant] =
            [0; 5];
        for &entry in &a.order {
            // Points tied in `a` must not see each other, so they go in together.
            if entry & NEW_VALUE != 0 {
                inserted += self.pending.len() as u64;
                tied_in_b += self.insert_pending(simd);
            }
            let rank = b.ranks[(entry & !NEW_VALUE) as usize];
            if rank != MISSING {
                untied_in_a += inserted;
                concordant += self.below(rank as usize);
                tied_in_b_only += u64::from(self.equal[rank as usize]);
                self.pending.push(rank);
            }
        }
        inserted += self.pending.len() as u64;
        tied_in_b += self.insert_pending(simd);
        let (all, both) = (inserted * inserted.saturating_sub(1) / 2, untied_in_a - tied_in_b_only);
        [all, untied_in_a, all - tied_in_b, both, both - concordant]
    }
}

impl Sorted {
    pub fn new(coefficient: Coefficient, points: usize, min_overlap: usize) -> Result<Self> {
        ensure!(points < NEW_VALUE as usize, "rows must have under {NEW_VALUE} points");
        Ok(Self { coefficient, points, min_overlap })
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, a: &Row, b: &Row, tally: &mut Tally) -> f64 {
        let [all, untied_in_a, untied_in_b, untied_in_both, discordant] =
            tally.count(simd, a, b).map(|count| splat(simd, count as f64));
        let counts = Counts { all, untied_in_a, untied_in_b, untied_in_both, discordant };
        self.coefficient.distance(counts, self.min_overlap)[0]
    }
}

impl Metric<'_> for Sorted {
    type Block = Vec<Row>;
    type Scratch = (Ranker, Tally);

    fn plan(&self) -> Plan {
        let points = self.points as f64;
        Plan {
            block: 16,
            strip: 4,
            object_work: 20.0 * points,
            object_bytes: 8 * self.points,
            scratch_bytes: 48 * self.points,
            pair_work: 8.0 * points,
            symmetric: true,
        }
    }

    fn prepare(
        &self,
        objects: Objects,
        (ranker, _): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<Vec<Row>> {
        let prepare_row = |object: crate::Matrix| {
            let values: Vec<f64> = object.values(0).collect();
            if values.iter().any(|value| value.is_infinite()) {
                return Err(Error::Infinite);
            }
            let (order, ranks) = (Vec::with_capacity(values.len()), vec![MISSING; values.len()]);
            let mut row = Row { order, ranks, distinct: 0 };
            for group in ranker.groups(&values) {
                for (index, &position) in group.iter().enumerate() {
                    row.order.push(position as u32 | if index == 0 { NEW_VALUE } else { 0 });
                    row.ranks[position] = row.distinct as u32;
                }
                row.distinct += 1;
            }
            watch.spend(self.plan().object_work).map(|()| row)
        };
        objects.iter().map(prepare_row).collect()
    }

    fn fill(
        &self,
        a: &Vec<Row>,
        b: &Vec<Row>,
        tile: &mut Tile,
        (_, tally): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        tile.fill_each(b.len(), |row, column| {
            watch.spend(self.plan().pair_work)?;
            Ok(dispatch!(simd => self.distance(simd, &a[row], &b[column], tally)))
        })
    }
}

//! DTW of many one-gene series, with a different pair in each lane.
//!
//! One series meets a panel of sixteen, row by row. A block's series are sorted by length, and a
//! panel's shorter ones are padded: no cell depends on a later column, so padding changes nothing.

use std::ops::Range;

use super::costs::one_gene;
use super::envelope::Envelope;
use super::steps::{Neighborhood, PATTERNS, REACH, recurrence, with_pattern};
use super::{Cost, Options};
use crate::Result;
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::*;

/// Two vectors in flight hide the wait for the cell to the left.
pub(super) const PANEL: usize = 2 * LANES;
/// Past this a thread's rows of totals would take tens of megabytes.
pub(super) const LONGEST: usize = 20_000;
pub(super) type Column = [Slot; 2];
const UNREACHED: Column = [Slot::filled(f64::INFINITY); 2];

pub(super) struct InLanes {
    pub options: Options,
    pub usual_length: usize,
    pub longest: usize,
    /// Whether pairs are first ruled out by a lower bound.
    pub prunes: bool,
}

struct Panel {
    /// Positions in the block, and lengths, shortest first.
    members: Vec<(usize, usize)>,
    /// Each lane's length. A spare lane has 0, unless all the others have one length.
    lengths: [u16; PANEL],
    /// The series side by side, after `REACH` columns of padding.
    columns: Vec<Column>,
}

/// `by_length` are positions among the series, shortest first.
fn panels_of(series: &[&[f64]], by_length: &[usize]) -> Vec<Panel> {
    let lay_out = |positions: &[usize]| {
        let members: Vec<_> = positions.iter().map(|&s| (s, series[s].len())).collect();
        let mut columns = vec![Column::default(); REACH + members[members.len() - 1].1];
        for (lane, &position) in positions.iter().enumerate() {
            for (column, &value) in columns[REACH..].iter_mut().zip(series[position]) {
                column[lane / LANES].0[lane % LANES] = value;
            }
        }
        let spare = if members[0].1 + REACH == columns.len() { members[0].1 } else { 0 };
        let lengths =
            std::array::from_fn(|lane| members.get(lane).map_or(spare, |own| own.1) as u16);
        Panel { members, lengths, columns }
    };
    // A panel costs as much as its longest series, so far shorter ones get their own.
    let mut panels = Vec::new();
    let mut rest = by_length;
    while let Some(&shortest) = rest.first() {
        let alike =
            rest.iter().take(PANEL).filter(|&&s| series[s].len() <= 2 * series[shortest].len() + 8);
        let (members, later) = rest.split_at(alike.count());
        panels.push(lay_out(members));
        rest = later;
    }
    panels
}

pub(super) struct Block<'a> {
    series: Vec<&'a [f64]>,
    /// Positions, shortest series first.
    by_length: Vec<usize>,
    panels: Vec<Panel>,
}

/// The window of one row for a whole panel.
struct RowWindow {
    /// The columns that any lane may visit.
    columns: Range<usize>,
    /// Each lane's first and last.
    limits: [Column; 2],
}

#[derive(Default)]
pub(super) struct Scratch {
    /// The last few rows of totals. A new row overwrites the oldest in place.
    totals: Vec<Column>,
    windows: Vec<RowWindow>,
    /// The lengths of the series and the panel that `windows` are for, and whether lanes share them.
    laid: Option<((usize, [u16; PANEL]), bool)>,
    envelope: Envelope,
}

/// The cells behind the current one, in registers. Those that no step reads are compiled away.
struct Behind<S: Simd, const SQUARED: bool> {
    totals: [[Lanes<S>; REACH + 1]; REACH + 1],
    a: [Lanes<S>; REACH],
    b: [Lanes<S>; REACH],
}

impl<S: Simd, const SQUARED: bool> Neighborhood<Lanes<S>> for Behind<S, SQUARED> {
    #[inline(always)]
    fn total(&self, rows: usize, columns: usize) -> Lanes<S> {
        self.totals[rows][columns]
    }

    #[inline(always)]
    fn cost(&self, rows: usize, columns: usize) -> Lanes<S> {
        one_gene(self.a[rows] - self.b[columns], SQUARED)
    }
}

/// One series against one panel. `PLAIN` rules out a penalty and windows that differ by lane.
struct Sweep<'a, const P: usize, const SQUARED: bool, const PLAIN: bool> {
    options: &'a Options,
    a: &'a [f64],
    panel: &'a Panel,
    windows: &'a [RowWindow],
    totals: &'a mut [Column],
    /// Per lane, the total past which its pair may be abandoned.
    limits: Option<&'a Column>,
}

impl<const P: usize, const SQUARED: bool, const PLAIN: bool> Sweep<'_, P, SQUARED, PLAIN> {
    const DEPTH: usize = PATTERNS[P].depth().0;

    /// Where row `i - back` starts in `totals`.
    #[inline(always)]
    fn row_start(&self, i: usize, back: usize) -> usize {
        (i + Self::DEPTH - back) % Self::DEPTH * self.panel.columns.len()
    }

    /// Computes `columns` of row `i`, as cells where a path starts if `START`.
    #[inline(always)]
    fn cells<S: Simd, const START: bool>(
        &mut self,
        simd: S,
        behind: &mut [Behind<S, SQUARED>; 2],
        i: usize,
        columns: Range<usize>,
    ) {
        let (first, count) = (REACH + columns.start, columns.len());
        let (penalty, limits) = ((!PLAIN).then_some(self.options.penalty), &self.windows[i].limits);
        let starts = [0, 1, 2].map(|back| self.row_start(i, back % Self::DEPTH) + first);
        let totals = std::cell::Cell::from_mut(&mut *self.totals).as_slice_of_cells();
        let rows = [
            &totals[starts[0]..][..count],
            &totals[starts[1]..][..count],
            &totals[starts[2]..][..count],
        ];
        let b = &self.panel.columns[first..][..count];
        for offset in 0..count {
            let mut row = UNREACHED;
            unroll!(half in [0, 1] {
                let behind = &mut behind[half];
                unroll!(back in [0, 1, 2, 3] {
                    let [this, left, second, _] = behind.totals[back];
                    let above = match (1..=Self::DEPTH).contains(&back) {
                        true => rows[back % Self::DEPTH][offset].get()[half].load(simd),
                        false => this,
                    };
                    behind.totals[back] = [above, this, left, second];
                });
                behind.b = [b[offset][half].load(simd), behind.b[0], behind.b[1]];
                let mut total = if START { behind.cost(0, 0) } else { recurrence::<S, P>(behind, penalty) };
                if !PLAIN {
                    let j = (columns.start + offset) as f64;
                    let inside = limits[0][half].load(simd).simd_le(j) & limits[1][half].load(simd).simd_ge(j);
                    total = inside.select(total, splat(simd, f64::INFINITY));
                }
                behind.totals[0][0] = total;
                row[half].store(total);
            });
            rows[0][offset].set(row);
        }
    }

    #[inline(always)]
    fn row<S: Simd>(&mut self, simd: S, i: usize) {
        let Range { start, end } = self.windows[i].columns;
        let unreached = splat(simd, f64::INFINITY);
        let a = [
            splat(simd, self.a[i]),
            splat(simd, self.a[i.saturating_sub(1)]),
            splat(simd, self.a[i.saturating_sub(2)]),
        ];
        let totals = [[unreached; REACH + 1]; REACH + 1];
        let mut behind = [Behind { totals, a, b: a }, Behind { totals, a, b: a }];
        if start > 0 {
            unroll!(left in [0, 1, 2] {
                let column = REACH + start - 1 - left;
                unroll!(half in [0, 1] {
                    behind[half].b[left] = self.panel.columns[column][half].load(simd);
                    unroll!(back in [1, 2, 3] {
                        if back <= Self::DEPTH {
                            let total = &self.totals[self.row_start(i, back) + column][half];
                            behind[half].totals[back][left] = total.load(simd);
                        }
                    });
                });
                self.totals[self.row_start(i, 0) + column] = UNREACHED;
            });
        }
        let open = self.options.open_begin;
        let mut rest = start;
        if start == 0 && i <= open.a {
            rest = if i == 0 { end.min(open.b + 1) } else { 1 };
            self.cells::<S, true>(simd, &mut behind, i, 0..rest);
        }
        self.cells::<S, false>(simd, &mut behind, i, rest..end);
    }

    /// Lowers each lane's best to the totals in row `i` at which its path may stop.
    #[inline(always)]
    fn stop_in_row(&self, i: usize, best: &mut [f64; PANEL]) {
        let slack = if i + 1 == self.a.len() { self.options.open_end.b } else { 0 };
        let window = &self.windows[i].columns;
        let row = &self.totals[self.row_start(i, 0) + REACH..];
        for (lane, &(_, length)) in self.panel.members.iter().enumerate() {
            let first = window.start.max((length - 1).saturating_sub(slack));
            for column in row.get(first..length.min(window.end)).unwrap_or_default() {
                let total = column[lane / LANES].0[lane % LANES];
                best[lane] = if total < best[lane] { total } else { best[lane] };
            }
        }
    }

    /// Whether, in every lane, each path that is still to pass or to start has exceeded the limit.
    #[inline(always)]
    fn is_hopeless<S: Simd>(&self, simd: S, i: usize, limits: &Column) -> bool {
        let mut least = [splat(simd, f64::INFINITY); 2];
        for back in 0..Self::DEPTH {
            let row = &self.totals[self.row_start(i, back) + REACH..];
            for column in &row[self.windows[i - back].columns.clone()] {
                least = [least[0].min(column[0].load(simd)), least[1].min(column[1].load(simd))];
            }
        }
        let exceed =
            least[0].simd_gt(limits[0].load(simd)) & least[1].simd_gt(limits[1].load(simd));
        i >= self.options.open_begin.a && exceed.all_true()
    }

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, watch: &mut Watch) -> Result<[f64; PANEL]> {
        let (last_row, mut best) = (self.a.len() - 1, [f64::INFINITY; PANEL]);
        self.totals[..Self::DEPTH * self.panel.columns.len()].fill(UNREACHED);
        for rows in crate::matrix::pieces(0..self.a.len(), 64) {
            for i in rows.clone() {
                self.row(simd, i);
                if i < last_row && i + self.options.open_end.a >= last_row {
                    self.stop_in_row(i, &mut best);
                }
                if i % 8 == 7
                    && self.limits.is_some_and(
                        #[inline(always)]
                        |limits| self.is_hopeless(simd, i, limits),
                    )
                {
                    watch.spend(2.0 * (rows.len() * self.windows[i].columns.len()) as f64)?;
                    return Ok(best);
                }
            }
            watch.spend(2.0 * (rows.len() * self.windows[rows.start].columns.len()) as f64)?;
        }
        let (members, open) = (&self.panel.members, self.options.open_end);
        if members[0].1 == members[members.len() - 1].1 && open == Default::default() {
            let corner = self.totals[self.row_start(last_row, 0) + self.panel.columns.len() - 1];
            best.copy_from_slice([corner[0].0, corner[1].0].as_flattened());
        } else {
            self.stop_in_row(last_row, &mut best);
        }
        Ok(best)
    }
}

impl InLanes {
    /// Sets the windows for a series of length `n`, and says whether all lanes may share them.
    fn lay_windows(&self, n: usize, panel: &Panel, windows: &mut Vec<RowWindow>) -> bool {
        let longest = panel.columns.len() - REACH;
        let shared = !self.options.has_window() || panel.members[0].1 == longest;
        windows.clear();
        windows.extend((0..n).map(|i| {
            let mut columns = self.options.window(i, n, longest);
            let mut limits = [[Slot::default(); 2], UNREACHED];
            for (lane, &(_, length)) in panel.members.iter().enumerate().filter(|_| !shared) {
                let own = self.options.window(i, n, length);
                limits[0][lane / LANES].0[lane % LANES] = own.start as f64;
                limits[1][lane / LANES].0[lane % LANES] = (own.end - 1) as f64;
                columns = columns.start.min(own.start)..columns.end.max(own.end);
            }
            RowWindow { columns, limits }
        }));
        shared
    }

    /// The series of `b` that the lower bound leaves, shortest first. The others are infinite.
    fn survivors(
        &self,
        (row, series): (usize, &[f64]),
        b: &Block,
        tile: &mut Tile,
        envelope: &mut Envelope,
    ) -> Vec<usize> {
        let (mut left, mut is_drawn) = (Vec::new(), false);
        for panel in &b.panels {
            let (length, mut least) = (panel.columns.len() - REACH, Column::default());
            if panel.members[0].1 == length {
                if !std::mem::replace(&mut is_drawn, true) || envelope.columns() != length {
                    envelope.draw(series, length, &self.options);
                }
                least = envelope.least_totals(&panel.columns[REACH..], self.options.cost);
            }
            for (lane, &(column, length)) in panel.members.iter().enumerate() {
                let limit = self.options.limit(tile.bound(row, column), series.len(), length);
                match tile.wants(row, column) {
                    true if least[lane / LANES].0[lane % LANES] <= limit => left.push(column),
                    true => tile.row(row)[column] = f64::INFINITY,
                    false => {}
                }
            }
        }
        left
    }

    /// Writes the distances from one series to a panel's.
    #[inline(always)]
    fn against(
        &self,
        (row, series): (usize, &[f64]),
        panel: &Panel,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        scratch.totals.resize(scratch.totals.len().max(REACH * panel.columns.len()), UNREACHED);
        let shape = (series.len(), panel.lengths);
        if scratch.laid.is_none_or(|(laid, _)| laid != shape) {
            scratch.laid =
                Some((shape, self.lay_windows(series.len(), panel, &mut scratch.windows)));
        }
        let is_bounded =
            self.options.max_dist.is_some() || tile.bound(row, panel.members[0].0) < f64::INFINITY;
        let limits = is_bounded.then(|| {
            let mut limits = [Slot::filled(-1.0); 2];
            for (lane, &(column, length)) in panel.members.iter().enumerate() {
                limits[lane / LANES].0[lane % LANES] =
                    self.options.limit(tile.bound(row, column), series.len(), length);
            }
            limits
        });
        let lanes = (panel, limits.as_ref());
        let is_plain =
            scratch.laid.is_some_and(|(_, shared)| shared) && self.options.penalty == 0.0;
        let totals = match (self.options.cost == Cost::Squared, is_plain) {
            (false, true) => self.totals::<false, true>(series, lanes, scratch, watch),
            (true, true) => self.totals::<true, true>(series, lanes, scratch, watch),
            (false, false) => self.totals::<false, false>(series, lanes, scratch, watch),
            (true, false) => self.totals::<true, false>(series, lanes, scratch, watch),
        }?;
        let out = tile.row(row);
        for (&(column, length), total) in panel.members.iter().zip(totals) {
            out[column] = self.options.distance(total, series.len(), length);
        }
        Ok(())
    }

    fn totals<const SQUARED: bool, const PLAIN: bool>(
        &self,
        a: &[f64],
        (panel, limits): (&Panel, Option<&Column>),
        Scratch { totals, windows, .. }: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<[f64; PANEL]> {
        let options = &self.options;
        with_pattern!(options.steps, P => dispatch!(simd => {
            Sweep::<P, SQUARED, PLAIN> { options, a, panel, windows, totals, limits }.run(simd, watch)
        }))
    }
}

impl<'a> Metric<'a> for InLanes {
    type Block = Block<'a>;
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let length = self.usual_length;
        let pair_work = 3.0 + 0.15 * self.options.cells(length, length);
        let strip = if pair_work > 1000.0 { 2 } else { 16 };
        Plan {
            // The first block is met without bounds.
            block: if self.prunes { 128 } else { 512 },
            strip,
            object_work: 2.0 * length as f64,
            object_bytes: 16 * length + 64,
            scratch_bytes: 800 * self.longest,
            pair_work,
            symmetric: self.options.is_symmetric(),
        }
    }

    fn prepare(&self, objects: Objects<'a>, _: &mut Scratch, _: &mut Watch) -> Result<Block<'a>> {
        let contiguous =
            |object: crate::Matrix<'a>| object.contiguous_row(0).expect("Series::new packs it");
        let series: Vec<&[f64]> = objects.iter().map(contiguous).collect();
        let mut by_length: Vec<usize> =
            (0..series.len()).filter(|&s| !series[s].is_empty()).collect();
        by_length.sort_by_key(|&position| series[position].len());
        let panels = panels_of(&series, &by_length);
        Ok(Block { series, by_length, panels })
    }

    fn fill(
        &self,
        a: &Block,
        b: &Block,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let mut rows: Vec<usize> =
            tile.rows.clone().filter(|&row| !a.series[row].is_empty()).collect();
        rows.sort_by_key(|&row| a.series[row].len());
        if rows.len() < tile.rows.len() || b.by_length.len() < b.series.len() {
            tile.rows.clone().for_each(|row| tile.row(row).fill(f64::NAN));
        }
        if self.prunes {
            for row in rows {
                let left = self.survivors((row, a.series[row]), b, tile, &mut scratch.envelope);
                watch.spend(0.3 * (b.series.len() * self.usual_length) as f64)?;
                let packed = (2 * left.len() < b.series.len()).then(|| panels_of(&b.series, &left));
                for panel in packed.as_ref().unwrap_or(&b.panels) {
                    self.against((row, a.series[row]), panel, tile, scratch, watch)?;
                }
            }
            return Ok(());
        }
        for panel in &b.panels {
            let last_member = panel.members.iter().map(|member| member.0).max().unwrap_or(0);
            for &row in &rows {
                if tile.wants(row, last_member) {
                    self.against((row, a.series[row]), panel, tile, scratch, watch)?;
                }
            }
        }
        Ok(())
    }
}

//! DTW of one pair at a time: for paths, for series of several genes, and for few long series.

use super::costs::{Costs, OneGene, SIDE, Tiled, point_metric, prepare_points};
use super::in_place::InPlace;
use super::wavefront::Wavefront;
use super::{Alignment, Options};
use crate::error::ensure_memory;
use crate::metrics::lock_step::{Block, General, Scratch};
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::LANES;
use crate::{Matrix, Result};

pub(super) struct PairByPair<'a> {
    options: Options,
    metric: Option<Box<General<'a>>>,
    genes: usize,
    usual_length: usize,
}

/// A series, with its time points prepared for the local cost if that needs it.
pub(super) struct Prepared<'a> {
    values: Matrix<'a>,
    points: Vec<Block<'a>>,
}

impl<'a> PairByPair<'a> {
    pub fn new(options: &Options, genes: usize, usual_length: usize) -> Result<Self> {
        Ok(Self {
            options: *options,
            metric: point_metric(options.cost, genes)?,
            genes,
            usual_length,
        })
    }

    /// Whether the local cost is a plain difference in one gene.
    pub fn is_one_gene(&self) -> bool {
        self.metric.is_none()
    }

    pub fn prepare_one(
        &self,
        values: Matrix<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Prepared<'a>> {
        let points = match &self.metric {
            Some(metric) => {
                ensure_memory(
                    (8 * self.genes * (values.columns() + 2 * LANES)) as f64,
                    "use fewer genes",
                )?;
                prepare_points(&**metric, values, scratch, watch)?
            }
            None => Vec::new(),
        };
        Ok(Prepared { values, points })
    }

    fn sweep<T>(
        &self,
        (a, b): (&Prepared<'a>, &Prepared<'a>),
        scratch: &mut Scratch,
        run: impl FnOnce(Wavefront) -> Result<T>,
    ) -> Result<T> {
        let (n, m) = (a.values.columns(), b.values.columns());
        let costs: &mut dyn Costs = match &self.metric {
            Some(metric) => {
                &mut Tiled::new(n, |(down, across): (usize, usize), tile: &mut _, watch: &mut _| {
                    let mut tile = Tile::over(tile, 0..a.points[down].len(), SIDE);
                    metric.fill(&a.points[down], &b.points[across], &mut tile, scratch, watch)
                })
            }
            None => &mut OneGene::new(a.values, b.values, self.options.cost)?,
        };
        run(Wavefront::new(n, m, &self.options, costs)?)
    }

    /// For a pair that is compared once, and so gains nothing from being prepared.
    pub fn once<T>(
        &self,
        (a, b): (Matrix<'a>, Matrix<'a>),
        watch: &mut Watch,
        run: impl FnOnce(Wavefront, &mut Watch) -> Result<T>,
    ) -> Result<T> {
        if let Some(in_place) = InPlace::new(a, b, self.options.cost) {
            let mut costs = Tiled::new(a.columns(), |at, tile: &mut _, watch: &mut _| {
                in_place.fill(at, tile, watch)
            });
            return run(
                Wavefront::new(a.columns(), b.columns(), &self.options, &mut costs)?,
                watch,
            );
        }
        let scratch = &mut Scratch::default();
        let (a, b) = (self.prepare_one(a, scratch, watch)?, self.prepare_one(b, scratch, watch)?);
        self.sweep((&a, &b), scratch, |wavefront| run(wavefront, watch))
    }

    pub fn align(
        &self,
        pair: (&Prepared<'a>, &Prepared<'a>),
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Alignment> {
        self.sweep(pair, scratch, |wavefront| wavefront.align(watch))
    }
}

impl<'a> Metric<'a> for PairByPair<'a> {
    type Block = Vec<Prepared<'a>>;
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let (length, genes) = (self.usual_length, self.genes as f64);
        let pair_work =
            60.0 * length as f64 + self.options.cells(length, length) * (0.5 + 0.06 * genes);
        let block = if pair_work > 20_000.0 { 1 } else { 16 };
        let object_bytes =
            if self.is_one_gene() { 64 } else { 8 * (self.genes + 3) * (length + LANES) };
        Plan {
            block,
            strip: 1,
            object_work: genes * length as f64,
            object_bytes,
            scratch_bytes: 0,
            pair_work,
            symmetric: self.options.is_symmetric(),
        }
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Self::Block> {
        objects.iter().map(|values| self.prepare_one(values, scratch, watch)).collect()
    }

    fn fill(
        &self,
        a: &Self::Block,
        b: &Self::Block,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        for row in tile.rows.clone() {
            for (column, other) in b.iter().enumerate().skip(tile.first_wanted(row)) {
                let bound = tile.bound(row, column);
                tile.row(row)[column] = self.sweep((&a[row], other), scratch, |wavefront| {
                    wavefront.within(bound).distance(watch)
                })?;
            }
        }
        Ok(())
    }
}

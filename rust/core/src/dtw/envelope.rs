//! Keogh's lower bound. A path visits every column, at a row of the window, so it costs at least
//! each point's distance from the range that the other series has over those rows.

use super::costs::one_gene;
use super::in_lanes::Column;
use super::{Cost, Open, Options};
use crate::simd::*;

/// Under a narrower window, the bound and the packing of what it leaves cost as much as they save.
const NARROWEST_WINDOW: usize = 21;

/// Whether the bound holds under these options, and is likely to repay its work.
pub(super) fn pays(options: &Options, length: usize) -> bool {
    let visits_every_column = matches!(options.steps.pattern().name, "symmetric1" | "symmetric2")
        && [options.open_begin, options.open_end] == [Open::default(); 2];
    let width = options.window(length / 2, length, length).len();
    visits_every_column && (NARROWEST_WINDOW..=length / 2).contains(&width)
}

/// Per column, the least and the greatest value of a series over the rows that may meet it.
#[derive(Default)]
pub(super) struct Envelope {
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Envelope {
    pub fn columns(&self) -> usize {
        self.low.len()
    }

    pub fn draw(&mut self, series: &[f64], columns: usize, options: &Options) {
        for (edge, start) in [(&mut self.low, f64::INFINITY), (&mut self.high, f64::NEG_INFINITY)] {
            edge.clear();
            edge.resize(columns, start);
        }
        dispatch!(_simd => for (row, &value) in series.iter().enumerate() {
            let window = options.window(row, series.len(), columns);
            for (low, high) in self.low[window.clone()].iter_mut().zip(&mut self.high[window]) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        });
    }

    /// For each series of a panel, a total that its path cannot be under.
    pub fn least_totals(&self, panel: &[Column], cost: Cost) -> Column {
        dispatch!(simd => {
            let (mut totals, mut found) = ([splat(simd, 0.0); 2], Column::default());
            for ((column, &low), &high) in panel.iter().zip(&self.low).zip(&self.high) {
                unroll!(half in [0, 1] {
                    let value = column[half].load(simd);
                    totals[half] += one_gene(value - value.max(low).min(high), cost == Cost::Squared);
                });
            }
            unroll!(half in [0, 1] { found[half].store(totals[half] * (1.0 - 1e-10)); });
            found
        })
    }
}

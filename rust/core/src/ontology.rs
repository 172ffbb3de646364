//! Distances between genes from their terms in an ontology, by best-match average.
//!
//! For a chunk of terms at a time, every gene's best match to each is tabulated; a pair of genes
//! then only sums entries of that table. No term x term matrix is ever held.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::Runner;
use crate::error::{Error, Result, choose, ensure, ensure_memory};
use crate::simd::*;

/// Cells in the table of best matches.
const TABLE_CELLS: usize = 3 << 20;

/// The similarity of two terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// The highest information content of a common ancestor, over that of one gene.
    Resnik,
    /// Twice that content, over the sum of the two terms' own.
    Lin,
    /// The share of the terms' semantic values that their common ancestors hold.
    Wang,
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let measures = [("resnik", Self::Resnik), ("lin", Self::Lin), ("wang", Self::Wang)];
        choose("measure", name, measures.into_iter())
    }
}

/// Terms, with the weight that each passes to an ancestor.
type Lineage = Vec<(usize, f64)>;

/// An ontology whose terms are numbered so that parents come before their children.
#[derive(Debug, Clone)]
pub struct Ontology {
    /// Per term: itself and its ancestors, each with Wang's semantic value.
    lineages: Vec<Lineage>,
    /// Per term, -ln of the share of genes at or under it.
    information: Vec<f64>,
    /// That of a term with one gene.
    most_information: f64,
}

impl Ontology {
    /// `parents` gives each term's parents with their edges' weights; `corpus` each gene's terms.
    pub fn new(parents: &[Lineage], corpus: &[Vec<usize>]) -> Result<Self> {
        let mut lineages: Vec<Lineage> = Vec::with_capacity(parents.len());
        for (term, parents) in parents.iter().enumerate() {
            let mut lineage = BTreeMap::from([(term, 1.0_f64)]);
            for &(parent, weight) in parents {
                ensure!(parent < term, "term {term} comes before its parent {parent}");
                for &(ancestor, value) in &lineages[parent] {
                    let best = lineage.entry(ancestor).or_default();
                    *best = best.max(weight * value);
                }
            }
            lineages.push(lineage.into_iter().collect());
        }
        let (mut genes, mut last_gene) =
            (vec![0.0; parents.len()], vec![usize::MAX; parents.len()]);
        for (gene, terms) in corpus.iter().enumerate() {
            for &term in terms {
                ensure!(term < parents.len(), "there is no term {term}");
                for &(ancestor, _) in &lineages[term] {
                    genes[ancestor] +=
                        f64::from(std::mem::replace(&mut last_gene[ancestor], gene) != gene);
                }
            }
        }
        let all = corpus.len() as f64;
        let information = genes.iter().map(|&count: &f64| (all / count.max(1.0)).ln()).collect();
        Ok(Self { lineages, information, most_information: all.ln() })
    }

    /// What a term's similarities are divided by, with the other term's.
    fn size(&self, term: usize, measure: Measure) -> f64 {
        match measure {
            Measure::Resnik => 0.5 * self.most_information,
            Measure::Lin => 0.5 * self.information[term],
            Measure::Wang => self.lineages[term].iter().map(|&(_, value)| value).sum(),
        }
    }

    /// Sets `similarities[t]`, for each of `terms`, to its similarity to eight `targets`.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        (targets, terms): (&[usize], &[usize]),
        measure: Measure,
        [marks, similarities]: &mut [Vec<Slot>; 2],
    ) {
        marks.clear();
        marks.resize(self.lineages.len(), Slot::default());
        similarities.resize(self.lineages.len(), Slot::default());
        let mut sizes = Slot::default();
        for (lane, &target) in targets.iter().enumerate() {
            sizes.0[lane] = self.size(target, measure);
            for &(ancestor, value) in &self.lineages[target] {
                let is_wang = measure == Measure::Wang;
                marks[ancestor].0[lane] = if is_wang { value } else { self.information[ancestor] };
            }
        }
        for &term in terms {
            let mut shared = splat(simd, 0.0);
            for &(ancestor, value) in &self.lineages[term] {
                let mark = marks[ancestor].load(simd);
                shared = match measure {
                    Measure::Wang => shared + mark.simd_gt(0.0).select(mark + value, mark),
                    _ => shared.max(mark),
                };
            }
            // Two terms that hold every gene share no information; 0 / 0 counts as 0.
            let similarity = shared / (sizes.load(simd) + self.size(term, measure));
            similarities[term].store(greater(splat(simd, 0.0), similarity));
        }
    }

    /// Writes one minus the best-match average of every two genes, condensed.
    pub fn gene_distances(
        &self,
        genes: &[Vec<usize>],
        measure: Measure,
        out: &mut [f64],
        runner: &Runner,
    ) -> Result<()> {
        let count = genes.len();
        ensure!(out.len() == count * count.saturating_sub(1) / 2, "out does not fit {count} genes");
        ensure!(genes.iter().all(|terms| !terms.is_empty()), "every gene needs a term");
        let mut terms = genes.concat();
        terms.sort_unstable();
        terms.dedup();
        ensure!(terms.iter().all(|&term| term < self.lineages.len()), "a gene has an unknown term");
        let per_chunk = (TABLE_CELLS / count.max(1)).next_multiple_of(LANES).max(LANES);
        let panel_work = 50.0 * terms.len() as f64 + 20.0 * count as f64;
        let chunks = terms.len().div_ceil(per_chunk);
        ensure_memory(8.0 * (per_chunk.min(terms.len()) * count) as f64, "use fewer genes")?;
        for (number, chunk) in terms.chunks(per_chunk).enumerate() {
            runner.stage(2 * number, 2 * chunks);
            // Term by term, each gene's best match.
            let mut best = vec![0.0; chunk.len() * count];
            let tasks = chunk.chunks(LANES).zip(best.chunks_mut(LANES * count));
            let work = panel_work * tasks.len() as f64;
            runner.for_each(work, tasks, Default::default, |buffers, (targets, rows), watch| {
                dispatch!(simd => {
                    self.compare(simd, (targets, &terms), measure, buffers);
                    for (gene, own) in genes.iter().enumerate() {
                        let mut most = splat(simd, 0.0);
                        for &term in own {
                            most = most.max(buffers[1][term].load(simd));
                        }
                        for (row, value) in rows.chunks_exact_mut(count).zip(most.to_array()) {
                            row[gene] = value;
                        }
                    }
                });
                watch.spend(panel_work)
            })?;
            runner.stage(2 * number + 1, 2 * chunks);
            add_matches(genes, chunk, &best, (number == 0, number + 1 == chunks), out, runner)?;
        }
        Ok(())
    }
}

/// Adds a chunk's best matches to each pair; the last chunk turns the sums into distances.
fn add_matches(
    genes: &[Vec<usize>],
    chunk: &[usize],
    best: &[f64],
    (is_first, is_last): (bool, bool),
    mut out: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let count = genes.len();
    let rows_of = |terms: &[usize]| {
        terms.iter().filter_map(|term| chunk.binary_search(term).ok()).collect::<Vec<_>>()
    };
    // The chunk's annotations as (gene, row of `best`), in order of gene.
    let links: Vec<_> = (0..count)
        .flat_map(|gene| rows_of(&genes[gene]).into_iter().map(move |row| (gene, row)))
        .collect();
    let sizes: Vec<f64> = genes.iter().map(|terms| terms.len() as f64).collect();
    let row_work = (count + links.len() + chunk.len()) as f64;
    let tasks =
        (0..count).map(|gene| (gene, out.split_off_mut(..count - gene - 1).unwrap_or_default()));
    runner.for_each(
        row_work * count as f64,
        tasks,
        Vec::<f64>::new,
        |column, (gene, sums), watch| {
            if is_first {
                sums.fill(0.0);
            }
            let (before, later) = links.split_at(links.partition_point(|link| link.0 <= gene));
            for &(_, row) in before.iter().rev().take_while(|link| link.0 == gene) {
                sums.iter_mut()
                    .zip(&best[row * count + gene + 1..])
                    .for_each(|(sum, value)| *sum += value);
            }
            column.clear();
            column.extend(best[gene..].iter().step_by(count));
            for &(other, row) in later {
                sums[other - gene - 1] += column[row];
            }
            if is_last {
                for (sum, size) in sums.iter_mut().zip(&sizes[gene + 1..]) {
                    *sum = (1.0 - *sum / (sizes[gene] + size)).max(0.0);
                }
            }
            watch.spend(row_work)
        },
    )?;
    Ok(())
}

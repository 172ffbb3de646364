//! The main kernels on one thread, without Python around them.

use criterion::{Criterion, criterion_group, criterion_main};
use genetempo_core::hmm::{self, Chain, Emissions};
use genetempo_core::metrics::METRICS;
use genetempo_core::pairwise::{Job, Objects, Output};
use genetempo_core::{Matrix, Runner, dtw, periodicity, regulation, separation};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const ROWS: usize = 1000;
const POINTS: usize = 18;
const PAIRS: usize = ROWS * (ROWS - 1) / 2;

fn uniform(count: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..count).map(|_| rng.next_u64() as f64 / u64::MAX as f64).collect()
}

fn kernels(criterion: &mut Criterion) {
    let (values, runner) = (uniform(ROWS * POINTS), &Runner::new(1));
    let rows = Matrix::new(&values, ROWS, POINTS).unwrap();
    let mut out = vec![0.0; PAIRS];
    let mut time = |name: &str, run: &mut dyn FnMut()| {
        criterion.bench_function(name, |bencher| bencher.iter(&mut *run));
    };

    for metric in METRICS {
        time(&format!("pdist/{}", metric.names[0]), &mut || {
            let output = Output::Doubles(&mut out);
            let job = Job { a: Objects::Rows(rows), b: None, output, runner };
            metric.run(job, &Default::default()).unwrap();
        });
    }
    let (a, b) = (Matrix::row(&values[..2000]), Matrix::row(&values[2000..4000]));
    time("dtw/path", &mut || drop(dtw::align(a, b, &Default::default(), runner).unwrap()));
    time("regulation", &mut || drop(regulation::test(rows, 100_000, 0, runner).unwrap()));
    let times: Vec<f64> = (0..POINTS).map(|point| point as f64).collect();
    time("periodicity", &mut || {
        periodicity::test(rows, &times, 9.0, 1000, 0, runner).unwrap();
    });

    let (distances, classes) = (uniform(PAIRS), Vec::from_iter((0..ROWS as i64).map(|n| n % 3)));
    let mut scratch = vec![Default::default(); PAIRS];
    time("isa", &mut || {
        separation::isa(&distances, &classes, false, &mut scratch, runner).unwrap();
    });

    let chain = Chain { start: vec![0.25; 4], transitions: vec![0.25; 16], may_end: vec![true; 4] };
    let emissions = Emissions::Given(Matrix::new(&values, values.len() / 4, 4).unwrap());
    let (lengths, posteriors) = (vec![9; values.len() / 36], &mut out[..values.len()]);
    time("forward_backward", &mut || {
        hmm::forward_backward(&chain, emissions, &lengths, posteriors, runner).unwrap();
    });
}

criterion_group!(benches, kernels);
criterion_main!(benches);

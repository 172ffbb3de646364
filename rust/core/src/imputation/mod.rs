//! Estimates of the NaN cells in a genes x times matrix.

mod donors;
mod regression;

pub use donors::{Donors, from_donors};
pub use regression::impute as by_regression;

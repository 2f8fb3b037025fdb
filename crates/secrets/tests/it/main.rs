//! Tests of the public API, mostly as tables of text.

mod ordinary;
mod samples;
mod shapes;

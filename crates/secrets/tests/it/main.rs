//! Tests of the public API, mostly as tables of text.

mod edits;
mod ordinary;
mod properties;
mod samples;
mod shapes;

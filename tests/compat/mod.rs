//! The tools of Axon Works and Jatobá Brain, under their own names and shapes.

mod axon;
mod jatoba;

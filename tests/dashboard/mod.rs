//! What the dashboard serves and accepts. `tests/browser` has its pages in a real browser.

mod comparisons;
mod door;
mod grants;
mod pages;
mod sessions;

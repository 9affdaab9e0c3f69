//! SVG elements and their serialization.

pub(super) mod block;
pub(super) mod document;
pub(super) mod element;
pub(super) mod geometry;
pub(super) mod text;

//! What the map currently shows.

pub use gresmap::document::{MapSelection, MapSettings};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MapViewState {
    /// Overrides the default map, which shows the nodes that the requests are allocated. It lasts
    /// until a request changes.
    pub selection: Option<MapSelection>,
    pub settings: MapSettings,
}

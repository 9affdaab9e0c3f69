//! The generic components that the sections of the page are built from.

mod buttons;
mod deferred;
mod dialog;
mod export;
mod fields;
mod layout;
mod links;
mod listing;
mod markup;
mod svg;
mod tabs;

pub use buttons::{Button, FileButton, ToggleButton};
pub use deferred::defer;
pub use dialog::ModalDialog;
pub use export::{CopyButton, DownloadButton, ShellCommand, TextProvider, provide_text};
pub use fields::{
    InputField, Select, SelectOption, TextArea, format_count_field, list_release_options,
};
pub use layout::{Section, Table, to_headings};
pub use links::SiteLink;
pub use listing::Listing;
pub use markup::{InlineMarkup, MarkupList};
pub use svg::Svg;
pub use tabs::{Tab, Tabs};

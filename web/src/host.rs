//! Where the app runs: as the standalone page, or embedded in another site's page.

use std::str::FromStr;
use std::sync::Arc;

use gresmap::document::{Document, DocumentError};
use gresmap::user_guide::SiteText;
use gresmap::{Source, UnknownReleaseError, link};
use yew::Properties;

use crate::browser::persistence::Persistence;
use crate::state::action::OpenedWorkspace;
use crate::state::input::RequestSlot;
use crate::state::shared::Shared;

/// The properties of the root component.
#[derive(Clone, PartialEq, Properties)]
pub struct Host {
    /// The base URL of the manual and the embed script. It is empty for the offline file.
    pub(crate) site_url: String,
    pub(crate) view: View,
    pub(crate) initial_workspace: OpenedWorkspace,
    /// `None` for an embed, which stores nothing.
    pub(crate) persistence: Option<Shared<Persistence>>,
}

/// Which parts of the page are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Map,
    /// The requests and the map. The configuration is hidden and read-only.
    WhatIf,
    /// One job, for the cluster's users.
    User,
    All,
}

/// Why an embed cannot be shown.
#[derive(Debug, thiserror::Error)]
pub enum EmbeddingError {
    #[error(transparent)]
    InvalidLink(#[from] link::DecodeError),
    #[error(transparent)]
    InvalidDocument(#[from] DocumentError),
    #[error("The view is map, whatif, user or all, and not \"{0}\".")]
    UnknownView(String),
    #[error(transparent)]
    UnknownRelease(#[from] UnknownReleaseError),
}

/// The attributes of a `<gres-map>` element. An empty attribute is `None`.
struct Attributes<'a> {
    view: Option<&'a str>,
    release: Option<&'a str>,
    /// Indexed by [`RequestSlot::index`].
    requests: [Option<&'a str>; 2],
}

impl Host {
    /// The standalone page, with the workspace that the browser has stored.
    pub async fn load_page(site_url: String) -> Self {
        let (persistence, initial_workspace) = Persistence::start().await;
        Self {
            site_url,
            view: View::All,
            initial_workspace,
            persistence: Some(persistence.into()),
        }
    }

    /// Adds the notes and presets of the element's children to those of its data.
    pub fn append_site_text(&mut self, site_text: SiteText) {
        self.initial_workspace.input.site_text.append(site_text);
    }

    pub(crate) fn is_embedded(&self) -> bool {
        self.persistence.is_none()
    }

    /// A `<gres-map>` element. `files` yields the name and the text of each data file. `attributes`
    /// has the values of `view`, `release`, `request-a` and `request-b`, in that order.
    pub fn parse_embed(
        site_url: String,
        files: impl Iterator<Item = (String, String)>,
        attributes: &[String],
    ) -> Result<Self, EmbeddingError> {
        let mut initial_workspace = OpenedWorkspace::from(parse_data_files(files)?);
        let input = &mut initial_workspace.input;
        let attributes = Attributes::new(attributes);
        let view = match attributes.view {
            Some(name) => name.parse()?,
            None => View::WhatIf,
        };
        if let Some(name) = attributes.release {
            input.settings.release = Some(name.parse()?);
        }
        for slot in RequestSlot::ALL {
            let request = &mut input.requests[slot.index()];
            if let Some(text) = attributes.requests[slot.index()] {
                *request = text.to_owned();
            } else if matches!(view, View::Map | View::User) {
                // These views show only the requests that an attribute sets.
                request.clear();
            }
        }
        Ok(Self {
            site_url,
            view,
            initial_workspace,
            persistence: None,
        })
    }
}

/// Returns the last link or document among `files`, with the other files added as sources.
fn parse_data_files(
    files: impl Iterator<Item = (String, String)>,
) -> Result<Document, EmbeddingError> {
    let mut document = Document::default();
    let mut sources = Vec::new();
    for (name, text) in files {
        let trimmed = text.trim();
        if trimmed.starts_with(link::PREFIX) {
            document = link::decode(trimmed)?;
        } else if trimmed.starts_with('{') {
            document = Document::from_json(trimmed)?;
        } else {
            let name = if name.is_empty() { None } else { Some(name) };
            sources.push(Arc::new(Source { name, text }));
        }
    }
    document.sources.extend(sources);
    Ok(document)
}

impl<'a> Attributes<'a> {
    fn new(values: &'a [String]) -> Self {
        let get_value = |index: usize| {
            let value = values.get(index).map(String::as_str);
            value.filter(|value| !value.is_empty())
        };
        Self {
            view: get_value(0),
            release: get_value(1),
            requests: [get_value(2), get_value(3)],
        }
    }
}

impl FromStr for View {
    type Err = EmbeddingError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "map" => Ok(Self::Map),
            "whatif" => Ok(Self::WhatIf),
            "user" => Ok(Self::User),
            "all" => Ok(Self::All),
            _ => Err(EmbeddingError::UnknownView(name.to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1_JSON: &str = include_str!("../../crates/gresmap/tests/inputs/version-1.json");
    const VERSION_1_LINK: &str = include_str!("../../crates/gresmap/tests/inputs/version-1.link");

    fn parse_embedding(text: &str, attributes: &[&str]) -> Result<Document, EmbeddingError> {
        let files = [("cluster.json".to_owned(), text.to_owned())];
        let attributes: Vec<String> = attributes.iter().map(ToString::to_string).collect();
        let host = Host::parse_embed(String::new(), files.into_iter(), &attributes)?;
        Ok(host.initial_workspace.input.to_document())
    }

    #[test]
    fn version_1_data_opens_completely() {
        let expected = Document::from_json(VERSION_1_JSON).unwrap();
        for text in [VERSION_1_JSON, VERSION_1_LINK] {
            assert_eq!(parse_embedding(text, &[]).unwrap(), expected);
        }
    }

    #[test]
    fn the_map_view_has_only_the_requests_of_its_attributes() {
        let embedding = parse_embedding(VERSION_1_JSON, &["map", "", "", "--gpus=3"]).unwrap();
        assert_eq!(embedding.requests, ["", "--gpus=3"]);
    }

    #[test]
    fn an_unknown_view_is_rejected() {
        let error = parse_embedding(VERSION_1_JSON, &["sideways"]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "The view is map, whatif, user or all, and not \"sideways\"."
        );
    }
}

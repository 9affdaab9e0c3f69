//! Keeps a [`Session`] for each list of files, from one edit to the next.
//!
//! Loading a directory parses several lists: one for each level of includes and for each cluster.
//! A session caches sources by their index, so a shared one would parse most of them repeatedly.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use gresmap::{Analysis, Input, Session, Settings, Source};

type SourceNames = Vec<Option<String>>;

#[derive(Default)]
pub struct SessionCache {
    entries: HashMap<SourceNames, Entry>,
}

#[derive(Default)]
struct Entry {
    session: Session,
    /// The session's last result.
    input: Option<Input>,
    analysis: Option<(Rc<Analysis>, Settings)>,
    is_used: bool,
}

impl SessionCache {
    pub fn parse(&mut self, sources: &[Arc<Source>]) -> Input {
        let entry = self.get_entry(sources);
        let cached = entry.input.take().filter(|input| input.sources == sources);
        let input = cached.unwrap_or_else(|| entry.session.parse(sources));
        entry.input.insert(input).clone()
    }

    /// Returns the previous analysis if `sources` and `settings` are unchanged.
    pub fn analyze(&mut self, sources: &[Arc<Source>], settings: &Settings) -> Rc<Analysis> {
        let entry = self.get_entry(sources);
        if let Some((analysis, previous_settings)) = &entry.analysis
            && analysis.input.sources == sources
            && previous_settings == settings
        {
            return Rc::clone(analysis);
        }
        let analysis = Rc::new(entry.session.update(sources, settings));
        entry.analysis = Some((Rc::clone(&analysis), settings.clone()));
        analysis
    }

    /// Removes the entries that were not used since the previous call.
    pub fn remove_unused(&mut self) {
        self.entries
            .retain(|_, entry| std::mem::take(&mut entry.is_used));
    }

    fn get_entry(&mut self, sources: &[Arc<Source>]) -> &mut Entry {
        let names = sources.iter().map(|source| source.name.clone()).collect();
        let entry = self.entries.entry(names).or_default();
        entry.is_used = true;
        entry
    }
}

//! Finds the function pointers and the data that code can reach, from the linker's relocations.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Result, ensure};
use wasm_encoder::{Module, RawSection};
use wasmparser::{
    KnownCustom, Linking, LinkingSectionReader, Parser, Payload, RelocSectionReader,
    RelocationType, SymbolFlags, SymbolInfo,
};

use crate::call_graph::CallGraph;
use crate::data_segments::{DataSegment, list_data_segments};

/// What a module uses until it calls one of its entry functions. wasm-bindgen and wasm-opt change
/// neither table slots nor memory addresses.
pub struct InitialUsage {
    pub table_slots: BTreeSet<u32>,
    /// The addresses of the bytes that are read only after such a call.
    pub deferred_addresses: BTreeSet<u32>,
}

#[derive(Clone, Debug)]
enum Symbol<'a> {
    Function {
        index: u32,
        name: &'a str,
    },
    Data {
        file_range: Range<u64>,
        addresses: Range<u32>,
        is_exported: bool,
    },
    Other,
}

/// The output of the linker under `--emit-relocs`.
pub struct LinkedModule<'a> {
    graph: CallGraph,
    symbols: Vec<Symbol<'a>>,
    /// The index of the symbol whose address is stored at each offset of the file.
    stored_addresses: BTreeMap<u64, u32>,
}

impl<'a> LinkedModule<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self {
            graph: CallGraph::parse(bytes)?,
            symbols: Vec::new(),
            stored_addresses: BTreeMap::new(),
        };
        let segments = list_data_segments(bytes)?;
        let mut section_offsets = Vec::new();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            section_offsets.extend(payload.as_section().map(|(_, range)| range.start));
            let Payload::CustomSection(section) = payload else {
                continue;
            };
            match section.as_known() {
                KnownCustom::Linking(reader) => module.read_symbols(&reader, &segments)?,
                KnownCustom::Reloc(reader) => {
                    let section_offset = section_offsets[reader.section_index() as usize];
                    module.read_relocations(&reader, section_offset)?;
                }
                _ => {}
            }
        }
        ensure!(
            !module.stored_addresses.is_empty(),
            "the module was linked without `--emit-relocs`"
        );
        Ok(module)
    }

    /// The entry functions are those whose names contain `entry_name`.
    pub fn find_initial_usage(&self, entry_name: &str) -> InitialUsage {
        let mut entries = BTreeSet::new();
        let mut pending_symbols = Vec::new();
        for (symbol_index, symbol) in (0..).zip(&self.symbols) {
            match symbol {
                Symbol::Function { index, name } if name.contains(entry_name) => {
                    entries.insert(*index);
                }
                Symbol::Data { is_exported, .. } if *is_exported => {
                    pending_symbols.push(symbol_index);
                }
                _ => {}
            }
        }
        let mut pending_functions = self.graph.roots.clone();
        let mut reached_functions = BTreeSet::new();
        let mut reached_symbols = BTreeSet::new();
        loop {
            if let Some(function) = pending_functions.pop() {
                if reached_functions.insert(function) {
                    let body = &self.graph.functions[function as usize];
                    let callees = body.callees.iter();
                    pending_functions.extend(callees.filter(|callee| !entries.contains(callee)));
                    pending_symbols.extend(self.iter_stored_addresses(&body.file_range));
                }
            } else if let Some(symbol_index) = pending_symbols.pop() {
                if reached_symbols.insert(symbol_index) {
                    match &self.symbols[symbol_index as usize] {
                        Symbol::Function { index, .. } => pending_functions.push(*index),
                        Symbol::Data { file_range, .. } => {
                            pending_symbols.extend(self.iter_stored_addresses(file_range));
                        }
                        Symbol::Other => {}
                    }
                }
            } else {
                return self.collect_usage(&reached_symbols);
            }
        }
    }

    fn iter_stored_addresses(&self, file_range: &Range<u64>) -> impl Iterator<Item = u32> {
        let relocations = self.stored_addresses.range(file_range.clone());
        relocations.map(|(_, &symbol_index)| symbol_index)
    }

    fn collect_usage(&self, reached_symbols: &BTreeSet<u32>) -> InitialUsage {
        let mut pointed_functions = BTreeSet::new();
        let mut used_addresses = BTreeSet::new();
        let mut other_addresses = BTreeSet::new();
        for (symbol_index, symbol) in (0..).zip(&self.symbols) {
            match (symbol, reached_symbols.contains(&symbol_index)) {
                (Symbol::Function { index, .. }, true) => pointed_functions.extend([*index]),
                (Symbol::Data { addresses, .. }, true) => used_addresses.extend(addresses.clone()),
                (Symbol::Data { addresses, .. }, _) => other_addresses.extend(addresses.clone()),
                _ => {}
            }
        }
        let table = self.graph.table.iter();
        InitialUsage {
            table_slots: table
                .filter(|(_, function)| pointed_functions.contains(function))
                .map(|(&slot, _)| slot)
                .collect(),
            // Symbols overlap where the linker has merged strings.
            deferred_addresses: &other_addresses - &used_addresses,
        }
    }

    fn read_symbols(
        &mut self,
        reader: &LinkingSectionReader<'a>,
        segments: &[DataSegment],
    ) -> Result<()> {
        for subsection in reader.subsections() {
            if let Linking::SymbolTable(symbols) = subsection? {
                for symbol in symbols {
                    self.symbols.push(convert_symbol(symbol?, segments));
                }
            }
        }
        Ok(())
    }

    fn read_relocations(&mut self, reader: &RelocSectionReader, section_offset: u64) -> Result<()> {
        use RelocationType::{
            MemoryAddrI32, MemoryAddrLeb, MemoryAddrSleb, TableIndexI32, TableIndexSleb,
        };
        for entry in reader.entries() {
            let entry = entry?;
            if let MemoryAddrI32 | MemoryAddrLeb | MemoryAddrSleb | TableIndexI32 | TableIndexSleb =
                entry.ty
            {
                let offset = section_offset + u64::from(entry.offset);
                self.stored_addresses.insert(offset, entry.index);
            }
        }
        Ok(())
    }
}

/// Returns `bytes` without the sections that `--emit-relocs` adds, which wasm-bindgen only copies.
pub fn remove_relocations(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        if let Payload::CustomSection(section) = &payload
            && let KnownCustom::Linking(_) | KnownCustom::Reloc(_) = section.as_known()
        {
            continue;
        }
        if let Some((id, range)) = payload.as_section() {
            let data = &bytes[range.start as usize..range.end as usize];
            module.section(&RawSection { id, data });
        }
    }
    Ok(module.finish())
}

fn convert_symbol<'a>(symbol: SymbolInfo<'a>, segments: &[DataSegment]) -> Symbol<'a> {
    match symbol {
        SymbolInfo::Func { index, name, .. } => Symbol::Function {
            index,
            name: name.unwrap_or_default(),
        },
        // Zero-initialised data has no segment.
        SymbolInfo::Data {
            flags,
            symbol: Some(data),
            ..
        } if let Some(segment) = segments.get(data.index as usize) => {
            let file_offset = segment.file_offset + u64::from(data.offset);
            let address = segment.address + data.offset;
            Symbol::Data {
                file_range: file_offset..file_offset + u64::from(data.size),
                addresses: address..address + data.size,
                is_exported: flags.contains(SymbolFlags::EXPORTED),
            }
        }
        _ => Symbol::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_that_are_reached_without_the_entry_are_used() {
        let bytes = wat::parse_str(
            r#"(module
                (table 3 funcref)
                (elem (i32.const 1) $early_method $late_method)
                (func (export "main") (call $entry))
                (func $entry nop)
                (func $early_method)
                (func $late_method))"#,
        );
        let graph = CallGraph::parse(&bytes.unwrap()).unwrap();
        let function = |index, name| Symbol::Function { index, name };
        let data = |addresses: Range<u32>| Symbol::Data {
            file_range: addresses.start.into()..addresses.end.into(),
            addresses,
            is_exported: false,
        };
        // `main` and the entry each point to a vtable. The two vtables overlap.
        let module = LinkedModule {
            symbols: vec![
                function(1, "entry"),
                function(2, "early_method"),
                function(3, "late_method"),
                data(1000..1008),
                data(1004..1012),
            ],
            stored_addresses: BTreeMap::from([
                (graph.functions[0].file_range.start, 3),
                (graph.functions[1].file_range.start, 4),
                (1000, 1),
                (1008, 2),
            ]),
            graph,
        };
        let usage = module.find_initial_usage("entry");
        assert_eq!(usage.table_slots, BTreeSet::from([1]));
        assert_eq!(usage.deferred_addresses, (1008..1012).collect());
    }
}

//! The direct calls between the functions of a wasm module.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use wasmparser::{
    Element, ElementItems, ElementKind, ExternalKind, Operator, OperatorsReader, Parser, Payload,
    TypeRef,
};

use crate::data_segments::read_offset;

#[derive(Debug, Default)]
pub struct Function {
    pub callees: Vec<u32>,
    /// The offsets of the body. An imported function has none.
    pub file_range: Range<u64>,
}

/// Functions are named by their indexes, of which the imported ones have the lowest.
#[derive(Debug, Default)]
pub struct CallGraph {
    pub import_count: u32,
    pub functions: Vec<Function>,
    /// The functions that are exported, started or referenced.
    pub roots: Vec<u32>,
    /// The function in each slot of the table of function pointers.
    pub table: BTreeMap<u32, u32>,
}

impl CallGraph {
    pub fn parse(module: &[u8]) -> Result<Self> {
        let mut graph = Self::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        if matches!(import?.ty, TypeRef::Func(_)) {
                            graph.import_count += 1;
                            graph.functions.push(Function::default());
                        }
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        if export.kind == ExternalKind::Func {
                            graph.roots.push(export.index);
                        }
                    }
                }
                Payload::StartSection { func, .. } => graph.roots.push(func),
                Payload::ElementSection(elements) => {
                    for element in elements {
                        graph.add_table_items(element?)?;
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    let callees = graph.read_code(body.get_operators_reader()?)?;
                    graph.functions.push(Function {
                        callees,
                        file_range: body.range(),
                    });
                }
                _ => {}
            }
        }
        Ok(graph)
    }

    /// Lists the defined functions that can run only during a direct call of one of `entries`, or
    /// through a slot of the table that is not among `used_slots`.
    pub fn list_dominated_functions(
        &self,
        entries: &BTreeSet<u32>,
        used_slots: &BTreeSet<u32>,
    ) -> Vec<u32> {
        let mut is_reached = vec![false; self.functions.len()];
        let mut pending = self.roots.clone();
        pending.extend(used_slots.iter().filter_map(|slot| self.table.get(slot)));
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut is_reached[function as usize], true) {
                let callees = self.functions[function as usize].callees.iter();
                pending.extend(callees.filter(|callee| !entries.contains(callee)));
            }
        }
        (self.import_count..self.functions.len() as u32)
            .filter(|&function| !is_reached[function as usize])
            .collect()
    }

    fn add_table_items(&mut self, element: Element) -> Result<()> {
        match element.items {
            ElementItems::Functions(functions)
                if let ElementKind::Active { offset_expr, .. } = &element.kind =>
            {
                for (slot, function) in (read_offset(offset_expr)?..).zip(functions) {
                    self.table.insert(slot, function?);
                }
            }
            ElementItems::Functions(functions) => {
                for function in functions {
                    self.roots.push(function?);
                }
            }
            ElementItems::Expressions(_, expressions) => {
                for expression in expressions {
                    self.read_code(expression?.get_operators_reader())?;
                }
            }
        }
        Ok(())
    }

    /// Returns the functions that `code` calls, and adds those that it references to the roots.
    fn read_code(&mut self, code: OperatorsReader) -> Result<Vec<u32>> {
        let mut callees = Vec::new();
        for operator in code {
            match operator? {
                Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                    callees.push(function_index);
                }
                Operator::RefFunc { function_index } => self.roots.push(function_index),
                _ => {}
            }
        }
        Ok(callees)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_with_another_caller_or_in_a_used_slot_is_not_dominated() {
        let module = wat::parse_str(
            r#"(module
                (import "host" "log" (func $log))
                (table funcref (elem $indirect $unused))
                (func (export "main") (call $entry) (call $shared))
                (func $entry (call $private) (call $shared) (call $indirect) (call $log))
                (func $private)
                (func $shared)
                (func $indirect (call $callee_of_indirect))
                (func $callee_of_indirect)
                (func $unused))"#,
        );
        let graph = CallGraph::parse(&module.unwrap()).unwrap();
        let functions = graph.list_dominated_functions(&BTreeSet::from([2]), &BTreeSet::from([0]));
        assert_eq!(functions, [2, 3, 7]);
    }
}

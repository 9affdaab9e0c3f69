//! Reads the data segments of a wasm module, and moves bytes to those of another.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use wasm_encoder::{DataSection, Section};
use wasmparser::{ConstExpr, DataKind, Operator, Parser, Payload};

/// The header of a shorter segment would cost more than its move saves.
const MIN_MOVED_BYTES: usize = 16;

pub struct DataSegment {
    pub address: u32,
    pub file_offset: u64,
    pub length: u32,
}

pub fn list_data_segments(module: &[u8]) -> Result<Vec<DataSegment>> {
    let mut segments = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::DataSection(section) = payload? else {
            continue;
        };
        for segment in section {
            let segment = segment?;
            let DataKind::Active { offset_expr, .. } = segment.kind else {
                bail!("a data segment is passive");
            };
            segments.push(DataSegment {
                address: read_offset(&offset_expr)?,
                file_offset: segment.range.end - segment.data.len() as u64,
                length: segment.data.len() as u32,
            });
        }
    }
    Ok(segments)
}

/// Reads the offset of a segment in a memory or a table.
pub fn read_offset(expression: &ConstExpr) -> Result<u32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value.cast_unsigned()),
        operator => bail!("the offset of a segment is {operator:?}, and not a constant"),
    }
}

/// Zeroes the bytes that `source` has for `addresses`, and makes `target` initialise them.
/// `target` must import the memory of `source`, and have no data section.
pub fn move_data(addresses: &BTreeSet<u32>, source: &mut [u8], target: &mut Vec<u8>) -> Result<()> {
    let mut section = DataSection::new();
    for segment in list_data_segments(source)? {
        let segment_range = segment.address..segment.address + segment.length;
        let moved_addresses: Vec<u32> = addresses.range(segment_range).copied().collect();
        let runs = moved_addresses.chunk_by(|&address, &next| address + 1 == next);
        for run in runs.filter(|run| run.len() >= MIN_MOVED_BYTES) {
            let file_offset = segment.file_offset as usize + (run[0] - segment.address) as usize;
            let bytes = &mut source[file_offset..file_offset + run.len()];
            let offset = wasm_encoder::ConstExpr::i32_const(run[0].cast_signed());
            section.active(0, &offset, bytes.iter().copied());
            bytes.fill(0);
        }
    }
    section.append_to(target);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_of_addresses_moves_and_a_short_one_stays() {
        let build_source = |text: &str| {
            let source = format!(r#"(module (memory 1) (data (i32.const 100) "{text}"))"#);
            wat::parse_str(source).unwrap()
        };
        let build_target = |data: &str| {
            wat::parse_str(format!(r#"(module (import "" "" (memory 1)) {data})"#)).unwrap()
        };
        let (mut source, mut target) = (build_source("ab0123456789abcdefyz"), build_target(""));
        let addresses = (102..118).chain([100]).collect();
        move_data(&addresses, &mut source, &mut target).unwrap();
        assert_eq!(source, build_source(&format!("ab{}yz", r"\00".repeat(16))));
        let expected_data = r#"(data (i32.const 102) "0123456789abcdef")"#;
        assert_eq!(target, build_target(expected_data));
    }
}

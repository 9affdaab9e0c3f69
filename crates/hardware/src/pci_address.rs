//! PCI addresses, which tools print with varying numbers of digits.

use itertools::Itertools;

const MIN_DOMAIN_DIGITS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PciAddress {
    domain: u32,
    bus: u32,
    device: u32,
    function: u32,
}

impl PciAddress {
    /// Parses hexadecimal `domain:bus:device.function`.
    pub fn parse(text: &str) -> Option<Self> {
        if text.matches(':').count() != 2 {
            return None;
        }
        let (domain, bus, device, function) = text.split([':', '.']).collect_tuple()?;
        // A time such as `10:15:30.125` has the same separators.
        if domain.len() < MIN_DOMAIN_DIGITS || function.len() != 1 {
            return None;
        }
        Some(Self {
            domain: parse_hex(domain)?,
            bus: parse_hex(bus)?,
            device: parse_hex(device)?,
            function: parse_hex(function)?,
        })
    }

    pub fn without_function(self) -> Self {
        Self {
            function: 0,
            ..self
        }
    }
}

pub fn is_pci_address(text: &str) -> bool {
    PciAddress::parse(text).is_some()
}

fn parse_hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok()
}

const UNITS: &[(char, u64)] = &[('h', 3600), ('m', 60), ('s', 1)];

/// Reads a time such as `90s`.
pub fn parse_seconds(text: &str) -> Option<u64> {
    UNITS.iter().find_map(|&(unit, seconds)| {
        text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_one_part() {
        assert_eq!(super::parse_seconds("2m"), Some(120));
    }
}

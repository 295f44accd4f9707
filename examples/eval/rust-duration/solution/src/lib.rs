const UNITS: &[(char, u64)] = &[('d', 86400), ('h', 3600), ('m', 60), ('s', 1)];

/// Reads a time such as `90s`.
pub fn parse_seconds(text: &str) -> Option<u64> {
    let (mut rest, mut sum) = (text, 0u64);
    for &(unit, seconds) in UNITS {
        if let Some((number, tail)) = rest.split_once(unit) {
            sum = sum.checked_add(number.parse::<u64>().ok()?.checked_mul(seconds)?)?;
            rest = tail;
        }
    }
    (rest.is_empty() && !text.is_empty()).then_some(sum)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_one_part() {
        assert_eq!(super::parse_seconds("2m"), Some(120));
    }
}

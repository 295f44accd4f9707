use spans::parse_seconds;

#[test]
fn adds_the_parts() {
    assert_eq!(parse_seconds("1h30m"), Some(5400));
    assert_eq!(parse_seconds("2d5s"), Some(172_805));
    assert_eq!(parse_seconds("0s"), Some(0));
}

#[test]
fn refuses_the_rest() {
    let too_large = ["1m18446744073709551615s", "18446744073709551615d"];
    for text in ["", "5", "1h5", "h", "5s1m", "1m1m", "3x"].into_iter().chain(too_large) {
        assert_eq!(parse_seconds(text), None, "{text}");
    }
}

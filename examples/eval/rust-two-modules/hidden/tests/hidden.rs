use rooms::slot::Slot;

#[test]
fn overlap_is_a_shared_minute() {
    let slots: Vec<_> =
        (0..5).flat_map(|start| (start + 1..6).map(move |end| Slot { start, end })).collect();
    for &a in &slots {
        for &b in &slots {
            let is_shared = (a.start..a.end).any(|minute| (b.start..b.end).contains(&minute));
            assert_eq!(a.overlaps(b), is_shared);
        }
    }
}

use jobs::{Job, Queue};

#[test]
fn neighbours_give_up_together_and_in_order() {
    let jobs = [("a", 1), ("b", 1), ("c", 3), ("d", 0), ("e", 2)];
    let waiting = jobs.map(|(name, tries_left)| Job { name: name.into(), tries_left }).into();
    let mut queue = Queue { waiting, given_up: vec!["old".into()] };
    queue.fail_all();
    assert_eq!(queue.given_up, ["old", "a", "b", "d"]);
    let left: Vec<_> = queue.waiting.iter().map(|it| (it.name.as_str(), it.tries_left)).collect();
    assert_eq!(left, [("c", 2), ("e", 1)]);
}

use crate::slot::Slot;

#[derive(Default)]
pub struct Calendar {
    booked: Vec<Slot>,
}

impl Calendar {
    /// Tells whether the room was free.
    pub fn book(&mut self, slot: Slot) -> bool {
        let is_free = !self.booked.iter().any(|it| it.overlaps(slot));
        if is_free {
            self.booked.push(slot);
        }
        is_free
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meeting_may_end_as_the_next_starts() {
        let mut calendar = Calendar::default();
        assert!(calendar.book(Slot { start: 600, end: 660 }));
        assert!(calendar.book(Slot { start: 540, end: 600 }));
    }
}

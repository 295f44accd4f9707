/// Minutes of a day, from `start` up to but not including `end`.
#[derive(Clone, Copy)]
pub struct Slot {
    pub start: u32,
    pub end: u32,
}

impl Slot {
    /// Whether some minute lies in both.
    pub fn overlaps(self, other: Slot) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    pub fn contains(self, minute: u32) -> bool {
        self.start <= minute && minute < self.end
    }
}

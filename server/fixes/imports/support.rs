//! Ranks the definitions that an import could name, by how the project uses them.

use crate::fixes::candidate::cost;

/// What the project's code says for one definition of a name.
#[derive(Default)]
pub struct Support {
    /// How many other files import it.
    pub importers: usize,
    /// How many import any definition of that name.
    pub all_importers: usize,
    /// The file imports something else from the same module.
    pub is_neighbour: bool,
    pub is_projects_own: bool,
}

impl Support {
    pub fn cost(&self) -> u32 {
        let is_usual = self.importers * 3 >= self.all_importers * 2 && self.importers > 0;
        let reasons = [
            (self.importers > 0, 6),
            (is_usual, 2),
            (self.is_neighbour, 4),
            (self.is_projects_own, 3),
        ];
        cost::IMPORT - reasons.iter().filter(|it| it.0).map(|it| it.1).sum::<u32>()
    }
}

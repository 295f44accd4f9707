pub struct Job {
    pub name: String,
    pub tries_left: u32,
}

#[derive(Default)]
pub struct Queue {
    pub waiting: Vec<Job>,
    pub given_up: Vec<String>,
}

impl Queue {
    /// Takes one try from every job. Those with none left move to `given_up`, in their order.
    pub fn fail_all(&mut self) {
        for mut job in std::mem::take(&mut self.waiting) {
            job.tries_left = job.tries_left.saturating_sub(1);
            if job.tries_left == 0 {
                self.given_up.push(job.name);
            } else {
                self.waiting.push(job);
            }
        }
    }
}

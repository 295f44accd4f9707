//! Decides whether a failed request is sent again, and after how long.

use std::time::Duration;

use anyhow::Result;

use super::error::RequestError;
use super::error_response::Kind;
use super::http::Http;
use crate::run::{Event, Reporter};

const FIRST_WAIT_SECONDS: f64 = 0.5;
const LONGEST_BACKOFF_SECONDS: f64 = 8.0;
/// A server that asks for more is told to the user instead.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// For a server that never answered, which is more likely absent than restarting.
const RETRIES_WHEN_ABSENT: u32 = 1;
const RETRIES_WHEN_STALLED: u32 = 2;

/// Runs `attempt` until it succeeds. Its argument is how long the server may stay silent.
pub fn with_retries<T, F: Future<Output = Result<T, RequestError>>>(
    reporter: &Reporter,
    http: &Http,
    attempt: impl Fn(Duration) -> F,
) -> Result<T> {
    let settings = &http.endpoint.settings;
    let (mut attempts, mut stalls) = (0, 0);
    loop {
        let idle_timeout = Duration::from_secs(u64::from(settings.stall_timeout.get()) << stalls);
        let error = match reporter.wait(attempt(idle_timeout))? {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        attempts += 1;
        tracing::info!(attempts, cause = error.cause(&http.endpoint), "request failed");
        let wait = match &error {
            RequestError::Fatal(_) => None,
            RequestError::Unreachable(_)
                if !http.has_answered() && attempts > RETRIES_WHEN_ABSENT =>
            {
                None
            }
            RequestError::Unreachable(_) | RequestError::Broken(_) => Some(backoff(attempts)),
            RequestError::Stalled(_) => {
                stalls += 1;
                (stalls <= RETRIES_WHEN_STALLED).then(|| backoff(attempts))
            }
            RequestError::Server(response) if response.kind() == Kind::Balance => None,
            RequestError::Server(response) => response
                .should_retry
                .unwrap_or(response.kind() == Kind::Transient)
                .then(|| response.wait().unwrap_or_else(|| backoff(attempts))),
        };
        let Some(wait) = wait.filter(|wait| *wait <= LONGEST_WAIT && attempts <= settings.retries)
        else {
            return Err(error.into_error(&http.endpoint, attempts));
        };
        reporter.emit(Event::Retrying {
            attempt: attempts + 1,
            wait_seconds: wait.as_secs_f64(),
            cause: error.cause(&http.endpoint),
        });
        reporter.wait(async { tokio::time::sleep(wait).await })?;
    }
}

fn backoff(attempts: u32) -> Duration {
    let seconds = FIRST_WAIT_SECONDS * f64::from(attempts - 1).exp2();
    Duration::from_secs_f64(seconds.min(LONGEST_BACKOFF_SECONDS) * (1.0 - fastrand::f64() / 4.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::http::retry_after;

    #[test]
    fn retry_after_is_read_in_each_of_its_forms() {
        let check = |headers: &[(&'static str, &str)]| {
            let pairs = headers.iter().map(|it| (it.0.parse().unwrap(), it.1.parse().unwrap()));
            retry_after(&pairs.collect())
        };
        assert_eq!(check(&[("retry-after", "2")]), Some(Duration::from_secs(2)));
        assert_eq!(
            check(&[("retry-after", "2"), ("retry-after-ms", "250")]),
            Some(Duration::from_millis(250))
        );
        assert!(check(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]) > Some(LONGEST_WAIT));
        for useless in ["Thu, 01 Jan 2015 00:00:00 GMT", "-1", "NaN", "inf", "soon"] {
            assert_eq!(check(&[("retry-after", useless)]), None);
        }
    }

    #[test]
    fn the_backoff_doubles_up_to_its_ceiling() {
        for (attempts, most) in [(1, 0.5), (2, 1.0), (5, 8.0), (u32::MAX, 8.0)] {
            assert!((most * 0.75..=most).contains(&backoff(attempts).as_secs_f64()));
        }
    }
}

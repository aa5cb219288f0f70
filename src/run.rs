//! Batches, threads, cancellation and progress, for every long computation in the crate.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result, require};
use crate::limits;

const POLL_EVERY: Duration = Duration::from_millis(50);

/// How a computation is carried out. It never affects the result.
pub struct Run<'a> {
    threads: Option<usize>,
    poller: Poller<'a>,
    done: AtomicU64,
}

struct Poller<'a> {
    keep_going: Option<Box<dyn FnMut(u64) -> bool + 'a>>,
    last: Instant,
}

impl std::fmt::Debug for Run<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").field("threads", &self.threads).finish_non_exhaustive()
    }
}

impl Default for Run<'_> {
    /// On every core that the process may use, and to the end.
    fn default() -> Self {
        let poller = Poller { keep_going: None, last: Instant::now() };
        Self { threads: None, poller, done: AtomicU64::new(0) }
    }
}

impl<'a> Run<'a> {
    /// Uses at most this many threads, the caller's included.
    pub fn threads(self, threads: usize) -> Result<Self> {
        limits::THREADS.check("threads", threads as u64)?;
        Ok(Self { threads: Some(threads), ..self })
    }

    /// Calls `keep_going` with the trials done so far, every 50 ms and on the caller's thread.
    /// If it returns false, the computation ends with [`Error::Interrupted`].
    pub fn poll(mut self, keep_going: impl FnMut(u64) -> bool + 'a) -> Self {
        self.poller.keep_going = Some(Box::new(keep_going));
        self
    }

    /// A watch for work that stays on the caller's thread.
    pub(crate) fn watch(&mut self) -> Watch<'_, 'a> {
        Watch { stopped: None, done: &self.done, poller: Some(&mut self.poller) }
    }

    /// Cuts `trials` at multiples of `size` and has `work` add each batch to a per-thread state.
    ///
    /// Which thread takes which batch is left to chance, so the states must combine in a way that
    /// ignores order. Threads live for one call only: a pool would hang in a forked child.
    pub(crate) fn batches<S: Send>(
        &mut self,
        trials: Range<u64>,
        size: u64,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, Batch, &mut Watch) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        require!(
            trials.start.is_multiple_of(size),
            "trials must start at a multiple of {size}, got {}",
            trials.start
        );
        let (first, end) = (trials.start / size, trials.end.div_ceil(size));
        let (next, stopped) = (AtomicU64::new(first), AtomicBool::new(false));
        let drain = |watch: &mut Watch| {
            let mut state = new_state();
            loop {
                let index = next.fetch_add(1, Relaxed);
                if index >= end {
                    return Ok(state);
                }
                let start = index * size;
                let batch = Batch { index, len: size.min(trials.end - start) as usize };
                (watch.check().and_then(|()| work(&mut state, batch, watch)))
                    .inspect_err(|_| stopped.store(true, Relaxed))?;
                watch.done.fetch_add(batch.len as u64, Relaxed);
            }
        };

        let threads = self.threads_for(end.saturating_sub(first));
        let (stopped, done, drain) = (Some(&stopped), &self.done, &drain);
        let mut watch = Watch { stopped, done, poller: Some(&mut self.poller) };
        if threads == 1 {
            return Ok(vec![drain(&mut watch)?]);
        }
        let mut results = thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for sender in vec![sender; threads - 1] {
                let helper = move || sender.send(drain(&mut Watch { stopped, done, poller: None }));
                // If the system refuses a thread, the others take its batches.
                let _ = thread::Builder::new().spawn_scoped(scope, helper);
            }
            let mut results = vec![drain(&mut watch)];
            loop {
                match receiver.recv_timeout(POLL_EVERY) {
                    Ok(result) => results.push(result),
                    Err(RecvTimeoutError::Timeout) => results.extend(watch.check().err().map(Err)),
                    Err(RecvTimeoutError::Disconnected) => return results,
                }
            }
        });
        // One thread's error interrupts the others; report the cause.
        results.sort_by_key(|result| matches!(result, Err(Error::Interrupted)));
        results.into_iter().collect()
    }

    fn threads_for(&mut self, batches: u64) -> usize {
        if batches <= 1 {
            return 1; // counting the cores costs more than a small batch
        }
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        batches.min(*self.threads.get_or_insert_with(cores) as u64) as usize
    }
}

/// Consecutive trials that share a seed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Batch {
    pub index: u64,
    pub len: usize,
}

/// One thread's means of learning that it should stop.
pub(crate) struct Watch<'r, 'a> {
    stopped: Option<&'r AtomicBool>,
    done: &'r AtomicU64,
    poller: Option<&'r mut Poller<'a>>,
}

impl Watch<'_, '_> {
    /// Long loops call this at least every few milliseconds. It costs a reading of the clock.
    pub fn check(&mut self) -> Result<()> {
        if self.stopped.is_some_and(|stopped| stopped.load(Relaxed)) {
            return Err(Error::Interrupted);
        }
        if let Some(Poller { keep_going: Some(keep_going), last }) = &mut self.poller
            && last.elapsed() >= POLL_EVERY
        {
            if !keep_going(self.done.load(Relaxed)) {
                self.stopped.inspect(|stopped| stopped.store(true, Relaxed));
                return Err(Error::Interrupted);
            }
            *last = Instant::now();
        }
        Ok(())
    }
}

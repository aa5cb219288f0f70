//! The crate without Python: `cargo run --release --example example`.

use splitvote::failover::{Cluster, Distribution, Failure, Goal, Latency, Simulation, tune};
use splitvote::{Round, Run, Sampler, Setting, contested_bound, contested_probability};

fn main() -> splitvote::Result<()> {
    let run = &mut Run::default();

    let (round, delta, trials) = (Round::equal(5, 1_024)?, 10, 100_000_000);
    let hits = Sampler::new(round.clone(), 1)?.count(&[delta], 0..trials, run)?[0];
    println!("sampled  {:.5}", hits as f64 / trials as f64);
    println!("exact    {:.5}", contested_probability(&round, delta, run)?);
    println!("at most  {}", contested_bound(5, delta, 1_024));

    let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(100.0)?))?;
    let advice = tune(&Simulation::new(cluster, Failure::Crash, 1)?, Goal::default(), run)?;
    println!("{:?}", advice.verdict);
    for setting in [Setting::InitialTimeout, Setting::BackOffTime, Setting::Duration] {
        println!("{}: {}", setting.key(), setting.format(advice.settings.get(setting)));
    }
    Ok(())
}

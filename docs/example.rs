//! The crate without Python: `cargo run --release --example example`.

use splitvote::failover::{Cluster, Distribution, Failure, Goal, Latency, Simulation, tune};
use splitvote::{Estimate, Round, Run, Sampler, Setting};
use splitvote::{contested_bound, contested_probability};

fn main() -> splitvote::Result<()> {
    let run = &mut Run::default();

    let (round, delta) = (Round::equal(5, 1_024)?, 10);
    let sampler = Sampler::new(round.clone(), 1)?;
    println!("sampled  {:.5}", sampler.estimate(delta, 100_000_000, run)?);
    println!("exact    {:.5}", contested_probability(&round, delta, run)?);
    println!("at most  {}", contested_bound(5, delta, 1_024));

    let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(100.0)?))?;
    let simulation = Simulation::new(cluster, Failure::Crash, 1)?;
    let failovers = simulation.run(0..10_000, run)?;
    let p99 = Estimate::quantile(failovers.iter().map(|failover| failover.serving), 0.99)?;
    println!("p99 failover in ms: {p99:.0}");

    let advice = tune(&simulation, Goal::default(), run)?;
    println!("{:?}, for a p99 of {:.0} ms", advice.verdict, advice.after.value);
    for setting in [Setting::InitialTimeout, Setting::BackOffTime, Setting::Duration] {
        println!("{}: {}", setting.key(), setting.format(advice.settings.get(setting)));
    }
    Ok(())
}

//! The crate without Python: `cargo run --release --example example`.

use splitvote::failover::{Cluster, Distribution, Failure, Goal, Latency, Simulation, tune};
use splitvote::{Generator, Round, Run, Sampler, Setting};
use splitvote::{contested_bound, contested_probability, exact_interval};

fn main() -> splitvote::Result<()> {
    let run = &mut Run::default();

    let (round, delta, trials) = (Round::equal(5, 1_024)?, 10, 100_000_000);
    let sampler = Sampler::new(round.clone(), 1)?.generator(Generator::Fast);
    let hits = sampler.count(&[delta], 0..trials, run)?[0];
    let (low, high) = exact_interval(hits, trials, 0.025)?;
    println!("sampled  {:.5} ({low:.5} to {high:.5})", hits as f64 / trials as f64);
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

//! Corrects for nodes whose clocks disagree, using pairs of lines that are cause and effect.
//!
//! A follower applies a state after the leader has computed it and, unless it lags, before the
//! leader applies it. Each such pair of lines is a *clue* to the offset between two clocks. A clock
//! is moved only if its clues demand that, and then by one *shift*, which is added to all its
//! times.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::entry::{Entry, Fact, Node, Symptom, Time};
use super::read::Logs;
use super::states::states;

/// The milliseconds by which an effect may seem to precede its cause, since time stamps are rounded
/// and even well-kept clocks differ a little.
pub const SLACK: Time = 5;
/// Followers that do the same thing do it within this time, unless one lags badly.
const TOGETHER: Time = 30_000;
/// Zones differ by a multiple of this.
pub const ZONE_STEP: Time = 15 * 60_000;

/// A node, and whether the time stamps name their zone. Its JSON log does and its text log, in
/// local time, does not, so the two count as separate clocks.
type Clock = (Node, bool);

/// Two lines whose real times are related in a known way, which limits their clocks' offset.
#[derive(Clone, Copy)]
struct Clue<'a> {
    lines: [&'a Entry; 2],
    kind: Kind,
}

/// How a clue's lines are related. The kinds that pin down an offset most closely sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// The same line in two layouts.
    Same,
    /// Two lines from about the same moment, as when two followers apply one state.
    Together,
    /// The first line normally comes before the second.
    Usually,
    /// The first line causes the second, so cannot come after it.
    Always,
}

type Clues<'a> = BTreeMap<Clock, Vec<Clue<'a>>>;

impl Kind {
    /// Whether a clue of this kind holds at that `shift`, given what [`Clue::shift`] says of it.
    fn allows(self, shift: Time, (to, is_first): (Time, bool)) -> bool {
        match self {
            Self::Same => shift == to,
            Self::Together => (shift - to).abs() <= TOGETHER,
            Self::Usually | Self::Always => {
                (if is_first { shift - to } else { to - shift }) <= SLACK
            }
        }
    }
}

impl Clue<'_> {
    /// The shift of the clock `own` that would make the two lines simultaneous, and whether its
    /// line is the first. None if the other clock has no shift yet.
    fn shift(&self, own: Clock, shifts: &BTreeMap<Clock, Time>) -> Option<(Time, bool)> {
        let is_first = clock(self.lines[0]) == own;
        let (ours, theirs) =
            (self.lines[usize::from(!is_first)], self.lines[usize::from(is_first)]);
        Some((theirs.time + shifts.get(&clock(theirs))? - ours.time, is_first))
    }
}

/// A node whose times were moved.
pub struct Correction {
    pub node: Node,
    /// The milliseconds that were added to its times.
    pub shift: Time,
    /// Whether no single amount explains all its lines.
    pub is_unsteady: bool,
    /// Two lines, as they were stamped, that show it.
    pub lines: Vec<Entry>,
}

fn clock(entry: &Entry) -> Clock {
    (entry.node, entry.is_zoned)
}

/// Moves the entries, drops those that two layouts both gave, and says what it moved.
pub fn align(logs: &mut Logs) -> Vec<Correction> {
    let (shifts, mut corrections) = solve(&logs.entries);
    let shift = |clock| shifts.get(&clock).copied().unwrap_or(0);
    // A text log in local time is expected to differ from the same node's JSON log, so its shift is
    // not reported.
    corrections.retain(|(own, _)| own.1 || !shifts.contains_key(&(own.0, true)));
    let mut seen = HashSet::new();
    logs.entries.iter_mut().for_each(|entry| entry.time += shift(clock(entry)));
    logs.entries.sort_by_key(|entry| (entry.time, &logs.members[entry.node].name));
    logs.entries.retain(|entry| seen.insert((entry.time, entry.node, entry.fact)));
    for (node, member) in logs.members.iter_mut().enumerate() {
        member.last_line.iter_mut().for_each(|(time, is_zoned)| *time += shift((node, *is_zoned)));
    }
    // A change of zone is exact. Any other shift is an estimate, too rough to measure gaps with.
    for (_, correction) in
        corrections.iter().filter(|(_, c)| c.shift % ZONE_STEP != 0 || c.is_unsteady)
    {
        logs.members[correction.node].is_adjusted = true;
    }
    let ends = logs.members.iter().filter_map(|member| member.last_line);
    logs.span.1 = ends.map(|line| line.0).max().unwrap_or(logs.span.1);
    corrections.into_iter().map(|(_, correction)| correction).collect()
}

/// The shift of every clock that has clues, and a correction for each that is moved or unsteady.
fn solve(entries: &[Entry]) -> (BTreeMap<Clock, Time>, Vec<(Clock, Correction)>) {
    let mut clues = Clues::new();
    for clue in gather(entries).into_iter().filter(|c| clock(c.lines[0]) != clock(c.lines[1])) {
        clue.lines.iter().for_each(|line| clues.entry(clock(line)).or_default().push(clue));
    }
    let (mut shifts, mut corrections) = (BTreeMap::new(), Vec::new());
    for group in groups(&clues) {
        corrections.extend(rebase(settle(&group, &clues), &mut shifts));
    }
    for (own, correction) in &mut corrections {
        // Choose the lines to cite: the clue that fits the shift best, preferably one whose other
        // clock was not moved.
        let misfit = |clue: &&Clue| {
            let is_moved = clue.lines.iter().all(|line| shifts[&clock(line)] != 0);
            (is_moved, clue.shift(*own, &shifts).map(|(to, _)| (to - correction.shift).abs()))
        };
        let best = clues[own].iter().min_by_key(misfit);
        correction.lines = best.iter().flat_map(|clue| clue.lines).cloned().collect();
    }
    (shifts, corrections)
}

/// Splits the clocks into groups that clues connect. Within a group, the next clock is always the
/// one that shares the most clues with those before it, so that it has the most to be set by.
fn groups(clues: &Clues) -> Vec<Vec<Clock>> {
    let mut ties: BTreeMap<Clock, usize> = clues.keys().map(|&clock| (clock, 0)).collect();
    let mut groups: Vec<Vec<Clock>> = Vec::new();
    while let Some((&own, _)) = ties.iter().max_by_key(|(own, ties)| (**ties, clues[own].len())) {
        match (ties.remove(&own), groups.last_mut()) {
            (Some(1..), Some(group)) => group.push(own),
            _ => groups.push(vec![own]),
        }
        for line in clues[&own].iter().flat_map(|clue| clue.lines) {
            ties.entry(clock(line)).and_modify(|ties| *ties += 1);
        }
    }
    groups
}

/// Finds a group's shifts in two passes. The first sets each clock by those before it, and so
/// misses its clues with later ones. The second sets each again by all the others, beginning with
/// the clock that has the largest share of its clues broken.
fn settle(group: &[Clock], clues: &Clues) -> BTreeMap<Clock, Correction> {
    let (mut shifts, mut corrections) = (BTreeMap::new(), BTreeMap::new());
    let mut reset = |own: Clock, shifts: &mut BTreeMap<Clock, Time>| {
        shifts.remove(&own);
        let correction = set(own, &clues[&own], shifts);
        shifts.insert(own, correction.shift);
        corrections.insert(own, correction);
        corrections[&own].is_unsteady
    };
    group.iter().for_each(|&own| _ = reset(own, &mut shifts));
    let doubt = |own: Clock| {
        let is_broken = |clue: &&Clue| {
            clue.shift(own, &shifts).is_some_and(|offset| !clue.kind.allows(shifts[&own], offset))
        };
        clues[&own].iter().filter(is_broken).count() as f64 / clues[&own].len() as f64
    };
    let mut doubts: Vec<_> = group.iter().map(|&own| (doubt(own), own)).collect();
    doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, own) in doubts {
        // No shift fits an unsteady clock, so the remaining clocks must not be set by it.
        if reset(own, &mut shifts) {
            shifts.remove(&own);
        }
    }
    corrections
}

/// Chooses one clock's shift, from its clues with the clocks in `shifts`. It prefers a shift that
/// another clock has (the two agree), then one that differs by a time zone, and only then a new
/// one.
fn set(own: Clock, clues: &[Clue], shifts: &BTreeMap<Clock, Time>) -> Correction {
    let mut clues: Vec<_> =
        clues.iter().filter_map(|clue| Some((clue.kind, clue.shift(own, shifts)?))).collect();
    // A text log is set by the same node's JSON log, not the reverse. So a JSON log ignores its
    // text twin once it has clues with other nodes.
    if own.1 && clues.iter().any(|clue| clue.0 != Kind::Same) {
        clues.retain(|clue| clue.0 != Kind::Same);
    }
    clues.sort();
    let mut correction =
        Correction { node: own.0, shift: 0, is_unsteady: false, lines: Vec::new() };
    let mut taken: Vec<_> = shifts.values().copied().collect();
    let Some(&(best_kind, _)) = clues.first() else {
        return Correction { shift: taken.pop().unwrap_or(0), ..correction };
    };
    let best = &clues[..clues.partition_point(|clue| clue.0 == best_kind)];
    let typical = best[best.len() / 2].1.0;
    if best_kind == Kind::Same {
        return Correction { shift: typical, ..correction };
    }
    // Cause and effect confine the shift to `earliest..=latest`.
    let strict = |first| clues.iter().filter(move |c| c.0 == Kind::Always && c.1.1 == first);
    let latest = strict(true).map(|clue| clue.1.0).min().unwrap_or(Time::MAX);
    let earliest = strict(false).map(|clue| clue.1.0).max().unwrap_or(Time::MIN);
    let fits = |&shift: &Time| {
        // The weaker clues need only hold in half of the cases, but each kind and direction is
        // counted separately, so that one cannot outvote another.
        let share = |kind, first: Option<bool>| {
            let alike = clues.iter().filter(|c| c.0 == kind && first.is_none_or(|f| c.1.1 == f));
            alike.fold((0, 0), |(good, all), clue| {
                (good + usize::from(kind.allows(shift, clue.1)), all + 1)
            })
        };
        let mostly =
            [(Kind::Together, None), (Kind::Usually, Some(true)), (Kind::Usually, Some(false))];
        (earliest.saturating_sub(SLACK)..=latest.saturating_add(SLACK)).contains(&shift)
            && mostly
                .iter()
                .map(|&(kind, first)| share(kind, first))
                .all(|(good, all)| 2 * good >= all)
    };
    taken.sort();
    taken.dedup();
    taken.sort_by_key(|shift| (shift - typical).abs());
    let zone =
        |shift: &Time| shift + (typical - shift + ZONE_STEP / 2).div_euclid(ZONE_STEP) * ZONE_STEP;
    let found = taken.iter().copied().chain(taken.iter().map(zone)).find(fits);
    correction.is_unsteady = found.is_none() && earliest > latest.saturating_add(2 * SLACK);
    correction.shift = found.unwrap_or_else(|| match correction.is_unsteady {
        true => Some(taken[0]).filter(|shift| (shift - typical).abs() <= SLACK).unwrap_or(typical),
        false => typical.max(earliest).min(latest),
    });
    correction
}

/// Clues give only the differences between clocks, so this chooses which stay unmoved: those with
/// the most common shift, where one clock that names its zone outweighs all that do not. It adds
/// the group's final shifts to `shifts`, and returns the clocks that are moved or unsteady.
fn rebase(
    mut group: BTreeMap<Clock, Correction>,
    shifts: &mut BTreeMap<Clock, Time>,
) -> BTreeMap<Clock, Correction> {
    let mut votes: BTreeMap<Time, (usize, usize)> = BTreeMap::new();
    for ((_, is_zoned), correction) in &group {
        let (zoned, all) = votes.entry(correction.shift).or_default();
        (*zoned, *all) = (*zoned + usize::from(*is_zoned), *all + 1);
    }
    let base = votes.into_iter().max_by_key(|vote| vote.1).map_or(0, |vote| vote.0);
    for (clock, correction) in &mut group {
        correction.shift -= base;
        shifts.insert(*clock, correction.shift);
    }
    group.retain(|_, correction| correction.shift != 0 || correction.is_unsteady);
    group
}

/// Every clue in the entries.
fn gather(entries: &[Entry]) -> Vec<Clue<'_>> {
    let mut clues = Vec::new();
    let mut add = |kind, first, second| clues.push(Clue { lines: [first, second], kind });
    let states = states(entries);
    for lines in states.values() {
        for (place, &follower) in lines.followers.iter().enumerate() {
            lines.computed.into_iter().for_each(|computed| add(Kind::Always, computed, follower));
            if let Some(own) = lines.own.filter(|_| !lines.is_overdue) {
                add(Kind::Usually, follower, own);
            }
            // The next two suffice to tie every follower to the others.
            lines.followers[place + 1..]
                .iter()
                .take(2)
                .for_each(|next| add(Kind::Together, follower, next));
        }
    }
    let (mut same, mut losses, mut last_loss) = (HashMap::new(), HashMap::new(), HashMap::new());
    for entry in entries {
        match entry.fact {
            Fact::Lost { why, .. } => _ = last_loss.insert(clock(entry), (entry, why)),
            Fact::Leaderless { state, .. } => {
                // A crashed leader's connections all close at once, so its followers lose it
                // together.
                if let Some((lost, Symptom::Disconnected)) = last_loss.remove(&clock(entry)) {
                    losses
                        .insert(state, lost)
                        .into_iter()
                        .for_each(|other| add(Kind::Together, other, lost));
                }
            }
            // A loop commits nothing, so gives none of the clues above. But a deposed winner fails
            // its voters' joins at about the time at which it logs its win.
            Fact::VainVote { candidate, term } => {
                let won =
                    super::states::of_term(&states, term).find_map(|(_, lines)| lines.computed);
                won.filter(|won| won.node == candidate)
                    .into_iter()
                    .for_each(|won| add(Kind::Together, won, entry));
            }
            _ => {}
        }
        // Look for one line in two layouts. Zones differ by a multiple of `ZONE_STEP`, so both
        // copies have the same remainder.
        if matches!(
            entry.fact,
            Fact::Won(_) | Fact::Applying { .. } | Fact::Leaderless { .. } | Fact::NoLeader { .. }
        ) {
            let key = (entry.node, entry.fact, entry.time % ZONE_STEP);
            same.insert(key, entry).into_iter().for_each(|other| add(Kind::Same, other, entry));
        }
    }
    clues
}

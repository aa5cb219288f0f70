//! The nodes that the logs name, and whether they can all be of one cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::logs::entry::{Node, Time};

/// A node as a message prints it: `{name}{id}{ephemeral id}`, then fields that vary.
pub struct Mention<'a> {
    pub name: &'a str,
    id: &'a str,
    is_eligible: Option<bool>,
    /// Where it begins and ends in the message.
    pub start: usize,
    pub end: usize,
}

/// Every node that a message prints, in order.
pub fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let joint = end + text[end..].find("}{")?;
            let start = text[end..joint].rfind('{').map(|at| end + at);
            let mut fields = Vec::with_capacity(10);
            end = start.unwrap_or(joint + 1);
            while let Some((field, _)) = text[end..].strip_prefix('{').and_then(split_field) {
                fields.push(field);
                end += field.len() + 2;
            }
            end = end.max(joint + 1);
            if let (Some(start), [name, id, _, rest @ ..]) = (start, &fields[..]) {
                // The roles are the first field of only letters after the address, which has a
                // colon.
                let mut after = rest.iter().skip_while(|field| !field.contains(':'));
                let is_letter = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
                let is_eligible =
                    after.find(|f| f.bytes().all(is_letter)).and_then(|f| may_lead(f));
                return Some(Mention { name, id, is_eligible, start, end });
            }
        }
    })
}

/// Whether these roles include `m`, which marks a node that is eligible to lead. The server sorts
/// the roles and prints a letter for each, but OpenSearch prints a plugin's or a user's role in
/// full, as in `dml`. None if such a word leaves it open.
fn may_lead(roles: &str) -> Option<bool> {
    let roles = ["ml", "warm"].iter().fold(roles.to_owned(), |roles, word| roles.replace(word, ""));
    let Some((before, after)) = roles.split_once('m') else { return Some(false) };
    let are_letters = before.bytes().chain([b'm']).is_sorted_by(|a, b| a < b);
    (are_letters && after.bytes().next().is_none_or(|next| next >= b'r')).then_some(true)
}

fn split_field(text: &str) -> Option<(&str, &str)> {
    text.split_once('}')
}

/// What is known of a node that wrote a line or is named in one.
#[derive(Debug, Clone, Default)]
pub struct Member {
    pub name: String,
    /// None if no line gave its roles.
    pub is_eligible: Option<bool>,
    /// The id that the latest line to mention it gave.
    pub(super) id: String,
    /// The time of its first line, if its own log was read.
    pub first_line: Option<Time>,
    /// The time of its last line, if its own log was read, and whether that time named its zone.
    pub last_line: Option<(Time, bool)>,
    /// Whether its clock's offset was estimated from the others' lines, and so is right only to
    /// within a trip or two.
    pub is_adjusted: bool,
}

#[derive(Default)]
pub struct Roster {
    pub members: Vec<Member>,
    by_name: HashMap<String, Node>,
    /// The names that each node id has had.
    by_id: BTreeMap<String, BTreeSet<Node>>,
    /// For each log (a source, and the node that wrote to it), the node ids that it mentions and
    /// whose they are. `strangers` compares these.
    acquaintances: BTreeMap<(usize, Node), BTreeMap<String, Node>>,
}

impl Roster {
    /// The node with this name, which is added if it is new.
    pub fn node(&mut self, name: &str) -> Node {
        if let Some(&node) = self.by_name.get(name) {
            return node;
        }
        self.members.push(Member { name: super::printable(name), ..Member::default() });
        *self.by_name.entry(name.to_owned()).or_insert(self.members.len() - 1)
    }

    /// The node that a log mentions. Its roles and its id are noted on the way.
    pub fn meet(&mut self, log: (usize, Node), mention: &Mention) -> Node {
        let node = self.node(mention.name);
        self.members[node].is_eligible = mention.is_eligible.or(self.members[node].is_eligible);
        if self.members[node].id != mention.id {
            self.members[node].id = mention.id.to_owned();
            self.by_id.entry(mention.id.to_owned()).or_default().insert(node);
        }
        let known = self.acquaintances.entry(log).or_default();
        if !known.contains_key(mention.id) {
            known.insert(mention.id.to_owned(), node);
        }
        node
    }

    /// The members, where a node that kept its id under several names is one, as is a pod that gets
    /// a new name at each start. It has the name under which it was `last_seen`. Also returns each
    /// name's place among them.
    pub fn without_aliases(self, last_seen: &[Option<Time>]) -> (Vec<Member>, Vec<Node>) {
        let (mut members, mut same) = (self.members, Vec::from_iter(0..last_seen.len()));
        // An id that was blanked out by hand says nothing. A real one has 22 characters.
        for (_, names) in self.by_id.iter().filter(|(id, _)| id.len() == 22) {
            let mut names = Vec::from_iter(names.iter().map(|&name| same[name]));
            names.sort_by_key(|&name| {
                (last_seen[name].max(members[name].last_line.map(|l| l.0)), name)
            });
            names.dedup();
            let Some(latest) = names.pop() else { continue };
            for older in names.into_iter().rev() {
                let (old, new) = (members[older].clone(), &mut members[latest]);
                // Two that ran at once are two nodes, one of them with a copy of the other's data.
                if old.last_line.zip(new.first_line).is_none_or(|(end, start)| end.0 < start) {
                    new.is_eligible = new.is_eligible.or(old.is_eligible);
                    new.first_line = old.first_line.or(new.first_line);
                    new.last_line = new.last_line.or(old.last_line);
                    same.iter_mut().filter(|node| **node == older).for_each(|node| *node = latest);
                }
            }
        }
        let kept: Vec<Node> = (0..same.len()).filter(|&node| same[node] == node).collect();
        let places = same.iter().map(|node| kept.partition_point(|other| other < node)).collect();
        (kept.iter().map(|&node| std::mem::take(&mut members[node])).collect(), places)
    }

    /// Two sources that hold logs of different clusters, if there are any.
    ///
    /// Logs that share a node id are grouped as one cluster. Separate groups prove nothing yet, as
    /// short logs may each mention only a few nodes. So two groups must also have no node's name in
    /// common, or use one name with different ids.
    pub fn strangers(&self) -> Option<[usize; 2]> {
        struct Group<'a> {
            source: usize,
            ids: BTreeMap<&'a str, Node>,
            writers: BTreeSet<Node>,
        }
        let mut groups: Vec<Group> = Vec::new();
        for (&(source, writer), known) in &self.acquaintances {
            let ids = known.iter().map(|(id, &node)| (id.as_str(), node)).collect();
            let mut group = Group { source, ids, writers: [writer].into() };
            let is_linked = |g: &mut Group| known.keys().any(|id| g.ids.contains_key(id.as_str()));
            for linked in groups.extract_if(.., is_linked) {
                group.ids.extend(linked.ids);
                group.writers.extend(linked.writers);
                group.source = group.source.min(linked.source);
            }
            groups.push(group);
        }
        groups.retain(|group| group.ids.len() > 1);
        let named = |group: &Group| group.ids.values().copied().collect::<BTreeSet<_>>();
        let (first, others) = groups.split_first()?;
        let is_stranger = |other: &&Group| {
            let (ours, theirs) = (named(first), named(other));
            !ours.is_disjoint(&theirs)
                || (&ours | &first.writers).is_disjoint(&(&theirs | &other.writers))
        };
        others.iter().find(is_stranger).map(|other| [first.source, other.source])
    }
}

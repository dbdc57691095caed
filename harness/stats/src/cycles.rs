//! Cycles in the directed graph of wins, such as rock, scissors, paper.

use std::collections::{BTreeSet, VecDeque};

/// Finds the shortest cycle through each edge that is on a cycle, sorted by length. In a cycle each player beats the
/// next, and the last beats the first.
pub fn find_cycles(player_count: usize, beats: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut found_cycles = BTreeSet::new();
    for start in 0..player_count {
        let predecessors = find_shortest_paths(start, player_count, &beats);
        for last in (0..player_count).filter(|&last| predecessors[last].is_some() && beats(last, start)) {
            let mut members: Vec<usize> = std::iter::successors(Some(last), |&player| predecessors[player]).collect();
            members.reverse();
            let lowest_index = (0..members.len()).min_by_key(|&index| members[index]).unwrap_or_default();
            members.rotate_left(lowest_index);
            found_cycles.insert((members.len(), members));
        }
    }
    found_cycles.into_iter().map(|(_, members)| members).collect()
}

/// Runs a breadth-first search from `start` along wins. Returns each other reachable player's predecessor on a shortest
/// path.
pub(crate) fn find_shortest_paths(
    start: usize,
    player_count: usize,
    beats: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut predecessors = vec![None; player_count];
    let mut queue = VecDeque::from([start]);
    while let Some(winner) = queue.pop_front() {
        for (loser, predecessor) in predecessors.iter_mut().enumerate() {
            if loser != start && predecessor.is_none() && beats(winner, loser) {
                *predecessor = Some(winner);
                queue.push_back(loser);
            }
        }
    }
    predecessors
}

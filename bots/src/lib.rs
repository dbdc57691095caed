//! Scripted bots, generic search algorithms, and a reinforcement-learning environment for conquest.

pub mod conquest;
pub mod fleet;
pub mod learning;
pub mod search;

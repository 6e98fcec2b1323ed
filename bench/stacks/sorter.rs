// SPDX-License-Identifier: GPL-2.0
// Collections, formatting and a channel, in two threads.
use std::collections::{BTreeMap, HashMap};

fn main() {
    let (sender, receiver) = std::sync::mpsc::sync_channel::<Vec<String>>(2);

    std::thread::spawn(move || loop {
        let words = (0..5000u64).map(|i| format!("word{}", i * 2654435761 % 997));
        sender.send(words.collect()).unwrap();
    });
    for mut words in receiver {
        let mut counts = HashMap::new();

        words.sort();
        for word in words {
            *counts.entry(word).or_insert(0) += 1;
        }
        assert!(counts.into_iter().collect::<BTreeMap<_, _>>().len() > 1);
    }
}

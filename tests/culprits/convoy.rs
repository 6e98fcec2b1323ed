// SPDX-License-Identifier: GPL-2.0
// Four threads queue on a lock that a fifth keeps while it sleeps.
use std::{sync::Mutex, thread, time::Duration};

static INDEX: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn compact() {
    let mut index = INDEX.lock().unwrap();
    thread::sleep(Duration::from_millis(50));
    *index += 1;
    drop(index);
    thread::sleep(Duration::from_millis(1));
}

#[inline(never)]
fn look_up() {
    *INDEX.lock().unwrap() += 1;
    thread::sleep(Duration::from_micros(200));
}

fn repeat(name: &str, step: fn()) -> thread::JoinHandle<()> {
    thread::Builder::new().name(name.into()).spawn(move || loop { step() }).unwrap()
}

fn main() {
    for _ in 0..4 {
        repeat("worker", look_up);
    }
    repeat("compactor", compact).join().unwrap();
}

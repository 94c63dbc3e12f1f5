// Threads, a channel, a child process and a caught panic.
use std::{env, panic, process::Command, sync::mpsc, thread};

#[inline(never)]
fn scramble(seed: u64) -> u64 {
    (0..2_000_000).fold(seed, |sum, i| sum.wrapping_mul(31) ^ i)
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for seed in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || sender.send(scramble(seed)).unwrap());
    }
    drop(sender);
    println!("{}", receiver.iter().fold(0, u64::wrapping_add));
    if env::args().count() == 1 {
        let child = Command::new(env::current_exe().unwrap()).arg("child").output();
        println!("{:?}", child.unwrap().stdout);
    }
    println!("{}", panic::catch_unwind(|| panic!("caught")).is_err());
}

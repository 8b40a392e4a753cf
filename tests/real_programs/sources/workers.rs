// Threads, channels, hash tables, enums with padding, unwinding and a child process.
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc;
use std::{panic, process, thread};

fn main() {
    let (sender, receiver) = mpsc::channel();
    for seed in 1..5u64 {
        let sender = sender.clone();
        thread::spawn(move || {
            let mut counts: HashMap<String, Option<u64>> = HashMap::new();
            for n in 0..20_000 {
                *counts.entry(format!("{}", n * seed % 997)).or_default().get_or_insert(0) += n;
            }
            sender.send((seed, counts.values().flatten().max().copied())).unwrap();
        });
    }
    drop(sender);
    println!("{:?}", receiver.iter().collect::<BTreeMap<_, _>>());
    panic::set_hook(Box::new(|_| {}));
    println!("{}", panic::catch_unwind(|| "x".parse::<u32>().unwrap()).is_err());
    println!("{:?}", process::Command::new("echo").arg("child").output().unwrap());
}

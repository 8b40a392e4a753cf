// about: Rust's Mutex, RwLock, OnceLock, Arc and channel are atomics and futexes, with no pthread function to intercept
// build: rustc -O -g --crate-name case
// expect: clean
use std::sync::{mpsc, Arc, Mutex, OnceLock, RwLock};
use std::thread;

static WORDS: OnceLock<Vec<String>> = OnceLock::new();

fn main() {
    let total = Arc::new(Mutex::new(0usize));
    let log = Arc::new(RwLock::new(Vec::new()));
    let (sender, receiver) = mpsc::channel();
    for id in 0..3 {
        let (total, log, sender) = (total.clone(), log.clone(), sender.clone());
        thread::spawn(move || {
            for round in 0..40 {
                let word = &WORDS.get_or_init(|| (1..=3).map(|n| "ab".repeat(n)).collect())[id];
                *total.lock().unwrap() += word.len();
                log.write().unwrap().push(round);
                sender.send(word.clone()).unwrap();
            }
        });
    }
    drop(sender);
    let received: usize = receiver.iter().map(|word| word.len()).sum();
    println!("{} {} {}", received, total.lock().unwrap(), log.read().unwrap().len());
}

// Hash tables of each shape in a static, and one that is lost.
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

static TABLES: Mutex<Vec<(HashMap<u32, String>, HashSet<u8>)>> = Mutex::new(Vec::new());

#[inline(never)]
fn lose() {
    std::mem::forget((0..100u64).collect::<HashSet<_>>());
}

fn main() {
    lose();
    for size in [1, 5, 12, 20, 200] {
        let mut names: HashMap<_, _> = (0..size).map(|n| (n, n.to_string())).collect();
        names.remove(&0);
        TABLES.lock().unwrap().push((names, (0..size as u8).collect()));
    }
    println!("{} tables", TABLES.lock().unwrap().len());
}

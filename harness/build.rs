//! Rebuilds the crate when the corpus or the goldens, which it embeds, change.

fn main() {
    println!("cargo::rerun-if-changed=corpus");
    println!("cargo::rerun-if-changed=golden");
}

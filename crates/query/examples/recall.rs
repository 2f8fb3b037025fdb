//! Searches the transcripts in a folder, and lists what the best session changed.
//!
//! ```sh
//! cargo run -p sidx-query --example recall -- samples "retry"
//! ```

use sidx_query::{Index, Search};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, root, words] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: recall FOLDER WORDS".into());
    };
    // A throwaway index. Without `state_dir`, the handle shares the user's own.
    let state = std::env::temp_dir().join(format!("sidx-recall-{}", std::process::id()));
    let index = Index::builder().root(root).state_dir(&state).open()?;
    let built = index.build(|_| {})?;
    println!("{} sessions", built.sessions);

    let hits = index.search(Search::new(words).limit(5))?.results;
    for hit in &hits {
        println!("{} {:?}", hit.session_id, hit.snippet);
    }
    if let Some(best) = hits.first() {
        for edit in index.activity(&best.session_id)?.edits() {
            println!(
                "turn {}: {} {:?} ({:?})",
                edit.turn_index, edit.tool, edit.file_path, edit.outcome
            );
        }
    }
    Ok(std::fs::remove_dir_all(state)?)
}

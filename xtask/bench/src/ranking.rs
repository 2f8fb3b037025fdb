//! How often the session that some words came from is ranked first.

use anyhow::Result;
use fastrand::Rng;
use sidx_query::{Freshness, Index, Kind, Search};

use crate::{
    queries::{Sample, words},
    timing::{header, row},
};

const N_TRIALS: usize = 300;

type Make<'a> = &'a dyn Fn(&mut Rng, Vec<&str>) -> Option<String>;

pub(crate) fn run(rng: &mut Rng, index: &Index, sample: &Sample) -> Result<()> {
    let index = index.with_freshness(Freshness::Stored);
    let rarest = |text: &str| {
        words(text).filter(|word| word.len() > 3).min_by_key(|word| sample.spread[word])
    };
    let three_words: Make<'_> = &|rng, texts| {
        let mut picked: Vec<_> = rng
            .choose_multiple(texts.into_iter().filter(|text| words(text).count() > 4), 3)
            .into_iter()
            .filter_map(rarest)
            .collect();
        picked.sort();
        picked.dedup();
        (picked.len() == 3).then(|| picked.join(" "))
    };
    let shuffled: Make<'_> = &|rng, texts| {
        let sentences = rng
            .choice(texts)?
            .split(['.', '\n', '?'])
            .map(|sentence| words(sentence).collect::<Vec<_>>());
        let mut sentence = rng
            .choice(sentences.filter(|words| (6..30).contains(&words.len())).collect::<Vec<_>>())?;
        rng.shuffle(&mut sentence);
        Some(sentence.join(" "))
    };
    header(&["Ranking", "first", "in the first five", "trials", "left out"]);
    for (name, kind, make) in [
        ("three uncommon words from different prompts", Kind::Prompt, three_words),
        ("a prompt's sentence, shuffled", Kind::Prompt, shuffled),
        ("three uncommon words from different replies", Kind::Reply, three_words),
        ("a line of tool output, shuffled", Kind::ToolResult, shuffled),
    ] {
        let (mut ranks, mut n_shared) = (Vec::new(), 0);
        for (session, texts) in sample.sessions.iter().cycle().take(sample.sessions.len() * 20) {
            let own: Vec<_> =
                texts.iter().filter(|(other, _)| *other == kind).map(|(_, text)| &**text).collect();
            let Some(query) = (ranks.len() < N_TRIALS).then(|| make(rng, own)).flatten() else {
                continue;
            };
            let hits = index.search(Search::new(&query).limit(5))?.results;
            // A sentence that several sessions have, as a reused prompt's, has no one right answer.
            let mut whole = Search::new(&query).limit(0);
            (whole.hits, whole.whole_words, whole.kinds) = (true, true, vec![kind]);
            let is_shared = || {
                Ok::<_, sidx_query::Error>(
                    index
                        .search(&whole)?
                        .results
                        .iter()
                        .any(|hit| hit.session_id != session.session_id),
                )
            };
            if query.matches(' ').count() > 2 && is_shared()? {
                n_shared += 1;
            } else {
                ranks.push(hits.iter().position(|hit| hit.session_id == session.session_id));
            }
        }

        row(
            name,
            [share(&ranks, 1), share(&ranks, 5), ranks.len().to_string(), n_shared.to_string()],
        );
    }
    Ok(())
}

/// In what share of the trials the session that was meant is among the first `n`.
pub(crate) fn share(ranks: &[Option<usize>], n: usize) -> String {
    let n_within = ranks.iter().flatten().filter(|&&rank| rank < n).count();
    format!("{:.1}%", 100.0 * n_within as f64 / ranks.len() as f64)
}

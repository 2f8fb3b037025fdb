//! The loops that a build and a scan spend their time in. `cargo xtask bench` times whole commands.

#![allow(missing_docs, reason = "criterion's macros make a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde_json::json;
use sidx_query::activity::SessionActivity;
use sidx_store::{
    Builder, StoredEntry,
    text::{self, Case},
};
use sidx_transcript::Transcript;

/// Real code and prose, which is what transcripts mostly hold.
const TEXTS: [&str; 4] = [
    include_str!("../crates/transcript/src/read/parser.rs"),
    include_str!("../crates/query/src/queries/search/exact/rank.rs"),
    include_str!("../crates/store/src/text.rs"),
    include_str!("../README.md"),
];

fn transcript() -> String {
    let step = |(n, text): (usize, &&str)| {
        let call = json!([{"type": "tool_use", "id": n.to_string(), "name": "Bash", "input": {"command": "cd src && sed -n 1,200p lib.rs"}}]);
        let result =
            json!([{"type": "tool_result", "tool_use_id": n.to_string(), "content": text}]);
        let result = json!({"type": "user", "message": {"content": result}, "toolUseResult": {"stdout": text}});
        format!("{}\n{result}\n", json!({"type": "assistant", "message": {"content": call}}))
    };
    TEXTS.iter().cycle().take(100).enumerate().map(step).collect()
}

fn parsing(c: &mut Criterion) {
    let transcript = transcript();
    let parse =
        || Transcript::read("s.jsonl".as_ref(), black_box(transcript.as_bytes())).unwrap().events;
    let (mut group, events) = (c.benchmark_group("transcript"), parse());
    group.throughput(Throughput::Bytes(transcript.len() as u64));
    group.bench_function("parse", |b| b.iter(parse));
    group.bench_function("lift", |b| b.iter(|| SessionActivity::from_events("s", parse())));
    group.throughput(Throughput::Elements(100));
    group.bench_function("shell", |b| {
        b.iter(|| events.iter().map(|event| event.effects().len()).sum::<usize>())
    });
}

fn indexing(c: &mut Criterion) {
    let all = TEXTS.concat();
    let (mut group, mut folded) = (c.benchmark_group("text"), text::fold(&all, Case::Ignore));
    group.throughput(Throughput::Bytes(all.len() as u64));
    group.bench_function("tokenise", |b| {
        b.iter(|| text::for_each_term(black_box(&folded), |term| _ = black_box(term)))
    });
    group.bench_function("fold", |b| {
        b.iter(|| text::fold_into(black_box(&all), Case::Ignore, &mut folded))
    });
    group.bench_function("mask", |b| b.iter(|| sidx_query::mask(black_box(&all)).len()));
    group.bench_function("segment", |b| {
        b.iter(|| {
            let mut builder = Builder::new(true);
            TEXTS.iter().for_each(|text| {
                builder.entry(StoredEntry {
                    text,
                    class: StoredEntry::BULKY,
                    event: 0,
                    time: None,
                    tool: "",
                })
            });
            builder.finish().size()
        });
    });
}

criterion_group!(benches, parsing, indexing);
criterion_main!(benches);

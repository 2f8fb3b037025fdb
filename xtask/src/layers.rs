//! Checks that no crate has an import cycle, whether among its files or among its folders.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use syn::{Item, UseTree};

/// A module's path from its crate's root.
type Module = Vec<String>;

/// For each module, those that it imports from.
type Graph = BTreeMap<Module, BTreeSet<Module>>;

pub(crate) fn check(top: &Path) -> Result<()> {
    let mut cycles = Vec::new();
    for entry in fs::read_dir(top.join("crates"))? {
        let (entry, mut sources) = (entry?, BTreeMap::new());
        read_sources(&entry.path().join("src"), &[], &mut sources)?;
        let describe = |cycle| format!("{}: {cycle}", entry.file_name().display());
        cycles.extend(cycles_in(&sources)?.into_iter().map(describe));
    }
    ensure!(cycles.is_empty(), "imports run in a circle:\n{}", cycles.join("\n"));
    Ok(())
}

fn read_sources(
    folder: &Path,
    outer: &[String],
    sources: &mut BTreeMap<Module, String>,
) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_stem().context("a file has a name")?.to_string_lossy().into_owned();
        let is_outer = ["lib", "main", "mod"].contains(&&*name);
        let module: Module = outer.iter().cloned().chain((!is_outer).then_some(name)).collect();
        if path.is_dir() {
            read_sources(&path, &module, sources)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, fs::read_to_string(path)?);
        }
    }
    Ok(())
}

fn cycles_in(sources: &BTreeMap<Module, String>) -> Result<BTreeSet<String>> {
    let (mut files, mut siblings) = (Graph::new(), Graph::new());
    for (module, source) in sources {
        for import in imports(module, source)? {
            let len = (0..=import.len()).rfind(|&len| sources.contains_key(&import[..len]));
            let target = &import[..len.unwrap_or(0)];
            if target != module {
                files.entry(module.clone()).or_default().insert(target.to_vec());
            }
            // A folder depends on all that any file in it does.
            if let Some(fork) = module.iter().zip(target).position(|(a, b)| a != b) {
                siblings
                    .entry(module[..=fork].to_vec())
                    .or_default()
                    .insert(target[..=fork].to_vec());
            }
        }
    }
    Ok([files, siblings]
        .iter()
        .flat_map(|graph| graph.keys().filter_map(|start| cycle_from(graph, start)))
        .collect())
}

/// What a file imports from its own crate, each as a path from the root.
fn imports(module: &Module, source: &str) -> Result<Vec<Module>> {
    fn walk(tree: &UseTree, mut path: Module, found: &mut Vec<Module>) {
        let mut step = |name: &syn::Ident| match &*name.to_string() {
            "crate" => path.clear(),
            "super" => path.truncate(path.len().saturating_sub(1)),
            "self" => {}
            name => path.push(name.to_owned()),
        };
        match tree {
            UseTree::Group(group) => {
                return group.items.iter().for_each(|item| walk(item, path.clone(), found));
            }
            UseTree::Path(inner) => {
                step(&inner.ident);
                return walk(&inner.tree, path, found);
            }
            UseTree::Name(leaf) => step(&leaf.ident),
            UseTree::Rename(leaf) => step(&leaf.ident),
            UseTree::Glob(_) => {}
        }
        found.push(path);
    }
    // A path into another crate reads as one into the module itself, which is no dependency.
    let mut found = Vec::new();
    for item in syn::parse_file(source)?.items {
        if let Item::Use(item) = item {
            walk(&item.tree, module.clone(), &mut found);
        }
    }
    Ok(found)
}

/// The shortest way from `start` back to itself, if there is one and `start` is its least module.
fn cycle_from(graph: &Graph, start: &Module) -> Option<String> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in graph.get(way[way.len() - 1]).into_iter().flatten() {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                return Some(
                    longer
                        .iter()
                        .map(|module| format!("crate::{}", module.join("::")))
                        .collect::<Vec<_>>()
                        .join(" -> "),
                );
            } else if next > start && seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn finds_cycles_among_files_and_among_folders() {
    let cycles = |files: &[(&str, &str)]| {
        let source = |&(path, text): &(&str, &str)| {
            (path.split('/').map(str::to_owned).collect(), text.to_owned())
        };
        Vec::from_iter(cycles_in(&files.iter().map(source).collect()).unwrap())
    };
    assert_eq!(cycles(&[("a", "use crate::b::B;"), ("b", "use std::a;")]), [""; 0]);
    assert_eq!(
        cycles(&[("a", "use self::x::X;"), ("a/x", "use super::A;")]),
        ["crate::a -> crate::a::x -> crate::a"]
    );
    assert_eq!(
        cycles(&[
            ("a/x", "use crate::{b::y::Y};"),
            ("a/y", ""),
            ("b/x", "use crate::a::y;"),
            ("b/y", "")
        ]),
        ["crate::a -> crate::b -> crate::a"]
    );
}

//! What each program is taken to do with its options and operands.

use crate::shell::check;

#[test]
fn a_formatter_edits_only_its_sources_and_only_when_told_to() {
    check(&[
        ("isort -c a.py; isort -d b.py; stylua -c a.lua", "Read a.py, Read b.py, Read a.lua"),
        ("ruff check --fix --diff a.py; ruff check --fix b.py", "Read a.py, Edit b.py"),
        ("clang-format -style=file a.c; clang-format --dry-run -i b.c", "Read a.c, Read b.c"),
        ("clang-format -style file -i a.c", "Edit a.c"),
        ("goimports -local example.com -w a.go", "Edit a.go"),
        ("prettier --plugin p.js --write a.ts", "Edit a.ts"),
        ("eslint --fix --cache-location c.json a.js", "Edit a.js"),
        ("black -c 'x = a.b'; black --some-option c.toml a.py", "Edit a.py"),
        ("rustfmt --emit files a.rs; rustfmt --emit=stdout b.rs", "Edit a.rs, Read b.rs"),
        ("biome check --apply a.ts", "Edit a.ts"),
    ]);
}

#[test]
fn an_options_value_is_not_written() {
    check(&[
        ("touch --date yesterday f; truncate --reference a b", "Create f, Edit b"),
        ("install --mode 755 a.sh bin/a.sh", "Read a.sh, Create bin/a.sh"),
        ("cp -S .old -b a.txt b.txt", "Read a.txt, Create b.txt"),
        ("curl -bcookies.txt http://h; curl --output-dir dl -sSLo y http://h", "Create dl/y"),
        (
            "sed -i bak -e s/a/b/ f; sed -i bak s/a/b/ g; sed -I '' s/a/b/ h",
            "Edit f, Edit g, Edit h",
        ),
        ("sed -i 3d f g", "Edit f, Edit g"),
        ("xxd -c 32 firmware.bin; xxd -ps a b", "Read firmware.bin, Read a, Create b"),
        ("uniq $OPTIONS a", ""),
        ("gawk -i inplace 1 f; awk -i lib 1 g", "Edit f, Read g"),
    ]);
}

#[test]
fn a_copy_goes_into_a_folder_only_where_that_is_known() {
    check(&[
        ("cp -T a.txt b", "Read a.txt, Create b"),
        ("cp --parents src/a.rs out/", "Read src/a.rs, Create out/src/a.rs"),
        ("cp -t dst a b", "Read a, Create dst/a, Read b, Create dst/b"),
        ("mv -t dst a", "Rename a, Rename dst/a"),
        ("cp -d a.c b.c; install -d x y", "Read a.c, Create b.c"),
        ("cp notes.txt backup", "Read notes.txt, Create backup?"),
        ("cp app /usr/local/bin", "Read app, Create /usr/local/bin?"),
        ("mv a.conf conf.d", "Rename a.conf, Rename conf.d?"),
        (
            "mkdir -p b/c; cp a.txt b; cp a.txt /tmp",
            "Read a.txt, Create b/a.txt, Create /tmp/a.txt",
        ),
        (
            "mv tool.new tool; cp x Makefile",
            "Rename tool.new, Rename tool, Read x, Create Makefile",
        ),
        ("cp $FLAGS a.c b.c; cp *.c out", "Create b.c, Read a.c"),
        ("cp -n a.c b.c", "Read a.c?, Create b.c?"),
    ]);
}

#[test]
fn a_program_that_runs_another_keeps_its_own_options() {
    check(&[
        ("sudo -l rm a; sudo -n rm b; sudo -n -u me tee c", "Delete b, Create c"),
        (
            "nice -n 5 rm a; timeout --signal KILL 5 rm b; env -C x rm c",
            "Delete a, Delete b, Delete x/c",
        ),
        ("uv run --with x black a.py; uvx --from ruff ruff format b.py", "Edit a.py, Edit b.py"),
        (
            "npx prettier@3 --write a.ts; npx @biomejs/biome@2 format --write b.ts",
            "Edit a.ts, Edit b.ts",
        ),
        ("pushd -n sub && rm a", "Delete a"),
        ("pushd +1 && rm a", ""),
    ]);
}

#[test]
fn git_tells_revisions_from_paths() {
    check(&[
        ("git --work-tree=/o checkout -- a.txt", "Edit /o/a.txt"),
        ("git -C sub --work-tree=/app checkout -- a.txt", "Edit sub/a.txt"),
        ("git show main:src/a.go; git show --pretty format:%H", "Read src/a.go"),
        (
            "git restore --staged --worktree a.c; git restore -SW b.c; git restore -S c.c",
            "Edit a.c, Edit b.c",
        ),
        (
            "git checkout HEAD a.txt; git checkout -- Makefile src .github",
            "Edit a.txt, Edit Makefile",
        ),
        (
            "git checkout v1.x; git checkout -b v2.x origin/v2.x; git checkout --ours a.c",
            "Edit a.c",
        ),
        ("git blame origin/release.x -- a.txt", "Read a.txt"),
    ]);
}

#[test]
fn a_reader_reads_its_files_and_no_pattern_script_or_value() {
    let searchers = [
        "grep -D skip",
        "grep --binary-files text",
        "grep --directories skip",
        "rg --colors path:none",
        "rg --pre cat",
        "rg --maxdepth 2",
        "rg --context-separator x",
        "rg --path-separator /",
    ];
    let readers = [
        "sed -l 5 p",
        "awk --field-separator , 1",
        "jq -L lib .",
        "yq -I 4 .a.b",
        "yq eval-all .a.b",
        "yq",
        "diff -L x -F y -",
        "less -p x",
        "bat --paging never --theme x",
        "md5 -s x",
        "paste -s",
        "strings -a",
        "od -a",
        "fold -s",
        "shasum -t",
        "base64 -i",
    ];
    searchers.iter().for_each(|start| check(&[(&format!("{start} word f"), "Search f")]));
    readers.iter().for_each(|start| check(&[(&format!("{start} f.yaml"), "Read f.yaml")]));
    check(&[
        ("grep --exclude-from F word f", "Read F, Search f"),
        ("ruby -Itest t.rb -n test_x", ""),
    ]);
}

#[test]
fn a_package_manager_edits_its_manifest_and_perhaps_its_lock_file() {
    check(&[
        ("npm i -D left-pad", "Edit package.json, Edit package-lock.json?"),
        ("npm install; npm ci; npm i --loglevel error; npm i -g x; npm i --no-save x", ""),
        ("pnpm --filter web add x; npm -w web i x; yarn global add x; cargo add -p core x", ""),
        ("pnpm -C web add x", "Edit web/package.json"),
        ("yarn remove x", "Edit package.json, Edit yarn.lock?"),
        ("cargo add serde -F derive", "Edit Cargo.toml, Edit Cargo.lock?"),
        ("cargo update -p serde", "Edit Cargo.lock?"),
        ("cd api && go mod tidy", "Edit api/go.mod?, Edit api/go.sum?"),
        ("go mod tidy -diff; go install x@latest; uv pip install x; uv lock --check", ""),
        ("uv add --frozen httpx", "Edit pyproject.toml"),
    ]);
}

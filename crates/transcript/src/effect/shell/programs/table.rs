//! The known programs. Where GNU's and BSD's differ, a row has the options of both.

use super::row::{
    Operands::{AfterDashes, AfterRevision, MaybeAfterScript, Named, NamedAfterDashes, Typed},
    Program, Project, Role, Style,
    Upkeep::{self, Dependencies, Lock, Tidy},
    files, formatter, row, wrapper,
};
use crate::dialect::Dialect::{Cmd, Posix, PowerShell};
use crate::effect::{
    Action::{Create, Delete, Edit, Read, Search},
    shell::state::Language::{JavaScript, Python, Shell},
};

const CONTEXT: &str =
    "-A -B -C -e -m --after-context --before-context --context --max-count --regexp";
const RUFF: &str = "--cache-dir --color --config --exclude --extend-exclude --extension --line-length \
    --output-format --stdin-filename --target-version";
const UV: &str = "-C -P -f -i -p --allow-insecure-host --cache-dir --color --config-file --config-setting \
    --default-index --env-file --exclude-newer --extra --extra-index-url --find-links --group --index \
    --index-strategy --index-url --link-mode --no-extra --no-group --only-group --prerelease --python \
    --python-platform --refresh-package --reinstall-package --resolution --upgrade-package";
const PYTHON: &str = "py pyi pyw ipynb";

const fn project(manifest: &'static str, lock: &'static str, shares_lock: bool) -> Project {
    Project { manifest, lock, shares_lock, change: Dependencies }
}

const NPM: Project = project("package.json", "package-lock.json", true);
const PNPM: Project = Project { lock: "pnpm-lock.yaml", ..NPM };
const YARN: Project = Project { lock: "yarn.lock", ..NPM };
const BUN: Project = Project { lock: "bun.lock", ..NPM };
const CARGO: Project = project("Cargo.toml", "Cargo.lock", true);
const GO: Project = project("go.mod", "go.sum", false);
const UV_PROJECT: Project = project("pyproject.toml", "uv.lock", true);
const POETRY: Project = project("pyproject.toml", "poetry.lock", false);
const BUNDLER: Project = project("Gemfile", "Gemfile.lock", false);
const COMPOSER: Project = project("composer.json", "composer.lock", false);

/// With these, a JavaScript package manager changes no project, or another than the one it is in.
const NOT_THIS_PACKAGE: &str = "-F -g -r -w --dry-run --filter --global --location=global --no-save --recursive \
    --save=false --workspace --workspace-root --workspaces";

/// A package manager's command, which leaves the project alone with any of the options `inert`.
const fn packages(
    names: &'static str,
    project: Project,
    change: Upkeep,
    inert: &'static str,
) -> Program {
    let valued = "--cache --include --loglevel --omit --registry --reporter --tag";
    Program { inert, ..row(names, Role::Packages(Project { change, ..project }), valued) }
}

#[rustfmt::skip]
pub(super) static PROGRAMS: &[Program] = &[
    Program { inert: "-n", ..row("cd pushd popd", Role::ChangeDirectory, "") },
    row("mkdir", Role::MakeDirectory, "-m --mode"),
    Program { inert: "-n", ..row("bash sh zsh dash", Role::Interpreter(Shell(Posix), "-c"), "-o -O --init-file --rcfile") },
    Program { attached: "-c -m", ..row("python py pypy", Role::Interpreter(Python, "-c"), "-W -X --check-hash-based-pycs") },
    Program { inert: "-c --check", moving: "--cwd",
        ..row("node nodejs bun", Role::Interpreter(JavaScript, "-e -p --eval --print"), "-C -r --conditions --env-file --import \
            --input-type --loader --require") },
    row("powershell pwsh", Role::WindowsShell(PowerShell), ""),
    row("cmd", Role::WindowsShell(Cmd), ""),
    row("apply_patch applypatch", Role::ApplyPatch, ""),

    // Programs that run others.
    Program { inert: "-v -V", ..wrapper("command builtin nohup", "") },
    wrapper("exec", "-a"),
    wrapper("nice", "-n --adjustment"),
    Program { writing: "-o --output", ..wrapper("time", "-f --format") },
    Program { moving: "-C --chdir", inert: "-S --split-string", ..wrapper("env", "-P -a -u --argv0 --unset") },
    Program { moving: "-D --chdir", inert: "-K -R -V -e -i -l -v --chroot --edit --list --login --validate",
        ..wrapper("sudo", "-C -T -U -g -h -p -r -t -u --close-from --command-timeout --group --host --other-user \
            --prompt --role --type --user") },
    row("timeout gtimeout", Role::Wrapper { own_operands: 1 }, "-k -s --kill-after --signal"),
    Program { inert: "-c -r -w --call --recursive --workspace --workspaces",
        ..wrapper("npx bunx npm+exec pnpm+exec pnpm+dlx yarn+dlx", "-p --cache --package --prefix --registry") },
    Program { shared: UV, moving: "--directory",
        ..wrapper("uvx uv+run uv+tool+run", "-b -c -w --build-constraints --constraints --from --overrides --package \
            --project --with --with-editable --with-requirements") },
    wrapper("poetry+run", ""),

    // Readers.
    files("cat rev more zcat md5sum sha1sum sha256sum sha512sum", Read, ""),
    files("head tail", Read, "-c -n -s --bytes --lines --max-unchanged-stats --pid --sleep-interval"),
    files("less", Read, "-# -D -O -P -T -b -h -j -k -o -p -t -x -y -z --pattern --prompt --tabs --tag"),
    files("bat", Read, "-H -l -m -r --binary --color --decorations --diff-context --file-name --highlight-line \
        --ignored-suffix --italic-text --language --line-range --map-syntax --nonprintable-notation --pager --paging \
        --strip-ansi --style --tabs --terminal-width --theme --theme-dark --theme-light --wrap"),
    files("tac", Read, "-s --separator"),
    files("wc", Read, "--files0-from --total"),
    files("file", Read, "-F -P -e -f -m --exclude --files-from --magic-file --parameter --separator"),
    files("md5", Read, "-c -s"),
    files("shasum cksum", Read, "-a -l -o --algorithm --length"),
    files("cmp", Read, "-i -n --bytes --ignore-initial"),
    files("comm", Read, "--output-delimiter"),
    files("nl", Read, "-b -d -f -h -i -l -n -s -v -w --body-numbering --footer-numbering --header-numbering \
        --number-format --number-separator --section-delimiter"),
    files("cut", Read, "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter"),
    files("paste", Read, "-d --delimiters"),
    files("column", Read, "-E -H -N -O -R -T -W -c -l -o -s --output-separator --separator --table-columns"),
    files("fold", Read, "-w --width"),
    Program { attached: "-w", ..files("od", Read, "-A -N -S -j -t --address-radix --endian --format --read-bytes --skip-bytes") },
    files("hexdump", Read, "-e -f -n -s --format --length --skip"),
    files("strings", Read, "-T -U -e -n -s -t --bytes --encoding --output-separator --radix --target"),
    Program { reading: "-X --exclude-from --from-file --to-file",
        ..files("diff", Read, "-C -D -F -I -L -S -U -W -x --changed-group-format --exclude --ifdef \
            --ignore-matching-lines --label --line-format --new-group-format --new-line-format --old-group-format \
            --old-line-format --palette --show-function-line --starting-file --unchanged-group-format \
            --unchanged-line-format") },
    row("uniq", Role::Filter, "-f -s -w --check-chars --skip-chars --skip-fields"),
    Program { style: Style::Words, ..row("xxd", Role::Filter, "-R -c -cols -g -groupsize -l -len -n -name -o -offset -s -seek") },
    Program { writing: "-o --output", ..files("base64", Read, "-b -w --break --wrap") },
    Program { writing: "-o --output",
        ..files("sort", Read, "-S -T -k -t --buffer-size --compress-program --field-separator --files0-from --key \
            --random-source --sort --temporary-directory") },
    Program { script_unless: Some("-e -f --regexp --file"), reading: "-f --file --exclude-from", shared: CONTEXT,
        ..files("grep egrep fgrep ggrep", Search, "-D -d --binary-files --devices --directories --exclude --exclude-dir \
            --group-separator --include --include-dir --label") },
    Program { script_unless: Some("-e -f --regexp --file --files"), reading: "-f --file", shared: CONTEXT,
        ..files("rg", Search, "-E -M -T -d -g -j -r -t --color --colors --context-separator --dfa-size-limit --encoding \
            --engine --field-context-separator --field-match-separator --generate --glob --hostname-bin \
            --hyperlink-format --iglob --ignore-file --max-columns --max-depth --max-filesize --maxdepth \
            --path-separator --pre --pre-glob --regex-size-limit --replace --sort --sortr --threads --type --type-add \
            --type-clear --type-not") },
    Program { script_unless: Some("-f --from-file"), reading: "-f --from-file --slurpfile --rawfile",
        twice_valued: "--arg --argjson --slurpfile --rawfile", inert: "--args --jsonargs",
        ..files("jq", Read, "-L --indent --library-path") },

    // Editors in place.
    Program { script_unless: Some("-e -f --expression --file"), reading: "-f --file", edits_with: "-i -I --in-place",
        attached: "-i", style: Style::Sed, ..files("sed gsed", Read, "-I -e -l --expression --line-length") },
    Program { script_unless: Some("-e -f --file --source"), reading: "-f --file", edits_with: "-i=inplace --include=inplace",
        style: Style::Leading, ..files("awk gawk mawk", Read, "-F -W -e -i -l -v --assign --field-separator --include --load --source") },
    Program { script_unless: Some("-e -E"), edits_with: "-i", requires: "-p -n", reads_with: "-c", style: Style::Leading,
        attached: "-C -D -F -M -d -i -m -x", ..files("perl", Read, "-E -I -e") },
    Program { script_unless: Some("-e"), edits_with: "-i", requires: "-p -n", reads_with: "-c", style: Style::Leading,
        attached: "-F -W -i -x", moving: "-C", ..files("ruby", Read, "-E -I -e -r") },
    Program { script_unless: Some("--expression --from-file"), reading: "--from-file", twice_valued: "--arg --argjson",
        ..formatter("yq yq+e yq+eval yq+ea yq+eval-all", MaybeAfterScript("yaml yml json toml xml"), ["-i --inplace --in-place", ""],
            "-I -f -o -p -s -w --expression --front-matter --indent --input-format --output-format --split-exp --width") },

    // Writers.
    Program { edits_with: "-a --append", ..files("tee", Create, "") },
    files("touch", Create, "-A -d -r -t --date --reference --time"),
    files("truncate", Edit, "-r -s --reference --size"),
    files("rm unlink", Delete, ""),
    row("cp", Role::Copy, "-S -t --no-preserve --sparse --suffix --target-directory"),
    Program { inert: "-d --directory",
        ..row("install", Role::Copy, "-B -S -f -g -m -o -t --group --mode --owner --strip-program --suffix --target-directory") },
    row("mv", Role::Move, "-S -t --suffix --target-directory"),
    Program { writing: "-o --output", moving: "--output-dir",
        ..row("curl", Role::Options, "-A -C -D -E -F -H -K -P -Q -T -U -X -Y -b -c -d -e -m -r -t -u -w -x -y -z --data \
            --data-binary --data-raw --form --header --write-out") },
    Program { writing: "-O --output-document",
        ..row("wget", Role::Options, "-A -B -D -I -P -Q -R -T -U -X -a -e -i -l -n -o -t -w") },

    // Formatters.
    Program { style: Style::Words, ..formatter("gofmt goimports gofumpt", Typed("go"), ["-w", ""], "-lang -local -modpath -r -srcdir") },
    Program { style: Style::Words, ..formatter("shfmt", Named, ["-w --write", ""], "-i -ln --filename --indent --language-dialect") },
    Program { style: Style::Words,
        ..formatter("clang-format", Named, ["-i", "-n -dry-run --dry-run"], "-assume-filename --assume-filename \
            -fallback-style --fallback-style -files --files -lines --lines -style --style") },
    formatter("prettier", Named, ["-w --write", ""], "--cache-location --config --file-info --find-config-path \
        --ignore-path --parser --plugin --plugin-search-dir --stdin-filepath"),
    Program { writing: "-o --output-file",
        ..formatter("eslint", Named, ["--fix", "--fix-dry-run"], "-c -f --cache-file --cache-location --config --env --ext \
            --format --global --ignore-path --ignore-pattern --parser --parser-options --plugin --print-config \
            --resolve-plugins-relative-to --rule --rulesdir --stdin-filename --suppressions-location") },
    formatter("biome+format biome+check biome+lint", Named, ["--write --fix --apply --apply-unsafe", ""],
        "--config-path --log-file --reporter-file --since --stdin-file-path"),
    formatter("autopep8 yapf", Typed(PYTHON), ["-i --in-place", ""], "-e -j -l -p --exclude --style"),
    Program { inert: "-c --code",
        ..formatter("black", Typed(PYTHON), ["", "--check --diff"], "-W -c -l -t --code --exclude --extend-exclude \
            --force-exclude --include --stdin-filename") },
    Program { style: Style::Words,
        ..formatter("isort", Typed(PYTHON), ["", "-c -d --check --check-only --df --diff --show-config --show-files --stdout"],
            "-s --extend-skip --extend-skip-glob --filename --sg --skip --skip-glob") },
    Program { shared: RUFF, ..formatter("ruff+format", Typed(PYTHON), ["", "--check --diff"], "--range") },
    Program { shared: RUFF, writing: "-o --output-file",
        ..formatter("ruff+check", Typed(PYTHON), ["--fix --fix-only --add-noqa", "--diff --no-fix"],
            "--extend-per-file-ignores --per-file-ignores") },
    formatter("stylua", Typed("lua luau"), ["", "-c --check"], "-f -g --config-path --glob --stdin-filepath"),
    formatter("rustfmt", Typed("rs"), ["", "--check --emit=stdout --emit=json --emit=checkstyle --emit=coverage --print-config"],
        "--config --config-path --emit --print-config"),

    // Package managers.
    Program { moving: "-C --prefix", ..packages("npm+install npm+i npm+add npm+uninstall npm+remove npm+rm npm+un", NPM, Dependencies, NOT_THIS_PACKAGE) },
    Program { moving: "-C --prefix", ..packages("npm+update npm+dedupe npm+audit+fix", NPM, Lock, NOT_THIS_PACKAGE) },
    Program { moving: "-C --prefix", inert: NOT_THIS_PACKAGE, ..row("npm", Role::Launcher, "") },
    Program { moving: "-C --dir", ..packages("pnpm+add pnpm+install pnpm+i pnpm+remove pnpm+rm pnpm+uninstall", PNPM, Dependencies, NOT_THIS_PACKAGE) },
    Program { moving: "-C --dir", ..packages("pnpm+update pnpm+up", PNPM, Tidy, NOT_THIS_PACKAGE) },
    Program { moving: "-C --dir", inert: NOT_THIS_PACKAGE, ..row("pnpm", Role::Launcher, "") },
    Program { moving: "--cwd", ..packages("yarn+add yarn+remove", YARN, Dependencies, NOT_THIS_PACKAGE) },
    Program { moving: "--cwd", ..row("yarn", Role::Launcher, "") },
    Program { moving: "--cwd", ..packages("bun+add bun+install bun+i bun+remove bun+rm", BUN, Dependencies, NOT_THIS_PACKAGE) },
    packages("cargo+add cargo+remove cargo+rm", CARGO, Dependencies, "-n -p --dry-run --manifest-path --package"),
    packages("cargo+update cargo+generate-lockfile", CARGO, Lock, "-n --dry-run --manifest-path"),
    Program { style: Style::Words, moving: "-C", ..packages("go+get", GO, Dependencies, "-modfile -n") },
    Program { style: Style::Words, moving: "-C", ..packages("go+mod+tidy", GO, Tidy, "-diff -modfile") },
    Program { shared: UV, moving: "--directory --project", ..packages("uv+add uv+remove", UV_PROJECT, Dependencies, "--package --script") },
    Program { shared: UV, moving: "--directory --project",
        ..packages("uv+lock", UV_PROJECT, Lock, "--check --check-exists --dry-run --frozen --locked --script") },
    Program { shared: UV, moving: "--directory", inert: "--project", ..row("uv", Role::Launcher, "") },
    Program { moving: "-C -P --directory --project", ..packages("poetry+add poetry+remove", POETRY, Dependencies, "--dry-run") },
    Program { moving: "-C -P --directory --project", ..packages("poetry+lock poetry+update", POETRY, Lock, "--check --dry-run") },
    packages("bundle+add bundle+remove", BUNDLER, Dependencies, ""),
    packages("bundle+update", BUNDLER, Lock, "--gemfile"),
    Program { moving: "-d --working-dir", ..packages("composer+require composer+remove", COMPOSER, Dependencies, "--dry-run") },
    Program { moving: "-d --working-dir", ..packages("composer+update", COMPOSER, Lock, "--dry-run") },

    // git.
    Program { moving: "-C", ..row("git", Role::Launcher, "-c --config-env --git-dir --namespace --work-tree") },
    Program { inert: "-n --dry-run", ..row("git+mv", Role::Move, "") },
    Program { inert: "-n --dry-run --cached", ..files("git+rm", Delete, "--pathspec-from-file") },
    Program { operands: Named, edits_with: "-W --worktree", inert: "-S --staged",
        ..files("git+restore", Edit, "-s --conflict --pathspec-from-file --source") },
    Program { operands: AfterRevision("--ours --theirs"), inert: "-b -B --orphan",
        ..files("git+checkout", Edit, "--conflict --pathspec-from-file") },
    Program { attached: "-S -u", ..row("git+commit", Role::Options, "-C -F -c -m -t --author --cleanup --date --file \
        --fixup --message --reedit-message --reuse-message --squash --template --trailer") },
    Program { attached: "-S", ..row("git+merge", Role::Options, "-F -X -m -s --cleanup --file --into-name --message --strategy \
        --strategy-option") },
    row("git+clone", Role::Options, "-b -c -j -o -u --branch --config --depth --filter --jobs --origin --reference \
        --revision --separate-git-dir --shallow-exclude --shallow-since --template --upload-pack"),
    row("git+show git+cat-file", Role::Revisions, "-G -L -S --date --format --pretty"),
    Program { operands: NamedAfterDashes, ..files("git+diff", Read, "") },
    Program { operands: AfterDashes, ..files("git+grep", Search, "") },
    Program { operands: Named, ..files("git+blame", Read, "-L -S --contents --date --ignore-rev --ignore-revs-file") },
    Program { operands: Named, ..files("git+apply", Read, "-C -p --directory --exclude --include") },
];

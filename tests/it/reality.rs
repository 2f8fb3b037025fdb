//! Runs generated commands, and compares what they really read and changed with what is inferred.
//! It needs GNU tools, and a file system that keeps access times.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, FileTimes},
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use fastrand::Rng;
use serde_json::json;
use sidx_query::Operation;
use sidx_transcript::paths;

use crate::{
    fixture::{Home, files_in, seeds},
    shell::effects_of,
};

const FILES: [&str; 7] =
    ["a.txt", "b.rs", "my notes.md", "Makefile", "sub/c.go", "sub/d.py", "sub/deep/e.toml"];

/// `@A` and `@B` are files, `@D` is a folder and `@N` a new name. Globs and `xargs` are beyond any parser.
const POSIX_FORMS: &[&str] = &[
    "cat @A",
    "cat -n @A @B",
    "head -n 2 @A",
    "head -3 @A",
    "tail -n +2 @A",
    "nl -ba @A | sed -n '1,2p'",
    "sed -n '2,3p' @A",
    "grep -n line @A",
    "grep -c -e one -e two @A @B",
    "grep -i 'a.txt' @A",
    "awk -F: '{print $1}' @A",
    "wc -l @A",
    "wc -w < @A",
    "sort -k 1 @A | uniq -c",
    "cut -d ' ' -f 1 @A",
    "diff -u @A @B",
    "cmp @A @B",
    "tac @A",
    "md5sum @A",
    "od -c @A",
    "paste @A @B",
    "while read x; do :; done < @A",
    "perl -ne 'print' @A",
    "tr a b < @A > @N",
    "cat @A | grep line > @N",
    "sort -o @N @A",
    "echo hi > @N",
    "echo more >> @A",
    "printf 'x\\n' > @A",
    "make_nothing 2> @N",
    "echo x | tee @N @A",
    "echo x | tee -a @A > /dev/null",
    "cat > @N <<'EOF'\nrm a.txt\nEOF\n:",
    "sed -i 's/line/row/' @A",
    "sed -i.bak -e 's/one/1/' @A",
    "perl -pi -e 's/one/1/' @A @B",
    "cp @A @N",
    "cp @A @D/",
    "mv @A @N",
    "mv -f @A @D",
    "rm @A",
    "rm -f @A @B",
    "touch @N",
    "truncate -s 0 @A",
    "{ echo a; cat @A; } > @N",
    "env LC_ALL=C sort @A",
    "timeout 5 cat @A",
    "ls -l @A",
    "test -f @A",
    "echo cat @A",
    "mkdir -p made/up",
    "F=@A; cat \"$F\"",
    "cat *.toml sub/*.py",
    "echo @A | xargs cat",
    "for f in @A; do echo x >> \"$f\"; done",
];

/// Likewise for PowerShell.
const POWERSHELL_FORMS: &[&str] = &[
    "Get-Content @A",
    "Get-Content -Raw -LiteralPath @A",
    "gc @A, @B -Tot 1",
    "type -Encoding utf8 -Path:@A | Select-Object -First 1",
    "(Get-Content @A)[0..1]",
    "$i = 0; cat @A | ForEach-Object { $i++; \"$i $_\" }",
    "$p = @A; $lines = Get-Content $p; $lines.Count",
    "Select-String -Pattern line -Path @A -Context 1,1",
    "sls a.txt @A, @B",
    "Get-FileHash @A MD5",
    "[IO.File]::ReadAllText((Resolve-Path @A))",
    "(gc @A -Raw) -replace 'one','1' | Set-Content @A -NoNewline",
    "Set-Content @N 'a.txt'",
    "Set-Content -Value b.rs -Path @A",
    "Add-Content @A more",
    "'x' | Out-File @N utf8",
    "'x' | Out-File -App -FilePath @A",
    "'x' | tee @N | Out-Null",
    "@'\nrm a.txt\n'@ | Set-Content @N",
    "echo hi > @N",
    "echo hi >>@A 2>$null",
    "echo hi>a.txt",
    "'x' *> @N",
    "Clear-Content @A",
    "New-Item @N -ItemType File",
    "ni -Path @D -Name @N -Value x",
    "New-Item -Type Directory -Force made; cp @A made",
    "Copy-Item @A @N",
    "cp -Dest @D\\ @A, @B",
    "Move-Item @A @N -Force",
    "mv @A @D",
    "Rename-Item @A @N",
    "Remove-Item @A, @B -ErrorAction SilentlyContinue",
    "rm -r -fo @A",
    "rm -rf @A",
    "rm -f @A",
    "rm @A @B",
    "del @A -WhatIf",
    "foreach ($f in @(@A, @B)) { Add-Content $f x }",
    "@A, @B | % { rm $_ }",
    "$d = '@D'; Set-Content $d\\@N x",
    "$d = '@D'; ni (Join-Path $d @N)",
    "[IO.File]::WriteAllText(\"$PWD/@N\", 'x')",
    "try { rm @A } catch { rm @B }",
    "if (Test-Path nothing) { rm @A }",
    "Test-Path @A",
    "Write-Output 'rm @N' # > a.txt\n$null",
    "Get-Item @A | Get-Content",
];

/// Up to two forms in a row, and the folder to run them in.
fn parts(rng: &mut Rng, forms: &[&str], separator: &str) -> (&'static str, String) {
    let (folder, back) =
        *rng.choice(&[("", ""), ("", ""), ("sub", "../"), ("sub/deep", "../../")]).unwrap();
    let mut files = FILES;
    rng.shuffle(&mut files);
    let mut names = files.iter().map(|file| format!("'{back}{file}'").replace('/', separator));
    let mut part = |rng: &mut Rng| {
        let form = rng.choice(forms).unwrap().replace("@N", &format!("new{}.txt", rng.u32(..)));
        let form = form.replace("@D", &format!("{back}spare").replace('/', separator));
        form.replace("@A", &names.next().unwrap()).replace("@B", &names.next().unwrap())
    };
    (folder, (0..rng.usize(1..=2)).map(|_| part(rng)).collect::<Vec<_>>().join("; "))
}

fn posix_command(rng: &mut Rng) -> String {
    let (folder, parts) = parts(rng, POSIX_FORMS, "/");
    let script = if folder.is_empty() { parts } else { format!("cd {folder} && {{ {parts}; }}") };
    match rng.u8(..5) {
        0 => format!("bash -c {}", shlex::try_quote(&script).unwrap()),
        1 => format!("({script})"),
        _ => script,
    }
}

/// Each file under `folder`, with when it was last read and last changed.
fn times(home: &Home, folder: &str) -> BTreeMap<String, [SystemTime; 2]> {
    let folder = home.path(folder);
    let times = |path: PathBuf| {
        let times =
            path.metadata().map(|m| [m.accessed().unwrap(), m.modified().unwrap()]).unwrap();
        (path.strip_prefix(&folder).unwrap().display().to_string(), times)
    };
    files_in(&folder).into_iter().map(times).collect()
}

/// Gives each command a folder named for its number, and calls `run`. Returns the files that each
/// only read, and those that it changed.
fn observe(home: &Home, n_commands: usize, run: impl FnOnce()) -> Vec<[BTreeSet<String>; 2]> {
    let long_ago = UNIX_EPOCH + Duration::from_secs(1);
    let prepare = |nth: usize| {
        for file in FILES {
            let file = fs::File::open(home.write(&format!("{nth}/{file}"), "line one\nline two\n"))
                .unwrap();
            file.set_times(FileTimes::new().set_accessed(long_ago).set_modified(long_ago)).unwrap();
        }
        fs::create_dir(home.path(&format!("{nth}/spare"))).unwrap();
        times(home, &nth.to_string())
    };
    let before: Vec<_> = (0..n_commands).map(prepare).collect();
    run();
    let touched = |(nth, before): (usize, BTreeMap<String, [SystemTime; 2]>)| {
        let after = times(home, &nth.to_string());
        let differs = |kind: usize| -> BTreeSet<_> {
            let differs = |path: &&String| {
                before.get(*path).map(|t| t[kind]) != after.get(*path).map(|t| t[kind])
            };
            before.keys().chain(after.keys()).filter(differs).cloned().collect()
        };
        [&differs(0) - &differs(1), differs(1)]
    };
    before.into_iter().enumerate().map(touched).collect()
}

/// Requires all that is inferred for certain to be real, and nine tenths of what is real inferred.
fn compare(tool: &str, cwd: &str, commands: &[String], real: &[[BTreeSet<String>; 2]]) {
    let keeps_access_times = real.iter().any(|[reads, _]| !reads.is_empty());
    // For reads and for writes: how many were real, and how many inferred.
    let mut counts = [[0; 2]; 2];
    for (command, real) in commands.iter().zip(real) {
        let effects = effects_of(tool, json!({"command": command}), cwd);
        let inferred = |wanted| {
            let sure = effects.iter().filter(|e| e.action.operation() == wanted && !e.is_uncertain);
            sure.map(|e| paths::strip_folder(&e.resolved, cwd).unwrap().replace('\\', "/"))
                .collect::<BTreeSet<_>>()
        };
        let inferred =
            [&inferred(Operation::Read) - &inferred(Operation::Write), inferred(Operation::Write)];
        for kind in usize::from(!keeps_access_times)..2 {
            assert!(inferred[kind].is_subset(&real[kind]), "{command}: {inferred:?}, not {real:?}");
            counts[kind] =
                [counts[kind][0] + real[kind].len(), counts[kind][1] + inferred[kind].len()];
        }
    }
    for (name, [real, inferred]) in
        ["reads", "writes"].into_iter().zip(counts).skip(usize::from(!keeps_access_times))
    {
        println!("{tool} {name}: {real} real, {inferred} inferred");
        assert!(inferred * 100 >= real * 90 && real > 100);
    }
}

#[test]
fn inference_agrees_with_what_bash_really_does() {
    let (rng, home) = (&mut Rng::with_seed(1), Home::new());
    let commands: Vec<_> = seeds(500).map(|_| posix_command(rng)).collect();
    let real = observe(&home, commands.len(), || {
        for (nth, command) in commands.iter().enumerate() {
            home.program("bash")
                .args(["-c", command])
                .current_dir(home.path(&nth.to_string()))
                .output()
                .unwrap();
        }
    });
    compare("Bash", "/app", &commands, &real);
}

#[test]
#[ignore = "needs pwsh on the PATH"]
fn inference_agrees_with_what_powershell_really_does() {
    // Outside Windows, PowerShell leaves these names to the system's programs.
    const DRIVER: &str = "
        @{cat = 'Get-Content'; cp = 'Copy-Item'; mv = 'Move-Item'; rm = 'Remove-Item'; tee = 'Tee-Object'}.
            GetEnumerator() | % { Set-Alias -Scope Global $_.Key $_.Value }
        $nth = 0
        foreach ($command in Get-Content -Raw $HOME/commands.json | ConvertFrom-Json) {
            Set-Location $HOME/$nth
            $nth += 1
            & ([scriptblock]::Create($command))
        }";
    let (rng, home) = (&mut Rng::with_seed(1), Home::new());
    let command = |_| match parts(rng, POWERSHELL_FORMS, "\\") {
        ("", parts) => parts,
        (folder, parts) => format!("Set-Location {folder}; {parts}"),
    };
    let commands: Vec<_> = seeds(500).map(command).collect();
    home.write("commands.json", json!(commands).to_string());
    let real = observe(&home, commands.len(), || {
        home.program("pwsh")
            .args(["-NoProfile", "-NonInteractive", "-Command", DRIVER])
            .output()
            .unwrap();
    });
    compare("PowerShell", r"C:\app", &commands, &real);
}

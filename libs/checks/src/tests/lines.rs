use super::read;
use crate::Check;

fn checks(command: &str) -> Vec<Check> {
    let bare = |check| Check { settings: Vec::new(), ..check };
    read(command).calls.into_iter().map(|call| bare(call.check)).collect()
}

#[test]
fn one_check_has_many_spellings() {
    let groups: &[&[&str]] = &[
        &[
            "pytest",
            "python -m pytest",
            "python3.12 -u -m pytest -xvs --tb=short --color no",
            "cd . && pytest -q 2>&1 | tail",
            "cd /shop; CI=1 time timeout -k 5 60 env -u A B=2 .venv/bin/pytest . > out.txt",
            "export A=1\n(uv run --with x pytest -n 4) || true",
            "PY=.venv/bin/python; $PY -m pytest # all",
            "cd \"$(git rev-parse --show-toplevel)\" && poetry run py.test",
            "malote run --task 7 -- bash -lc 'set -o pipefail; pytest |& tee log'",
            "cat > a.py <<-'END'\n\tcargo test it's\n\tEND\r\npytest \\\n -q",
            "git commit -m \"$(cat <<'E'\nit's make test :)\nE\n)\" && pytest",
            "(cd web; ls); pushd a; popd; if pytest; then echo ok; fi",
            "out=$(pytest 2>&1); echo $((1<<2))",
            "pwsh -Command \"& .venv\\Scripts\\python.exe -m pytest 2>&1 | Select-Object -Last 5\"",
            "mise exec python@3 -- pytest",
        ],
        &["cd api && pytest tests/a.py", "uv run --directory api pytest ./tests/a.py"],
        &["pytest -k total", "pytest -ktotal", "PYTEST_ADDOPTS='-k total' pytest"],
        &["npm test", "npm t", "pnpm run test", "yarn test", "bun run test", "npm -s run test --"],
        &["cd web && npm run lint", "pnpm -C web lint:fix", "npm run lint --prefix=web"],
        &["tsc", "npx -y tsc --noEmit", "pnpm tsc -p tsconfig.json", "bunx tsc --pretty false"],
        &["go test ./...", "go test -v -count 1 -timeout=9s ./...", "gotestsum -- ./..."],
        &["cargo test -p a", "cargo -q t --package=a -- --nocapture"],
        &["dotnet test Shop.Tests/", "dotnet test Shop.Tests/Shop.Tests.csproj -v q -clp:Errors"],
        &["make -C api test", "cd api; make -j4 clean test"],
        &["sh test.sh", "./test.sh", "bash /shop/test.sh"],
        &["mvn test", "./mvnw -B -q clean test"],
        &["gradle test", ".\\gradlew.bat test --info"],
        &["rspec", "bundle exec rspec --format doc"],
    ];
    for group in groups {
        assert_eq!(checks(group[0]).len(), 1, "{}", group[0]);
        for spelling in *group {
            assert_eq!(checks(spelling), checks(group[0]), "{spelling}");
        }
    }
}

#[test]
fn a_look_around_is_no_check() {
    let commands = [
        "",
        "cat tests/pay.rs",
        "git commit -m 'fix test; make test'",
        "gh pr checks 7",
        "rg 'cargo test' | head",
        "echo pytest # && pytest",
        "cat <<E\npytest\nE",
        "for pytest in make; do ls; done",
        "command -v pytest",
        "pytest --collect-only",
        "golangci-lint run --help",
        "pip install pytest",
        "npm ci",
        "npm install jest",
        "npm run test:watch",
        "make clean",
        "make -n test",
        "cargo fmt",
        "test -f a",
        "node server.js",
        "python -c 'import pytest'",
        "docker run test",
    ];
    for command in commands {
        assert_eq!(checks(command), [], "{command}");
    }
}

#[test]
fn a_wider_check_covers_a_narrower_and_not_the_reverse() {
    let covers =
        |run: &str, rule: &str| read(run).calls[0].check.covers(&read(rule).calls[0].check);
    let wider = [
        ("pytest", "pytest tests"),
        ("pytest tests", "pytest tests/a.py::test_b"),
        ("pytest", "pytest -k a"),
        ("pytest", "pytest --deselect a.py"),
        ("pytest -k 'a or b'", "pytest -k a"),
        ("SLOW=1 pytest", "pytest"),
        ("jest --coverage", "jest"),
        ("go test ./...", "go test"),
        ("go test -race ./...", "go test ./..."),
        ("cargo test", "cargo test pay"),
        ("cargo test -p a -p b", "cargo test -p a"),
        ("cargo test --workspace", "cargo test"),
        ("cargo clippy -- -D warnings", "cargo clippy"),
        ("npm test", "npm test -- a.test.js"),
        ("mvn verify", "mvn test"),
        ("mvn test", "mvn test -Dtest=Cart"),
    ];
    for (wide, narrow) in wider {
        assert!(covers(wide, narrow) && !covers(narrow, wide), "{wide}, {narrow}");
    }
    let apart = [
        ("pytest", "cd api && pytest"),
        ("pytest tests/a", "pytest tests/ab"),
        ("pytest", "pytest --unheard-of"),
        ("cargo test", "cargo test -- --ignored"),
        ("mvn test", "mvn package -DskipTests"),
        ("npm test", "npm run test:unit"),
    ];
    for (one, other) in apart {
        assert!(!covers(one, other) && !covers(other, one), "{one}, {other}");
    }
}

#[test]
fn a_command_has_its_folder_and_the_files_that_it_writes() {
    let line = read("D=src; cd $D && (cd a; sudo tee 'x y' 2>&1 >>b) < c; echo \"1 > 2\" &> ../d");
    let writers = line.commands.iter().filter(|it| !it.writes.is_empty());
    let shown: Vec<_> =
        writers.map(|it| format!("{} {:?} {:?}", it.folder, it.words, it.writes)).collect();
    assert_eq!(
        shown,
        [r#"/shop/src/a ["tee", "x y"] ["b"]"#, r#"/shop/src ["echo", "1 > 2"] ["../d"]"#]
    );
}
